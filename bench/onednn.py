"""oneDNN 3's reorder, through its C interface.

Import this before PyTorch and OpenCV: the library needs the C++ runtime that came with it.
"""

import ctypes
import os
import weakref
from collections.abc import Callable
from ctypes import byref, c_int, c_int64, c_size_t, c_void_p
from typing import Any

_PATH = os.environ.get("TENVIEW_BENCH_ONEDNN")
_library = ctypes.CDLL(_PATH) if _PATH else None
_threads = 0

_TYPES = {"float16": 1, "bfloat16": 2, "float32": 3, "int32": 4, "int8": 5, "uint8": 6}
_TYPES |= {"float64": 7, "float8_e5m2": 9, "float8_e4m3fn": 10, "int4": 11}
_MOVED_AS = {1: "uint8", 2: "bfloat16", 4: "float32", 8: "float64"}
_CPU, _IN_ORDER, _FROM, _TO, _SCALES, _MAX_RANK = 1, 1, 1, 17, 4096, 12


class _Argument(ctypes.Structure):
    _fields_ = (("role", c_int), ("memory", c_void_p))


class _UnsupportedError(Exception):
    pass


def version() -> str | None:
    if not _library:
        return None
    _library.dnnl_version.restype = ctypes.POINTER(c_int)
    return ".".join(map(str, _library.dnnl_version()[:3]))


def set_threads(count: int) -> None:
    global _threads
    _threads = count
    if _library:
        _library.omp_set_num_threads(count)


def _make(function: str, *arguments: object) -> c_void_p:
    handle = c_void_p()
    if getattr(_library, f"dnnl_{function}")(byref(handle), *arguments) != 0:
        raise _UnsupportedError
    return handle


def _describe(array: Any, name: str) -> c_void_p:
    if name not in _TYPES or not array.dtype.isnative or min(array.strides) < 0:
        raise _UnsupportedError
    dims = c_int64 * _MAX_RANK
    strides = dims(*(stride // array.itemsize for stride in array.strides))
    return _make(
        "memory_desc_create_with_strides", array.ndim, dims(*array.shape), _TYPES[name], strides
    )


def _scaling(role: int, scales: Any, shape: tuple[int, ...]) -> c_void_p:
    attributes = _make("primitive_attr_create")
    mask = sum(1 << axis for axis, size in enumerate(scales.shape) if size > 1)
    groups = [size // count for size, count in zip(shape, scales.shape, strict=True)]
    grouped = any(group > 1 and mask >> axis & 1 for axis, group in enumerate(groups))
    sizes = (c_int64 * _MAX_RANK)(*groups)
    assert _library
    _library.dnnl_primitive_attr_set_scales(
        attributes, role, mask, len(groups) * grouped, sizes, _TYPES["float32"]
    )
    return attributes


def reorder(
    dst: Any, src: Any, scales: Any = None, int4: bool = False
) -> Callable[[], object] | None:
    """A call that runs a primitive built beforehand, or None if oneDNN cannot do this copy.

    `scales` have the tensors' rank, and belong to the narrower of them. With `int4`, `src` is a
    matrix of bytes that hold two elements each.
    """
    # A primitive keeps the number of threads that it was built under.
    first = _build(dst, src, scales, int4)
    built = {_threads: first}

    def run() -> object:
        call = built.get(_threads) or built.setdefault(_threads, _build(dst, src, scales, int4))
        return call and call()

    return first and run


def _build(dst: Any, src: Any, scales: Any, int4: bool) -> Callable[[], object] | None:
    library = _library
    if not library or src.ndim > _MAX_RANK:
        return None
    moved_as = _MOVED_AS.get(src.itemsize) if src.dtype == dst.dtype else None
    try:
        engine = _make("engine_create", _CPU, c_size_t(0))
        target = _describe(dst, moved_as or dst.dtype.name)
        source = _describe(dst, "int4") if int4 else _describe(src, moved_as or src.dtype.name)
        scaled = _FROM if src.itemsize < dst.itemsize else _TO
        attributes = None if scales is None else _scaling(scaled, scales, dst.shape)
        plan = _make("reorder_primitive_desc_create", source, engine, target, engine, attributes)
    except _UnsupportedError:
        return None
    primitive, stream = _make("primitive_create", plan), _make("stream_create", engine, _IN_ORDER)
    operands = [(_FROM, source, src), (_TO, target, dst)]
    if scales is not None:
        operands.append((_SCALES | scaled, _describe(scales.reshape(-1), "float32"), scales))
    arguments = (_Argument * len(operands))()
    for argument, (role, layout, array) in zip(arguments, operands, strict=True):
        argument.role = role
        argument.memory = _make("memory_create", layout, engine, c_void_p(array.ctypes.data))

    def run() -> object:
        return library.dnnl_primitive_execute(primitive, stream, len(operands), arguments)

    weakref.finalize(run, library.dnnl_primitive_destroy, primitive)
    return run
