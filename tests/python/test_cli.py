"""The tenview program."""

import json
import os
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
from oracle import assert_same, counting

import tenview as tv

X = counting(4, 5, 6, name="float32") * 2.5


@pytest.fixture(autouse=True)
def source(tmp_path):
    np.save(tmp_path / "x.npy", X)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], X),
        (
            ["--slice", "1:3", "--permute", "2,0,1", "--flip", "-1"],
            X[1:3].transpose(2, 0, 1)[..., ::-1],
        ),
        (["--permute", "2,0,1", "--slice", "1:3"], X.transpose(2, 0, 1)[1:3]),
        (["--permute=(2, 0, 1)"], X.transpose(2, 0, 1)),
        (["--permute", " [-1 0 1] "], X.transpose(2, 0, 1)),
        (["--axes", "HWC", "--permute", "chw", "--flip", "W"], X.transpose(2, 0, 1)[..., ::-1]),
        (["--axes", "chw", "--slice", "None", "--flip", "h, w"], X[None, :, ::-1, ::-1]),
        (["--flip", "0,2"], X[::-1, :, ::-1]),
        (["--slice", "[ -1, None, ..., ::-2 ]"], X[-1, None, ..., ::-2]),
        (["--slice", "\u22122:, 1 : None : 2,"], X[-2:, 1::2]),
        (["--slice", "1,2,3"], X[1, 2, 3]),
        (["--slice", "9:"], X[9:]),
        (["--permute", "2,1,0", "--reshape", "-1x8"], X.T.reshape(-1, 8)),
        (["--threads", "999", "--budget", "1.5 KiB", "--flip", "0"], X[::-1]),
        (["--dtype", "int16", "--dtype", "FP16"], X.astype("i2").astype("f2")),
        (["--dtype", "int16", "--rounding", "nearest-even"], np.rint(X).astype("i2")),
        (["--overflow", "saturate", "--dtype", "uint8"], X.clip(0, 255).astype("u1")),
        (["--dtype", "uint8", "--overflow", "wrap"], X.astype("i4").astype("u1")),
    ],
)
def test_steps_apply_in_order(cli, tmp_path, steps, expected):
    assert cli("copy", "x.npy", "y.npy", *steps).stdout == ""
    assert_same(np.load(tmp_path / "y.npy"), expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--dtype", "uint8"], "257.5 at index (3, 2, 1) does not fit uint8; add --overflow"),
        (["--dtype", "float"], "--dtype float: type 'float' is ambiguous"),
        (["--dtype", "bfloat16"], "no type for bfloat16"),
        (["--permute", "1,0"], "--permute 1,0: the permutation (1, 0) has 2 axes"),
        (["--permute", "2,", "0,", "1"], "put quotes"),
        (["--permute", "2.0,1"], "expected a comma"),
        (["--slice", "7"], "index 7 is out of range"),
        (["--slice", "1:2:3:4"], "expected a comma at ':4'"),
        (["--slice", "[1:2"], "closing bracket"),
        (["--flip", "3"], "axis 3"),
        (["--flip", str(2**32)], "out of range"),
        (["--flip", ""], "expected an axis"),
        (["--axes", "hwc", "--flip", "n"], "--flip n"),
        (["--permute", "0," * 33], "at most 32 values"),
        (["--permute", "2,a"], "expected an integer at 'a'"),
        (["--slice", ":," * 66], "too many indices"),
        (["--slice", "1,a"], "expected an index"),
        (["--fill", "1,2"], "expected one number"),
        (["-q"], "unknown option '-q'"),
        (["--budget", "lots"], "expected a size"),
        (["--threads", "0"], "from 1 up"),
        (["--frobnicate"], "unknown option '--frobnicate'"),
        (["--dtype"], "needs a value"),
    ],
)
def test_an_error_names_its_cause_and_writes_nothing(cli, tmp_path, arguments, cause):
    assert cause in cli("copy", "x.npy", "y.npy", *arguments, status=2).stderr
    assert os.listdir(tmp_path) == ["x.npy"]


def test_nothing_is_replaced_without_force_and_a_file_can_replace_itself(cli, tmp_path):
    assert "--force" in cli("copy", "x.npy", "x.npy", "--flip", "0", status=2).stderr
    assert_same(np.load(tmp_path / "x.npy"), X)
    assert (
        "float32 (4, 5, 6)"
        in cli("copy", "x.npy", "x.npy", "--flip", "0", "--force", "--verbose").stdout
    )
    assert_same(np.load(tmp_path / "x.npy"), X[::-1])


