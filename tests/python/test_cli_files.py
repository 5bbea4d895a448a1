"""The tenview program on files with many tensors, on models, and with pictures."""

import json
import os
import pty
import re
import shlex
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import zarr
from oracle import assert_same, counting, dtype
from PIL import Image
from test_safetensors import assert_same_tensors, load, save_as_others_do

import tenview as tv

pytestmark = pytest.mark.usefixtures("in_folder")

BF16 = dtype("bfloat16")
W = np.random.default_rng(0).normal(size=(6, 8)).astype("f4")
MODEL = {"a.weight": W, "a.bias": W[0], "head.weight": W.T * 2, "ids": counting(2, 3, name="int64")}
CODES = counting(6, 8).astype(dtype("float8_e4m3fn"))
SCALED = {"w.weight": CODES, "w.weight_scale_inv": np.array([[0.5, 3]], BF16), "b": W[0]}


@pytest.fixture(autouse=True)
def files(in_folder):
    tv.save("m.safetensors", MODEL, attributes={"format": "pt"})
    save_as_others_do("q.safetensors", SCALED)
    tv.save("v.npy", counting(10, 20, 30, name="uint16"))


def test_a_float_type_touches_only_floats_and_keeps_names_and_metadata(cli):
    cli("copy", "m.safetensors", "o.safetensors", "--dtype", "bf16", "--except", "head.*")
    converted = {name: MODEL[name].astype(BF16) for name in ("a.weight", "a.bias")}
    assert_same_tensors(load("o.safetensors"), MODEL | converted)
    assert tv.File("o.safetensors").attributes() == {"format": "pt"}


def test_a_pattern_chooses_tensors(cli):
    cli("copy", "m.safetensors:!(ids|*.bias)", "o.npz", "--only", "a.*", "--permute", "1,0")
    assert_same_tensors(np.load("o.npz"), {"a.weight": W.T, "head.weight": W.T * 2})
    cli("copy", "m.safetensors:ids", "o.npz:more", "--dtype", "float16")
    assert_same(np.load("o.npz")["more"], MODEL["ids"].astype("f2"))


@pytest.mark.parametrize(
    ("how", "shape", "axes"),
    [([], (), None), (["--axis", "0"], (6, 1), 1), (["--block", "1,8"], (6, 1), 1)],
)
def test_quantizing_writes_scales_beside_the_weights(cli, how, shape, axes):
    cli("copy", "m.safetensors", "o.safetensors", "--only", "[ai]*", "--quantize", "int8", *how)
    scales = (np.abs(W).max(axes) / np.float32(127)).reshape(shape)
    result = load("o.safetensors")
    np.testing.assert_allclose(result["a.weight_scale"], scales, rtol=1e-6, strict=True)
    scales = result["a.weight_scale"]
    expected = {"a.weight": np.rint(W / scales).astype("i1"), "a.weight_scale": scales}
    assert_same_tensors(result, MODEL | expected)


def test_scales_are_applied_or_kept_but_never_dropped(cli):
    cli("copy", "q.safetensors", "o.safetensors", "--dtype", "bfloat16")
    real = CODES.astype("f4") * np.float32([0.5, 3]).repeat(4)
    assert_same_tensors(
        load("o.safetensors"), {"w.weight": real.astype(BF16), "b": W[0].astype(BF16)}
    )
    cli("copy", "q.safetensors", "o.safetensors", "--dtype", "f16", "--only", "b", "--force")
    assert_same_tensors(load("o.safetensors"), SCALED | {"b": W[0].astype("f2")})
    assert "scales" in cli("copy", "q.safetensors:w.weight", "o.npy", status=2).stderr
    cli("copy", "v.npy", "v.safetensors", "--quantize", "int16", "--scale", "2")
    assert load("v.safetensors")["tensor_scale"] == 2


@pytest.mark.parametrize("path", ["o.npz", "o.zarr"])
def test_scales_do_not_go_where_nothing_ties_them_to_their_codes(cli, path):
    codes = counting(6, 8, name="int8")
    save_as_others_do("w.safetensors", {"w": codes, "w_scale": np.float32([2])})
    message = cli("copy", "w.safetensors", path, status=2).stderr
    assert "cannot hold scales for 'w'" in message and "--dtype float32" in message
    save_as_others_do("w.safetensors", {"weight": codes, "weight_scale": np.float32([2])})
    cli("copy", "w.safetensors", path)
    assert_same(tv.open(path), codes * np.float32(2))


