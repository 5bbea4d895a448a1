"""Zarr, against zarr-python and TensorStore."""

import json
import os
import re
import resource
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numcodecs
import numpy as np
import pytest
import tensorstore
import zarr
from oracle import HALVES, TYPES, assert_same, counting, random_bits
from zarr import codecs

import tenview as tv

pytestmark = [
    pytest.mark.usefixtures("in_folder"),
    pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning"),
]

X = counting(13, 20, 9, name="uint16")


def with_tensorstore(path, driver="zarr3"):
    spec = {"driver": driver, "kvstore": f"file://{Path(path).absolute()}/"}
    return tensorstore.open(spec).result().read().result()


def chunk_files(path):
    return sorted(str(p.relative_to(path)) for p in Path(path).glob("c/**/*") if p.is_file())


def edit(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | changes))


# Writing


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    "codec", ["none", "zstd", "ZSTD:-3", "gzip:1", "zlib", "lz4", "blosc-lz4", "blosc_zstd 9"]
)
def test_others_read_each_codec(version, codec):
    tv.save("x.zarr", X, chunks=(5, 8, -1), codec=codec, format=f"zarr{version}")
    assert_same(zarr.open("x.zarr")[...], X)
    assert_same(tv.open("x.zarr"), X)
    if codec != "lz4" and (codec, version) != ("zlib", 3):
        assert_same(with_tensorstore("x.zarr", "zarr" if version == 2 else "zarr3"), X)


@pytest.mark.parametrize("name", [name for name in TYPES if name not in HALVES])
def test_others_read_each_type_and_shape(name):
    for shape in [(), (0, 3), (7,), (5, 6)]:
        x = random_bits(np.random.default_rng(0), shape, name)
        x = np.asarray(x.view(np.uint8) > 127) if name == "bool" else x
        tv.save("x.zarr", x)
        assert_same(tv.open("x.zarr"), x)
        if x.dtype.isbuiltin != 2:
            assert_same(zarr.open("x.zarr")[...], x)
        if name != "float8_e8m0fnu":
            assert with_tensorstore("x.zarr").tobytes() == x.tobytes()


@pytest.mark.parametrize("shards", [None, (10, 8, 12)])
def test_others_read_shards_orders_and_checksums(shards):
    tv.save("x.zarr", X, chunks=(5, 4, 4), shards=shards, order=(2, 0, 1), checksum=True)
    assert (zarr.open("x.zarr").chunks, zarr.open("x.zarr").shards) == ((5, 4, 4), shards)
    assert_same(zarr.open("x.zarr")[...], X)
    assert_same(with_tensorstore("x.zarr"), X)
    assert tv.open("x.zarr").T.chunks == (4, 4, 5)


@pytest.mark.parametrize("version", [2, 3])
def test_groups_attributes_and_names_go_both_ways(version):
    attributes = {"unit": 'µm "\n', "big": 2**63 + 1, "list": [0.1, None, {"a": True}]}
    tensors = {"a": tv.view(X, axes="zyx"), "deep/er/b": X[0]}
    tv.save("g.zarr", tensors, attributes=attributes, format=f"zarr{version}")
    tv.save("g.zarr", X[1], name="deep/c", attributes={"n": np.int8(3)})
    group = zarr.open_group("g.zarr")
    assert (group.metadata.zarr_format, dict(group.attrs)) == (version, attributes)
    assert dict(group["deep/c"].attrs) == {"n": 3}
    assert_same(group["deep/er/b"][...], X[0])
    a = group["a"]
    names = a.attrs["_ARRAY_DIMENSIONS"] if version == 2 else a.metadata.dimension_names
    assert list(names) == ["z", "y", "x"]

    file = tv.File("g.zarr", "r+")
    assert (list(file), file.groups) == (["a", "deep/c", "deep/er/b"], ["deep", "deep/er"])
    assert (file.attributes(), file.attributes("deep/c")) == (attributes, {"n": 3})
    file.set_attributes({"new": 1}, "a")
    assert file["a"].axes == ("z", "y", "x")
    assert zarr.open("g.zarr/a").attrs["new"] == 1 == file["a"].source.attributes["new"]
    assert file.get("absent") is None


@pytest.mark.parametrize("version", [2, 3])
def test_consolidated_metadata_is_renewed(version):
    tv.save("g.zarr", {"a": X}, format=f"zarr{version}")
    zarr.consolidate_metadata("g.zarr")
    tv.save("g.zarr/sub/b", X[0])
    tv.open("g.zarr", "a", "r+").resize((2, 2, 2))
    group = zarr.open_consolidated("g.zarr")
    assert_same(group["a"][...], X[:2, :2, :2])
    assert_same(group["sub/b"][...], X[0])


