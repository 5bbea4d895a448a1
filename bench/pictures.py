"""From camera frames to a model's input; colour conversion; resampling."""

from functools import partial
from typing import Any

import cv2
import numpy as np
import torch
from copies import Cases
from harness import Call, Case
from peers import Shape, tensor

import tenview as tv

MEAN = np.array([123.675, 116.28, 103.53], np.float32)
SCALE = 1 / np.array([58.395, 57.12, 57.375], np.float32)
OFFSET = -MEAN * SCALE
STEP = 0.025
"""The scale of int8 results. One level of a pixel is less, after normalising."""
COLOUR = {"matrix": "bt601", "range": "limited"}
"""The one that OpenCV has."""
BORDER = 114


def _picture(*shape: int, low: int = 0, high: int = 256) -> Any:
    return np.random.default_rng(0).integers(low, high, shape, np.uint8)


def _normalised(pixels: Any, name: str) -> Any:
    real = pixels * SCALE + OFFSET
    return (np.rint(real / STEP) if name == "int8" else real).astype(name)


def _normalisers(out: Any, pixels: Any, swap: bool) -> dict[str, Call]:
    """The peers' ways from HWC bytes, which may be BGR, to normalised RGB planes."""
    order = [2, 1, 0] if swap else [0, 1, 2]
    planes = list(np.empty(out.shape, np.uint8))
    plain = f"i{out.itemsize}"
    tables = _normalised(np.arange(256, dtype=np.uint8)[:, None], out.dtype.name).T.copy()
    lookups = [(planes[order[c]], tables[c].view(plain), out[c].view(plain)) for c in range(3)]

    wide = out if out.dtype == np.float32 else np.empty(out.shape, np.float32)
    given, real, result = tensor(pixels), tensor(wide), tensor(out)
    blob = cv2.dnn.Image2BlobParams(
        tuple(SCALE.tolist()), pixels.shape[1::-1], tuple(MEAN.tolist()), swap
    )

    def narrow() -> None:
        if wide is not out:
            result.copy_(real.div_(STEP).round_() if out.dtype == np.int8 else real)

    def by_tables() -> None:
        cv2.split(pixels, planes)
        for lookup in lookups:
            cv2.LUT(*lookup)

    def by_blob() -> None:
        cv2.dnn.blobFromImageWithParams(pixels, wide[None], blob)
        narrow()

    def by_torch() -> None:
        for c in range(3):
            real[c].copy_(given[..., order[c]]).mul_(float(SCALE[c])).add_(float(OFFSET[c]))
        narrow()

    def by_numpy() -> None:
        for c in range(3):
            np.multiply(pixels[..., order[c]], SCALE[c], wide[c])
            wide[c] += OFFSET[c]
        narrow()

    return {
        "OpenCV, split and LUT": by_tables,
        "OpenCV, blob": by_blob,
        "PyTorch": by_torch,
        "NumPy": by_numpy,
    }


def _model_input(
    source: Any, rgb: tv.View, prepare: Call, pixels: Any, name: str, swap: bool, levels: float
) -> Case:
    """`prepare` is the peers' way from `source` to `pixels`, which `rgb` is within `levels` of."""
    prepare()
    expected = _normalised(pixels[..., :: -1 if swap else 1], name).transpose(2, 0, 1).copy()
    out = expected.copy()
    dst = tv.view(out).quantized(STEP) if name == "int8" else tv.view(out)
    src = rgb.affine(SCALE, OFFSET).permute(2, 0, 1)

    def after_preparing(finish: Call) -> Call:
        return lambda: (prepare(), finish())

    peers: dict[str, Call | None] = {
        peer: after_preparing(finish) for peer, finish in _normalisers(out, pixels, swap).items()
    }
    tolerance = levels + 1 if name == "int8" else (levels + 0.2) * float(SCALE.max())
    return Case(out, expected, source, lambda: tv.copy(dst, src), peers, tolerance)


def _from_bgr(height: int, width: int, name: str) -> Case:
    frame = _picture(height + 32, width + 32, 3)
    crop = frame[15 : 15 + height, 17 : 17 + width]
    read = frame.reshape(-1)[: crop.size]
    return _model_input(read, tv.view(crop).flip(2), lambda: None, crop, name, True, 0)


