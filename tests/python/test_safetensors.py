"""safetensors files, sharded checkpoints and scales, against the safetensors package."""

import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest
import safetensors
from oracle import assert_same, counting, dtype, random_bits
from safetensors.numpy import load_file, save_file

import tenview as tv

pytestmark = pytest.mark.usefixtures("in_folder")

NAMES = {"BOOL": "bool", "BF16": "bfloat16", "F8_E4M3": "float8_e4m3fn", "F8_E5M2": "float8_e5m2"}
NAMES |= {f"{k}{n}": f"{w}{n}" for k, w in (("I", "int"), ("U", "uint")) for n in (8, 16, 32, 64)}
NAMES |= {f"F{n}": f"float{n}" for n in (16, 32, 64)} | {"C64": "complex64"}
NAMES |= {"F8_E8M0": "float8_e8m0fnu"}
TENSORS = {f"layer.{i}.weight": counting(10, 25, name="float32") + i for i in range(5)}


def load(path):
    """By the reference reader, also the types that its NumPy side lacks."""
    return {
        name: np.frombuffer(t["data"], dtype(NAMES[t["dtype"]])).reshape(t["shape"])
        for name, t in safetensors.deserialize(Path(path).read_bytes())
    }


def assert_same_tensors(actual, expected):
    assert sorted(actual) == sorted(expected)
    for name in expected:
        assert_same(actual[name], expected[name], name)


def save_as_others_do(path, tensors):
    """With nothing in the metadata, and in types that the reference's NumPy side lacks."""
    types = {dtype(name): code for code, name in NAMES.items()}
    header, data = {}, b""
    for name, x in tensors.items():
        offsets = [len(data), len(data) + x.nbytes]
        header[name] = {"dtype": types[x.dtype], "shape": x.shape, "data_offsets": offsets}
        data += x.tobytes()
    with_header(header, data, path)


def with_header(header, data=b"", path="x.safetensors"):
    text = json.dumps(header).encode()
    Path(path).write_bytes(struct.pack("<Q", len(text)) + text + data)


def test_saving_writes_the_bytes_that_safetensors_writes():
    rng = np.random.default_rng(0)
    tensors = {n: random_bits(rng, (3, 5), n) for n in ("uint8", "float16", "int64", "float32")}
    tensors |= {'scalar "é"/\n': np.array(2.5), "empty": np.zeros((0, 2), "i2")}
    tv.save("ours.safetensors", tensors, attributes={"format": "pt"})
    save_file(tensors, "theirs.safetensors", {"format": "pt"})
    assert Path("ours.safetensors").read_bytes() == Path("theirs.safetensors").read_bytes()
    assert_same_tensors(tv.File("theirs.safetensors"), tensors)
    assert tv.File("theirs.safetensors").attributes() == {"format": "pt"}


def test_every_type_and_any_strides_are_read_back():
    rng = np.random.default_rng(0)
    tensors = {name: random_bits(rng, (1000, 32), name).T for name in NAMES.values()}
    tv.save("x.safetensors", tensors)
    assert_same_tensors(load("x.safetensors"), tensors)
    assert_same_tensors(tv.File("x.safetensors"), tensors)


def test_half_bytes_are_packed_and_written_in_place():
    x = random_bits(np.random.default_rng(0), (6, 5), "float4_e2m1fn").copy()
    tv.save("x.safetensors", {"x": x})
    tv.open("x.safetensors", mode="r+")[1::2, 1:4] = x[1::2, 1:4] = x[::2, :3].copy()
    [(_, tensor)] = safetensors.deserialize(Path("x.safetensors").read_bytes())
    codes = x.view("u1").reshape(-1)
    assert (tensor["dtype"], tensor["data"]) == ("F4", (codes[::2] | codes[1::2] << 4).tobytes())
    assert_same(tv.open("x.safetensors")[:, 1:].T, x[:, 1:].T)


def test_a_write_that_starts_and_ends_within_bytes_keeps_their_other_halves():
    x = random_bits(np.random.default_rng(0), (12,), "float4_e2m1fn").copy()
    tv.save("x.safetensors", {"x": x})
    tv.open("x.safetensors", mode="r+")[3:9] = x[3:9] = x[:6].copy()
    assert_same(tv.open("x.safetensors"), x)