def test_consolidated_metadata_misses_no_concurrent_change():
    tv.save("g.zarr", {f"old{i}": X[0] for i in range(30)})
    zarr.consolidate_metadata("g.zarr")

    def change(name):
        tv.save("g.zarr", X[0], name=name)
        if name[0] == "a":
            tv.File("g.zarr", "r+").set_attributes({"last": name})

    for i in range(10):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(change, [f"{letter}{i}" for letter in "abcd"]))
        root = json.loads(Path("g.zarr/zarr.json").read_text())
        assert len(root["consolidated_metadata"]["metadata"]) == 34 + 4 * i
        assert root["attributes"] == {"last": f"a{i}"}


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [("float32", np.nan), ("float64", -np.inf), ("uint64", 2**64 - 1), ("complex64", 1 - 2j)],
)
@pytest.mark.parametrize("shards", [None, (4, 4)])
def test_chunks_of_fill_are_left_out(dtype, fill, shards):
    view = tv.create("x.zarr", (5, 5), dtype, chunks=(2, 2), shards=shards, fill_value=fill)
    expected = np.full((5, 5), fill, dtype)
    view[4, 1] = expected[4, 1] = 7
    assert len(chunk_files("x.zarr")) == 1
    for reader in (tv.open, zarr.open, with_tensorstore):
        assert_same(reader("x.zarr")[...], expected)
    view[4, 1] = np.array(fill, dtype)
    assert chunk_files("x.zarr") == []


@pytest.mark.parametrize("shards", [None, (8, 8, 8)])
def test_resizing_keeps_values_and_shows_no_old_ones(shards):
    tv.save("x.zarr", X, chunks=(4, 4, 4), shards=shards, fill_value=9)
    view = tv.open("x.zarr", mode="r+")
    view.resize((6, 25, 3))
    view.resize((14, 25, 9))
    expected = np.full((14, 25, 9), 9, X.dtype)
    expected[:6, :20, :3] = X[:6, :, :3]
    assert_same(view, expected)
    assert_same(zarr.open("x.zarr")[...], expected)


def test_an_older_view_resizes_the_array_as_it_is_now():
    a = tv.create("x.zarr", 10, "int32", chunks=4)
    b, c, d = (tv.open("x.zarr", mode="r+") for _ in range(3))
    a.resize(20)
    a[:] = x = np.arange(1, 21, dtype="i4")
    c.subtensor((10,), (1,), extend_parent=True)
    assert_same(tv.open("x.zarr"), x)
    b.resize(12)
    b.resize(20)
    assert_same(b, x * (x <= 12))
    d.resize(10)
    assert_same(tv.open("x.zarr"), x[:10])
    tv.save("x.zarr", x)
    with pytest.raises(OSError, match="replaced"):
        d.resize(30)


@pytest.mark.parametrize("version", [2, 3])
def test_attributes_that_json_c_cannot_hold_are_kept(cli, version):
    numbers = [2**70, -(2**63) - 1, 2**64, 2**64 - 1, -(2**63), 1e-300, str(2**70)]
    odd = {"n": numbers, "a\0b": 1, "a": "\0\ud800 \udcff\U0001f600", '"\\u0000\\': 2**65}
    group = zarr.create_group("g.zarr", zarr_format=version, attributes=odd)
    group.create_array("x", shape=(3,), dtype="i4", attributes=odd)
    zarr.consolidate_metadata("g.zarr")
    tv.open("g.zarr", "x", "r+").resize(5)
    cli("copy", "g.zarr", "h.zarr")
    for path in ("g.zarr", "h.zarr"):
        found = dict(zarr.open(path).attrs), dict(zarr.open(path)["x"].attrs)
        assert repr(found) == repr((odd, odd))
    assert tv.open("g.zarr", "x").source.attributes == odd
    assert json.loads(cli("info", "g.zarr", "--json").stdout)["attributes"] == odd


WRITERS = """
import itertools, sys, numpy as np, tenview as tv
view, x = tv.open("x.zarr", mode="r+"), np.arange(1, 10**6 + 1.0).reshape(100, 100, 100)
def write(number):
    corners = list(itertools.product(range(0, 100, 25), repeat=3))
    for i, j, k in corners[number // 2 :: 2]:
        key = np.s_[i : i + 25, j : j + 25, k + number % 2 : k + 25 : 2]
        view[key] = x[key]
"""


