"""What a file or a format cannot do is refused by name, and changes nothing."""

import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from oracle import counting
from test_file_faults import snapshot

import tenview as tv

pytestmark = pytest.mark.usefixtures("in_folder")

X = counting(4, 6, name="int8")


@pytest.mark.parametrize(
    ("path", "x", "options", "cause"),
    [
        ("", X, {}, "the path is empty"),
        ("x.npy", X, {"format": "hdf5"}, "unknown format 'hdf5'"),
        ("x.npy", X, {"codec": "zstd"}, "has no codecs"),
        ("x.npy", X, {"chunks": (2, 2)}, "has no chunks"),
        ("x.npy", X, {"attributes": {"k": "v"}}, "has no attributes"),
        ("x.npy", X, {"name": "a"}, "has no names"),
        ("x.tif", X, {"shards": (2, 2)}, "has no shards"),
        ("x.tif", X, {"order": (1, 0)}, "has no order"),
        ("x.tif", X, {"fill_value": 1}, "has no checksum or fill"),
        ("x.npz", X, {"codec": "zstd"}, "has no codec 'zstd'"),
        ("x.npz", X, {"codec": "deflate:high"}, "is not like 'zstd' or 'zstd:9'"),
        ("x.safetensors", X, {"shard_size": 10}, "only a model directory"),
        ("x.safetensors", X.astype("c16"), {}, "complex128, for which safetensors has no type"),
        ("x.safetensors", tv.zeros(3, "float4_e2m1fn"), {}, "ends in half a byte"),
        ("x.safetensors", {"__metadata__": X}, {}, "cannot be named"),
        ("x.safetensors", {"a": tv.view(X).quantized(2), "a_scale": X}, {}, "two tensors are"),
        (
            "x.safetensors",
            tv.view(X).quantized(np.ones((4, 2)), block=(1, 3))[:, 1:],
            {},
            "starts inside a block",
        ),
        ("x.zarr", {"a": X, "a/b": X}, {}, "'/a/' is an array"),
    ],
)
def test_a_refused_save_writes_nothing(path, x, options, cause):
    with pytest.raises(tv.Error, match=cause):
        tv.save(path, x, **options)
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tv.open("x.npz", mode="r+"), "cannot be written in place"),
        (lambda: tv.create("new.npz", 3, "int8"), "cannot be written in place"),
        (lambda: tv.open("x.zarr", "g/a", mmap=True), "cannot be mapped"),
        (lambda: tv.open("x.zarr", "g"), "has no tensor named 'g'"),
        (lambda: tv.File("x.zarr").set_attributes({}), "opened to write"),
        (lambda: tv.save("x.npz", X, name="b", format="safetensors"), "its format is npz"),
        (lambda: tv.save("x.npz", X, format="zarr3"), "is a file, where a directory is to go"),
    ],
)
def test_a_refused_call_leaves_the_files_as_they_are(call, cause):
    tv.save("x.npz", X)
    tv.save("x.zarr", {"g/a": X})
    before = snapshot()
    with pytest.raises(tv.Error, match=cause):
        call()
    assert snapshot() == before


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_archive_with_one_name_twice_is_refused():
    np.save("a.npy", X)
    with zipfile.ZipFile("x.npz", "w") as archive:
        archive.write("a.npy")
        archive.write("a.npy")
    with pytest.raises(tv.FormatError, match="two tensors named 'a'"):
        tv.File("x.npz")


def test_dates_are_refused():
    np.save("x.npy", np.zeros(2, "datetime64[s]"))
    with pytest.raises(tv.UnsupportedError, match="dates or durations"):
        tv.open("x.npy")


def test_a_directory_with_several_checkpoints_needs_a_choice():
    for name in "ab":
        tv.save(f"{name}.safetensors", X)
    with pytest.raises(tv.ArgumentError, match="has 2 files that end in"):
        tv.File(".")


@pytest.mark.parametrize(
    ("index", "cause"),
    [("{}", "no 'weight_map'"), ('{"weight_map": {"a": "x.safetensors"}}', "does not say .* 'b'")],
)
def test_an_index_must_list_every_tensor(index, cause):
    tv.save("x.safetensors", {"a": X, "b": X})
    Path("x.index.json").write_text(index)
    with pytest.raises(tv.FormatError, match=cause):
        tv.File("x.index.json")


def test_one_array_replaces_a_group_only_when_asked(tmp_path):
    path, x = tmp_path / "a.zarr", np.arange(3)
    tv.save(path, {"0": x, "1": x})
    with pytest.raises(FileExistsError, match="is a group"):
        tv.save(path, x)
    assert list(tv.File(path)) == ["0", "1"]
    tv.save(path, x, overwrite=True)
    tv.save(path, x[::-1])
    assert np.asarray(tv.open(path)).tolist() == [2, 1, 0]


def test_a_shard_that_git_has_not_fetched_is_named(tmp_path):
    tv.save(f"{tmp_path}/", {"a": np.arange(9), "b": np.arange(9)}, shard_size=80)
    shard = sorted(tmp_path.glob("*.safetensors"))[0]
    shard.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n")
    with pytest.raises(tv.FormatError, match="Git LFS"):
        dict(tv.File(tmp_path))
