"""A writer is killed at 100 random moments. Each round it writes a higher value everywhere."""

import itertools
import os
import random
import signal
import time

import numpy as np
import pytest

import tenview as tv

pytestmark = [
    pytest.mark.usefixtures("in_folder"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]

SHAPE = 16, 512


def filled(value):
    return np.full(SHAPE, value, np.int32)


def kill_again_and_again(write, check):
    """`check` is given the last value that was written whole, and the one after it."""
    chance, done = random.Random(0), 0
    for _ in range(100):
        reports, report = os.pipe()
        if (child := os.fork()) == 0:
            try:
                for value in itertools.count(done + 2):
                    write(value)
                    os.write(report, b".")
            finally:
                os._exit(1)
        os.close(report)
        with open(reports, "rb", buffering=0) as rounds:
            # This first round also shows that no lock has outlived the last writer.
            start = time.monotonic()
            assert rounds.read(1)
            round_time = min(time.monotonic() - start, 0.01)
            time.sleep(chance.uniform(0, 2 * round_time))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            done += 2 + len(rounds.read())
        check({done, done + 1})


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("x.npy", {}),
        ("x.npz", {"name": "b"}),
        ("x.safetensors", {"name": "b"}),
        ("model/", {"name": "b", "shard_size": 1000}),
        ("x.safetensors.index.json", {"name": "b", "shard_size": 1000}),
        ("x.zarr", {"name": "b", "chunks": (4, 512)}),
    ],
)
def test_a_saved_tensor_is_old_or_new_and_its_neighbour_stays(path, options):
    name = options.get("name")
    if name:
        tv.save(path, filled(-1), name="a")

    def check(values):
        saved = np.asarray(tv.open(path, name))
        assert saved.min() == saved.max() and saved.min() in values
        assert not name or np.array_equal(tv.open(path, "a"), filled(-1))

    kill_again_and_again(lambda value: tv.save(path, filled(value), **options), check)


@pytest.mark.parametrize("shards", [None, (4, 512)])
def test_each_chunk_or_shard_that_is_written_in_place_is_old_or_new(shards):
    view = tv.create("x.zarr", SHAPE, "int32", chunks=(2, 512), shards=shards, fill_value=-1)
    torn = []

    def check(values):
        files = np.asarray(view[:, 1:]).reshape(-1, (shards or (2,))[0] * 511)
        assert (files == files[:, :1]).all() and set(files[:, 0]) <= values
        assert (np.asarray(view[:, 0]) == -1).all()
        torn.append(len(set(files[:, 0])) > 1)

    kill_again_and_again(view[:, 1:].fill, check)
    assert any(torn)
