"""Quantizing and dequantizing."""

from functools import partial
from typing import Any

import cv2
import numpy as np
import onednn
import torch
from copies import Cases
from harness import Call, Case
from peers import Shape, dtype, sample, tensor, torch_source

import tenview as tv


def _scales(counts: Shape) -> Any:
    return np.random.default_rng(1).uniform(1, 2, counts).astype(np.float32)


def _in_blocks(x: Any, scales: Any) -> tuple[Any, Any]:
    """Both with twice the rank, so that the scales broadcast. For NumPy and PyTorch alike."""
    pairs = [(count, size // count) for size, count in zip(x.shape, scales.shape, strict=True)]
    split = x.reshape([n for pair in pairs for n in pair])
    return split, scales.reshape([n for count, _ in pairs for n in (count, 1)])


def _quantize(shape: Shape, counts: Shape, order: Shape) -> Case:
    base = sample(shape, "float32")
    return quantize_case(base, base.transpose(order), _scales(counts).transpose(order))


def quantize_case(base: Any, x: Any, scales: Any) -> Case:
    """Quantizes `x`, a NumPy view of the packed float32 array `base`, to packed int8."""
    expected = np.rint(x / scales).astype(np.int8, order="C")
    out, wide = expected.copy(), np.empty_like(x)
    dst, src = tv.view(out).quantized(scales), tv.view(x)
    given, (divisors, real, result) = torch_source(x), map(tensor, (scales, wide, out))
    peers: dict[str, Call | None] = {
        "oneDNN": onednn.reorder(out, x, scales),
        "PyTorch": lambda: result.copy_(
            torch.div(given(), divisors, out=real).round_().clamp_(-128, 127)
        ),
        "NumPy": lambda: np.clip(
            np.rint(np.divide(x, scales, wide), wide), -128, 127, out, casting="unsafe"
        ),
    }
    # oneDNN multiplies by the reciprocal.
    return Case(
        out,
        expected,
        base.reshape(-1)[: x.size],
        partial(tv.copy, dst, src),
        peers,
        1,
        x.size == base.size,
    )


def _dequantize(shape: Shape, counts: Shape, source: str, target: str) -> Case:
    codes, scales = sample(shape, source), _scales(counts)
    block = [size // count for size, count in zip(shape, counts, strict=True)]
    expected = np.multiply(*_in_blocks(codes.astype(np.float32), scales))
    expected = expected.reshape(shape).astype(dtype(target))
    out = expected.copy()
    dst, src = tv.view(out), tv.view(codes).quantized(scales, block=block)
    given, factors = _in_blocks(tensor(codes), tensor(scales))
    result = tensor(out).view(given.shape)
    wide = result if target == "float32" else torch.empty(given.shape)
    peers: dict[str, Call | None] = {
        "oneDNN": onednn.reorder(out, codes, scales),
        "PyTorch": lambda: torch.mul(wide.copy_(given), factors, out=result),
        "NumPy": partial(
            np.multiply, *_in_blocks(codes, scales), _in_blocks(out, scales)[0], casting="unsafe"
        ),
    }
    return Case(out, expected, codes, lambda: tv.copy(dst, src), peers)


def _from_int4(rows: int, columns: int, group: int | None) -> Case:
    packed = np.random.default_rng(0).integers(-128, 128, (rows, columns // 2), np.int8)
    expected = np.stack([packed << 4 >> 4, packed >> 4], -1).reshape(rows, -1).astype(np.float16)
    out, src = expected.copy(), tv.from_buffer(packed, "int4", (rows, columns))
    scales = _scales((rows, columns // (group or 1))).astype(np.float16)
    if group:
        expected *= scales.repeat(group, 1)
        src = src.quantized(scales, block=(1, group))
    dst = tv.view(out)

    given, result, half = tensor(packed), tensor(out), tensor(packed.copy())
    low, high = result[:, ::2], result[:, 1::2]
    blocks, factors = _in_blocks(result, tensor(scales))

    def by_shifts() -> None:
        low.copy_(torch.bitwise_left_shift(given, 4, out=half).bitwise_right_shift_(4))
        high.copy_(torch.bitwise_right_shift(given, 4, out=half))
        if group:
            blocks.mul_(factors)

    codes = np.arange(256, dtype=np.uint8).view(np.int8)
    pairs = np.stack([codes << 4 >> 4, codes >> 4], -1).astype(np.float16).view(np.int32)

    def by_table() -> None:
        cv2.LUT(packed.view(np.uint8), pairs, out.view(np.int32))
        if group:
            blocks.mul_(factors)

    peers: dict[str, Call | None] = {
        "oneDNN": onednn.reorder(out, packed, scales.astype(np.float32) if group else None, True),
        "PyTorch": by_shifts,
        "OpenCV": by_table,
    }
    return Case(out, expected, packed, lambda: tv.copy(dst, src), peers)


_NHWC, _HWIO = (0, 2, 3, 1), (2, 3, 1, 0)

FUSED: Cases = {
    "per channel to int8, NCHW to NHWC 1×256×56×56": partial(
        _quantize, (1, 256, 56, 56), (1, 256, 1, 1), _NHWC
    ),
    "per channel to int8, NCHW to NHWC 32×64×112×112": partial(
        _quantize, (32, 64, 112, 112), (1, 64, 1, 1), _NHWC
    ),
    "per channel to int8, OIHW to HWIO 512×512×3×3": partial(
        _quantize, (512, 512, 3, 3), (512, 1, 1, 1), _HWIO
    ),
    "per row to int8, transposed 4096×11008": partial(_quantize, (4096, 11008), (4096, 1), (1, 0)),
    "float8 in 128×128 blocks to bfloat16, 512×1024": partial(
        _dequantize, (512, 1024), (4, 8), "float8_e4m3fn", "bfloat16"
    ),
    "float8 in 128×128 blocks to bfloat16, 4096×7168": partial(
        _dequantize, (4096, 7168), (32, 56), "float8_e4m3fn", "bfloat16"
    ),
    "int4 to float16, 512×1024": partial(_from_int4, 512, 1024, None),
    "int4 to float16, 4096×11008": partial(_from_int4, 4096, 11008, None),
    "int4 in groups of 32 to float16, 4096×4096": partial(_from_int4, 4096, 4096, 32),
    "int4 in groups of 128 to float16, 4096×11008": partial(_from_int4, 4096, 11008, 128),
}

PLAIN: Cases = {
    "quantize 64×1024": partial(_quantize, (64, 1024), (1, 1), (0, 1)),
    "quantize 1000×1000": partial(_quantize, (1000, 1000), (1, 1), (0, 1)),
    "quantize 4096×8192": partial(_quantize, (4096, 8192), (1, 1), (0, 1)),
    "quantize per row 4096×8192": partial(_quantize, (4096, 8192), (4096, 1), (0, 1)),
    "quantize per column 50000×96": partial(_quantize, (50000, 96), (1, 96), (0, 1)),
    "dequantize 64×1024": partial(_dequantize, (64, 1024), (1, 1), "int8", "float32"),
    "dequantize 1000×1000": partial(_dequantize, (1000, 1000), (1, 1), "int8", "float32"),
    "dequantize 4096×8192": partial(_dequantize, (4096, 8192), (1, 1), "uint8", "float32"),
    "dequantize per row to float16, 4096×8192": partial(
        _dequantize, (4096, 8192), (4096, 1), "int8", "float16"
    ),
}

FIXED: Cases = {
    "quantize 32M to int8": PLAIN["quantize 4096×8192"],
    "quantize per channel, NCHW to NHWC 32×64×112×112": partial(
        _quantize, (32, 64, 112, 112), (1, 64, 1, 1), _NHWC
    ),
}
