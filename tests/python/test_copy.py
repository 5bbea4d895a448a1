"""Copies between views of memory: layouts, overlap, names, plans and threads."""

import itertools
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided
from oracle import assert_same, convert, counting, random_bits

import tenview as tv

pytestmark = pytest.mark.engine

WIDTHS = ["uint8", "uint16", "float32", "float64", "complex128"]


def random_shape(rng, count):
    rank = rng.integers(1, 7)
    sizes = np.maximum(count ** rng.dirichlet(np.ones(rank)), 1).astype(int)
    small = rng.random(rank) < 0.3
    return tuple(np.where(small, rng.choice([1, 2, 3, 4, 5, 8, 9, 16, 64], rank), sizes).tolist())


def random_window(rng, shape, name):
    """Returns a function that gives an array of this shape within a buffer, and such a buffer."""
    order = rng.permutation(len(shape)) if rng.random() < 0.7 else np.arange(len(shape))
    steps = rng.choice([1, -1, 2, -3], len(shape), p=[0.8, 0.12, 0.05, 0.03])
    extra = rng.integers(1, 4, len(shape)) * (rng.random(len(shape)) < 0.2)
    whole = np.array(shape)[order] * abs(steps) + extra
    skew = rng.choice([0, 1, 8, 16])
    raw = random_bits(rng, whole.prod() * np.dtype(name).itemsize + skew, "uint8")

    def window(buffer):
        array = buffer[skew:].view(name).reshape(whole)[tuple(np.s_[::step] for step in steps)]
        return array[tuple(np.s_[:size] for size in np.array(shape)[order])].transpose(
            np.argsort(order)
        )

    return window, raw


@pytest.mark.parametrize("seed", range(8))
def test_random_layouts_change_the_destination_and_nothing_else(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        shape = random_shape(rng, 2 ** rng.uniform(3, 17))
        if np.prod(shape) > 1 << 19:
            continue
        source = rng.choice(WIDTHS)
        target = source if source == "complex128" or rng.random() < 0.6 else rng.choice(WIDTHS)
        in_window, raw_in = random_window(rng, shape, source)
        out_window, raw_out = random_window(rng, shape, target)
        x, expected = in_window(raw_in), raw_out.copy()
        tv.copy(out_window(raw_out), x)
        assert_same(out_window(raw_out), convert(x, target)[0], (shape, x.strides))
        out_window(expected)[...] = out_window(raw_out)
        assert raw_out.tobytes() == expected.tobytes()


@pytest.mark.parametrize(
    ("shape", "order", "source", "target"),
    [
        ((3001, 2999), (1, 0), "float32", "float32"),
        ((4096, 8192), (1, 0), "uint8", "uint8"),
        ((301, 203, 205), (2, 0, 1), "int16", "float32"),
        ((9, 67, 111, 113), (0, 2, 3, 1), "float32", "float16"),
        ((2161, 3841, 3), (2, 0, 1), "uint8", "float16"),
        ((3, 1301, 1901), (1, 2, 0), "float32", "float32"),
        ((5, 1001, 31, 90), (0, 2, 1, 3), "float16", "float16"),
        ((9_000_001,), (0,), "float64", "float32"),
    ],
)
def test_copies_large_enough_to_stream(shape, order, source, target):
    x = np.random.default_rng(0).integers(0, 255, shape, np.uint8).astype(source).transpose(order)
    out = np.zeros(x.size + 2, target)
    tv.copy(out[1:-1].reshape(x.shape), x)
    assert np.array_equal(out[1:-1].reshape(x.shape), x)
    assert out[0] == out[-1] == 0


def test_every_permutation_into_a_destination_off_the_cache_line():
    x = counting(50, 50, 50, name="float64")
    out = np.asarray(tv.empty(50**3 + 1, "float64"))[1:].reshape(x.shape)
    for order in itertools.permutations(range(3)):
        tv.copy(out, tv.view(x).permute(order))
        assert_same(out, x.transpose(order))


def test_rank_22_and_rank_32():
    rng = np.random.default_rng(5)
    for shape in [(2,) * 20 + (1, 1), (2,) * 12 + (1,) * 20]:
        x = random_bits(rng, shape, "uint16")
        order = rng.permutation(len(shape))
        assert_same(tv.view(x).permute(order).copy(), x.transpose(order))
    with pytest.raises(tv.LimitError, match="32"):
        tv.view(np.zeros((1,) * 33))


@pytest.mark.slow
def test_more_than_two_to_the_32_elements():
    x = np.empty((1501, 1792, 2048), np.uint8)
    plane = np.random.default_rng(0).integers(0, 255, x.shape[1:], np.uint8)
    for i in range(len(x)):
        np.add(plane, i % 251, out=x[i], casting="unsafe")
    out = np.asarray(tv.view(x).T.copy())
    ramp = (np.arange(len(x)) % 251).astype(np.uint8)
    for k in range(len(out)):
        assert np.array_equal(out[k], plane[:, k, None] + ramp)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 5)])
