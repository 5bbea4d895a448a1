"""4-bit elements that share bytes, against NumPy arrays that give each a byte."""

import threading

import numpy as np
import pytest
from oracle import HALVES, assert_same, convert, dtype, random_bits
from test_conformance import GEOMETRY, broadcast, index, permute, random_chain

import tenview as tv

pytestmark = pytest.mark.engine


def unpack(raw):
    return np.stack([raw & 15, raw >> 4], -1).reshape(-1)


def packed(rng, shape, name):
    """A view that may start in the middle of a byte, the bytes around it, and where it starts."""
    start = int(rng.integers(4))
    raw = random_bits(rng, (start + int(np.prod(shape)) + 4) // 2, "uint8")
    return tv.from_buffer(raw, name, shape, offset=4 * start, in_bits=True), raw, start


def random_shape(rng):
    if rng.random() < 0.2:
        return tuple(int(size) for size in rng.integers(200, 900, 2))
    return tuple(int(size) for size in rng.integers(1, 14, rng.integers(1, 5)))


def chain(rng, view, operations):
    if view.size < 4000:
        return random_chain(rng, view, operations)
    model = np.arange(view.size).reshape(view.shape)
    return permute(rng, *index(rng, view, model))


def test_the_first_element_is_the_low_half():
    view = tv.from_buffer(b"\x21\xf8", "int4", 4)
    assert np.asarray(view.astype("int8")).tolist() == [1, 2, -8, -1]
    assert (view.nbytes, view[:3].nbytes, view.bit_strides, view[2].item()) == (2, 2, (4,), -8)
    with pytest.raises(tv.DTypeError, match="share bytes"):
        _ = view.strides


@pytest.mark.parametrize("name", HALVES)
def test_reads_through_any_geometry(name):
    rng = np.random.default_rng(0)
    for _ in range(120):
        root, raw, start = packed(rng, random_shape(rng), name)
        view, model = chain(rng, root, [*GEOMETRY[:-1], broadcast])
        expected = np.asarray(unpack(raw)[start + model]).view(dtype(name))
        assert_same(view, expected)
        assert_same(view.copy(), expected)
        assert_same(view.astype("float16"), expected.astype(np.float16))


@pytest.mark.parametrize("name", HALVES)
def test_writes_leave_the_other_half_of_each_byte(name):
    rng = np.random.default_rng(1)
    for _ in range(120):
        root, raw, start = packed(rng, random_shape(rng), name)
        view, model = chain(rng, root, GEOMETRY[:-1])
        expected = unpack(raw)
        if rng.random() < 0.5:
            source = values = np.asarray(rng.normal(0, 4, model.shape), np.float32)
        else:
            source = packed(rng, model.shape[::-1], rng.choice(HALVES))[0].T
            values = np.asarray(source)
        tv.copy(view, source)
        expected[start + model] = convert(values, name)[0].view(np.uint8) & 15
        assert np.array_equal(unpack(raw), expected)


def test_overlap_within_bytes_reads_first():
    rng = np.random.default_rng(2)
    for size in (5, 1000, 1_200_001):
        for to, source in [(np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]), (..., np.s_[::-1])]:
            view = packed(rng, (size,), "uint4")[0]
            expected = np.array(view)
            view[to] = view[source]
            expected[to] = expected[source].copy()
            assert_same(view, expected)


def test_threads_that_write_the_two_halves_of_each_byte_lose_nothing():
    view = tv.zeros((400, 101), "uint4")
    wrong = []

    def write(part):
        for value in range(1, 200):
            part.fill(value % 16)
            wrong.append((np.asarray(part.astype("uint8")) != value % 16).any())

    threads = [threading.Thread(target=write, args=(view[:, i::2],)) for i in (0, 1)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(wrong) == 398
    assert not any(wrong)


def test_the_whole_tensor_model():
    values = random_bits(np.random.default_rng(3), (3, 5), "int4")
    view = tv.zeros((3, 5), "int4", padding=1)
    view[...] = values
    view.fill_border("edge")
    assert_same(view.with_padding(), np.pad(values, 1, "edge"))
    view.resize((4, 7))
    assert_same(view, np.pad(values, ((0, 1), (0, 2))))
    joined = tv.concat([view[:3, :5], values], 1).pad(1, value=-3).reshape(-1)
    assert_same(joined, np.pad(np.hstack([values, values]), 1, constant_values=-3).reshape(-1))
    assert tv.compare(view[:3, :5], values)
    assert tv.compare(view[:3, :5].flip(1), values).mismatches > 0


def test_user_storage_gets_and_gives_packed_regions():
    from backends import Sliced

    target = Sliced(random_bits(np.random.default_rng(4), (7, 9), "float4_e2m1fn"))
    expected = target.array.copy()
    assert_same(tv.view(target)[1::2, ::-3].copy(), expected[1::2, ::-3])
    tv.view(target)[2:5, 1:4] = 1.5
    expected[2:5, 1:4] = 1.5
    assert_same(target.array, expected)


def test_numpy_arrays_are_shared_and_written_whole():
    array = np.full(8, 0xFF, np.uint8).view(dtype("float4_e2m1fn"))
    tv.copy(array, np.arange(8) / 2)
    assert array.astype(float).tolist() == [0, 0.5, 1, 1.5, 2, 2, 3, 4]
    assert np.shares_memory(np.asarray(tv.view(array)[::2]), array)


def test_dlpack_carries_packed_elements():
    view = packed(np.random.default_rng(5), (4, 6), "int4")[0]
    for part in (view, view[:, 1:], view.T):
        assert_same(tv.view(part.__dlpack__(max_version=(1, 1))), part)


def test_strides_and_offsets_must_suit_the_type():
    with pytest.raises(tv.ArgumentError, match="multiple of 4"):
        tv.from_buffer(bytes(8), "int4", 2, strides=[6], in_bits=True)
    with pytest.raises(tv.ArgumentError, match="multiple of 8"):
        tv.from_buffer(bytes(8), "int8", 2, offset=4, in_bits=True)
    with pytest.raises(tv.ArgumentError, match="too small"):
        tv.from_buffer(bytes(2), "int4", 4, offset=4, in_bits=True)
