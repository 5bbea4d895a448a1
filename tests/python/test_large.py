"""Indices and offsets past 2^32, in tensors that are mostly untouched and so cost little."""

import mmap

import numpy as np
import pytest
from oracle import assert_same, counting

import tenview as tv

pytestmark = pytest.mark.usefixtures("in_folder")

LENGTH = 2**33 + 64
MARKS = counting(8, name="uint8") + 1


def untouched(size):
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | 0x4000)  # MAP_NORESERVE


def check_marks(line):
    """Writes around 2^32 and 2^33, where a cut index would land on the start."""
    for middle in 2**32, 2**33:
        line[middle - 4 : middle + 4] = MARKS
    assert not np.asarray(line[:64].astype("uint8")).any()
    marked = line.astype("uint8")
    assert_same(marked[2**32 + 3 : 2**32 - 5 : -1], MARKS[::-1])
    assert_same(marked[1 :: 2**32], np.uint8([0, 6, 6]))
    assert_same(marked.flip(0)[60:68], MARKS[::-1])
    assert_same(line.reshape(-1, 4)[2**31 - 1 : 2**31 + 1].T.astype("uint8"), MARKS.reshape(2, 4).T)
    assert_same(tv.concat([marked, marked])[LENGTH + 2**32 - 4 :][:8], MARKS)
    assert_same(marked.pad([(2**32, 0)], "wrap")[2**33 - 4 :][:8], MARKS)
    assert_same(marked.resample([2 * LENGTH], "nearest")[2**34 - 8 :][:16], MARKS.repeat(2))


@pytest.mark.parametrize("dtype", ["uint8", "uint4", "float32"])
def test_memory(dtype):
    check_marks(tv.from_buffer(untouched(4 * LENGTH), dtype, [LENGTH]))


@pytest.mark.parametrize(
    ("path", "options"),
    [("x.zarr", {"chunks": [64]}), ("x.zarr", {"chunks": [64], "shards": [1024]})]
    + [pytest.param(path, {}, marks=pytest.mark.slow) for path in ("x.npy", "x.safetensors")],
)
def test_files(path, options):
    check_marks(tv.create(path, [LENGTH], "uint8", **options))
    assert_same(tv.open(path)[2**33 - 4 :][:8], MARKS)


@pytest.mark.slow
def test_an_overflow_and_a_difference_are_found_at_their_index():
    size = 2**32 + 10
    line, zeros = (tv.from_buffer(untouched(size), "uint8", [size]) for _ in range(2))
    line[2**32 + 5] = 200
    result = tv.compare(line, zeros)
    assert (result.mismatches, result.worst_index) == (1, (2**32 + 5,))
    with pytest.raises(tv.ValueOverflowError, match=str(2**32 + 5)):
        tv.compare(line.astype("int8", overflow="error"), zeros)