def test_a_tensor_is_added_to_a_file():
    save_file(TENSORS, "x.safetensors", {"k": "v"})
    tv.save("x.safetensors", counting(3), name="new")
    with pytest.raises(FileExistsError, match="'new' exists"):
        tv.create("x.safetensors", 4, "int8", name="new")
    assert_same_tensors(load_file("x.safetensors"), TENSORS | {"new": counting(3)})
    assert tv.File("x.safetensors").attributes() == {"k": "v"}


def test_every_file_of_the_corpus_reads(corpus):
    paths = list(corpus.glob("safetensors/**/*.safetensors"))
    assert len(paths) == 9
    for path in paths:
        assert_same_tensors(tv.File(path), load(path))
    [whole] = corpus.glob("safetensors/**/model.with_metadata.safetensors")
    assert_same_tensors(tv.File(whole.parents[1] / "sharded"), load(whole))


@pytest.mark.parametrize("path", ["model/", "model/model.safetensors.index.json"])
def test_a_checkpoint_is_sharded_and_replaced(path):
    os.mkdir("model")
    tv.save(path, TENSORS, shard_size=1000)
    Path("model/notes.txt").write_text("mine")
    tv.save(path, {name: view.T for name, view in tv.File(path).items()}, shard_size=2000)
    index = json.loads(Path("model/model.safetensors.index.json").read_text())
    assert index["metadata"] == {"total_size": 5000}
    loaded = {name: load_file(f"model/{file}")[name] for name, file in index["weight_map"].items()}
    assert_same_tensors(loaded, {name: x.T for name, x in TENSORS.items()})
    assert len(os.listdir("model")) == 5 and Path("model/notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("absent.safetensors", "absent.safetensors: cannot open"),
        ("../outside.safetensors", "no file in its directory"),
        ("/outside.safetensors", "no file in its directory"),
        ("model-00002-of-00005.safetensors", "does not hold it"),
    ],
)
def test_an_index_is_checked(entry, cause):
    save_file(TENSORS, "outside.safetensors")
    tv.save("model/", TENSORS, shard_size=1)
    path = Path("model/model.safetensors.index.json")
    path.write_text(path.read_text().replace("model-00001-of-00005.safetensors", entry))
    with pytest.raises(tv.Error, match=f"index.json: .*{cause}"):
        tv.File("model")


def u8(shape, begin, end):
    return {"dtype": "U8", "shape": shape, "data_offsets": [begin, end]}


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"a": u8([9], 0, 9)}, "truncated: header promises 9 bytes of data, file has 8"),
        ({"a": u8([7], 0, 7)}, "promises 7"),
        ({"a": u8([5], 0, 5), "b": u8([4], 4, 8)}, "'b' starts at byte 4"),
        ({"a": u8([2**40], 0, 8)}, "does not take the 8 bytes"),
        ({"a": u8([2**40] * 2, 0, 8)}, "overflows"),
        ({"a": u8([8], 8, 0)}, "no range"),
        ({"a": u8([8], 0, 8) | {"dtype": "F6_E2M3"}}, "type F6_E2M3"),
        ({"a": 1}, "no 'dtype'"),
    ],
)
def test_a_bad_header_names_the_file_and_the_cause(header, cause):
    with_header(header, bytes(8))
    with pytest.raises(tv.Error, match=f"x.safetensors:.*{cause}"):
        tv.open("x.safetensors", "a")


# Scales

CODES = (counting(201, 301) % 200 - 100).astype(dtype("float8_e4m3fn"))


@pytest.mark.parametrize("suffix", ["_scale", "_scale_inv"])
@pytest.mark.parametrize(
    ("shape", "block"), [((), (201, 301)), ((201, 1), (1, 301)), ((2, 3), (128, 128))]
)
def test_scales_beside_a_weight_are_applied(suffix, shape, block):
    scales = np.asarray(counting(*shape, name="float32") + 0.5, "f4")
    save_as_others_do("x.safetensors", {"w.weight": CODES, "w.weight" + suffix: scales})
    spread = np.kron(np.atleast_2d(scales), np.ones(block, "f4"))[:201, :301]
    assert list(tv.File("x.safetensors")) == ["w.weight"]
    assert_same(tv.open("x.safetensors"), CODES.astype("f4") * spread)
    assert_same(tv.open("x.safetensors", "w.weight", scales=False), CODES)


