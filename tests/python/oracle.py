"""The rules of docs/values.md in exact arithmetic, and helpers for comparing bits.

Long doubles hold every source value exactly. Narrow floats are rounded by searching the list of all
their values, which comes from NumPy and ml_dtypes.
"""

import functools

import ml_dtypes
import numpy as np

EXACT = np.longdouble
INTEGERS = [f"{sign}int{bits}" for bits in (4, 8, 16, 32, 64) for sign in ("", "u")]
FLOAT8S = [f"float8_{kind}" for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")]
FLOATS = ["float16", "bfloat16", "float32", "float64", *FLOAT8S, "float4_e2m1fn"]
HALVES = ["int4", "uint4", "float4_e2m1fn"]
REALS = ["bool", *INTEGERS, *FLOATS]
PARTS = {"complex64": "float32", "complex128": "float64"}
TYPES = [*REALS, *PARTS]


def dtype(name):
    return np.dtype(getattr(ml_dtypes, name, name))


def bits_of(array):
    array = np.ascontiguousarray(array).reshape(-1)
    return array.view(f"u{min(array.itemsize, 8)}")


def exact(x):
    if x.dtype == bool:
        return (x.view(np.uint8) != 0).astype(EXACT)
    with np.errstate(invalid="ignore"):
        return (x if x.dtype.kind in "iu" else x.astype(np.float64)).astype(EXACT)


@functools.cache
def ladder(name):
    """The finite values from the lowest code up, and then the value that would come next."""
    size = dtype(name).itemsize
    count = {"float8_e8m0fnu": 256, "float4_e2m1fn": 8}.get(name, 1 << (8 * size - 1))
    codes = np.arange(count, dtype=f"u{size}")
    values = exact(codes.view(dtype(name)))
    values = values[np.isfinite(values)]
    following = 2 * values[-1] if name == "float8_e8m0fnu" else 2 * values[-1] - values[-2]
    return np.append(values, following)


def _to_narrow_float(x, name, saturate):
    values, powers = ladder(name), name == "float8_e8m0fnu"
    ties = (values[:-1] + values[1:]) / 2
    size = np.nan_to_num(np.abs(x), posinf=np.inf)
    code = np.searchsorted(ties, size)
    on_tie = ties[np.minimum(code, len(ties) - 1)] == size
    code += on_tie & (powers | (code % 2 == 1))
    too_large = code == len(values) - 1
    has_infinity = name in ("float16", "bfloat16", "float8_e5m2")
    beyond = values[-2] if saturate else np.inf if has_infinity else np.nan
    result = np.copysign(np.where(too_large, beyond, values[code]), x)
    misfit = too_large & ~(np.isinf(x) & has_infinity)
    if powers:
        result, misfit = np.where(x <= 0, np.nan, result), misfit | (x <= 0)
    if name == "float4_e2m1fn":
        result, misfit = np.where(np.isnan(x), -0.0, result), misfit | np.isnan(x)
        return result.astype(np.float32).astype(dtype(name)), misfit
    return np.where(np.isnan(x), np.nan, result).astype(np.float32).astype(dtype(name)), misfit


def _to_wide_float(x, name, saturate):
    result = x.astype(name)
    misfit = np.isinf(result) & np.isfinite(x)
    largest = np.finfo(name).max
    return (np.clip(result, -largest, largest) if saturate else result), misfit


def bounds(name):
    limits = ml_dtypes.iinfo(dtype(name))
    return int(limits.min), int(limits.max)


def _to_integer(x, name, rounding, wrap):
    whole = np.rint(x) if rounding == "nearest_even" else np.trunc(x)
    if rounding == "nearest_away":
        whole += np.sign(x) * (np.abs(x - whole) >= 0.5)
    low, high = (EXACT(bound) for bound in bounds(name))
    misfit = ~((whole >= low) & (whole <= high))
    container = name.replace("int4", "int8")
    if wrap:
        whole = np.mod(np.where(np.isfinite(whole), whole, 0), EXACT(2) ** 64)
        return whole.astype(np.uint64).astype(container).astype(dtype(name)), misfit
    return np.where(np.isnan(x), 0, np.clip(whole, low, high)).astype(container).astype(
        dtype(name)
    ), misfit


def convert(x, name, rounding=None, overflow=None):
    """Returns the converted values, and where overflow="error" would object."""
    x = np.ascontiguousarray(x.astype(x.dtype.newbyteorder("="))).reshape(x.shape)
    nowhere = np.zeros(x.shape, bool)
    if x.dtype.name == name:
        return x, nowhere
    with np.errstate(all="ignore"):
        if name == "bool":
            return (x != 0 if x.dtype.kind == "c" else exact(x) != 0), nowhere
        if name in PARTS:
            result = np.zeros(x.shape, name)
            is_complex = x.dtype.kind == "c"
            result.real, misfit = convert(x.real if is_complex else x, PARTS[name], None, overflow)
            if is_complex:
                result.imag, other = convert(x.imag, PARTS[name], None, overflow)
                misfit = misfit | other
            return result, misfit
        if name in INTEGERS:
            return _to_integer(exact(x), name, rounding, overflow == "wrap")
        saturate = (
            overflow == "saturate" or (overflow is None and name in FLOAT8S) or name in HALVES
        )
        to_float = _to_wide_float if name in PARTS.values() else _to_narrow_float
        return to_float(exact(x), name, saturate)


def assert_same(actual, expected, context=""):
    """The same type, shape and bits; but one NaN is as good as another."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    actual, expected = (a.astype(a.dtype.newbyteorder("=")) for a in (actual, expected))
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), context
    if actual.dtype.kind == "c":
        actual, expected = (bits_of(a).view(PARTS[a.dtype.name]) for a in (actual, expected))
    differ = bits_of(actual) != bits_of(expected)
    if differ.any() and actual.dtype.name in FLOATS:
        differ &= ~(np.isnan(exact(actual)) & np.isnan(exact(expected))).reshape(-1)
    first = np.flatnonzero(differ)[:1]
    assert not first.size, (context, first, actual.flat[first], expected.flat[first])


def random_bits(rng, shape, name):
    size = int(np.prod(shape)) * dtype(name).itemsize
    codes = np.frombuffer(rng.bytes(size), np.uint8) & (15 if name in HALVES else 255)
    return codes.view(dtype(name)).reshape(shape)


def counting(*shape, name="int32"):
    return np.arange(int(np.prod(shape))).astype(dtype(name)).reshape(shape)
