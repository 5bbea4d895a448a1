"""Views of objects that are read and written by slicing, such as h5py datasets."""

import numbers
from collections.abc import Sequence
from typing import Any

from tenview import _core
from tenview._errors import DTypeError, ShapeError

_Extents = tuple[int, ...]


def _slices(origin: _Extents, size: _Extents, steps: _Extents | None) -> tuple[slice, ...]:
    return tuple(
        slice(start, start + (count - 1) * step + 1, step if step > 1 else None)
        for start, count, step in zip(origin, size, steps or (1,) * len(size), strict=True)
    )


class _Adapter:
    """What the extension calls for each region."""

    def __init__(self, target: Any) -> None:
        self.target = target
        self.dtype = _core.empty(0, target.dtype).dtype

    def read(self, origin: _Extents, size: _Extents, steps: _Extents | None) -> _core.View:
        key = _slices(origin, size, steps)
        result = self.target[key]
        # Lazy arrays answer with more of themselves, which only NumPy's protocol turns into values.
        if not hasattr(result, "__dlpack__") and not isinstance(result, _core.View):
            import numpy

            result = numpy.asanyarray(result)
        block = _core.view(result)
        name = type(self.target).__name__
        if block.shape != size:
            hint = "; if it cannot slice with steps, pass steps=False" if steps else ""
            raise ShapeError(f"{name} gave shape {block.shape} for {key}, not {size}{hint}")
        if block.dtype != self.dtype:
            raise DTypeError(f"{name} has dtype {self.dtype}, but gave {block.dtype} for {key}")
        return block

    def new_block(self, size: _Extents) -> Any:
        import numpy

        from tenview._numpy import numpy_dtype

        return numpy.empty(size, numpy_dtype(self.dtype))

    def write(self, origin: _Extents, steps: _Extents | None, block: Any) -> None:
        self.target[_slices(origin, block.shape, steps)] = block


def _own_chunks(target: Any) -> Sequence[int] | None:
    chunks = getattr(target, "chunksize", None) or getattr(target, "chunks", None)
    regular = (
        isinstance(chunks, tuple | list)
        and len(chunks) == len(target.shape)
        and all(isinstance(size, numbers.Integral) and int(size) > 0 for size in chunks)
    )
    return chunks if regular else None


def _identity(target: object) -> int:
    # Two h5py objects for one dataset have the same hash.
    try:
        return hash(target)
    except TypeError:
        return id(target)


def storage(
    target: Any,
    axes: str | Sequence[str | None] | None = None,
    *,
    chunks: Sequence[int] | None = None,
    steps: bool = True,
    thread_safe: bool = False,
) -> _core.View:
    """A view of any object with `shape`, `dtype` and slicing; writable if it takes assignment.

    It is indexed with a tuple of slices, one for each axis, with steps that are never negative;
    with `steps=False`, with none at all. Large requests are cut along `chunks`, which default to
    the object's own. Unless it is `thread_safe`, one thread at a time calls it.
    """
    if not all(hasattr(target, name) for name in ("shape", "dtype", "__getitem__")):
        raise DTypeError(f"a {type(target).__name__} lacks shape, dtype or slicing")
    # Overlap with other views of an array is seen only through its addresses.
    if isinstance(target, _core.View) or hasattr(target, "__dlpack__"):
        return _core.view(target, axes)
    adapter = _Adapter(target)
    plain = _core.from_adapter(
        adapter,
        type(target).__name__,
        adapter.dtype,
        target.shape,
        _own_chunks(target) if chunks is None else chunks,
        hasattr(target, "__setitem__"),
        steps,
        thread_safe,
        _identity(target),
    )
    return _core.view(plain, axes)
