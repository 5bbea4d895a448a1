"""Random chains of lazy steps give the same bits on a device as in host memory."""

import os

import numpy as np
import pytest

import tenview as tv

SEEDS = 600 if os.environ.get("TENVIEW_TEST_EFFORT") == "most" else 24
TYPES = ["uint8", "int16", "int32", "int4", "float16", "bfloat16", "float32", "float8_e4m3fn"]


def crop(rng, v):
    steps = rng.choice([1, 1, 1, -1, 2], v.ndim).tolist()
    return v[tuple(slice(int(rng.integers(1 + n // 4)), None) for n in v.shape)][
        tuple(slice(None, None, step) for step in steps)
    ]


def permute(rng, v):
    return v.permute(*rng.permutation(v.ndim).tolist())


def cast(rng, v):
    return v.astype("float32").astype(str(rng.choice(TYPES)), rounding="nearest_even")


def affine(rng, v):
    axis = int(rng.integers(v.ndim))
    return v.affine(*rng.uniform(-1, 1, (2, v.shape[axis])).tolist(), axis=axis)


def dequantize(rng, v):
    block = rng.choice([1, 3, 8, 100], v.ndim).tolist()
    counts = [-(-n // b) for n, b in zip(v.shape, block, strict=True)]
    scales = rng.uniform(0.1, 1, counts).astype(np.float32)
    return v.astype("int8").quantized(scales, 3, block=block).astype("float32")


def pad(rng, v):
    mode = str(rng.choice(["constant", "edge", "reflect", "wrap"]))
    return v.pad(rng.integers(0, 2, (v.ndim, 2)).tolist(), mode=mode)


def resample(rng, v):
    shape = list(v.shape)
    for axis in rng.permutation(v.ndim)[:2]:
        shape[axis] = int(rng.integers(1, 2 * shape[axis] + 1))
    return v.resample(shape, method=str(rng.choice(["linear", "nearest"])))


def join(rng, v):
    axis = int(rng.integers(v.ndim))
    return tv.concat([v, v.flip(axis)], axis)


def recolour(rng, v):
    grey = v[(slice(None), slice(None)) + (0,) * (v.ndim - 2)].astype("uint8")
    image = tv.image("rgb", [tv.stack([grey, grey[::-1], grey[:, ::-1]], 2)])
    name = str(rng.choice(["nv12", "iyuv", "uyvy422", "yuv444", "grey", "bgra"]))
    return image.to_format(name, matrix="bt709", range="limited").to_format("bgr").astype("int16")


STEPS = [crop, permute, permute, cast, affine, dequantize, pad, resample, join, recolour]


def run_chain(seed, device):
    rng = np.random.default_rng(seed)
    shape = rng.permutation([*rng.choice([17, 32, 45, 70], 2), *rng.integers(2, 5, seed % 3)])
    values = tv.view(rng.uniform(-20, 200, shape)).astype(str(rng.choice(TYPES)))
    v = values.copy(device=device)
    for step in rng.choice(STEPS, rng.integers(1, 5)):
        v = step(rng, v)
    order = rng.permutation(v.ndim)
    root = tv.zeros([v.shape[axis] + 1 for axis in order], v.dtype, device=device)
    tv.copy(root[(slice(1, None),) * v.ndim].permute(*np.argsort(order).tolist()), v)
    return np.asarray(root)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_chain_gives_the_bits_of_the_host(seed):
    assert run_chain(seed, "opencl").tobytes() == run_chain(seed, "cpu").tobytes()