def test_a_pattern_takes_along_scales_that_cannot_be_applied(cli):
    tensors = SCALED | {"w.weight_scale_2": np.float32([2])}
    save_as_others_do("two.safetensors", tensors)
    cli("copy", "two.safetensors:*.weight", "o.safetensors")
    assert sorted(load("o.safetensors")) == sorted(tensors.keys() - {"b"})


def test_other_weights_and_links_in_a_model(cli):
    tv.save("model/", MODEL)
    os.makedirs("model/original")
    os.mkdir("shared")
    for name in ("consolidated.safetensors", "original/old.safetensors"):
        tv.save(f"model/{name}", MODEL)
    os.symlink("../shared", "model/outside")
    os.symlink("original", "model/inside")
    os.mkdir("out")
    notes = cli("copy", "model", "out/half", "--dtype", "float16").stderr
    noted = sorted(re.findall(r"out/half/(\S+) is not converted", notes))
    assert noted == ["consolidated.safetensors", "original/old.safetensors"]
    assert os.path.samefile("out/half/outside", "shared")
    assert os.path.samefile("out/half/inside", "out/half/original")


@pytest.mark.parametrize("shard_size", [None, 200])
def test_adding_to_a_model_keeps_its_name_and_shards(cli, shard_size):
    os.mkdir("model")
    tv.save("model/adapter_model.safetensors" + ".index.json" * bool(shard_size), MODEL,
            shard_size=shard_size)  # fmt: skip
    count = len(os.listdir("model"))
    cli("copy", "v.npy", "model:extra")
    assert [name[:13] for name in os.listdir("model")] == ["adapter_model"] * (
        count + bool(shard_size)
    )
    assert_same_tensors(tv.File("model"), MODEL | {"extra": np.load("v.npy")})


def test_adding_to_an_archive_keeps_its_compression_and_its_other_files(cli):
    np.savez_compressed("o.npz", a=W)
    cli("copy", "v.npy", "o.npz:b")
    cli("copy", "v.npy", "o.npz:c", "--codec", "none")
    with zipfile.ZipFile("o.npz", "a") as archive:
        methods = {member.filename: member.compress_type for member in archive.infolist()}
        archive.writestr("notes.txt", "mine")
    assert methods == {"a.npy": 8, "b.npy": 8, "c.npy": 0}
    assert "losing 'notes.txt'" in cli("copy", "v.npy", "o.npz:d", status=2).stderr


def test_fill_checksum_and_order_are_inherited_where_they_can_be(cli):
    options = {"chunks": (2, 4), "shards": (4, 8), "order": (1, 0), "checksum": True}
    tv.save("x.zarr", W.astype("f8"), fill_value=np.nan, **options)
    assert cli("copy", "x.zarr", "y.zarr", "--dtype", "float32").stderr == ""
    report = json.loads(cli("info", "y.zarr", "--json").stdout)
    assert (report["order"], report["checksum"], report["fill"]) == ([1, 0], "crc32c", "nan")
    assert np.isnan(zarr.open("y.zarr").fill_value)
    assert "fill value" in cli("copy", "x.zarr", "i.zarr", "--dtype", "int8").stderr
    for target in (["g.zarr:a", "--format", "zarr2"], ["g.zarr:b"], ["g.zarr/c"]):
        assert "no place for the shards" in cli("copy", "x.zarr", *target).stderr
    array = zarr.open("g.zarr")["c"]
    assert (array.chunks, array.order) == ((2, 4), "F")
    assert_same(array[...], W.astype("f8"))


