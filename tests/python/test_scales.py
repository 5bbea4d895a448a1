"""affine and quantization, against their rules written out in NumPy."""

import backends
import numpy as np
import pytest
from oracle import FLOAT8S, INTEGERS, REALS, assert_same, bounds, convert, dtype, random_bits
from test_conformance import GEOMETRY, broadcast, index, permute, random_chain

import tenview as tv

pytestmark = pytest.mark.engine

CODES = [
    "int4",
    "uint4",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    *FLOAT8S[:4],
    "float4_e2m1fn",
]


def f32(x):
    return convert(np.asarray(x), "float32")[0]


def dequantize(codes, scale, zero):
    with np.errstate(all="ignore"):
        return np.asarray((f32(codes) - f32(zero)) * f32(scale))


def quantize(x, name, scale, zero, rounding=None, overflow=None):
    with np.errstate(all="ignore"):
        ratio = np.asarray(f32(x) / f32(scale))
        if name in INTEGERS:
            whole = convert(ratio, "int64", rounding or "nearest_even")[0]
            return convert(np.asarray(whole.astype(np.longdouble) + zero).astype(float), name)[0]
        return convert(np.asarray(ratio + f32(zero)), name, None, overflow)[0]


def random_shape(rng):
    kind = rng.integers(8)
    if kind == 0:
        return tuple(int(size) for size in rng.integers(100, 700, 2))
    if kind == 1:
        return tuple(int(size) for size in rng.permutation([rng.integers(1, 5), 37, 300]))
    return tuple(int(size) for size in rng.integers(1, 14, rng.integers(1, 5)))


