"""Files as views."""

import json
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypedDict, Unpack

from tenview import _core
from tenview._errors import ArgumentError, DTypeError, MissingError, NotFoundError
from tenview._memory import is_big_endian

_Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
_Extents = int | Sequence[int]


class WriteOptions(TypedDict, total=False):
    """What save() and create() both take."""

    name: str | None
    format: str | None
    sync: bool
    chunks: _Extents | None
    shards: _Extents | None
    order: Sequence[int] | None
    codec: str | None
    checksum: bool
    fill_value: object


def _encode(path: _Path) -> bytes:
    try:
        encoded = os.fsencode(path)
    except TypeError:
        raise DTypeError(f"expected a path, not {type(path).__name__}") from None
    if b"\0" in encoded:
        raise ArgumentError("the path has a null character")
    return encoded


def _is_writable(mode: str) -> bool:
    if mode not in ("r", "r+"):
        raise ArgumentError(f"mode is 'r' or 'r+', not {mode!r}; create() makes a new file")
    return mode == "r+"


def _is_fortran(order: str) -> bool:
    letter = str(order).strip().upper()
    if letter not in ("C", "F"):
        raise ArgumentError(f"order is 'C' or 'F', not {order!r}")
    return letter == "F"


def _plain(value: Any) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"JSON has no {type(value).__name__}")
    return value.tolist()


def _to_json(attributes: Mapping[str, Any] | None) -> str | None:
    try:
        return None if attributes is None else json.dumps({**attributes}, default=_plain)
    except (TypeError, ValueError) as error:
        raise DTypeError(f"cannot store the attributes: {error}") from None


def from_json(text: str | None) -> dict[str, Any]:
    return dict(json.loads(text or "{}"))


def open(
    path: _Path,
    name: str | None = None,
    mode: str = "r",
    *,
    scales: bool = True,
    mmap: bool = False,
    dtype: object = None,
    shape: _Extents | None = None,
    offset: int = 0,
    byte_order: str = "little",
    order: str = "C",
) -> _core.View:
    """A view of a tensor in a file: the one with this name, or else the only one.

    With mode "r+", copies into it change the file in place. A weight comes quantized by the scales
    beside it, unless `scales` is False. With `mmap`, the view has the file's own memory.

    With `dtype`, the file is taken as raw data from `offset` on. One size of `shape` may be -1.
    """
    raw = None
    if dtype is not None:
        big, fortran = is_big_endian(byte_order, dtype), _is_fortran(order)
        raw = dtype, -1 if shape is None else shape, offset, big, fortran
    elif shape is not None or (offset, byte_order, order) != (0, "little", "C"):
        raise ArgumentError("shape, offset, byte_order and order are for raw data: add its dtype")
    file = _core.open_file(_encode(path), _is_writable(mode), scales, mmap, raw)
    return _core.file_view(file, "" if name is None else name)


class _Member(NamedTuple):
    attributes: str | None
    is_group: bool
    holds_scales: bool


class File(Mapping[str, _core.View]):
    """The tensors of a file, a Zarr store or a model directory, by name. See open().

    Scales that belong to a weight come with its view, and are listed only if `scales` is False.
    """

    format: str
    """'npy', 'npz', 'safetensors', 'zarr2', 'zarr3', 'tiff', 'png' or 'jpeg'."""

    def __init__(
        self, path: _Path, mode: str = "r", *, scales: bool = True, mmap: bool = False
    ) -> None:
        self._file = _core.open_file(_encode(path), _is_writable(mode), scales, mmap, None)
        self._path, self._scales, self._turn = os.fsdecode(path), scales, threading.Lock()
        self.format, attributes = _core.file_header(self._file)
        self._attributes = {"": attributes}

    @cached_property
    def _members(self) -> dict[str, _Member]:
        with self._turn:
            return {name: _Member(*rest) for name, *rest in _core.file_list(self._file)}

    def __iter__(self) -> Iterator[str]:
        for name, member in self._members.items():
            if not member.is_group and not (member.holds_scales and self._scales):
                yield name

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: object) -> bool:
        return name in self._members and not self._members[name].is_group

    def __getitem__(self, name: str) -> _core.View:
        try:
            with self._turn:
                return _core.file_view(self._file, name)
        except (NotFoundError, ArgumentError) as error:
            if isinstance(error, ArgumentError) and name in self:
                raise
            raise MissingError(str(error)) from None

    def __repr__(self) -> str:
        return f"<tenview.File {self._path!r}, {self.format}>"

    @property
    def groups(self) -> list[str]:
        """The groups below the root of a Zarr store."""
        return [name for name, member in self._members.items() if member.is_group]

    def attributes(self, name: str = "") -> dict[str, Any]:
        """Those of a Zarr array or group; by default those of the file, or its metadata."""
        name = name.strip("/")
        if name in self._attributes:
            return from_json(self._attributes[name])
        if name not in self._members:
            raise MissingError(f"{self._path}: has no tensor or group named {name!r}")
        return from_json(self._members[name].attributes)

    def set_attributes(self, attributes: Mapping[str, Any], name: str = "") -> None:
        """Replace those of a Zarr array or group. Needs mode "r+"."""
        text = _to_json(attributes) or "{}"
        with self._turn:
            _core.file_set_attributes(self._file, name, text)
        self._attributes[name.strip("/")] = text


def create(
    path: _Path,
    shape: _Extents,
    dtype: object,
    *,
    axes: str | Sequence[str | None] | None = None,
    attributes: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    byte_order: str = "little",
    **options: Unpack[WriteOptions],
) -> _core.View:
    """Make a file of zeros, or of `fill_value`, and return a view to read and write it.

    See save() for the options.
    """
    return _core.create(
        _encode(path),
        shape,
        dtype,
        axes=axes,
        attributes=_to_json(attributes),
        overwrite=overwrite,
        big_endian=is_big_endian(byte_order, dtype),
        **options,
    )


def save(
    path: _Path,
    view: object,
    *,
    attributes: Mapping[str, Any] | None = None,
    overwrite: bool | None = None,
    byte_order: str = "little",
    budget: int | None = None,
    shard_size: int | None = None,
    **options: Unpack[WriteOptions],
) -> None:
    """Write a view, or a dict of them, to a file that gets its name only when it is whole.

    name: write just this tensor or group, and keep the others that the file has.
    overwrite: by default a file is replaced, but a Zarr group is not replaced by one array.
    byte_order: of a raw file. An array whose dtype is big-endian stays so there.
    format: in place of the one that the path implies; "zarr2" for that version.
    sync: wait until the file is on disk. budget: the most bytes of memory to use on the way.
    shard_size: the most bytes in each safetensors file of a model directory.
    codec, for Zarr, .npz and TIFF: "none", "zstd", "zstd:9", "blosc-lz4", "deflate", ...
    chunks, for Zarr and TIFF; shards, order (of axes in a chunk), checksum, fill_value, for Zarr.
    """
    tensors = view if isinstance(view, Mapping) else {"": view}
    _core.save(
        _encode(path),
        tuple(tensors),
        tuple(tensors.values()),
        attributes=_to_json(attributes),
        overwrite=overwrite,
        big_endian=is_big_endian(byte_order, getattr(view, "dtype", None)),
        budget=budget,
        shard_size=shard_size,
        **options,
    )
