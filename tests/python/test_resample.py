"""resample, against OpenCV and against its formula."""

import backends
import cv2
import numpy as np
import pytest
from oracle import TYPES, assert_same, random_bits
from test_conformance import GEOMETRY, broadcast, random_chain

import tenview as tv

pytestmark = pytest.mark.engine


def linear(x, shape):
    x = x.astype(np.float64)
    for axis, (old, new) in enumerate(zip(x.shape, shape, strict=True)):
        at = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1)
        low = at.astype(int)
        weight = (at - low).reshape([-1 if i == axis else 1 for i in range(x.ndim)])
        x = x.take(low, axis) * (1 - weight) + x.take(np.minimum(low + 1, old - 1), axis) * weight
    return x


def random_sizes(rng):
    return [int(size) for size in rng.integers(1, rng.choice([6, 60, 700]), 2)]


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 7])
def test_bytes_are_within_one_of_opencv(channels):
    rng = np.random.default_rng(channels)
    for _ in range(60):
        x = random_bits(rng, (*random_sizes(rng), channels), "uint8")
        x = (x > 127).astype(np.uint8) * 255 if rng.random() < 0.3 else x
        shape = (*random_sizes(rng), channels)
        nearest, bilinear = (
            cv2.resize(x, shape[1::-1], interpolation=how).reshape(shape)
            for how in (cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR)
        )
        assert_same(tv.view(x).resample(shape, "nearest"), nearest)
        result = np.asarray(tv.view(x).resample(shape))
        assert np.abs(result.astype(int) - bilinear).max() <= 1
        assert np.abs(result - linear(x, shape)).max() < 0.55


@pytest.mark.parametrize("name", ["uint8", "float32"])
def test_the_layout_changes_no_bit(name):
    rng = np.random.default_rng(0)
    for _ in range(100):
        x = (rng.random(rng.integers(1, 20, rng.integers(1, 5))) * 255).astype(name)
        shape = list(x.shape)
        for axis in rng.integers(x.ndim, size=2):
            shape[axis] = int(rng.integers(1, 50))
        expected = np.asarray(tv.view(x).resample(shape))
        assert np.abs(expected - linear(x, shape)).max() < (0.55 if name == "uint8" else 1e-4)
        order = rng.permutation(x.ndim)
        other = np.flip(x).transpose(order).copy().transpose(np.argsort(order))
        view, model = random_chain(
            rng, tv.view(other).flip().resample(shape), [*GEOMETRY, broadcast]
        )
        assert_same(view, expected.reshape(-1)[model])


@pytest.mark.parametrize("name", TYPES)
def test_nearest_moves_any_type(name):
    x = random_bits(np.random.default_rng(1), (5, 6, 3), name)
    assert_same(tv.view(x).copy().resample((15, 2, 3), "nearest"), x.repeat(3, 0)[:, 1::3])


@pytest.mark.parametrize("name", ["int8", "uint16", "int64", "float16", "float64"])
def test_other_types_round_to_nearest(name):
    x = np.random.default_rng(2).integers(0, 100, (9, 11)).astype(name)
    result = np.asarray(tv.view(x).resample((20, 7)))
    assert result.dtype == name
    assert np.abs(result - linear(x, (20, 7))).max() <= {"float16": 0.04, "float64": 1e-12}.get(
        name, 0.5001
    )


def test_flat_areas_stay_flat_and_unused_neighbours_unread():
    for value in (0.1, np.inf, 3e38):
        assert (
            np.asarray(tv.view(np.full((5, 9), value, "f4")).resample((7, 31))) == np.float32(value)
        ).all()
    x = np.float32([np.nan, 1, np.inf, np.nan, 2, np.nan])
    assert np.asarray(tv.view(x).resample(2)).tolist() == [1, 2]