def _nv12_frame(height: int, width: int) -> Any:
    """OpenCV departs from the formula for luma below black."""
    return _picture(height * 3 // 2, width, low=16, high=236)


def _from_nv12(height: int, width: int, name: str) -> Case:
    frame, pixels = _nv12_frame(height, width), _picture(height, width, 3)
    rgb = tv.image("nv12", frame, **COLOUR).to_format("rgb")
    convert = partial(cv2.cvtColor, frame, cv2.COLOR_YUV2RGB_NV12, pixels)
    return _model_input(frame, rgb, convert, pixels, name, False, 1)


def _letterboxed(height: int, width: int, nv12: bool, name: str) -> Case:
    side, rows = 640, height * 640 // width
    top, bottom = (side - rows) // 2, (side - rows + 1) // 2
    full, square = _picture(height, width, 3), _picture(side, side, 3)
    frame = _nv12_frame(height, width) if nv12 else full
    rgb = tv.image("nv12", frame, **COLOUR).to_format("rgb") if nv12 else tv.view(frame).flip(2)
    rgb = rgb.resample((rows, side, 3)).pad(((top, bottom), (0, 0), (0, 0)), value=BORDER)

    def prepare() -> None:
        if nv12:
            cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12, full)
        cv2.resize(full, (side, rows), square[top:-bottom])
        square[:top] = square[-bottom:] = BORDER

    # Shrinking this much reads two rows for each that it makes.
    read = frame[: min(2 * rows * len(frame) // height, len(frame))]
    return _model_input(read, rgb, prepare, square, name, not nv12, 1 + nv12)


def _colour(height: int, width: int, source: str, target: str, code: str) -> Case:
    # In blocks of 2 × 2, since OpenCV takes one pixel's chroma where tenview takes the mean.
    rgb = _picture(height // 2, width // 2, 3).repeat(2, 0).repeat(2, 1)
    frame = np.array(tv.image("rgb", rgb).to_format(source, **COLOUR).frame())
    expected = cv2.cvtColor(frame, getattr(cv2, f"COLOR_{code}"))
    out = expected.copy()
    dst, src = tv.image(target, out, **COLOUR), tv.image(source, frame, **COLOUR)
    convert = partial(cv2.cvtColor, frame, getattr(cv2, f"COLOR_{code}"), out)
    return Case(out, expected, frame, lambda: tv.copy(dst, src), {"OpenCV": convert}, 1)


def _resampled(shape: Shape, height: int, width: int, name: str, method: str = "linear") -> Case:
    x = _picture(*shape).astype(name)
    how = cv2.INTER_LINEAR if method == "linear" else cv2.INTER_NEAREST_EXACT
    expected = cv2.resize(x, (width, height), interpolation=how)
    out = expected.copy()
    dst, src = tv.view(out), tv.view(x).resample(out.shape, method)
    given, result = (tensor(a).reshape(1, *a.shape[:2], -1).permute(0, 3, 1, 2) for a in (x, out))
    mode = "bilinear" if method == "linear" else "nearest-exact"
    peers: dict[str, Call | None] = {
        "OpenCV": lambda: cv2.resize(x, (width, height), out, interpolation=how),
        "PyTorch": lambda: result.copy_(
            torch.nn.functional.interpolate(given, (height, width), mode=mode)
        ),
    }
    return Case(out, expected, x, lambda: tv.copy(dst, src), peers, 1)


_SIZES = {"224²": (224, 224), "640²": (640, 640), "1080p": (1080, 1920), "4K": (2160, 3840)}

FROM_BGR: Cases = {
    f"BGR {label} to {name}": partial(_from_bgr, *size, name)
    for name in ("float32", "float16")
    for label, size in _SIZES.items()
}

FROM_NV12: Cases = {
    f"NV12 {label} to {name}": partial(_from_nv12, *size, name)
    for name in ("float32", "float16", "int8")
    for label, size in _SIZES.items()
}

LETTERBOXED: Cases = {
    f"letterbox {source} {label} to {name}": partial(
        _letterboxed, *_SIZES[label], source == "NV12", name
    )
    for source in ("BGR", "NV12")
    for label in ("1080p", "4K")
    for name in ("float32", "float16")
} | {"letterbox BGR 1000×1500 to float32": partial(_letterboxed, 1000, 1500, False, "float32")}

COLOURS: Cases = {
    f"{source} to {target}, {label}": partial(_colour, *_SIZES[label], source, target, code)
    for source, target, code in [
        ("RGB", "BGR", "RGB2BGR"),
        ("RGB", "RGBA", "RGB2RGBA"),
        ("BGRA", "RGB", "BGRA2RGB"),
        ("RGB", "grey", "RGB2GRAY"),
        ("NV12", "RGB", "YUV2RGB_NV12"),
        ("IYUV", "BGRA", "YUV2BGRA_I420"),
        ("YUYV422", "RGB", "YUV2RGB_YUY2"),
        ("RGB", "IYUV", "RGB2YUV_I420"),
        ("BGRA", "UYVY422", "BGRA2YUV_UYVY"),
    ]
    for label in ("224²", "1080p")
}

RESAMPLED: Cases = {
    "RGB 1080p to 720p": partial(_resampled, (1080, 1920, 3), 720, 1280, "uint8"),
    "RGB 720p to 1080p": partial(_resampled, (720, 1280, 3), 1080, 1920, "uint8"),
    "RGB 375×500 to 224²": partial(_resampled, (375, 500, 3), 224, 224, "uint8"),
    "RGB 4K to 1080p": partial(_resampled, (2160, 3840, 3), 1080, 1920, "uint8"),
    "grey 1080p to 720p": partial(_resampled, (1080, 1920), 720, 1280, "uint8"),
    "float32 1080p to 720p": partial(_resampled, (1080, 1920), 720, 1280, "float32"),
    "nearest RGB 1080p to 720p": partial(
        _resampled, (1080, 1920, 3), 720, 1280, "uint8", "nearest"
    ),
}

FIXED: Cases = {
    f"normalise {label} HWC uint8 to CHW float32": FROM_BGR[f"BGR {label} to float32"]
    for label in ("224²", "640²", "1080p")
}
