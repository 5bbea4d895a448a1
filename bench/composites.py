"""Padding and concatenation, with and without a change of layout."""

from functools import partial
from typing import Any

import numpy as np
import torch
from copies import Cases
from harness import Call, Case
from peers import Shape, sample, tensor

import tenview as tv


def _pad_by_slices(out: Any, x: Any, widths: Shape) -> Call:
    """Assigns the inside and each margin of `out`, in NumPy or PyTorch. Slicing is not timed."""
    margins = []
    for axis, width in enumerate(widths):
        before = (np.s_[:],) * axis
        if width:
            margins += [out[(*before, np.s_[:width])], out[(*before, np.s_[-width:])]]
            out = out[(*before, np.s_[width:-width])]

    def run() -> None:
        out[...] = x
        for margin in margins:
            margin[...] = 0

    return run


def _pad(shape: Shape, name: str, widths: Shape, order: Shape) -> Case:
    x = sample(shape, name)
    pairs = [(width, width) for width in widths]
    expected = np.pad(x, pairs).transpose(order).copy()
    out = expected.copy()
    dst, src = tv.view(out), tv.view(x).pad(pairs).permute(order)
    turned, turned_widths = x.transpose(order), tuple(widths[axis] for axis in order)
    flat = [width for pair in reversed(pairs) for width in pair]
    given, result = tensor(x), tensor(out)
    peers: dict[str, Call | None] = {
        "NumPy": _pad_by_slices(out, turned, turned_widths),
        "PyTorch": _pad_by_slices(result, tensor(turned), turned_widths),
        "PyTorch, pad": lambda: result.copy_(torch.nn.functional.pad(given, flat).permute(order)),
    }
    return Case(out, expected, x, lambda: tv.copy(dst, src), peers)


def _concat(shape: Shape, name: str, count: int, axis: int, order: Shape) -> Case:
    whole = sample((count, *shape), name)
    expected = np.concatenate(list(whole), axis).transpose(order).copy()
    out = expected.copy()
    dst, src = tv.view(out), tv.concat(list(whole), axis).permute(order)
    parts, along = [part.transpose(order) for part in whole], order.index(axis)
    tensors, result = [tensor(part) for part in parts], tensor(out)
    pairs = list(zip(result.chunk(count, along), tensors, strict=True))
    peers: dict[str, Call | None] = {
        "NumPy": lambda: np.concatenate(parts, along, out=out),
        "PyTorch": lambda: torch.cat(tensors, along, out=result),
        "PyTorch, by windows": lambda: [window.copy_(part) for window, part in pairs],
    }
    return Case(out, expected, whole, lambda: tv.copy(dst, src), peers)


_SAME, _NHWC, _NCHW = (0, 1, 2, 3), (0, 2, 3, 1), (0, 3, 1, 2)

WITH_LAYOUT_CHANGE: Cases = {
    "pad 1, NCHW to NHWC float32 1×64×56×56": partial(
        _pad, (1, 64, 56, 56), "float32", (0, 0, 1, 1), _NHWC
    ),
    "pad 1, NCHW to NHWC float32 32×64×112×112": partial(
        _pad, (32, 64, 112, 112), "float32", (0, 0, 1, 1), _NHWC
    ),
    "pad 1, NHWC to NCHW float32 32×56×56×128": partial(
        _pad, (32, 56, 56, 128), "float32", (0, 1, 1, 0), _NCHW
    ),
    "pad 3, NHWC to NCHW uint8 1×1080×1920×3": partial(
        _pad, (1, 1080, 1920, 3), "uint8", (0, 3, 3, 0), _NCHW
    ),
    "concat 3 channel groups, NCHW to NHWC float32 1×64×56×56": partial(
        _concat, (1, 64, 56, 56), "float32", 3, 1, _NHWC
    ),
    "concat 4 channel groups, NCHW to NHWC float32 16×32×112×112": partial(
        _concat, (16, 32, 112, 112), "float32", 4, 1, _NHWC
    ),
    "concat 2 channel groups, NHWC to NCHW float16 32×80×80×96": partial(
        _concat, (32, 80, 80, 96), "float16", 2, 3, _NCHW
    ),
    "concat 64 images, NHWC to NCHW uint8 224×224×3": partial(
        _concat, (1, 224, 224, 3), "uint8", 64, 0, _NCHW
    ),
}

WITHOUT_LAYOUT_CHANGE: Cases = {
    "pad 1, NCHW float32 1×64×56×56": partial(
        _pad, (1, 64, 56, 56), "float32", (0, 0, 1, 1), _SAME
    ),
    "pad 1, NCHW float32 32×64×112×112": partial(
        _pad, (32, 64, 112, 112), "float32", (0, 0, 1, 1), _SAME
    ),
    "pad 3, NHWC uint8 1×1080×1920×3": partial(
        _pad, (1, 1080, 1920, 3), "uint8", (0, 3, 3, 0), _SAME
    ),
    "concat 2 on the first axis, float32 1×8×16×16": partial(
        _concat, (1, 8, 16, 16), "float32", 2, 0, _SAME
    ),
    "concat 3 channel groups, NHWC float32 1×56×56×64": partial(
        _concat, (1, 56, 56, 64), "float32", 3, 3, _SAME
    ),
    "concat 4 channel groups, NHWC float32 16×112×112×32": partial(
        _concat, (16, 112, 112, 32), "float32", 4, 3, _SAME
    ),
    "concat 2 channel groups, NCHW float32 32×64×80×80": partial(
        _concat, (32, 64, 80, 80), "float32", 2, 1, _SAME
    ),
    "concat 64 images, uint8 224×224×3": partial(_concat, (1, 224, 224, 3), "uint8", 64, 0, _SAME),
}