@pytest.mark.parametrize("shards", [None, (50, 50, 50)])
@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_writers_within_one_chunk_lose_nothing(python, shards, kind):
    tv.create("x.zarr", (100,) * 3, "float64", chunks=(25,) * 3, shards=shards, codec="none")
    names = {}
    exec(WRITERS, names)
    write = names["write"] if kind == "threads" else lambda n: python(f"{WRITERS}write({n})")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert_same(zarr.open("x.zarr")[...], names["x"])


# Reading


def sharding(chunks, inner, **options):
    return codecs.ShardingCodec(chunk_shape=chunks, codecs=inner, **options)


BYTES, TURN = codecs.BytesCodec(), codecs.TransposeCodec(order=(1, 2, 0))


@pytest.mark.parametrize(
    "options",
    [
        {"filters": [TURN, TURN], "serializer": codecs.BytesCodec(endian="big")},
        {"compressors": [codecs.GzipCodec(), codecs.Crc32cCodec(), codecs.ZstdCodec()]},
        {"compressors": codecs.BloscCodec(cname="zlib", shuffle="bitshuffle")},
        {"chunk_key_encoding": {"name": "default", "separator": "."}},
        {"chunk_key_encoding": {"name": "v2", "separator": "/"}},
        {"serializer": sharding((4, 2, 4), [TURN, BYTES], index_location="start")},
        {"serializer": sharding((4, 4, 4), [sharding((2, 4, 1), [BYTES])]), "compressors": None},
        {"filters": [TURN], "serializer": sharding((4, 2, 8), [BYTES]), "compressors": None},
    ],
)
def test_what_zarr_python_writes_is_read(options):
    array = zarr.create_array("x.zarr", shape=X.shape, dtype=X.dtype, chunks=(8, 8, 8), **options)
    array[:12] = X[:12]
    assert_same(tv.open("x.zarr")[::-1, 3:].T, array[...][::-1, 3:].T)


def test_a_fill_value_in_bits_and_a_file_from_an_editor():
    tv.create("x.zarr", 3, "float32")
    edit("x.zarr/zarr.json", fill_value="0x7fc00001", attributes={"a": float("nan")})
    path = Path("x.zarr/zarr.json")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b",", b",\r\n") + b"\r\n")
    assert np.asarray(tv.open(path)).view("u4").tolist() == [0x7FC00001] * 3


@pytest.mark.parametrize("codec", ["none", "zstd", "blosc-lz4:1", "blosc-zstd:0"])
def test_any_part_of_a_large_chunk_is_read(codec):
    x, rng = counting(300, 1001), np.random.default_rng(0)
    tv.save("x.zarr", x, chunks=(-1, -1), codec=codec)
    for _ in range(30):
        key = tuple(slice(*np.sort(rng.integers(0, size + 1, 2))) for size in x.shape)
        assert_same(tv.open("x.zarr")[key], x[key])


def test_only_the_chunks_touched_are_read():
    tv.save("x.zarr", X, chunks=(4, 4, 4))
    for name in set(chunk_files("x.zarr")) - {"c/0/1/0", "c/3/1/0"}:
        Path("x.zarr", name).write_bytes(b"damaged")
    assert_same(tv.open("x.zarr")[::12, 4:8, 1], X[::12, 4:8, 1])
    with pytest.raises(tv.FormatError, match=r"x.zarr: chunk c/1/1/0: zstd"):
        tv.open("x.zarr")[4, 4, 0].item()


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("top", [".", "g.zarr"])
def test_a_zipped_store_is_read(compression, top):
    tv.save("g.zarr", {"a/b": X}, chunks=(4, 4, 4), shards=(8, 8, 8))
    with zipfile.ZipFile("g.zip", "w", compression) as archive:
        for path in Path("g.zarr").rglob("*"):
            archive.write(path, top / path.relative_to("g.zarr"))
    assert_same(tv.open("g.zip", "a/b")[3:], X[3:])
    with pytest.raises(tv.CapabilityError, match="read-only"):
        tv.open("g.zip", mode="r+")


