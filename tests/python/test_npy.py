""".npy files, against NumPy."""

import os
import resource
import struct

import numpy as np
import pytest
from oracle import HALVES, INTEGERS, PARTS, assert_same, counting, random_bits

import tenview as tv

NPY_TYPES = ["bool", *INTEGERS, "float16", "float32", "float64", *PARTS]
NPY_TYPES = [name for name in NPY_TYPES if name not in HALVES]


def with_header(path, header, data=b"", version=1):
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    path.write_bytes(b"\x93NUMPY" + bytes([version, 0]) + length + header.encode() + data)
    return path


@pytest.mark.parametrize("name", NPY_TYPES)
def test_saving_writes_the_bytes_that_numpy_writes(tmp_path, name):
    for shape in [(), (0,), (5,), (3, 0, 2), (100, 32), (2,) * 9 + (1,) * 12]:
        x = np.asarray(random_bits(np.random.default_rng(0), shape, name), order="F")
        tv.save(tmp_path / "ours.npy", x)
        np.save(tmp_path / "theirs.npy", x.copy(order="C"))
        assert (tmp_path / "ours.npy").read_bytes() == (tmp_path / "theirs.npy").read_bytes()
        assert_same(tv.open(tmp_path / "ours.npy"), x)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("descr", [">i2", "<f2", ">c16", "?"])
def test_every_version_order_and_byte_order_reads(tmp_path, version, descr):
    x = np.asfortranarray(counting(3, 4, 5).astype(descr))
    with open(tmp_path / "x", "wb") as file:
        np.lib.format.write_array(file, x, version)
        np.save(file, x)
    assert_same(tv.open(tmp_path / "x"), x)


@pytest.mark.filterwarnings("ignore:.*created on Python 2")
def test_every_file_of_the_corpus_reads_or_is_refused_as_a_pickle(corpus):
    paths = sorted(corpus.glob("npy/**/*.npy"))
    assert len(paths) > 80
    for path in paths:
        if b"'|O" in path.read_bytes()[:100]:
            with pytest.raises(tv.UnsupportedError, match="pickled"):
                tv.open(path)
        else:
            assert_same(tv.open(path), np.load(path), path)


@pytest.mark.parametrize(
    "header",
    [
        '{"shape":(2,),"descr":"<i2","fortran_order":False}',
        "  { 'descr' : 'int16' ,\r\n\t'fortran_order' : True , 'shape' : ( 2L , ) , }  \r\n",
        "{u'descr': u'=h', u'fortran_order': False, u'shape': (2,)}",
    ],
)
def test_headers_as_other_tools_write_them(tmp_path, header):
    assert_same(tv.open(with_header(tmp_path / "x", header, b"\1\0\2\0")), np.int16([1, 2]))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("'descr': '<f4', 'shape': (1024,)", "promises 4096 bytes of data, file has 100"),
        ("'descr': '|O', 'shape': (1,)", "pickled"),
        ("'descr': [('a', '<f4')], 'shape': (1,)", "records"),
        ("'descr': '<U3', 'shape': (1,)", "strings"),
        ("'descr': '<V2', 'shape': (1,)", "bfloat16"),
        ("'descr': '<f16', 'shape': (1,)", "does not have"),
        ("'descr': '<f4', 'shape': (-1,)", "expected a size"),
        ("'descr': '<f4', 'shape': (1 2)", "expected ','"),
        ("'descr': '<f4', 'shape': (4294967296, 4294967296)", "overflows"),
        ("'descr': '<f4', 'shape': (99999999999999999999,)", "overflows"),
        (f"'descr': '<f4', 'shape': {(1,) * 33}", "limit of 32"),
        ("'descr': '<f4'", "'shape' is missing"),
        ("'descr': '<f4', 'shape': (), 'shape': ()", "repeated key"),
        ("'descr': '<f4", "expected a short string"),
    ],
)
def test_a_bad_header_names_the_file_and_the_cause(tmp_path, fields, cause):
    path = with_header(tmp_path / "bad.npy", f"{{'fortran_order': False, {fields}}}", bytes(100))
    with pytest.raises(tv.Error, match=f"bad.npy: .*{cause}"):
        tv.open(path)