def random_parameters(rng, shape, name):
    """Returns the arguments of quantized(), and each element's scale and zero point."""
    axis = int(rng.integers(len(shape)))
    kind = rng.integers(4)
    block = [size if kind == 0 or (kind == 1 and i != axis) else 1 for i, size in enumerate(shape)]
    if kind > 1:
        block = [int(rng.choice([1, 2, 3, 16, 32, 128])) for _ in shape]
    counts = [-(-size // length) for size, length in zip(shape, block, strict=True)]
    scale = np.exp(rng.normal(0, 1, counts)).astype(dtype(rng.choice(["float32", "bfloat16"])))
    low, high = (0, 0) if name == "int32" else bounds(name) if name in INTEGERS else (-1, 1)
    zero = rng.integers(low, high + 1, counts) * rng.integers(2)
    places = np.ix_(*(np.arange(size) // n for size, n in zip(shape, block, strict=True)))
    if kind == 0:
        arguments = scale.reshape(()), zero.item()
    elif kind == 1:
        arguments = scale.reshape(-1), zero.reshape(-1), axis
    else:
        arguments = scale, zero, None, block
    return arguments, f32(scale)[places].reshape(-1), zero[places].reshape(-1)


def chain(rng, view, operations):
    if view.size < 4000:
        return random_chain(rng, view, operations)
    return permute(rng, *index(rng, view, np.arange(view.size).reshape(view.shape)))


def any_layout(rng, shape, name):
    order = rng.permutation(len(shape))
    return tv.empty([shape[i] for i in order], name).permute(np.argsort(order).tolist())


@pytest.mark.parametrize("name", REALS)
def test_affine_rounds_twice_in_its_type(name):
    rng = np.random.default_rng(0)
    work = "float64" if name in ("float64", "int32", "uint32", "int64", "uint64") else "float32"
    for _ in range(25):
        x = random_bits(rng, random_shape(rng), name)
        result, expected = tv.view(x), convert(x, work)[0]
        for _ in range(rng.integers(1, 4)):
            axis = int(rng.integers(x.ndim))
            scale, offset = rng.normal(0, 3, (2, x.shape[axis] if rng.random() < 0.8 else 1))
            result = result.affine(scale, offset.tolist(), axis)
            along = [-1 if i == axis else 1 for i in range(x.ndim)]
            with np.errstate(all="ignore"):
                expected = expected * scale.astype(work).reshape(along) + offset.astype(
                    work
                ).reshape(along)
        view, model = chain(rng, result, [*GEOMETRY, broadcast])
        target = rng.choice([work, "float16", "bfloat16", "int8"])
        out = any_layout(rng, model.shape, target)
        tv.copy(out, view)
        assert_same(out, convert(np.asarray(expected.reshape(-1)[model]), target)[0])


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
@pytest.mark.parametrize("target", ["float32", "float16"])
def test_a_large_frame_is_cropped_padded_and_normalised(order, target):
    frame = random_bits(np.random.default_rng(1), (2000, 2101, 3), "uint8")
    scale, offset = np.float32([0.5, 0.3, 0.1]), np.float32([-1, 0, 2])
    widths = [(70, 3), (300, 1), (0, 0)]
    source = tv.view(frame)[3:, 5:, ::-1].pad(widths, value=114).affine(scale, offset)
    expected = np.pad(frame[3:, 5:, ::-1], widths, constant_values=114) * scale + offset
    out = np.empty(expected.size + 3, target)[3:].reshape(expected.transpose(order).shape)
    tv.copy(out, source.permute(order))
    assert_same(out, expected.transpose(order).astype(target))


def test_affine_takes_vectors_as_numpy_would_broadcast_them():
    x = np.arange(18, dtype=np.float32).reshape(3, 2, 3)
    vector = np.float32([1, 2, 3])
    assert_same(tv.view(x).affine(vector), x * vector)
    assert_same(tv.view(x).affine(2, vector[:, None, None]), x * 2 + vector[:, None, None])
    assert_same(tv.view(x, "chw").affine(offset=vector, axis="c"), x + vector[:, None, None])
    for arguments in [(x,), (vector, vector[:, None, None]), (vector, 0, 1), ([1, 2], vector)]:
        with pytest.raises(tv.ShapeError):
            tv.view(x).affine(*arguments)
    with pytest.raises(tv.DTypeError, match="imaginary"):
        tv.view(x.astype(np.complex64)).affine(2)


@pytest.mark.parametrize("name", CODES)
def test_parameters_follow_geometry_out_of_a_quantized_view(name):
    rng = np.random.default_rng(2)
    for _ in range(60):
        codes = random_bits(rng, random_shape(rng), name)
        arguments, scale, zero = random_parameters(rng, codes.shape, name)
        stored = any_layout(rng, codes.shape, name).flip(0)
        stored[...] = codes
        view, model = chain(rng, stored.quantized(*arguments), [*GEOMETRY[:-1], broadcast])
        expected = dequantize(codes.reshape(-1)[model], scale[model], zero[model])
        target = rng.choice(["float32", "float16", "bfloat16", "float64"])
        out = any_layout(rng, model.shape, target)
        tv.copy(out, view)
        assert_same(out, convert(expected, target)[0])
        assert_same(view.copy(), expected)
        if model.size:
            assert_same(view.stored().copy().quantized(*view.quantization), expected)


@pytest.mark.parametrize("name", CODES)
def test_parameters_follow_geometry_into_one(name):
    rng = np.random.default_rng(3)
    for _ in range(60):
        expected = random_bits(rng, random_shape(rng), name)
        arguments, scale, zero = random_parameters(rng, expected.shape, name)
        stored = any_layout(rng, expected.shape, name)
        stored[...] = expected
        view, model = chain(rng, stored.quantized(*arguments), GEOMETRY[:-1])
        # Halves of the scale make ties.
        x = np.asarray(rng.integers(-300, 300, model.shape) * scale[model] / 2, np.float32)
        x[rng.random(x.shape) < 0.05] = rng.choice([np.nan, np.inf, -1e30, -0.0])
        x = convert(x, rng.choice(["float32", "float32", "float16", "bfloat16", "int16"]))[0]
        rounding = rng.choice([None, None, "nearest_away", "toward_zero"])
        tv.copy(view, x, rounding=rounding)
        expected.reshape(-1)[model] = quantize(x, name, scale[model], zero[model], rounding)
        assert_same(stored, expected)


def test_requantizing_is_both_in_turn():
    rng = np.random.default_rng(4)
    for _ in range(100):
        shape, (old, new) = random_shape(rng), rng.choice(CODES[:6], 2)
        codes = random_bits(rng, shape, old)
        first, *first_values = random_parameters(rng, shape, old)
        second, *second_values = random_parameters(rng, shape, new)
        out = any_layout(rng, shape, new)
        tv.copy(out.quantized(*second), tv.view(codes).quantized(*first))
        real = dequantize(codes.reshape(-1), *first_values)
        assert_same(out, quantize(real, new, *second_values).reshape(shape))


def test_equal_parameters_copy_codes_bit_for_bit():
    for codes in (np.int32([2**30 + 1, -7]), np.uint8([0x7C, 0xFE]).view(dtype("float8_e5m2"))):
        out = np.zeros_like(codes)
        tv.copy(
            tv.view(out).quantized([3, 0.1]).flip(0), tv.view(codes).quantized([3, 0.1]).flip(0)
        )
        assert out.tobytes() == codes.tobytes()


@pytest.mark.parametrize(
    ("x", "name", "scale", "zero", "rounding", "expected"),
    [
        ([-127, 128, 0.5], "uint8", 1, 127, None, [0, 255, 127]),
        ([-2.5], "int8", np.float32(5 / 255), 0, None, [-127]),
        ([-129, -128, 128], "int8", 1, 0, None, [-128, -128, 127]),
        ([-1.25], "uint8", 0.5, 10, "nearest_away", [7]),
        ([-1.25, np.nan], "uint8", 0.5, 10, None, [8, 10]),
    ],
)
def test_cases_that_other_tools_got_wrong(x, name, scale, zero, rounding, expected):
    codes = tv.view(np.float32(x)).quantize(name, scale, zero, rounding=rounding).stored()
    assert np.asarray(codes).tolist() == expected


def test_requantizing_takes_no_shortcut():
    source = tv.view(np.uint8([6])).quantized(0.5, 3)
    assert source.quantize("uint8", 2, 10).stored().item() == 11


def test_overflow_options_reach_the_codes():
    x = np.float32([[1, 2], [600, np.nan]])
    out = tv.zeros((2, 2), "int8").quantized(2)
    with pytest.raises(tv.ValueOverflowError, match=r"300 at index \(1, 0\)"):
        tv.copy(out, x, overflow="error")
    with pytest.raises(tv.ValueOverflowError, match="nan"):
        tv.copy(out[:, 1], x[:, 1], overflow="error")
    tv.copy(out, x, overflow="wrap")
    assert np.asarray(out.stored()).tolist() == [[0, 1], [44, 0]]


@pytest.mark.parametrize("backend", backends.WRITABLE)
def test_codes_can_lie_in_any_storage(backend, tmp_path):
    rng = np.random.default_rng(5)
    for _ in range(10):
        codes = random_bits(rng, rng.integers(1, 10, 3), "int16")
        stored, contents = backend(codes, rng, tmp_path)
        arguments, scale, zero = random_parameters(rng, codes.shape, "int16")
        view = stored.quantized(*arguments)
        real = dequantize(codes.reshape(-1), scale, zero).reshape(codes.shape)
        assert_same(view, real)
        tv.copy(view, view.flip(1), budget=64)
        expected = quantize(real[:, ::-1].reshape(-1), "int16", scale, zero)
        assert np.array_equal(contents().reshape(-1), expected)


def test_value_steps_see_real_values():
    view = tv.view(np.int8([[2, 4], [6, 8]])).quantized([0.5, 2], 2, axis=0)
    real = np.float32([[0, 1], [8, 12]])
    assert (view.dtype, view[1, 1].item()) == ("int8", 12)
    assert_same(view.pad(1, value=0.25), np.pad(real, 1, constant_values=0.25))
    assert_same(tv.concat([view, real]), np.vstack([real, real]))
    assert_same(view.affine(2, 1), real * 2 + 1)
    assert_same(view.resample((2, 4), "nearest"), real.repeat(2, 1))
    assert tv.compare(view, real)
    view.fill(4)
    assert np.asarray(view.stored()).tolist() == [[10, 10], [4, 4]]


def test_reshape_keeps_the_axes_that_have_scales():
    view = tv.view(np.ones((2, 3, 4), np.int8)).quantized([1, 2], axis=0)
    assert_same(view.reshape(1, 2, 12), np.asarray(view).reshape(1, 2, 12))
    assert_same(view[1].reshape(-1), np.full(12, 2, np.float32))
    with pytest.raises(tv.ShapeError, match="scales vary"):
        view.reshape(6, 4)


def test_a_quantized_root_grows_only_along_axes_without_scales():
    root = tv.zeros((2, 3), "int8")
    view = root.quantized([1, 2, 4], axis=1)
    view.subtensor((2, 0), (1, 3), extend_parent=True).fill(8)
    assert np.asarray(root.copy()).tolist() == [[0, 0, 0], [0, 0, 0], [8, 4, 2]]
    for change in (lambda: view.resize((3, 4)), lambda: root.resize((3, 2))):
        with pytest.raises(tv.BusyError, match="axis 1, which has scales"):
            change()
    with pytest.raises(tv.BusyError, match="type of a quantized"):
        root.resize((3, 3), "int16")


def test_scales_are_never_dropped_silently(tmp_path):
    view = tv.zeros(4, "int8").quantized(0.5)
    for call in (
        lambda: tv.save(tmp_path / "x.npy", view),
        lambda: tv.copy(np.zeros(4, np.int8), view),
        lambda: view.astype("int32"),
        lambda: view.__dlpack__(),
        lambda: memoryview(view),
    ):
        with pytest.raises(tv.Error, match=r"stored\(\)"):
            call()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        *(("int8", (scale,), "positive and finite") for scale in (0, -1, np.inf, np.nan, 1e-60)),
        ("int8", ([1, 0], None, 0), "number 1 is 0"),
        ("int8", (1, 128), "from -128 to 127"),
        ("uint4", (1, -1), "from 0 to 15"),
        ("int8", (1, 0.5), "an integer"),
        ("int32", (1, 1), "from 0 to 0"),
        ("float8_e4m3fn", (1, np.nan), "a number"),
        ("int8", ([1, 2],), "give the axis"),
        ("int8", ([1, 2, 3], None, 0), "3 scales for axis 0"),
        ("int8", ([1, 2], [1, 2, 3], 0), "zero points have shape"),
        ("int8", (np.ones((2, 2)),), "give its size"),
        ("int8", (np.ones((2, 2)), None, None, (1, 2)), r"needs scales of shape \(2, 3\)"),
        ("int8", (1, None, None, (0, 2)), "must be positive"),
        ("int8", (1, None, None, (2,)), "a size for each axis"),
        ("float32", (1,), "cannot hold quantized codes"),
    ],
)
def test_bad_parameters_are_refused(name, arguments, cause):
    with pytest.raises(tv.Error, match=cause):
        tv.zeros((2, 5), name).quantized(*arguments)


@pytest.mark.parametrize("name", CODES)
@pytest.mark.parametrize("scale_dtype", [None, "float16", "float8_e8m0fnu", "float8_e4m3fn"])
def test_derived_parameters_fit_each_block(name, scale_dtype):
    rng = np.random.default_rng(6)
    x = (rng.normal(1, 1, (20, 70, 3)) * rng.uniform(1, 50, (20, 1, 1))).astype(np.float32)
    x[:4] = 0
    for axis, block in [(None, None), (0, None), (-1, None), (1, 32), (None, (4, 16, 2))]:
        for symmetric in (True, False) if name in CODES[:6] else (None,):
            q = tv.derive_quantization(x, name, axis, block, symmetric, scale_dtype)
            step = np.asarray(tv.view(np.ones(x.shape, np.int8)).quantized(q.scale, None, *q[2:]))
            error = np.abs(np.asarray(tv.view(x).quantize(name, *q)) - x)
            allowed = 0.51 * step + (1e-6 if name in INTEGERS else 0.25) * np.abs(x)
            assert (error <= allowed).all()


def test_symmetric_scales_are_the_largest_magnitude_over_the_highest_code():
    x = np.random.default_rng(7).normal(0, 1, (256, 300)).astype(np.float32)
    q = tv.derive_quantization(x, "int8", axis=0)
    assert_same(q.scale, np.abs(x).max(1) / np.float32(127))
    q = tv.derive_quantization(x[:, :256], "float8_e4m3fn", block=(128, 128))
    assert_same(q.scale, np.abs(x[:, :256]).reshape(2, 128, 2, 128).max((1, 3)) / np.float32(448))
    assert tv.derive_quantization(x, "uint8", symmetric=True).zero_point == 128
    for bad in (np.nan, -np.inf):
        x[5, 7] = bad
        with pytest.raises(tv.ArgumentError, match=r"number 5.*NaN or an infinity"):
            tv.derive_quantization(x, "int8", axis=0)


@pytest.mark.parametrize("shape", [(2, 2), (64, 64), (3, 8, 4), (2, 4, 128), (63, 65)], ids=str)
def test_steps_on_neighbouring_axes_keep_their_own_scales(shape):
    rng = np.random.default_rng(0)
    for _ in range(20):
        expected = rng.random(shape, np.float32)
        view = tv.view(expected)
        for axis in rng.integers(len(shape), size=3).tolist():
            scales = rng.random(shape[axis], np.float32)
            view = view.affine(scales, axis=axis)
            expected = expected * scales.reshape(-1, *[1] * (len(shape) - axis - 1))
            if rng.random() < 0.3:
                view, expected = view.flip(axis), np.flip(expected, axis)
        assert_same(view, expected)


@pytest.mark.parametrize("rounding", ["nearest_even", "nearest_away"])
@pytest.mark.parametrize("name", ["uint4", "int4", "uint8", "int16", "int32", "float8_e4m3fn"])
def test_no_value_overflows_the_parameters_derived_from_it(name, rounding):
    # Few distinct values make ties common.
    x = np.random.default_rng(0).integers(-510, 510, (20000, 3)).astype(np.float32) / 2
    for symmetric in [None] if name in ("int32", "float8_e4m3fn") else [True, False]:
        found = tv.derive_quantization(x, name, axis=0, symmetric=symmetric)
        checked = tv.view(x).quantize(name, *found, rounding=rounding, overflow="error").copy()
        assert tv.compare(checked, x, atol=20)


def test_a_plan_refuses_a_view_with_other_scales():
    x, codes = np.ones(4, np.float32), tv.zeros(4, "int8")
    plan = tv.plan(codes.quantized(0.5), x)
    with pytest.raises(tv.ArgumentError, match="keeps its own"):
        plan.run(codes.quantized(2), x)
    plan.run(codes.quantized(0.5), x)
    assert np.asarray(codes).tolist() == [2] * 4


def test_an_axis_is_checked_even_for_one_scale():
    with pytest.raises(tv.RangeError):
        tv.zeros(4, "int8").affine(2, axis=7)
    with pytest.raises(tv.RangeError):
        tv.zeros(4, "int8").quantized(2, axis=7)


@pytest.mark.parametrize("name", ["int4", "uint8", "float8_e4m3fn"])
@pytest.mark.parametrize("block", [4, 8, 16, 32, 128, 512])
def test_long_rows_of_blocks_from_any_start(name, block):
    rng = np.random.default_rng(block)
    codes = rng.integers(0, 8, (6, 2048)).astype(dtype(name))
    scales = f32(rng.uniform(0.1, 2, (3, 2048 // block)))
    zeros = rng.integers(0, 8 if name == "uint8" else 1, scales.shape)
    view = tv.view(codes).copy().quantized(scales, zeros, block=(2, block))
    expected = dequantize(codes, *(t.repeat(2, 0).repeat(block, 1) for t in (scales, zeros)))
    for start, end in [(0, 2048), (8, 2048), (16, 2040), (3, 1999), (512, 1536)]:
        for skew in (0, 4, 8):
            out = np.zeros(6 * (end - start) + skew, np.float32)[skew:].reshape(6, -1)
            tv.copy(out, view[:, start:end])
            assert_same(out, expected[:, start:end])


def test_blocks_of_scales_beyond_the_cache():
    rng = np.random.default_rng(0)
    codes, scales = rng.integers(-99, 99, (2500, 4096), np.int8), f32(rng.random((2500, 32)) + 1)
    expected = (codes.reshape(2500, 32, 128) * scales[..., None]).astype(np.float16).reshape(-1)
    out = np.zeros(codes.size + 32, np.float16)
    for skew in (0, 1, 8, 24):
        window = out[skew:][: codes.size]
        tv.copy(window.reshape(codes.shape), tv.view(codes).quantized(scales, block=(1, 128)))
        assert np.array_equal(window, expected)