def test_a_write_that_fails_halfway_leaves_no_file(cli, tmp_path):
    cap = (resource.RLIMIT_FSIZE, (200, 200))
    done = cli("copy", "x.npy", "y.npy", status=2, preexec_fn=lambda: resource.setrlimit(*cap))
    assert "y.npy: cannot write" in done.stderr
    assert os.listdir(tmp_path) == ["x.npy"]


def test_termination_removes_the_unfinished_file(build, tmp_path):
    tv.create(tmp_path / "huge.npy", 1 << 33, "uint8")
    process = subprocess.Popen(
        [build / "bin" / "tenview", "copy", "huge.npy", "y.npy"], cwd=tmp_path
    )
    while len(os.listdir(tmp_path)) == 2 and process.poll() is None:
        time.sleep(0.001)
    process.terminate()
    assert process.wait() == -signal.SIGTERM
    assert sorted(os.listdir(tmp_path)) == ["huge.npy", "x.npy"]


def test_info_as_a_table_and_as_json(cli, tmp_path):
    assert "float32\n  shape     (4, 5, 6)" in cli("info", "x.npy").stdout
    np.save(tmp_path / "a:b.npy", np.array([[1, np.nan], [-np.inf, 4]]))
    assert json.loads(cli("info", "--json", "--stats", "a:b.npy").stdout) == {
        "format": "npy",
        "dtype": "float64",
        "shape": [2, 2],
        "elements": 4,
        "bytes": 32,
        "stats": {"min": 1, "max": 4, "mean": 2.5, "nan": 1, "inf": 1},
    }
    np.save(tmp_path / "large.npy", np.array([2**64 - 1], np.uint64))
    assert f"max       {2**64 - 1}" in cli("info", "large.npy", "--stats").stdout
    np.save(tmp_path / "complex.npy", np.array([3 + 4j, -12 + 5j]))
    assert "min       5\n  max       13" in cli("info", "complex.npy", "--stats").stdout
    assert "none named 'w'" in cli("info", "x.npy:w", status=2).stderr


@pytest.mark.parametrize(
    "arguments",
    ["info x.npy", "info x.npy --json", "diff x.npy x.npy", "kernel uint8:9,9 --flip 0", "--help"],
)
def test_output_that_cannot_be_written_is_an_error(build, tmp_path, arguments):
    command = [build / "bin" / "tenview", *arguments.split()]
    with open("/dev/full", "w") as full:
        done = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert "cannot write the output: No space left on device" in done.stderr


def test_json_keeps_any_name_and_every_digit(cli, tmp_path):
    tensors = {
        'a"\\/\n\x7f\x9b\u00e9': np.array([-(2**63), 2**63 - 1]),
        "real": np.array([0.1, 1e300]),
        "whole": np.float32(3),
        "none": np.array([np.nan]),
    }
    tv.save(tmp_path / "t.safetensors", tensors)
    output = cli("info", "t.safetensors", "--json", "--stats").stdout
    ranges = {
        m["name"]: [m["stats"]["min"], m["stats"]["max"]] for m in json.loads(output)["members"]
    }
    expected = {name: [x.min().item(), x.max().item()] for name, x in tensors.items()}
    assert ranges == expected | {"none": [None, None]}
    assert output[:-1].isprintable() and '"min": 3.0' in output


def test_names_stay_text_on_a_terminal(cli):
    assert "\\x1b[2J\\u009b.npy" in cli("info", "\x1b[2J\x9b.npy", status=2).stderr


def test_diff(cli, tmp_path):
    y = X.astype(np.float64, order="F")
    y[1, 2, 3] += 0.25
    np.save(tmp_path / "y.npy", y)
    np.save(tmp_path / "z.npy", X[1:])
    assert "all 120 elements are equal" in cli("diff", "x.npy", "x.npy").stdout
    report = "1 of 120 elements differ\nworst error 0.25 at index (1, 2, 3): 112.5 and 112.75\n"
    assert report in cli("diff", "x.npy", "y.npy", status=1).stdout
    for tolerance in (["--atol", "0.25"], ["--rtol", "3e-3"], ["--allow", "0.01"]):
        cli("diff", "x.npy", "y.npy", *tolerance)
    assert "(4, 5, 6) and (3, 5, 6)" in cli("diff", "x.npy", "z.npy", status=1).stdout
    assert "--atol 0,5" in cli("diff", "x.npy", "y.npy", "--atol", "0,5", status=2).stderr
    assert "absent.npy" in cli("diff", "x.npy", "absent.npy", status=2).stderr


def test_help_and_version(cli):
    assert "--permute" in cli("copy", "--help").stdout == cli("help", "copy").stdout
    assert "diff" in cli(status=2).stderr
    assert tv.__version__ in cli("--version").stdout
    assert "copy needs SRC and DST" in cli("copy", "x.npy", status=2).stderr
    assert "unknown command" in cli("cpy", status=2).stderr
