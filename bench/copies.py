"""The fixed permutations and casts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from harness import Case
from peers import Shape, copy_case, sample

Cases = dict[str, Callable[[], Case]]


def _permuted(
    shape: Shape, name: str, order: Shape, target: str | None = None
) -> Callable[[], Case]:
    return _selected(shape, name, lambda x: x.transpose(order), target)


def _selected(
    shape: Shape, name: str, select: Callable[[Any], Any], target: str | None = None
) -> Callable[[], Case]:
    def make() -> Case:
        base = sample(shape, name)
        return copy_case(base, select(base), target)

    return make


def _transposed(
    rows: int, columns: int, name: str, target: str | None = None
) -> Callable[[], Case]:
    return _permuted((rows, columns), name, (1, 0), target)


_NHWC, _NCHW = (0, 2, 3, 1), (0, 3, 1, 2)
_CASTS = [("float32", "float16"), ("float32", "bfloat16"), ("float64", "float32")]
_CASTS += [("uint8", "float32"), ("float16", "float32"), ("bfloat16", "float32")]
_CASTS += [("bfloat16", "float16"), (">i2", "float32")]
_CASTS += [("float32", "float8_e4m3fn"), ("float8_e4m3fn", "bfloat16")]

FIXED: Cases = {
    **{f"transpose float32 {n}²": _transposed(n, n, "float32") for n in (256, 1000, 4096, 7264)},
    "transpose float32 5003×4999": _transposed(5003, 4999, "float32"),
    "transpose uint8 8192²": _transposed(8192, 8192, "uint8"),
    "transpose uint16 4096×11008": _transposed(4096, 11008, "uint16"),
    "transpose float64 3000²": _transposed(3000, 3000, "float64"),
    "NCHW to NHWC float32 32×64×112×112": _permuted((32, 64, 112, 112), "float32", _NHWC),
    "NHWC to NCHW float32 32×112×112×64": _permuted((32, 112, 112, 64), "float32", _NCHW),
    "NCHW to NHWC float32 1×256×56×56": _permuted((1, 256, 56, 56), "float32", _NHWC),
    "NHWC to NCHW uint8 8×57×57×96": _permuted((8, 57, 57, 96), "uint8", _NCHW),
    "HWC to CHW uint8 1080p": _permuted((1080, 1920, 3), "uint8", (2, 0, 1)),
    "CHW to HWC float32 1080p": _permuted((3, 1080, 1920), "float32", (1, 2, 0)),
    "swap middle axes float16 8×2048×32×128": _permuted(
        (8, 2048, 32, 128), "float16", (0, 2, 1, 3)
    ),
    "reverse axes uint16 400³": _selected((400,) * 3, "uint16", np.transpose),
    "OIHW to HWIO float32 512×512×3×3": _permuted((512, 512, 3, 3), "float32", (2, 3, 1, 0)),
    "reverse axes float32 48×28³×48": _selected((48, 28, 28, 28, 48), "float32", np.transpose),
    "reverse axes float32 32×15⁴×32": _selected((32, 15, 15, 15, 15, 32), "float32", np.transpose),
    "16×16 patches float32 64×3×224×224": _permuted(
        (64, 3, 14, 16, 14, 16), "float32", (0, 2, 4, 1, 3, 5)
    ),
    "permute 22 axes of 2, complex64": _permuted(
        (2,) * 22, "complex64", tuple(np.random.default_rng(0).permutation(22))
    ),
    "mirror a 4K RGB frame": _selected((2160, 3840, 3), "uint8", lambda x: x[:, ::-1]),
    "crop 200³ of 400³ float32": _selected(
        (400,) * 3, "float32", lambda x: x[(np.s_[100:300],) * 3]
    ),
    **{
        f"32M {a.replace('>i2', 'big-endian int16')} to {b}": _permuted((32 << 20,), a, (0,), b)
        for a, b in _CASTS
    },
    "transpose bfloat16 to float16 4096×11008": _transposed(4096, 11008, "bfloat16", "float16"),
    "NCHW float32 to NHWC float16 32×64×112×112": _permuted(
        (32, 64, 112, 112), "float32", _NHWC, "float16"
    ),
}
