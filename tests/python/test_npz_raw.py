""".npz and raw files, against NumPy."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from oracle import assert_same, counting

import tenview as tv

pytestmark = pytest.mark.usefixtures("in_folder")

X = counting(30, 40, 5)
TENSORS = {"x": X, "sub/é": X.T.astype(">f8"), "scalar": np.array(1j), "empty": X[:0]}


@pytest.mark.parametrize("codec", [None, "deflate", "Deflate:1"])
@pytest.mark.parametrize("budget", [None, 1000])
def test_numpy_reads_what_is_saved(codec, budget):
    tv.save("x.npz", TENSORS, codec=codec, budget=budget)
    tv.save("x.npz", X[0], name="added")
    with np.load("x.npz") as loaded:
        assert sorted(loaded) == sorted([*TENSORS, "added"])
        for name, x in (TENSORS | {"added": X[0]}).items():
            assert_same(loaded[name], x)
    tv.save("x.npz", {})
    assert list(np.load("x.npz")) == [] == list(tv.File("x.npz"))


class Pipe(io.BytesIO):
    def seek(self, *arguments):
        raise OSError


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("stream", [io.BytesIO, Pipe])
def test_what_numpy_saves_is_read(save, stream):
    save(buffer := stream(), **TENSORS)
    Path("x.npz").write_bytes(buffer.getvalue())
    assert list(tv.File("x.npz")) == list(TENSORS)
    for name, view in tv.File("x.npz").items():
        assert_same(view.T, TENSORS[name].T)
    with pytest.raises(tv.Error, match=r"holds 4 tensors, so name one: 'x', 'sub/é'"):
        tv.open("x.npz")


@pytest.mark.filterwarnings("ignore:.*created on Python 2")
def test_every_archive_of_the_corpus_reads_or_is_refused_as_a_pickle(corpus):
    paths = list(corpus.glob("npy/**/*.npz"))
    assert len(paths) == 4
    for path in paths:
        for name in tv.File(path):
            if "objarr" in path.name:
                with pytest.raises(tv.UnsupportedError, match="pickled"):
                    tv.open(path, name)
            else:
                assert_same(tv.open(path, name), np.load(path)[name])


def test_damage_and_other_methods_are_named():
    np.savez("x.npz", x=X)
    data = bytearray(Path("x.npz").read_bytes())
    data[5000] ^= 1
    Path("x.npz").write_bytes(data)
    with pytest.raises(tv.FormatError, match=r"x.npz: the member 'x.npy' is damaged"):
        np.asarray(tv.open("x.npz"))
    with zipfile.ZipFile("x.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("x.npy", b"x")
    with pytest.raises(tv.UnsupportedError, match="zip method 12"):
        tv.open("x.npz")
    with pytest.raises(tv.ArgumentError, match="out of the archive"):
        tv.save("x.npz", {"../x": X})


@pytest.mark.slow
def test_members_past_4_gib_go_both_ways():
    row = counting(1 << 20, name="uint8")
    tv.save("x.npz", {"large": tv.view(row).broadcast_to(4100, len(row)), "after": X})
    with np.load("x.npz") as loaded:
        large = loaded["large"]
        assert_same(large[-1], row)
        assert_same(loaded["after"], X)
    np.savez("x.npz", large=large, after=X)
    assert_same(tv.open("x.npz", "large")[-1], row)
    assert_same(tv.open("x.npz", "after"), X)
    Path("x.npz").unlink()


def test_raw_files():
    Path("x.bin").write_bytes(b"head!" + X.astype(">i4").tobytes("F"))
    layout = {"dtype": "int32", "offset": 5, "byte_order": "Big", "order": "F"}
    assert_same(tv.open("x.bin", shape=(30, 40, -1), **layout), X)
    tv.save("x.raw", X.T)
    assert Path("x.raw").read_bytes() == X.T.tobytes()
    tv.create("new.raw", (2, 2), "uint8")[1] = 7
    assert Path("new.raw").read_bytes() == bytes([0, 0, 7, 7])
    for options, cause in [
        ({}, "no known format"),
        ({"dtype": "int32", "shape": (6001,)}, "takes 24004 bytes"),
        ({"dtype": "int32", "shape": (-1, 7)}, "not a whole number"),
        ({"dtype": "int32", "offset": 10**6}, "offset 1000000 is outside"),
    ]:
        with pytest.raises(tv.Error, match=f"x.raw: .*{cause}"):
            tv.open("x.raw", **options)


def test_a_raw_file_is_written_in_the_byte_order_that_was_asked_for(tmp_path):
    path, x = tmp_path / "a.raw", np.uint16([1, 2])
    for given, options in [(x.astype(">u2"), {}), (tv.view(x), {"byte_order": "big"})]:
        tv.save(path, given, **options)
        assert path.read_bytes() == b"\0\1\0\2"
    tv.create(path, 2, np.dtype(">u2"), overwrite=True)[:] = 3
    assert path.read_bytes() == b"\0\3\0\3"
    tv.save(path, x)
    assert path.read_bytes() == b"\1\0\2\0"