def test_a_model_directory_is_carried_along(cli):
    tv.save("model/", MODEL, shard_size=200)
    others = {
        "config.json": '{"torch_dtype": "float32"}',
        "sub/vocab.txt": "a\r\n",
        "model.bin": "",
    }
    os.mkdir("model/sub")
    for name, text in others.items():
        Path("model", name).write_bytes(text.encode())
    notes = cli("copy", "model", "half", "--dtype", "float16").stderr
    assert 'half/config.json: "torch_dtype": "float32" is stale' in notes and "model.bin" in notes
    assert sorted(os.listdir("half")) == ["config.json", "model.bin", "model.safetensors", "sub"]
    assert all(Path("half", name).read_bytes() == text.encode() for name, text in others.items())
    os.rename("half/model.safetensors", "half/adapter_model.safetensors")
    assert cli("copy", "half", "again", "--shard-size", "100").stderr == ""
    assert len(list(Path("again").glob("adapter_model-*.safetensors"))) > 1
    assert "all 4 tensors match" in cli("diff", "model", "again", "--rtol", "1e-3").stdout


def test_notes_on_scales_and_nested_settings(cli):
    tv.save("model/", MODEL)
    Path("model/config.json").write_text('{"text": {"dtype": "float32"}}')
    notes = cli("copy", "model", "small", "--quantize", "int8").stderr
    assert 'has no "quantization_config"' in notes
    Path("small/config.json").write_text(
        '{"text": {"dtype": "float32"}, "quantization_config": {}}'
    )
    notes = cli("copy", "small", "half", "--dtype", "float16").stderr
    assert '"dtype": "float32" is stale' in notes and '"quantization_config" is stale' in notes


def test_a_cut_array_keeps_what_still_applies_of_its_encoding(cli):
    options = "--chunks", "3,3,3", "--chunk-order", "2,1,0", "--checksum"
    cli("copy", "v.npy", "x.zarr", *options)
    for steps, kept in ((["--slice", "1:"], {"order": [2, 1, 0]}), (["--reshape", "-1,30"], {})):
        cli("copy", "x.zarr", "y.zarr", "--force", *steps)
        report = json.loads(cli("info", "y.zarr", "--json").stdout)
        assert report["chunks"] == report["shape"] and report["checksum"] == "crc32c"
        assert report.get("order") == kept.get("order")


def test_info_lists_what_it_cannot_open_and_shortens_attributes(cli):
    group = zarr.open_group("g.zarr", mode="w")
    group.create_array("text", shape=(1,), dtype=str)
    group.create_array("few", shape=(1,), dtype="u1", attributes={"k": 1})
    group.create_array("many", shape=(1,), dtype="u1", attributes={"a": "x" * 2000, "b": 1})
    rows = {line.split()[0]: line for line in cli("info", "g.zarr").stdout.splitlines() if line}
    assert rows["few"].endswith('{ "k": 1 }') and rows["many"].endswith("2 attributes")
    assert "string" in rows["text"]
    assert cli("info", "g.zarr:many").stdout.endswith("xxx...\n")


def test_a_config_that_cannot_be_read_is_noted(cli):
    tv.save("model/", MODEL)
    Path("model/config.json").write_text("{")
    notes = cli("copy", "model", "half", "--dtype", "float16").stderr
    assert "cannot tell what is stale in half/config.json" in notes


def test_zarr_options_and_what_is_inherited(cli):
    options = "--chunks", "2,4,-1", "--shards", "4x8x30", "--codec", "gzip:2", "--fill", "7"
    cli("copy", "v.npy", "g.zarr:a/v", "--axes", "zyx", *options)
    tv.File("g.zarr", "r+").set_attributes({"unit": "nm"}, "a/v")
    cli("copy", "g.zarr:/a/", "h.zarr", "--permute", "xzy")
    array = zarr.open("h.zarr")["v"]
    assert (array.chunks, array.shards, array.fill_value) == ((30, 2, 4), (30, 4, 8), 7)
    assert (array.attrs["unit"], array.metadata.dimension_names) == ("nm", ("x", "z", "y"))
    assert array.compressors[0].level == 2
    assert_same(array[...], np.load("v.npy").transpose(2, 0, 1))
    assert "no place for attributes" in cli("copy", "h.zarr", "o.npy").stderr


def test_raw_files(cli):
    Path("v.bin").write_bytes(bytes(16) + np.load("v.npy").astype(">u2").tobytes())
    layout = "--raw", "uint16", "--shape", "-1,20,30", "--offset", "16", "--byte-order", "BIG"
    cli("copy", "v.bin", "v.raw", *layout)
    assert Path("v.raw").read_bytes() == np.load("v.npy").tobytes()
    cli("diff", "v.npy", "v.raw", *layout[:4])
    assert "(10, 20, 30)" in cli("info", "v.bin", *layout).stdout