def test_every_array_of_the_corpus_reads_or_is_refused_by_name(corpus):
    documents = [*corpus.glob("zarr/**/.zarray"), *corpus.glob("zarr/**/zarr.json")]
    arrays = [d for d in documents if "shape" in json.loads(d.read_text())]
    refused = r"codec '(numcodecs\.)?(bz2|delta|fixedscaleoffset|bitround)'"
    read = 0
    for document in arrays:
        version = 3 if document.name == "zarr.json" else 2
        try:
            view = tv.open(document)
        except tv.UnsupportedError as error:
            assert "data type" in str(error) or pytest.RaisesExc(match=refused).matches(error)
            continue
        if document.parent.name == "nested_legacy":  # which zarr-python takes for empty
            assert np.asarray(view).tolist() == [[1, 2], [3, 4]]
        else:
            expected = zarr.open_array(document.parent, mode="r", zarr_format=version)[...]
            assert_same(view, expected, document)
        read += 1
    for path in corpus.glob("zarr/**/*.zip"):
        file, store = tv.File(path), zarr.storage.ZipStore(path)
        top = "data.zarr/" if "parent" in path.name else ""
        for name in [name for name in file if re.match(r"\dd.(chunked|contiguous).i2$", name)]:
            assert_same(file[name], zarr.open_array(store, path=top + name, mode="r")[...], path)
            read += 1
    assert read > 90


def test_a_big_endian_shard_index_is_read_and_written():
    index = [codecs.BytesCodec(endian="big"), codecs.Crc32cCodec()]
    sharding = codecs.ShardingCodec(chunk_shape=(4, 5, 3), index_codecs=index)
    options = {"chunks": (8, 10, 9), "serializer": sharding, "compressors": None}
    zarr.create_array("x.zarr", data=X, **options)
    view, expected = tv.open("x.zarr", mode="r+"), X.copy()
    assert_same(view, X)
    view[2:7, 3] = expected[2:7, 3] = 9
    assert_same(with_tensorstore("x.zarr"), expected)


def test_shards_with_a_codec_around_them_are_only_read():
    sharding = codecs.ShardingCodec(chunk_shape=(4, 5, 3))
    zarr.create_array("x.zarr", data=X, chunks=(8, 10, 9), serializer=sharding)
    assert_same(tv.open("x.zarr"), X)
    with pytest.raises(tv.UnsupportedError, match="can be read, but not written"):
        tv.open("x.zarr", mode="r+")


def test_default_chunks_divide_the_shards():
    view = tv.create("x.zarr", (3000, 3000), "uint8", shards=(1155, 3000))
    assert zarr.open("x.zarr").chunks == view.chunks == (1155, 750)


def test_a_chunk_of_a_shard_that_one_copy_writes_in_parts_keeps_them_all():
    view = tv.create("x.zarr", (8, 64), "uint16", chunks=(4, 32), shards=(8, 64))
    expected = np.zeros((8, 64), "uint16")
    view.reshape(-1, 8)[:, :5] = expected.reshape(-1, 8)[:, :5] = counting(64, 5, name="uint16")
    assert_same(with_tensorstore("x.zarr"), expected)


@pytest.mark.parametrize("codec", ["zstd", "gzip:1"])
def test_chunks_too_large_for_their_buffers_to_be_kept(codec):
    x = np.broadcast_to(counting(1000, name="uint16"), (5000, 1000))
    tv.save("x.zarr", x, chunks=(-1, -1), codec=codec)
    assert_same(tv.open("x.zarr"), x)


# Bad input


def test_a_shard_index_that_points_outside_is_refused():
    sharding = codecs.ShardingCodec(chunk_shape=(13, 10, 9), index_codecs=[codecs.BytesCodec()])
    zarr.create_array("x.zarr", data=X, chunks=X.shape, serializer=sharding, compressors=None)
    shard = Path("x.zarr/c/0/0/0")
    shard.write_bytes(shard.read_bytes()[:-8] + (10**6).to_bytes(8, "little"))
    with pytest.raises(tv.FormatError, match="shard c/0/0/0: its index puts chunk 1 outside"):
        np.asarray(tv.open("x.zarr"))