@pytest.mark.parametrize("path", ["x.safetensors", "x.zarr", "x.npz"])
@pytest.mark.parametrize(
    "how", [{}, {"axis": 0}, {"axis": 1}, {"block": (128, 128)}, {"block": (1, 70)}]
)
@pytest.mark.parametrize("name", ["int8", "uint8"])
def test_scales_are_saved_and_found_again(path, how, name):
    x = np.random.default_rng(0).normal(size=(200, 300)).astype("f4")
    view = tv.view(x).quantize(name, *tv.derive_quantization(x, name, **how))
    tv.save(path, {"a.weight": view})
    assert_same(tv.open(path), view)
    assert_same(tv.open(path).stored(), view.stored())


@pytest.mark.parametrize("path", ["x.npy", "x.tif", "x.png", "x.raw", "x.zarr", "x.npz"])
def test_scales_are_never_dropped(path):
    with pytest.raises(tv.UnsupportedError, match="cannot hold scales"):
        tv.save(path, tv.zeros((2, 2), "uint8").quantized(0.5))
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("others", "cause"),
    [
        ({"w_scale": np.ones((), "f4"), "w_scale_2": np.ones((), "f4")}, "scheme of 'w_scale_2'"),
        ({"w_scale": np.ones((), "f4"), "w_scale_inv": np.ones((), "f4")}, "has both"),
        ({"w_scale": np.ones((199, 3), "f4")}, "in which blocks"),
        ({"w_scale": np.ones((201, 10), "u1")}, "packed scheme"),
    ],
)
def test_scales_that_cannot_be_applied_are_refused(others, cause):
    save_as_others_do("x.safetensors", {"w": CODES} | others)
    with pytest.raises(tv.Error, match=f"x.safetensors:w: .*{cause}"):
        tv.open("x.safetensors", "w")


