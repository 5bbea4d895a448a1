"""Files as views."""

import os
from collections.abc import Mapping, Sequence

from tenview import _core
from tenview._errors import ArgumentError, DTypeError, UnsupportedError

_Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def _encode(path: _Path) -> bytes:
    try:
        encoded = os.fsencode(path)
    except TypeError:
        raise DTypeError(f"expected a path, not {type(path).__name__}") from None
    if b"\0" in encoded:
        raise ArgumentError("the path has a null character")
    return encoded


def open(path: _Path, name: str | None = None, mode: str = "r") -> _core.View:
    """A view of the tensor in a file. With mode "r+", copies into it change the file in place."""
    if mode not in ("r", "r+"):
        raise ArgumentError(f"mode is 'r' or 'r+', not {mode!r}; create() makes a new file")
    return _core.open(_encode(path), name, mode == "r+")


def create(
    path: _Path,
    shape: int | Sequence[int],
    dtype: object,
    *,
    overwrite: bool = False,
    sync: bool = False,
) -> _core.View:
    """Make a file of zeros, and return a view to read and write it."""
    return _core.create(_encode(path), shape, dtype, overwrite, sync)


def save(
    path: _Path,
    view: object,
    *,
    overwrite: bool = True,
    sync: bool = False,
    budget: int | None = None,
) -> None:
    """Write a view to a file, which gets its name only when it is whole.

    With `sync`, that is when it is on disk. `budget` bounds the bytes of memory used on the way.
    """
    if isinstance(view, Mapping):
        raise UnsupportedError("an .npy file holds one tensor, not a dict of them")
    _core.save(_encode(path), view, overwrite, sync, budget)
