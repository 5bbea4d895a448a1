"""Comparing with tolerances."""

import numpy as np
import pytest
from backends import Sliced
from oracle import counting

import tenview as tv


@pytest.mark.parametrize("seed", range(6))
def test_mismatches_and_the_worst_error_agree_with_numpy(seed):
    rng = np.random.default_rng(seed)
    expected = rng.standard_normal((300, 1100)) * 10.0 ** rng.integers(-2, 3, (300, 1))
    actual = expected.astype(rng.choice(["float16", "float32"]), order="F")
    atol, rtol = rng.choice([0, 1e-5]), rng.choice([0, 2e-8, 3e-4])
    errors = np.abs(actual - expected)
    wrong = errors > atol + rtol * np.abs(expected)
    worst = np.unravel_index(np.argmax(errors * (wrong | ~wrong.any())), errors.shape)
    result = tv.compare(actual, Sliced(expected), atol=atol, rtol=rtol)
    assert result == (
        not wrong.any(),
        errors.size,
        wrong.sum(),
        errors[worst],
        worst,
        actual[worst],
        expected[worst],
    )


def test_special_values_and_large_integers():
    specials = np.array([np.nan, np.inf, -np.inf, 0.0])
    assert tv.compare(specials, np.array([-np.nan, np.inf, -np.inf, -0.0], np.float16))
    result = tv.compare(specials, np.roll(specials, 1), atol=1e300, rtol=1)
    assert (result.mismatches, result.worst_error, result.worst_index) == (4, np.inf, (0,))
    assert tv.compare(np.array([2**63 - 1]), np.array([2**63], np.uint64)).worst_error == 1
    assert tv.compare(np.array([3 + 4j], np.complex64), [0]).worst_error == 5


def test_the_allowed_fraction_the_valid_region_and_names():
    a, b = tv.view(counting(10, 10), axes="hw"), counting(10, 10)
    b[0, 3] = b[9, 1] = -1
    assert not tv.compare(a, b, allowed_fraction=0.019)
    assert tv.compare(a, b, allowed_fraction=0.02)
    a.valid_region = (1, 0), (9, 10)
    result = tv.compare(a, tv.view(b.T, axes="wh"))
    assert (result.compared, result.mismatches, result.worst_index) == (90, 1, (9, 1))


def test_bad_arguments():
    with pytest.raises(tv.ShapeError, match="shapes differ"):
        tv.compare(counting(2, 3), counting(1, 3))
    with pytest.raises(ValueError, match="negative"):
        tv.compare(0, 0, atol=-1)