def test_a_file_cut_anywhere_is_refused(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, counting(5))
    view = tv.open(path)
    for size in reversed(range(path.stat().st_size)):
        os.truncate(path, size)
        with pytest.raises(tv.FormatError, match=r"truncated|empty|no known format"):
            tv.open(path)
    with pytest.raises(OSError, match="cut short"):
        np.asarray(view)


def test_what_is_not_an_npy_file(tmp_path):
    (tmp_path / "x.h5").write_bytes(b"\x89HDF" + bytes(100))
    os.mkfifo(tmp_path / "pipe")
    for name, kind, cause in [
        ("absent.npy", FileNotFoundError, "No such file"),
        ("x.h5", ValueError, "HDF5"),
        (".", OSError, "is a directory"),
        ("pipe", OSError, "not a regular file"),
    ]:
        with pytest.raises(kind, match=cause):
            tv.open(tmp_path / name)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "x.npy"
    tv.save(path, counting(3))
    for call, cause in [
        (lambda: tv.save(path, tv.view(counting(300)).astype("uint8", overflow="error")), "256"),
        (lambda: tv.save(path, tv.zeros(2, "bfloat16")), "no type for bfloat16"),
        (lambda: tv.save(path, counting(9), overwrite=False), "exists"),
        (lambda: tv.create(path, 9, "uint8"), "exists"),
        (lambda: tv.save(tmp_path / "x.txt", counting(9)), "writes .npy"),
    ]:
        with pytest.raises(tv.Error, match=cause):
            call()
        assert os.listdir(tmp_path) == ["x.npy"]
        assert_same(np.load(path), counting(3))


def test_replacing_keeps_links_and_permissions(tmp_path):
    path, link = tmp_path / "x.npy", tmp_path / "LINK.NPY"
    np.save(path, counting(2, 3))
    path.chmod(0o640)
    link.symlink_to(path)
    tv.save(link, tv.open(link).T)
    assert link.is_symlink() and path.stat().st_mode & 0o777 == 0o640
    assert_same(np.load(path), counting(2, 3).T)


def test_a_window_of_a_file_is_updated_in_place(tmp_path):
    np.save(tmp_path / "small.npy", counting(2, 2) + 1)
    large = tv.create(tmp_path / "large.npy", (4, 4), "int32")
    tv.copy(large.subtensor((1, 1), (2, 2)), tv.open(tmp_path / "small.npy"))
    assert_same(np.load(tmp_path / "large.npy"), np.pad(counting(2, 2) + 1, 1))


def test_one_file_opened_twice_is_known_to_overlap(tmp_path):
    np.save(tmp_path / "x.npy", counting(30, 30))
    tv.copy(tv.open(tmp_path / "x.npy", mode="r+"), tv.open(tmp_path / "x.npy").T, budget=64)
    assert_same(np.load(tmp_path / "x.npy"), counting(30, 30).T)


def test_an_index_past_two_to_the_31(tmp_path):
    tv.create(tmp_path / "x.npy", 2**31, "uint16")[-2:] = [7, 8]
    assert np.load(tmp_path / "x.npy", mmap_mode="r")[2**31 - 3 :].tolist() == [0, 7, 8]
    assert tv.open(tmp_path / "x.npy").reshape(2, -1)[1, -1] == 8


@pytest.mark.slow
def test_a_file_is_transposed_within_the_budget(tmp_path, cli):
    x = np.random.default_rng(0).integers(0, 60000, (600, 700, 800), np.uint16)
    np.save(tmp_path / "x.npy", x)
    cap = (resource.RLIMIT_DATA, (100 << 20,) * 2)
    steps = "--permute", "2,1,0", "--budget", "64M", "--threads", "2"
    cli("copy", "x.npy", "y.npy", *steps, preexec_fn=lambda: resource.setrlimit(*cap))
    assert np.array_equal(np.load(tmp_path / "y.npy"), x.T)


@pytest.mark.slow
def test_a_file_is_shifted_onto_itself_within_the_budget(tmp_path, python):
    x = counting(6000, 10_000)
    np.save(tmp_path / "x.npy", x)
    python(f"""
        import resource, tenview as tv
        tv.set_threads(1)
        resource.setrlimit(resource.RLIMIT_DATA, (100 << 20,) * 2)
        file = tv.open("{tmp_path}/x.npy", mode="r+")
        tv.copy(file[1:], file[:-1], budget=32 << 20)
    """)
    assert np.array_equal(np.load(tmp_path / "x.npy")[1:], x[:-1])