def test_rank_0_and_empty_tensors(shape):
    x = np.full(shape, 7, np.int16)
    assert_same(tv.view(x).astype("float32").copy(), x.astype(np.float32))


def test_the_source_broadcasts():
    for shape in [(), (3,), (700, 1), (1, 1, 700, 3), (90, 1, 1)]:
        x = counting(*shape, name="uint8")
        out = np.empty((90, 700, 3), np.float32)
        tv.copy(out, x)
        assert_same(out, np.broadcast_to(x.reshape(shape[-3:]), out.shape).astype(np.float32))
    with pytest.raises(ValueError, match=r"\(2,\) does not broadcast to the destination \(4, 3\)"):
        tv.copy(np.empty((4, 3)), np.zeros(2))


def test_named_axes_match_by_name():
    x = counting(4, 4, 4)
    out = tv.empty((2, 4, 4, 4), "int32", axes="NCHW")
    tv.copy(out, tv.view(x, axes="hwc"))
    assert_same(out, np.stack([x.transpose(2, 0, 1)] * 2))
    tv.copy(out, tv.view(x[0, 0], axes="c")[None])
    assert_same(out, np.broadcast_to(x[0, 0, :, None, None], out.shape))
    with pytest.raises(tv.ShapeError, match="has an axis 'z'"):
        tv.copy(out, tv.view(x, axes="zhw"))


def test_a_corner_assigned_its_own_transpose():
    x = counting(4, 4)
    corner = tv.view(x)[:3, :3]
    tv.copy(corner, corner.T)
    assert x[:3, :3].tolist() == [[0, 4, 8], [1, 5, 9], [2, 6, 10]]


@pytest.mark.parametrize(
    ("dst", "src"),
    [
        (lambda a: a[1:], lambda a: a[:-1]),
        (lambda a: a[:-1, :-3], lambda a: a[1:, 3:]),
        (lambda a: a[:, :400], lambda a: a[:, 400:]),
        (lambda a: a.ravel()[:320000], lambda a: a.ravel()[::2]),
        (lambda a: a.ravel()[::2], lambda a: a.ravel()[:320000]),
        (lambda a: a, lambda a: a.T),
        (lambda a: a, lambda a: a[::-1, ::-1]),
        (lambda a: a, lambda a: a[400]),
        (lambda a: a.view(np.float32), lambda a: a),
        (lambda a: a.ravel().view(np.float64), lambda a: a.ravel()[:320000]),
        (lambda a: a.ravel().view(np.int16)[:640000], lambda a: a.ravel() % 7),
        (lambda a: a.ravel().view(np.uint8)[1:-3].view(np.int32), lambda a: a.ravel()[:-1]),
    ],
)
def test_overlap_is_as_if_the_source_were_read_first(dst, src):
    actual, expected = counting(800, 800), counting(800, 800)
    dst(expected)[...] = src(expected).copy()
    tv.copy(dst(actual), src(actual))
    assert_same(actual, expected)


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 5), st.integers(-24, 24)), max_size=4))
def test_a_destination_is_refused_exactly_if_it_overlaps_itself(axes):
    shape, strides = [size for size, _ in axes], [stride for _, stride in axes]
    raw = np.zeros(1000, np.uint8)
    out = as_strided(raw[500:].view(np.uint16), shape, strides)
    offsets = np.sort([np.dot(index, strides) for index in np.ndindex(*shape)])
    x = counting(*shape, name="uint16") + np.uint16(300)
    if np.all(np.diff(offsets) >= 2):
        tv.copy(out, x)
        assert_same(out, x)
    else:
        with pytest.raises(ValueError, match="overlaps itself"):
            tv.copy(out, x)
        assert not raw.any()