def test_info_prints_tables_and_trees(cli):
    tensors = {"a/b": tv.view(W, axes="yx"), "c\x1b": MODEL["ids"]}
    tv.save("g.zarr", tensors, attributes={"k": "\x9b"}, codec="none")
    assert cli("info", "g.zarr").stdout.splitlines()[2:] == [
        '  attributes { "k": "\\u009b" }',
        "  tensors   2, 240 B",
        "",
        "  name   dtype    shape   axes    bytes  chunks",
        "  a/",
        "    b    float32  (6, 8)  (y, x)  192    (6, 8)",
        "  c\\x1b  int64    (2, 3)          48     (2, 3)",
    ]
    report = json.loads(cli("info", "g.zarr", "--json", "--stats").stdout)
    assert [member["name"] for member in report["members"]] == ["a", "a/b", "c\x1b"]
    assert (report["attributes"], report["members"][2]["stats"]["max"]) == ({"k": "\x9b"}, 5)
    report = json.loads(cli("info", "q.safetensors:w.weight", "--json", "--stats").stdout)
    assert (report["scales"], report["stats"]["max"]) == (2, 144)


def test_diff_goes_name_by_name(cli):
    tv.save("o.npz", {"a.weight": W + 1, "a.bias": W[0], "ids": MODEL["ids"].T, "new": W})
    lines = cli("diff", "m.safetensors", "o.npz", status=1).stdout.splitlines()
    assert lines[0] == "a.weight: 48 of 48 elements differ"
    assert {"head.weight: only in A", "new: only in B", "4 of 5 tensors differ"} < set(lines)
    cli("diff", "m.safetensors:a.bias", "o.npz:a.bias")


def test_show_chooses_a_plane_and_its_contrast(cli):
    x = np.random.default_rng(0).uniform(100, 200, (5, 1, 60, 70)).astype("f4")
    x[2, 0, 0, :3] = 1e30, np.nan, -np.inf
    np.save("x.npy", x)
    assert "index 2 of axis 0" in cli("show", "x.npy", "-o", "x.png").stderr
    picture = np.asarray(Image.open("x.png"))
    assert picture[0, :3].tolist() == [255, 0, 0]
    np.testing.assert_allclose(picture[1:], (x[2, 0, 1:] - 100) * 2.55, atol=3)
    cli("show", "v.npy", "--slice", ":, 0", "-o", "x.png", "--force", "--min", "0", "--max", "255")
    assert_same(Image.open("x.png"), np.load("v.npy")[:, 0].clip(0, 255).astype("u1"))
    np.save("rgb.npy", rgb := counting(3, 4, 5, name="uint8"))
    cli("show", "rgb.npy", "--permute", "1,2,0", "--output", "rgb.png")
    assert_same(Image.open("rgb.png"), rgb.transpose(1, 2, 0))
    np.save("spot.npy", np.arange(999) == 7)
    cli("show", "spot.npy", "-o", "spot.png")
    assert_same(Image.open("spot.png"), np.load("spot.npy")[None] * np.uint8(255))


