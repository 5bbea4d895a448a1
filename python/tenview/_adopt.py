"""Finds the way in for an object that the extension does not know by its type."""

import sys
from typing import Any

from tenview import _core
from tenview._errors import DTypeError, ExportError, UnsupportedError
from tenview._storage import storage

_DLPACK_VERSION = (1, 1)


def _from_dlpack(x: Any) -> _core.View:
    # PyTorch can keep a pending negation as a flag, which DLPack would drop.
    if hasattr(x, "is_neg") and x.is_neg():
        raise ExportError("the tensor has a pending negation: call resolve_neg() on it first")
    try:
        try:
            capsule = x.__dlpack__(max_version=_DLPACK_VERSION)
        except TypeError:  # a producer from before DLPack 1.0
            capsule = x.__dlpack__()
    except (BufferError, RuntimeError) as error:
        raise ExportError(f"cannot view this {type(x).__name__}: {error}") from error
    return _core.from_capsule(capsule)


def _has_buffer(x: Any) -> bool:
    try:
        memoryview(x).release()
    except TypeError:
        return False
    return True


def _check_unmasked(array: Any) -> None:
    masked_arrays = sys.modules.get("numpy.ma")
    # Records are refused later, for their type.
    if masked_arrays and not array.dtype.names and masked_arrays.is_masked(array):
        raise DTypeError(
            "the array has masked elements, and a view has no mask: pass its .filled(value), "
            "or its .data for what lies under the mask"
        )


def _convert(x: object) -> object:
    try:
        import numpy
    except ImportError:
        raise DTypeError(f"reading a {type(x).__name__} needs NumPy") from None
    try:
        array = numpy.asanyarray(x)
    except ValueError as error:
        raise DTypeError(f"cannot read this {type(x).__name__} as a tensor: {error}") from error
    if array.dtype.kind in "OSU":
        raise DTypeError(f"cannot read this {type(x).__name__} as a tensor of numbers")
    return array


def adopt(x: Any, as_source: bool) -> object:
    """A view, or a NumPy array, of x. Only as a source may it be a copy."""
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(x, numpy.generic):
        x = numpy.asarray(x)
        x.flags.writeable = False
    if numpy and issubclass(type(x), numpy.ndarray):
        if int(numpy.__version__.partition(".")[0]) > 2:
            raise UnsupportedError(f"this tenview does not know NumPy {numpy.__version__}")
        _check_unmasked(x)
        _core.learn_ndarray(numpy.ndarray)
        return x
    if hasattr(x, "__dlpack__"):
        return _from_dlpack(x)
    if type(x).__name__ == "PyCapsule":
        return _core.from_capsule(x)
    if _has_buffer(x):
        return _core.from_typed_buffer(x)
    if all(hasattr(x, name) for name in ("shape", "dtype", "__getitem__")):
        return storage(x)
    if as_source:
        return adopt(_convert(x), False)
    raise DTypeError(
        f"cannot view a {type(x).__name__}: expected an array, a DLPack or buffer object, or "
        "something with shape, dtype and slicing"
    )
