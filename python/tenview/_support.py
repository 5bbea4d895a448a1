"""The parts of the extension that are better written in Python. It calls them by name."""

from __future__ import annotations

import array
import operator
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tenview._errors import DTypeError, RangeError, ShapeError

if TYPE_CHECKING:
    from tenview._core import View

_BUILT_IN_TYPES = {bool: "bool", int: "int64", float: "float64", complex: "complex128"}
_CAPABILITIES = ("read", "write", "memory", "resize", "map")


def dtype_name(dtype: object) -> str:
    """The name of a type of Python, NumPy, ml_dtypes or PyTorch."""
    if isinstance(dtype, type) and dtype in _BUILT_IN_TYPES:
        return _BUILT_IN_TYPES[dtype]
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(dtype, type) and issubclass(dtype, numpy.generic):
        dtype = numpy.dtype(dtype)
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    name = getattr(dtype, "name", None)
    if not isinstance(name, str):
        raise DTypeError(f"{dtype!r} is not an element type")
    return name


class DType(str):
    """A type's name, which also equals other libraries' objects for that type."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        try:
            return str(self) == (str(other) if isinstance(other, str) else dtype_name(other))
        except DTypeError:
            return False

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __getattr__(self, name: str) -> Any:
        """Libraries such as dask take any `dtype` for NumPy's, and ask for its kind or size."""
        if name not in ("itemsize", "kind", "hasobject", "type", "name", "char", "names", "str"):
            raise AttributeError(name)
        from tenview._numpy import numpy_dtype

        return getattr(numpy_dtype(self), name)


class Quantization(NamedTuple):
    """Parameters, in the order in which View.quantized() and View.quantize() take them."""

    scale: float | View
    zero_point: float | View
    axis: int | None
    """That along which the scales lie, if there is one for each of its indices."""
    block: tuple[int, ...] | None
    skip: tuple[int, ...] | None
    """How much of its first block a view lacks on each axis, if a slice has cut that block."""


def quantization(
    scale: float | View,
    zero_point: float | View,
    axis: int | None,
    block: tuple[int, ...] | None,
    skip: tuple[int, ...],
) -> Quantization:
    return Quantization(scale, zero_point, axis, block, skip if any(skip) else None)


def numbers(items: Sequence[Any]) -> object:
    """A flat list of numbers as a buffer, which needs no NumPy."""
    if isinstance(items, Quantization):
        raise DTypeError("these are all the parameters, not a scale: unpack them with *")
    plain = all(isinstance(item, int | float) for item in items)
    return array.array("d", items) if plain else items


def capability_names(flags: int) -> frozenset[str]:
    return frozenset(name for bit, name in enumerate(_CAPABILITIES) if flags >> bit & 1)


class Device(NamedTuple):
    """An OpenCL device. `device=` takes it, or its `id`; sizes are in bytes."""

    id: str
    name: str
    kind: str
    platform: str
    driver: str
    memory: int
    largest_buffer: int
    features: tuple[str, ...]


def device_record(index: int, *facts: Any) -> Device:
    features = tuple(filter(None, facts[-1].split(", ")))
    return Device._make([f"opencl:{index}", *facts[:-1], features])


def view_repr(description: str) -> str:
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in description)
    return f"<tenview.View {printable}>"


def as_tuple(items: Any) -> tuple[Any, ...]:
    try:
        iterator = iter(items)
    except TypeError:
        raise DTypeError(f"expected a sequence, not {type(items).__name__}") from None
    return tuple(iterator)


def _integer(value: Any) -> int | None:
    try:
        return operator.index(value)
    except TypeError:
        return None


def is_index(tensor: Any) -> bool:
    """Tensors of one element, even of bools, claim to be integers."""
    return getattr(tensor, "ndim", None) == 0 and "bool" not in str(tensor.dtype)


def padding_sides(widths: Any, rank: int) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """The widths before and after each axis, from any form that np.pad takes."""
    if isinstance(widths, Mapping):
        by_axis = [(0, 0)] * rank
        for axis, width in widths.items():
            if axis not in range(-rank, rank):
                raise RangeError(f"axis {axis!r} is out of range for rank {rank}")
            by_axis[axis] = (width, width) if _integer(width) is not None else width
        widths = by_axis
    if hasattr(widths, "tolist"):
        widths = widths.tolist()
    items = (widths,) if _integer(widths) is not None else as_tuple(widths)
    if items and all(_integer(item) is not None for item in items):
        items = (items,)
    pairs = [as_tuple(item) for item in items] * (rank if len(items) == 1 else 1)
    if len(pairs) != rank or any(len(pair) not in (1, 2) for pair in pairs):
        raise ShapeError(
            f"widths {widths!r} should be one number, (before, after), or such a pair for each "
            f"of {rank} axes"
        )
    return tuple(pair[0] for pair in pairs), tuple(pair[-1] for pair in pairs)


def padding_pairs(before: tuple[int, ...], after: tuple[int, ...]) -> tuple[tuple[int, int], ...]:
    return tuple(zip(before, after, strict=True))


def iterate(view: View) -> Iterator[View]:
    return (view[i] for i in range(len(view)))


def adopt(x: object, as_source: bool) -> object:
    # These modules need the extension, which imports this one while it starts.
    from tenview import _adopt

    return _adopt.adopt(x, as_source)


def mapping_of(array: Any) -> tuple[int, int, object] | None:
    """For an np.memmap: its file's device and inode, and the object that maps it."""
    try:
        file = os.stat(array.filename)
        return file.st_dev, file.st_ino, array._mmap
    except (AttributeError, OSError, TypeError):
        return None


def array_maker(name: str) -> tuple[object, object]:
    from tenview import _numpy

    return _numpy.array_maker(name)


def to_array(view: View, dtype: object, copy: bool | None) -> object:
    from tenview import _numpy

    return _numpy.to_array(view, dtype, copy)


def source_of(view: View) -> object:
    from tenview import _source

    return _source.source_of(view)


def reduce(view: View) -> object:
    from tenview import _source

    return _source.reduce(view)


def token(view: View) -> object:
    from tenview import _source

    return _source.token(view)