def test_a_terminal_gets_a_progress_bar(build):
    tv.create("huge.zarr", (1 << 20, 1 << 20), "uint8")
    ours, theirs = pty.openpty()
    command = [build / "bin/tenview", "copy", "huge.zarr", "o.zarr"]
    with subprocess.Popen(command, stderr=theirs) as process, open(ours, "rb", 0) as terminal:
        os.close(theirs)
        line = terminal.read(200).decode()
        process.terminate()
    assert re.match(r"\r +\d+% \[#* *\] 1.1 TB, [\d.]+ .B/s, \d+:\d\d left", line)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("copy m.safetensors o.npy", "holds one tensor, not 4"),
        ("copy m.safetensors:nothing o.npy", "no tensor named 'nothing'; it has 4"),
        ("copy m.safetensors o.npz --only weight --dtype f16", "--only weight: no tensor matches"),
        ("copy m.safetensors o.npz --permute 1,0", "a.bias: --permute 1,0"),
        ("copy m.safetensors o.npz --affine 1e6 --dtype f16", "m.safetensors: ids: overflow"),
        ("copy v.npy o.npy --chunks 1,1,1", "npy has no chunks"),
        ("copy v.npy o.zarr --chunks 1,1", "for each axis"),
        ("copy m.safetensors o.zarr --chunks 1,1,1", "no tensor has 3 axes"),
        ("copy v.npy o.zarr:.tenview-x", "keeps the name '.tenview-x'"),
        ("copy q.safetensors:w.weight o.npy", "can; for the real values, put --dtype float32"),
        ("copy q.safetensors:w.weight o.npy --dtype int8", "put --dtype float32"),
        ("copy q.safetensors:w.weight o.npy --reshape -1", "put --dtype float32"),
        ("copy q.safetensors:w.weight o.npy --dequantize f16 --scale 2", "put --dtype float32"),
        ("copy v.npy o", "tenview writes .npy"),
        ("info v.npy --shape 3", "goes with --raw"),
        ("diff m.safetensors v.npy", "holds 4 tensors"),
        ("show m.safetensors -o o.png", "so name one, as in m.safetensors:ids"),
        ("show v.npy --slice 0:0 -o o.png", "no elements to show"),
        ("info v.npy --raw uint8 --byte-order middle", "expected little or big"),
        ("kernel float32:4 --rounding up", "--rounding up"),
        ("kernel float32:4 --overflow no", "--overflow no"),
        ("show v.npy", "-o picture.png"),
    ],
)
def test_an_error_names_its_cause_and_writes_nothing(cli, arguments, cause):
    assert cause in cli(*arguments.split(), status=2).stderr
    assert len(os.listdir()) == 3


def test_patterns_choose_for_the_steps_that_follow_them(cli):
    steps = shlex.split(
        "--flip -1 --only a.* --except *.bias --dtype f16 --only head.* --dtype bf16"
    )
    cli("copy", "m.safetensors", "o.safetensors", *steps)
    flipped = {name: x[..., ::-1] for name, x in MODEL.items()}
    changed = {"a.weight": "float16", "head.weight": BF16}
    expected = {name: x.astype(changed.get(name, x.dtype)) for name, x in flipped.items()}
    assert_same_tensors(load("o.safetensors"), expected)

    steps = shlex.split("--dtype f16 --only a.* --dtype bf16 --only head.*")
    assert "no step follows" in cli("copy", "m.safetensors", "p.npz", *steps, status=2).stderr


@pytest.mark.parametrize("version", [2, 3])
def test_ome_metadata_stays_true(cli, version):
    scales = {"multiscales": [{"axes": ["y", "x"], "datasets": [{"path": "0"}]}]}
    attributes = scales if version == 2 else {"ome": scales}
    tv.save("i.zarr", {"0": W}, attributes=attributes, format=f"zarr{version}")
    cli("copy", "i.zarr", "half.zarr", "--dtype", "f16")
    copied = zarr.open_group("half.zarr")
    assert (copied.metadata.zarr_format, dict(copied.attrs)) == (version, attributes)
    assert "OME" in cli("copy", "i.zarr", "t.zarr", "--permute", "1,0", status=2).stderr
    cli("copy", "i.zarr:0", "t.zarr", "--permute", "1,0")
    assert_same(tv.open("t.zarr"), W.T)


def test_likely_mistakes_with_a_model_are_named(cli):
    tv.save("model/", MODEL)
    Path("model/config.json").write_text("{}")
    assert ".safetensors" in cli("copy", "model", "x.GGUF", status=2).stderr
    assert "--quantize" in cli("copy", "model", "cut-0.5B", "--dtype", "int8").stderr
    assert "quantization_config" in cli("copy", "model", "q", "--quantize", "int8").stderr
    assert "quantization_config" not in cli("copy", "q", "back", "--dtype", "f32").stderr
    assert "--dtype" in cli("copy", "q", "no", "--dequantize", "f32", status=2).stderr
    assert "--axes" in cli("copy", "v.npy", "no.npy", "--permute", "xyz", status=2).stderr
    assert not Path("x.GGUF").exists()
