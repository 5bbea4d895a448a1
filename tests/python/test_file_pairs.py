"""A copy from any format to any other, with any permutation, in small blocks."""

import numpy as np
import pytest
from oracle import assert_same

import tenview as tv

pytestmark = pytest.mark.usefixtures("in_folder")


def draw_options(ending, shape, rng):
    if ending == "tif":
        return rng.choice([{}, {"chunks": (16, 32), "codec": "zstd:1"}])
    if ending == "zarr":
        chunks = [int(rng.choice([rng.integers(size // 4, size) + 1, size])) for size in shape]
        chunks[rng.integers(len(shape))] = int(rng.choice([1, 7]))
        shards = [size * int(rng.integers(1, 9)) for size in chunks]
        return {"chunks": chunks, "shards": shards if rng.random() < 0.5 else None, "codec": "lz4"}
    return {}


ENDINGS = ["npy", "npz", "safetensors", "tif", "png", "zarr", "zarr"]


@pytest.mark.parametrize("first", range(len(ENDINGS)), ids=ENDINGS)
@pytest.mark.parametrize("last", range(len(ENDINGS)), ids=ENDINGS)
def test_any_pair_of_formats(first, last):
    rng = np.random.default_rng([first, last])
    endings = ENDINGS[first], ENDINGS[last]
    shape = rng.integers(1100, 1200, 2) if "png" in endings else rng.integers(50, 110, 3)
    x = rng.integers(0, 4, shape, np.uint8) + np.arange(shape[-1], dtype=np.uint8)
    source, target = f"a.{endings[0]}", f"b.{endings[1]}"
    tv.save(source, x, **draw_options(endings[0], x.shape, rng))
    for budget in [None, 100_000]:
        order = rng.permutation(x.ndim).tolist()
        key = tuple(rng.choice([np.s_[:], np.s_[3:], np.s_[::-1], np.s_[::2]]) for _ in order)
        view, expected = tv.open(source)[key].permute(order), x[key].transpose(order)
        if rng.random() < 0.3:
            scales = rng.uniform(0.5, 1, [-(-n // 20) for n in view.shape]).astype("f4")
            view = view.quantized(scales, block=[20] * x.ndim).astype("float32").astype("uint8")
            expected = np.asarray(tv.view(expected).quantized(scales, block=[20] * x.ndim))
            expected = expected.astype("u1")
        if rng.random() < 0.3:
            view, expected = view.astype("uint16").pad(2), np.pad(expected.astype("u2"), 2)
        tv.save(target, view, budget=budget, **draw_options(endings[1], view.shape, rng))
        assert_same(tv.open(target), expected)
