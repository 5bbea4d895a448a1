"""Conversions between types, against exact arithmetic."""

import itertools
import re

import ml_dtypes
import numpy as np
import pytest
from oracle import (
    EXACT,
    FLOAT8S,
    FLOATS,
    HALVES,
    INTEGERS,
    PARTS,
    TYPES,
    assert_same,
    convert,
    dtype,
    ladder,
    random_bits,
)

import tenview as tv

pytestmark = pytest.mark.engine

ROUNDINGS = [None, "nearest_even", "nearest_away"]


def edges():
    """Every tie of the narrow floats, ties of the wide ones, and the ends of every range."""
    parts = [np.array([0, np.inf, np.nan, 2.0**-1074, 2.0**-150, np.finfo("f8").max], EXACT)]
    for name in ["float16", "bfloat16", *FLOAT8S]:
        ties = (ladder(name)[:-1] + ladder(name)[1:]) / 2
        parts += [ties[:150], ties[:: max(len(ties) // 2000, 1)], ties[-150:]]
    powers = EXACT(2) ** np.arange(0, 66)
    parts += [powers + offset for offset in (-1.5, -1, -0.5, 0, 0.5, 1, 1.5)]
    parts += [powers * (1 + k * EXACT(2) ** -bits) for bits in (24, 53) for k in (1, 3)]
    parts.append(np.array([EXACT(2) ** 128 - EXACT(2) ** 103, 0.5, 2.5]))
    values = np.concatenate(parts)
    return np.concatenate([values, -values])


def samples(name):
    """All values of a type of up to 16 bits; otherwise edges, their neighbours, and random bits."""
    size = dtype(name).itemsize
    if name in HALVES:
        return np.arange(16, dtype="u1").view(dtype(name))
    if size <= 2:
        return np.arange(1 << 8 * size, dtype=f"u{size}").view(dtype(name))
    if name in PARTS:
        parts = samples(PARTS[name])
        parts = np.random.default_rng(1).permutation(np.append(parts, np.zeros_like(parts)))
        return parts.view(name)
    nearest = convert(edges(), name)[0] if name in INTEGERS else _round(edges(), name)
    bits = nearest.view(f"u{size}")
    noise = random_bits(np.random.default_rng(0), 4000, name)
    return np.concatenate([nearest, (bits + 1).view(name), (bits - 1).view(name), noise])


def _round(values, name):
    with np.errstate(over="ignore"):
        return values.astype(name)


def converted(x, name, **options):
    out = np.empty(x.shape, dtype(name))
    tv.copy(out, x, **options)
    return out


def targets(source):
    return [name for name in TYPES if source not in PARTS or name in PARTS or name == "bool"]


def roundings(source, target):
    return ROUNDINGS if source in FLOATS and target in INTEGERS else [None]


@pytest.mark.parametrize("source", TYPES)
def test_every_type_converts_to_every_other(source):
    x = samples(source)
    for target in targets(source):
        for rounding, overflow in itertools.product(
            roundings(source, target), [None, "saturate", "wrap"]
        ):
            actual = converted(x, target, rounding=rounding, overflow=overflow)
            assert_same(
                actual, convert(x, target, rounding, overflow)[0], (target, rounding, overflow)
            )


@pytest.mark.parametrize("source", TYPES)
def test_overflow_error_objects_to_exactly_the_values_that_do_not_fit(source):
    x = samples(source)
    with np.errstate(invalid="ignore"):
        x = x[np.argsort(x.real if source in PARTS else x.astype(np.float64), kind="stable")]
    for target in targets(source):
        for rounding in roundings(source, target):
            expected, misfit = convert(x, target, rounding, "error")
            options = {"rounding": rounding, "overflow": "error"}
            assert_same(converted(x[~misfit], target, **options), expected[~misfit], target)
            # In sorted order, the misfits that matter are those near a value that fits.
            near = np.convolve(~misfit, np.ones(17))[8:-8] > 0
            for i in [*np.flatnonzero(misfit & near)[:40], *np.flatnonzero(misfit)[-2:]]:
                with pytest.raises(OverflowError, match=target):
                    converted(x[i : i + 1], target, **options)


@pytest.mark.parametrize("target", ["float16", "bfloat16", *FLOAT8S[:-1]])
def test_wrapping_from_float32_equals_ml_dtypes(target):
    x = samples("float32")
    with np.errstate(all="ignore"):
        assert_same(converted(x, target, overflow="wrap"), x.astype(dtype(target)))


@pytest.mark.parametrize("name", TYPES)
def test_the_same_type_is_copied_bit_for_bit(name):
    x = random_bits(np.random.default_rng(2), (37, 41), name)
    assert converted(x.T, name, overflow="saturate").tobytes() == x.T.tobytes()


@pytest.mark.parametrize(
    ("source", "value", "target", "expected"),
    [
        ("float32", -2, "uint8", 0),
        ("float64", np.inf, "int32", 2147483647),
        ("float64", 63343.99805, "float16", 63328),
        ("float64", 1 + 2**-8 + 2**-40, "bfloat16", 1.0078125),
        ("int32", 2**24 + 2**16 + 1, "bfloat16", 16908288),
        ("float32", np.uint32(0x3E89CCD5).view("f4"), "bfloat16", 0.26953125),
        ("float32", np.uint32(0x7FFF8C22).view("f4"), "bfloat16", np.nan),
        ("float32", [464, 465, -1000], "float8_e4m3fn", [448, 448, -448]),
        ("float32", [3, 0, -1, 1e-45], "float8_e8m0fnu", [4, np.nan, np.nan, 2.0**-127]),
    ],
)
def test_known_traps(source, value, target, expected):
    actual = converted(np.array(value, source), target)
    np.testing.assert_array_equal(actual.astype(np.float64), expected)


def test_wrapping_into_float8_keeps_the_sign_of_nan():
    x = np.array([464, 465, -1000], np.float32)
    assert converted(x, "float8_e4m3fn", overflow="wrap").tobytes() == bytes([0x7E, 0x7F, 0xFF])
    assert converted(-x * 9, "float8_e4m3fnuz", overflow="wrap").tobytes() == b"\x80" * 3


def test_a_chain_of_steps_skips_no_rounding():
    rng = np.random.default_rng(3)
    for _ in range(150):
        expected = (rng.standard_normal((23, 31)) * 10.0 ** rng.integers(-2, 6)).astype("f4")
        view = tv.view(expected)
        for name in rng.choice([*INTEGERS, *FLOATS, "bool"], rng.integers(1, 6)):
            options = rng.choice(ROUNDINGS), rng.choice([None, "wrap", "saturate"])
            view, expected = view.astype(name, *options).T, convert(expected, name, *options)[0].T
        assert_same(view, expected)


@pytest.mark.parametrize(
    "name", ["int16", "uint32", "float16", "float64", "complex64", "complex128"]
)
def test_either_side_may_be_big_endian(name):
    x = random_bits(np.random.default_rng(4), (50, 70), name)
    big = x.byteswap().view(x.dtype.newbyteorder(">"))
    assert converted(big.T, name).tobytes() == x.T.tobytes()
    assert_same(converted(big, "complex128"), convert(x, "complex128")[0])
    out = np.empty_like(big)
    tv.copy(out, x)
    assert out.tobytes() == big.tobytes()


def test_complex_to_real_is_refused():
    out = np.ones(3)
    with pytest.raises(TypeError, match="imaginary"):
        tv.copy(out, np.zeros(3, complex))
    assert out.all()


def test_overflow_names_the_first_value_in_the_order_of_the_source():
    x = np.zeros((700, 900), np.float32)
    x[650, 2], x[3, 800], x[400, 2] = 1e9, 300.5, np.nan
    message = "the value 300.5 at index (3, 800) does not fit uint8"
    with pytest.raises(tv.ValueOverflowError, match=re.escape(message)):
        tv.copy(np.empty((900, 700), np.uint8).T, x, overflow="error")
    with pytest.raises(OverflowError, match=re.escape("nan at index (2, 400) does not fit int16")):
        np.asarray(tv.view(x).T.astype("int16", overflow="error").astype("float64"))


def test_overflow_is_found_before_a_source_is_overwritten():
    x = np.arange(1_000_000, dtype=np.float32)
    x[-1] = 1e20
    before = x.copy()
    with pytest.raises(OverflowError, match="999999"):
        tv.copy(x.view(np.int32), x, overflow="error")
    assert_same(x, before)


def test_names_of_types_and_options_as_people_type_them():
    view = tv.view(np.array([2.5], np.float32))
    for spelling in [" Float16 ", "FP16", "half", "np.float16", np.float16, np.dtype("f2")]:
        assert view.astype(spelling).dtype == "float16"
    assert view.astype(ml_dtypes.bfloat16).dtype == ml_dtypes.bfloat16
    assert view.astype(int, "Nearest-Away", " ERROR").item() == 3
    for spelling, cause in [("float", "ambiguous"), ("i8", "ambiguous"), ("flot32", "unknown")]:
        with pytest.raises(TypeError, match=cause):
            view.astype(spelling)
    with pytest.raises(ValueError, match="nearest_even"):
        view.astype("int8", rounding="nearest")
