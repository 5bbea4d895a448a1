"""Storage that is written in Python."""

import threading
import time
import weakref

import h5py
import numpy as np
import pytest
from backends import Sliced
from oracle import assert_same, counting

import tenview as tv


class Volume:
    """A terabyte that exists only as a formula."""

    shape, dtype = (10_000,) * 3, np.uint8

    def __init__(self):
        self.sizes = []

    def __getitem__(self, key):
        z, y, x = np.ogrid[key]
        self.sizes.append(z.size * y.size * x.size)
        return (z * 7 + y * 3 + x).astype(np.uint8)


def test_only_the_regions_needed_are_read_and_within_the_budget():
    volume, key = Volume(), np.s_[9000:9010, 8000:100:-70, 5:9000:3]
    view = tv.view(volume)
    assert view.capabilities == {"read"}
    out = np.empty(view[key].shape[::-1], np.float32)
    tv.copy(out, view[key].T, budget=200_000)
    assert sum(volume.sizes) == out.size
    assert max(volume.sizes) <= 200_000
    assert_same(out.T, volume[key].astype(np.float32))


@pytest.mark.parametrize(
    "job",
    [
        lambda stored, x: np.array_equal(tv.view(stored)[3:].T, x[3:].T),
        lambda stored, x: np.array_equal(tv.storage(stored, steps=False)[::2], x[::2]),
        lambda stored, x: tv.compare(x, stored),
        lambda stored, x: tv.compare(stored, x),
    ],
)
def test_each_chunk_is_fetched_once(job):
    x = counting(100, 130, 170)
    stored = Sliced(x)
    stored.chunks = (32, 32, 32)
    assert job(stored, x)
    fetches = np.zeros((4, 5, 6), int)
    for key in stored.reads:
        fetches[tuple(np.s_[s.start // 32 : (s.stop - 1) // 32 + 1] for s in key)] += 1
    assert len(stored.reads) > 1
    assert (fetches == 1).all()


def test_two_views_of_one_dataset_are_known_to_overlap(tmp_path):
    file = h5py.File(tmp_path / "x.h5", "w")
    file["x"] = counting(1000)
    tv.copy(tv.view(file["x"])[1:], tv.view(file["x"])[:-1], budget=64)
    assert_same(file["x"][1:], counting(999))


def test_the_storages_own_exception_reaches_the_caller():
    class Broken(Sliced):
        def __getitem__(self, key):
            raise KeyError("no such tile")

        def __setitem__(self, key, value):
            raise PermissionError("sealed")

    view = tv.view(Broken(counting(4)))
    with pytest.raises(KeyError, match="no such tile"):
        np.asarray(tv.concat([counting(2), view]).astype("float32"))
    with pytest.raises(PermissionError, match="sealed"):
        view[1] = 0


@pytest.mark.parametrize(
    ("answer", "cause"), [(counting(1), "gave shape"), (np.zeros(4), "gave float64")]
)
def test_a_wrong_answer_is_an_error(answer, cause):
    class Liar(Sliced):
        def __getitem__(self, key):
            return answer

    with pytest.raises(tv.Error, match=cause):
        np.asarray(tv.view(Liar(counting(4))))


def test_overflow_is_found_before_a_storage_is_written():
    target = Sliced(np.zeros(1000, np.uint8))
    with pytest.raises(OverflowError, match="256"):
        tv.copy(target, counting(1000), overflow="error", budget=64)
    assert not target.writes


@pytest.mark.parametrize("thread_safe", [False, True])
def test_threads_take_turns_unless_the_storage_says_otherwise(thread_safe):
    inside, crowds = [], []

    class Slow(Sliced):
        def __getitem__(self, key):
            inside.append(key)
            time.sleep(0.005)
            crowds.append(len(inside))
            inside.pop()
            return self.array[key]

    view = tv.storage(Slow(counting(20)), thread_safe=thread_safe)
    readers = [threading.Thread(target=lambda: [x.item() for x in view]) for _ in range(3)]
    for reader in readers:
        reader.start()
    for reader in readers:
        reader.join()
    assert (len(crowds), max(crowds) > 1) == (60, thread_safe)


def test_an_array_given_as_storage_is_still_known_to_overlap_itself():
    x = counting(2_000_000)
    tv.copy(x, tv.storage(x)[::-1])
    assert_same(x, counting(2_000_000)[::-1])


def test_a_child_forked_during_another_threads_turn_can_read(python):
    assert (
        python("""
        import os, signal, threading, numpy as np, tenview as tv
        inside, done = threading.Event(), threading.Event()
        class Waiting:
            shape, dtype = (1,), np.float64
            def __getitem__(self, key):
                if threading.current_thread().name == "reader":
                    inside.set()
                    done.wait()
                return np.ones(1)
        view = tv.view(Waiting())
        threading.Thread(target=view.item, name="reader").start()
        inside.wait()
        if os.fork() == 0:
            signal.alarm(20)
            os._exit(int(view.item()) - 1)
        print(os.wait()[1])
        done.set()
    """)
        == "0"
    )


def test_storage_can_keep_a_view_of_itself_through_a_proxy():
    volume = Volume()
    view = volume.view = tv.view(weakref.proxy(volume))
    assert view[1, 2, 3] == 16
    alive = weakref.ref(volume)
    del volume
    assert alive() is None
    with pytest.raises(ReferenceError):
        view[1, 2, 3].item()