def test_a_plan_applies_its_geometry_to_other_arrays():
    frames = random_bits(np.random.default_rng(6), (3, 300, 400, 3), "uint8")
    out = np.empty((3, 204, 104), np.float32)
    crop = tv.view(frames[0])[50:250, 300:].permute(2, 0, 1).pad(((0, 0), (2, 2), (2, 2)), value=9)
    plan = tv.plan(out, crop)
    assert "uint8 -> float32" in str(plan)
    for frame in frames:
        other = np.empty_like(out)
        plan.run(other, frame)
        expected = frame[50:250, 300:].transpose(2, 0, 1).astype(np.float32)
        assert_same(other, np.pad(expected, ((0, 0), (2, 2), (2, 2)), constant_values=9))
    with pytest.raises(tv.ShapeError, match="planned buffer"):
        plan.run(out, frames[0, ::-1])
    with pytest.raises(tv.UnsupportedError, match="one buffer"):
        tv.plan(np.empty(4), tv.concat([np.zeros(2), np.ones(2)]))


def test_a_plan_sees_to_overlap_and_overflow_on_each_run():
    x = counting(600)
    halves = tv.view(x).split(2)
    plan = tv.plan(np.empty_like(x), tv.concat(halves[::-1]))
    plan.run(x, x)
    assert_same(x, np.roll(counting(600), 300))
    plan = tv.plan(np.empty(600, np.uint8), np.zeros_like(x), overflow="error")
    with pytest.raises(OverflowError, match=r"300 at index \(0,\)"):
        plan.run(np.empty(600, np.uint8), x)


@pytest.mark.parametrize("threads", [1, 3, 16])
def test_several_callers_at_once_on_any_number_of_threads(threads):
    tv.set_threads(threads)
    x = counting(1000, 1200)
    source, out = tv.view(x).T, np.zeros((4, 1200, 1000), np.float32)

    def work(i):
        for _ in range(10):
            tv.copy(out[i], source)

    callers = [threading.Thread(target=work, args=(i,)) for i in range(4)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert (out == x.T).all()


def test_a_forked_child_can_copy_on_threads(python):
    assert (
        python("""
        import os, numpy as np, tenview as tv
        tv.set_threads(2)
        x = np.arange(4e6).reshape(2000, 2000)
        tv.view(x).T.copy()
        if os.fork() == 0:
            os._exit(0 if np.array_equal(tv.view(x).T.copy(), x.T) else 1)
        print(os.wait()[1])
    """)
        == "0"
    )


def test_a_long_copy_can_be_interrupted(python):
    assert (
        python("""
        import signal, numpy as np, tenview as tv
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        endless = tv.view(np.zeros(1, np.uint8)).broadcast_to(1 << 50)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            tv.compare(endless, endless)
        except KeyboardInterrupt:
            print("interrupted")
    """)
        == "interrupted"
    )


def test_the_environment_can_force_a_tier(python):
    program = """
        import tenview as tv
        try:
            tv.zeros(4, "uint8").copy()
            print(tv.tier())
        except tv.Error as error:
            print(error)
    """
    assert python(program, TENVIEW_TIER=" Portable ") == "portable"
    assert "TENVIEW_TIER is 'mmx'" in python(program, TENVIEW_TIER="mmx")