@pytest.mark.parametrize(
    ("shape", "counts", "block"),
    [
        ((4, 6), (4,), (1, 6)),
        ((4, 6), (6,), (4, 1)),
        ((192, 256), (2, 2), (128, 128)),
        ((192, 480), (2, 5), (96, 96)),
    ],
)
def test_the_shapes_tell_where_scales_lie(shape, counts, block):
    scales = counting(*counts, name="float32") + 1
    save_file({"w": np.ones(shape, "i1"), "w_scale": scales}, "x.safetensors")
    spread = np.kron(scales.reshape(-(-shape[0] // block[0]), -1), np.ones(block, "f4"))
    assert_same(tv.open("x.safetensors"), spread[: shape[0], : shape[1]])


PAIR = {"weight": counting(4, 3, name="int8"), "weight_scale": np.float32([[2], [3], [4], [5]])}
REAL = PAIR["weight"] * PAIR["weight_scale"]


@pytest.mark.parametrize("other", ["x_scale", "x_scale_inv", "x_g_idx"])
@pytest.mark.parametrize(("path", "options"), [("x.safetensors", {}), ("m/", {"shard_size": 1})])
def test_plain_tensors_with_the_names_of_scales_read_back_as_they_were(path, options, other):
    tensors = {"x": PAIR["weight"], "between": REAL, other: PAIR["weight_scale"]}
    tv.save(path, tensors, attributes={"k": "v"}, **options)
    assert_same_tensors(tv.File(path), tensors)
    tv.save(path, REAL, name="added")
    tv.save("copy.safetensors", tv.File(path, scales=False))
    for file in (tv.File(path), tv.File("copy.safetensors"), load_file("copy.safetensors")):
        assert_same_tensors(file, tensors | {"added": REAL})
    assert tv.File(path).attributes() == {"k": "v"}


def test_the_command_line_does_not_tie_unrelated_tensors(cli):
    tensors = {"x": PAIR["weight"], "x_scale": PAIR["weight_scale"]}
    np.savez("a.npz", **tensors)
    cli("copy", "a.npz", "b.safetensors")
    cli("copy", "b.safetensors", "c.safetensors")
    assert_same_tensors(tv.File("c.safetensors"), tensors)


@pytest.mark.parametrize("names", [list(PAIR), list(PAIR)[::-1]])
def test_adding_a_tensor_ties_nothing(names):
    for name in names:
        tv.save("x.safetensors", PAIR[name], name=name)
    assert_same_tensors(tv.File("x.safetensors"), PAIR)


@pytest.mark.parametrize("path", ["x.npz", "x.zarr"])
@pytest.mark.parametrize("names", [list(PAIR), list(PAIR)[::-1]])
def test_formats_that_cannot_keep_a_pair_apart_refuse_it(path, names):
    cause = "'weight_scale' would be read as scales of 'weight'"
    with pytest.raises(tv.UnsupportedError, match=cause):
        tv.save(path, PAIR)
    first, second = names
    tv.save(path, PAIR[first], name=first)
    with pytest.raises(tv.UnsupportedError, match=cause):
        tv.save(path, PAIR[second], name=second)
    assert_same_tensors(tv.File(path), {first: PAIR[first]})


@pytest.mark.parametrize("ending", ["safetensors", "npz", "zarr"])
def test_codes_and_scales_that_are_copied_as_plain_tensors_stay_tied(ending):
    save_file(PAIR, "theirs.safetensors")
    tv.save(f"a.{ending}", tv.File("theirs.safetensors", scales=False))
    plain = tv.File(f"a.{ending}", scales=False)
    tv.save(f"b.{ending}", {**plain, "weight_scale": plain["weight_scale"].astype("float16")})
    for name in ("weight_scale", "weight"):
        tv.save(f"c.{ending}", plain[name], name=name)
    for stem in "abc":
        assert_same(tv.open(f"{stem}.{ending}"), REAL)


@pytest.mark.parametrize("path", ["x.safetensors", "x.npz", "x.zarr"])
def test_scales_can_be_replaced_and_outlast_an_addition(path):
    tv.save(path, {"weight": tv.view(PAIR["weight"]).quantized(0.5)})
    tv.save(path, PAIR["weight_scale"], name="weight_scale")
    tv.save(path, REAL, name="added")
    assert_same_tensors(tv.File(path), {"weight": REAL, "added": REAL})


def test_a_mark_among_the_attributes_does_not_untie_a_quantized_view():
    tv.save("x.safetensors", PAIR)
    with safetensors.safe_open("x.safetensors", "np") as file:
        marks = file.metadata()
    assert marks == {"tenview.not_scales:weight_scale": "true"}
    view = tv.view(PAIR["weight"]).quantized(PAIR["weight_scale"][:, 0], axis=0)
    tv.save("x.safetensors", {"weight": view}, attributes=marks)
    assert_same(tv.open("x.safetensors"), REAL)


@pytest.mark.parametrize("other", ["weight_zero_point", "weight_scale_block", "weight_SCALE"])
def test_a_tensor_that_is_not_applied_is_listed(other):
    tensors = {"weight": PAIR["weight"], other: PAIR["weight_scale"]}
    save_file(tensors, "x.safetensors")
    assert_same_tensors(tv.File("x.safetensors"), tensors)


def test_scales_do_not_replace_a_tensor_that_has_their_name():
    tv.save("x.safetensors", PAIR)
    with pytest.raises(tv.ArgumentError, match="would replace 'weight_scale'"):
        tv.save("x.safetensors", tv.view(PAIR["weight"]).quantized(0.5), name="weight")
    assert_same_tensors(tv.File("x.safetensors"), PAIR)


@pytest.mark.parametrize("path", ["x.npy", "x.npz", "x.safetensors", "x.zarr"])
@pytest.mark.parametrize("name", ["absent", "../absent"])
def test_any_name_that_a_file_lacks_is_a_key_error(path, name):
    tv.save(path, REAL)
    assert tv.File(path).get(name, "lacking") == "lacking"


def test_a_tensor_with_unsound_scales_is_not_taken_for_a_missing_one():
    save_file(PAIR | {"weight_scale": np.float32([np.nan])}, "x.safetensors")
    with pytest.raises(tv.Error, match="cannot apply its scales"):
        tv.File("x.safetensors").get("weight")
