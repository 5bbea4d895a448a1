"""From views to NumPy arrays."""

import importlib
from typing import Any

import numpy as np

from tenview import _core
from tenview._errors import DTypeError, ExportError


def numpy_dtype(name: str) -> np.dtype[Any]:
    if not name.startswith(("bfloat", "float8_", "float4_", "int4", "uint4")):
        return np.dtype(str(name))
    try:
        scalar_type: type[Any] = getattr(importlib.import_module("ml_dtypes"), name)
    except (ImportError, AttributeError):
        raise DTypeError(
            f"NumPy has no {name}: install ml_dtypes, or convert with astype('float32')"
        ) from None
    return np.dtype(scalar_type)


def array_maker(name: str) -> tuple[object, object]:
    return np.empty, numpy_dtype(name)


def _share(view: _core.View, dtype: np.dtype[Any]) -> Any:
    """An array over the view's memory, or None."""
    if "memory" not in view.capabilities:
        return None
    # The buffer protocol has no formats for the types of ml_dtypes.
    source = view._bits if dtype.isbuiltin == 2 else view
    try:
        array = np.asarray(memoryview(source))
    except ExportError:
        return None
    return array if source is view else array.view(dtype)


def to_array(view: _core.View, dtype: Any, copy: bool | None) -> Any:
    if view._is_quantized:
        view = view.astype("float32")
    own = numpy_dtype(view.dtype)
    array = None if copy else _share(view, own)
    if array is not None:
        return np.asarray(array, dtype=dtype)
    if copy is False:
        raise ExportError("the view has no memory that NumPy can share")
    return np.asarray(_core.new_array(view), dtype=dtype)
