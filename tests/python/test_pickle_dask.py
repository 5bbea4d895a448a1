"""Views of files in other processes."""

import os
import pickle

import backends
import dask.array as da
import numpy as np
import pytest
import zarr
from dask.distributed import Client
from oracle import assert_same, counting
from test_conformance import broadcast, flip, index, permute, random_chain, random_values

import tenview as tv

pytestmark = pytest.mark.usefixtures("in_folder")

X = counting(40, 30, 20, name="float32")


@pytest.mark.parametrize("name", ["npy", "raw", "safetensor", "zarr2", "sharded", "npz"])
def test_any_geometry_of_a_file_pickles(name, tmp_path):
    rng = np.random.default_rng(0)
    for _ in range(20):
        values = random_values(rng)
        root, _ = getattr(backends, name)(values, rng, tmp_path)
        for _ in range(8):
            view, model = random_chain(rng, root, [index, permute, flip, broadcast])
            assert_same(pickle.loads(pickle.dumps(view)), values.reshape(-1)[model])


def test_a_pickle_is_the_path_with_the_mode_names_and_scales():
    codes = tv.view(X.astype("i2")).quantized(np.arange(1, 21, dtype="f4"), axis=2)
    tv.save("x.safetensors", {"w": codes})
    view = tv.open("x.safetensors", mode="r+").with_axes("zyx")[..., 3::2]
    text = pickle.dumps(view)
    os.chdir("/")
    again = pickle.loads(text)
    assert (len(text) < 1000, again.axes, again.capabilities) == (
        True,
        view.axes,
        view.capabilities,
    )
    assert_same(again, codes[..., 3::2])
    tv.save(view.source.path, {"w": X[:5].astype("i2")})
    with pytest.raises(tv.FormatError, match="has changed"):
        pickle.loads(text)
    for other in (tv.view(X), view.astype("float16")):
        with pytest.raises(TypeError, match="only a view of a file"):
            pickle.dumps(other)


def test_dask_reads_and_stores_on_a_cluster_of_two_processes():
    tv.save("in.zarr", X, chunks=(8, 8, 8))
    targets = [
        tv.create("out.zarr", X.shape, "float64", chunks=(9, 9, 9), shards=(18, 18, 18)),
        tv.create("out.npy", X.shape, "float64"),
    ]
    where = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False},
    }
    with Client(n_workers=2, threads_per_worker=1, processes=True, **where) as client:
        assert len(set(client.run(os.getpid).values()) - {os.getpid()}) == 2
        x = da.from_array(tv.open("in.zarr").T, chunks=(7, 11, 13))
        assert x.max().compute() == X.max()
        da.store([(x * 2).T] * 2, targets, lock=False)
    assert_same(zarr.open("out.zarr")[...], X.astype("f8") * 2)
    assert_same(np.load("out.npy"), X.astype("f8") * 2)


def test_dask_sees_numpy_blocks_and_the_chunks_of_the_file():
    x = da.from_array(tv.create("x.zarr", (30000, 30000), "uint8", chunks=(700, 900)))
    assert (x.chunksize[0] % 700, x.chunksize[1] % 900) == (0, 0)
    assert_same(np.sqrt(x[:2, :3] + np.float32(4)).compute(), np.full((2, 3), 2, "f4"))
    assert x.dtype.itemsize == 1


@pytest.mark.parametrize("path", ["d.npy", "d.zarr"])
def test_dask_tells_the_versions_of_a_file_apart(path):
    tv.save(path, X)
    old = tv.open(path)
    x = da.from_array(old).persist()
    tv.save(path, X + 1)
    y = da.from_array(tv.open(path)).persist()
    tv.open(path, mode="r+")[...] = X + 3
    z = da.from_array(tv.open(path))
    assert_same(da.stack([y - x, z - y]).compute(), np.stack([X * 0 + 1, X * 0 + 2]))
    with pytest.raises(OSError, match="replaced since it was opened"):
        pickle.dumps(old)


def test_dask_knows_the_same_view_of_an_unchanged_file():
    tv.save("d.npy", X)
    views = tv.open("d.npy")[0], tv.open("d.npy")[0], tv.open("d.npy")[1]
    names = [da.from_array(view).name for view in views]
    assert names[0] == names[1] != names[2]


def test_dask_never_takes_codes_for_values():
    view = tv.view(np.full((4, 4), 0.5, np.float32)).quantize("int8", 0.01)
    with pytest.raises(TypeError, match="astype"):
        da.from_array(view, chunks=2)
    assert da.from_array(view.astype("float32"), chunks=2).sum().compute() == 8