@pytest.mark.parametrize("cause", ["corrupt", "not a regular file"])
def test_a_chunk_that_cannot_be_read_is_not_taken_for_fill(cause):
    tv.save("x.zarr", X, codec="gzip")
    chunk = Path("x.zarr/c/0/0/0")
    if cause == "corrupt":
        os.truncate(chunk, 20)
    else:
        chunk.unlink()
        chunk.mkdir()
    with pytest.raises(tv.Error, match=f"x.zarr: chunk c/0/0/0: .*{cause}"):
        np.asarray(tv.open("x.zarr"))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"chunks": [0, 1, 1]}, "are empty"),
        ({"dimension_separator": "-"}, "the separator"),
        ({"filters": {}}, "the list of filters"),
    ],
)
def test_bad_metadata_of_version_2_names_the_cause(changes, cause):
    tv.save("x.zarr", X, format="zarr2")
    edit("x.zarr/.zarray", **changes)
    with pytest.raises(tv.FormatError, match=f"x.zarr: .*{cause}"):
        tv.open("x.zarr")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"codecs": ["bytes", "numcodecs.bz2"], "data_type": "int8"}, "'numcodecs.bz2' is not"),
        ({"codecs": ["zstd"]}, "order of the codecs"),
        ({"data_type": "string"}, 'data type "string" is not supported'),
        ({"storage_transformers": [{"name": "x"}]}, "storage_transformers"),
        ({"novelty": 1}, "novelty"),
        ({"shape": [1, -2, 3]}, "'shape' should be a list of integers"),
        ({"shape": [2**40] * 3}, "overflows|limit"),
        ({"shape": [4]}, "do not have the axes"),
        ({"fill_value": 1e9}, "fill value"),
        ({"chunk_grid": {"name": "rectilinear"}}, "rectilinear"),
        (
            {"chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [9999] * 3}}},
            "limit",
        ),
        ({"chunk_key_encoding": {"name": "hashed"}}, "chunk key encoding .*hashed"),
        ({"zarr_format": 4}, "zarr_format 4"),
    ],
)
def test_bad_metadata_names_the_file_and_the_cause(changes, cause):
    tv.save("x.zarr", X)
    edit("x.zarr/zarr.json", **changes)
    with pytest.raises(tv.Error, match=f"x.zarr: .*({cause})"):
        tv.open("x.zarr")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"codec": "snappy"}, "unknown codec 'snappy'"),
        ({"codec": "gzip:10"}, "from 0 to 9"),
        ({"chunks": (4, 4)}, "for each axis"),
        ({"chunks": (4, 4, 4), "shards": (6, 8, 8)}, "do not divide"),
        ({"shards": (8, 8, 8), "format": "zarr2"}, "version 2 has no shards"),
        ({"fill_value": -1}, "fill value"),
        ({"name": "../out"}, r"'\.\.' segment"),
        ({"name": "a/zarr.json"}, "keeps the name"),
    ],
)
def test_bad_options_write_nothing(options, cause):
    with pytest.raises(tv.Error, match=f"x.zarr: .*{cause}"):
        tv.save("x.zarr", X, **options)
    assert os.listdir() == []


def test_a_view_of_a_store_that_has_gone_does_not_read_as_fill():
    tv.save("x.zarr", X)
    view = tv.open("x.zarr")
    shutil.rmtree("x.zarr")
    with pytest.raises(OSError, match="removed or replaced"):
        np.asarray(view)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chunks", "last"), [("1,-1,-1", "z.zarr"), ("64,64,64", "z.npy"), ("64,64,64", "z.tif")]
)
def test_a_volume_is_reversed_and_back_within_the_budget(cli, chunks, last):
    x = np.random.default_rng(0).integers(0, 99, (500, 600, 700), np.uint16)
    np.save("x.npy", x)
    cap = (resource.RLIMIT_DATA, (100 << 20,) * 2)
    steps = "--permute", "2,1,0", "--budget", "48M", "--threads", "2"
    for pair in (("x.npy", "y.zarr", "--chunks", chunks, "--codec", "lz4"), ("y.zarr", last)):
        cli("copy", *pair, *steps, preexec_fn=lambda: resource.setrlimit(*cap))
    assert np.array_equal(zarr.open("y.zarr")[:, 77], x.T[:, 77])
    assert np.array_equal(tv.open(last), x)
    shutil.rmtree(Path.cwd())


def test_the_shuffle_filter_is_read_and_written():
    x = counting(6, 5, name="int32") * 70001
    filters = [numcodecs.Shuffle(4)]
    theirs = zarr.create_array("x.zarr", data=x, chunks=(4, 3), zarr_format=2, filters=filters)
    view = tv.open("x.zarr", mode="r+")
    assert_same(view, x)
    view[1:] = x[:-1]
    assert_same(theirs[1:], x[:-1])


def test_a_zipped_group_is_listed():
    x = counting(6, 5)
    tv.save("x.zarr", {"a": x, "g/b": x.T, "g/c": x[0]})
    file = tv.File(shutil.make_archive("x", "zip", "x.zarr"))
    assert (list(file), file.groups) == (["a", "g/b", "g/c"], ["g"])
    assert_same(file["g/b"], x.T)