@pytest.mark.parametrize("backend", backends.WRITABLE + backends.READ_ONLY)
def test_any_storage_can_be_resampled_into_any(backend, tmp_path):
    rng = np.random.default_rng(3)
    x = random_bits(rng, (30, 20, 3), "uint8")
    expected = np.asarray(tv.view(x).resample((7, 45, 3)))
    target, contents = backends.npy(np.zeros((7, 45, 3), np.float32), rng, tmp_path)
    tv.copy(target, backend(x, rng, tmp_path)[0].resample((7, 45, 3)), budget=500)
    assert np.array_equal(contents(), expected)


def test_large_and_long_inputs_go_by_strips():
    rng = np.random.default_rng(4)
    for old, new in [
        ((2160, 3840, 3), (360, 640, 3)),
        ((3, 700_000), (2, 1_500_000)),
        ((40, 3, 200_000), (7, 2, 200_000)),
        ((100, 100, 3), (3000, 3000, 3)),
    ]:
        x = random_bits(rng, old, "uint8")
        result = np.asarray(tv.view(x).resample(new))
        assert np.abs(result - linear(x, new)).max() < 0.55
        assert_same(tv.view(x).flip().copy().flip().resample(new), result)


def test_a_corner_of_a_huge_result_costs_little():
    huge = tv.view(np.float32([[0, 8], [0, 8]])).resample((2**25, 2**25))
    assert np.allclose(np.asarray(huge[:: 2**23, :: 2**23]), [0, 0, 4, 8], atol=1e-3)


def test_resampling_twice_and_in_place():
    x = random_bits(np.random.default_rng(5), (300, 400), "uint8")
    expected = np.asarray(tv.view(x).resample((90, 70)).copy().resample((300, 400)))
    tv.copy(x, tv.view(x).resample((90, 70)).resample((300, 400)))
    assert_same(x, expected)


def test_only_results_made_of_valid_elements_are_valid():
    view = tv.zeros(10, "uint8")
    view.valid_region = ((2,), (5,))
    assert view.resample(20).valid_region == ((5,), (8,))
    assert view.resample(20, "nearest").valid_region == ((4,), (10,))


def test_bad_input_is_refused():
    view = tv.zeros((4, 4, 4), "uint8")
    for call, cause in [
        (lambda: view.resample((2, 2, 2)), "more than two axes"),
        (lambda: view.resample((2, 2)), "a size for every axis"),
        (lambda: view.resample((-1, 4, 4)), "negative"),
        (lambda: view[:0].resample((2, 4, 4)), "empty"),
        (lambda: view.resample((2, 4, 4), "cubic"), "choose linear or nearest"),
        (lambda: view.astype("bool").resample((2, 4, 4)), "cannot interpolate"),
        (lambda: view.resample((2, 4, 4)).fill(0), "lazy result of resample"),
    ]:
        with pytest.raises(tv.Error, match=cause):
            call()


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
def test_long_rows_of_floats_follow_the_formula_at_every_ratio(channels):
    rng = np.random.default_rng(channels)
    for width in (9, 31, 50, 77, 99, 100, 130, 199, 201, 333, 900):
        x = rng.uniform(-1, 1, (3, 100, channels)).astype(np.float32)
        shape = (5, width, channels)
        assert np.abs(np.asarray(tv.view(x).resample(shape)) - linear(x, shape)).max() < 1e-6


def test_a_long_row_leaves_unused_neighbours_unread():
    x = np.tile(np.float32([np.nan, 1, np.inf]), 100)
    assert np.asarray(tv.view(x).resample(100)).tolist() == [1] * 100


@pytest.mark.parametrize("mode", ["reflect", "symmetric", "wrap"])
def test_a_few_samples_of_a_huge_pad_cost_little_and_still_see_overlap(mode):
    x = np.arange(1, 6, dtype=np.uint8)
    padded = tv.view(x).pad(2**50, mode=mode)
    expected = [padded[(2 * i + 1) * padded.shape[0] // 10] for i in range(5)]
    tv.copy(x, padded.resample(5, "nearest"))
    assert x.tolist() == [int(np.asarray(value)) for value in expected]
