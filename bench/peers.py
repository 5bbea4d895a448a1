"""A strided, converting copy by tenview and by each peer, in its fastest ordinary way."""

from collections.abc import Callable
from functools import partial
from typing import Any

import onednn  # isort: skip
import cv2
import ml_dtypes
import numpy as np
import torch
from harness import Call, Case

import tenview as tv

Shape = tuple[int, ...]


def versions() -> str:
    found = f"NumPy {np.__version__}, PyTorch {torch.__version__}, OpenCV {cv2.__version__}"
    return f"{found}, oneDNN {onednn.version() or 'is absent'}"


def set_threads(count: int) -> None:
    for library in (tv.set_threads, torch.set_num_threads, cv2.setNumThreads, onednn.set_threads):
        library(count)


def dtype(name: str) -> Any:
    return np.dtype(getattr(ml_dtypes, name, name))


def sample(shape: Shape, name: str) -> Any:
    """Random values that every type can hold, so that all libraries agree on the result."""
    rng = np.random.default_rng(0)
    pool = (rng.random(1 << 16 | 1) * 110).astype(np.float32)
    typed = pool > 55 if name == "bool" else pool.astype(dtype(name))
    return np.resize(typed, shape).astype(dtype(name), copy=False)


def shifted(array: Any, elements: int) -> Any:
    """A packed copy that starts so many elements after an allocation does."""
    result = np.empty(array.size + elements, array.dtype)[elements:].reshape(array.shape)
    result[...] = array
    return result


def tensor(array: Any) -> Any:
    """The same memory in PyTorch."""
    bits = array.view(f"i{array.itemsize}") if array.dtype.isbuiltin == 2 else array
    return torch.from_numpy(bits).view(getattr(torch, array.dtype.name))


def torch_source(view: Any) -> Callable[[], Any]:
    """PyTorch has no negative strides, and must flip by a copy each time."""
    flipped = tuple(axis for axis, stride in enumerate(view.strides) if stride < 0)
    source = tensor(np.flip(view, flipped))
    if not flipped:
        return lambda: source
    bits = source if view.itemsize > 8 else tensor(np.flip(view, flipped).view(f"i{view.itemsize}"))
    return lambda: bits.flip(flipped).view(source.dtype)


def _torch_copy(out: Any, view: Any) -> Call | None:
    if not view.dtype.isnative:
        return None
    if out.dtype == view.dtype and out.itemsize <= 8:
        out, view = (a.view(f"i{a.itemsize}") for a in (out, view))
    dst, src = tensor(out), torch_source(view)
    return (lambda: dst.copy_(src())) if min(view.strides) < 0 else partial(dst.copy_, src())


def _opencv_copies(out: Any, base: Any, view: Any) -> dict[str, Call | None]:
    """OpenCV moves elements, but from Python converts none into a given destination."""
    if base.ndim < 2 or out.dtype != view.dtype or view.size != base.size or out.itemsize > 8:
        return {}
    plain = {1: "u1", 2: "u2", 4: "f4", 8: "f8"}[out.itemsize]
    dst, src = out.view(plain), base.view(plain)
    if base.ndim == 3 and base.shape[2] <= 4 and view.strides == base[:, ::-1].strides:
        return {"OpenCV": lambda: cv2.flip(src, 1, dst)}
    if sorted(view.strides) != sorted(base.strides) or len(set(base.strides)) < base.ndim:
        return {}
    order = [base.strides.index(stride) for stride in view.strides]
    planes = list(dst if order == [2, 0, 1] else src) if base.ndim == 3 else []
    if order == [1, 0]:
        return {"OpenCV": lambda: cv2.transpose(src, dst)}
    if order == [2, 0, 1] and len(planes) <= 4:
        return {"OpenCV": lambda: cv2.split(src, planes)}
    if order == [1, 2, 0] and len(planes) <= 4:
        return {"OpenCV": lambda: cv2.merge(planes, dst)}
    # Swapping two groups of axes, for each index of those before them, is a loop of transposes.
    kept = next((i for i, axis in enumerate(order) if axis != i), base.ndim)
    if kept == base.ndim or order[kept:] != [
        *range(order[kept], base.ndim),
        *range(kept, order[kept]),
    ]:
        return {}
    batch, rows = int(np.prod(base.shape[:kept])), int(np.prod(base.shape[kept : order[kept]]))
    pairs = list(zip(src.reshape(batch, rows, -1), dst.reshape(batch, -1, rows), strict=True))
    return {"OpenCV": lambda: [cv2.transpose(*pair) for pair in pairs]}


def copy_case(base: Any, view: Any, target: str | None = None, shift: int = 0) -> Case:
    """Copies `view`, a NumPy view of the packed array `base`, to a packed array."""
    expected = view.astype(dtype(target) if target else view.dtype, order="C")
    out = shifted(expected, shift)
    dst, src = tv.view(out), tv.view(view)
    peers: dict[str, Call | None] = {
        "NumPy": partial(np.copyto, out, view, "unsafe"),
        "PyTorch": _torch_copy(out, view),
        "oneDNN": onednn.reorder(out, view),
    }
    peers |= _opencv_copies(out, base, view)
    return Case(
        out,
        expected,
        base.reshape(-1)[: view.size],
        partial(tv.copy, dst, src),
        peers,
        dense=view.size == base.size,
    )
