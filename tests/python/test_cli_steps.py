"""The steps of `tenview copy` that change values."""

import os
import shlex

import cv2
import numpy as np
import pytest
from oracle import assert_same, counting

X = counting(4, 5, 3, name="float32") * 2.5
SCALES = np.array([0.5, 2, 3], "f4")
CODES = np.rint(X / SCALES).clip(0, 255).astype("u1")
BLOCKS = np.array([1, 4], "f4").reshape(2, 1, 1)
ROWS = np.array([1, 2, 4, 8], "f4").reshape(4, 1, 1)


@pytest.fixture
def copy(cli, tmp_path):
    np.save(tmp_path / "scales.npy", SCALES)
    np.save(tmp_path / "2 blocks.npy", BLOCKS)
    np.save(tmp_path / "rows.npy", ROWS)

    def run(x, steps, status=0):
        np.save(tmp_path / "x.npy", x)
        done = cli("copy", "x.npy", "y.npy", "--force", *shlex.split(steps), status=status)
        return done.stderr if status else np.load(tmp_path / "y.npy")

    return run


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("--pad 2", np.pad(X, 2)),
        ("--pad 1,2 --value \u22120.5", np.pad(X, (1, 2), constant_values=-0.5)),
        (
            "--pad '((1, 0), (2, 3), (0, 0))' --mode Reflect",
            np.pad(X, ((1, 0), (2, 3), (0, 0)), "reflect"),
        ),
        ("--resample 8x10x3 --method nearest", X.repeat(2, 0).repeat(2, 1)),
        ("--resample 2,5,3", (X[::2] + X[1::2]) / 2),
        ("--affine 1/255", X * np.float32(1 / 255)),
        ("--affine 2 --bias '[-1, 0, 1e1]'", X * 2 + np.array([-1, 0, 10], "f4")),
        ("--affine ./scales.npy --sync --bias -3", X * SCALES - 3),
        (
            "--axes hwc --permute chw --affine '0.5 2 3' --axis C --dtype float16",
            (X * SCALES).transpose(2, 0, 1).astype("f2"),
        ),
        ("--quantize int8 --scale 2 --zero-point -3", (np.rint(X / 2) - 3).astype("i1")),
        ("--quantize int8 --scale 2 --rounding toward_zero", (X // 2).astype("i1")),
        ("--quantize uint8 --scale scales.npy --axis -1 --overflow saturate", CODES),
        (
            "--quantize int16 --scale '2 blocks.npy' --block 2,5,3 --flip 0",
            np.rint(X / BLOCKS.repeat(2, 0)).astype("i2")[::-1],
        ),
        ("--quantize int8 --scale rows.npy --block 5,3", np.rint(X / ROWS).astype("i1")),
        ("--quantize int8 --scale 4 --dtype float32", np.rint(X / 4) * 4),
    ],
)
def test_steps_give_what_numpy_does(copy, steps, expected):
    assert_same(copy(X, steps), expected)


def test_codes_are_dequantized(copy):
    steps = "--dequantize float16 --scale 0.5,2,3 --zero-point 1,2,3 --axis 2"
    assert_same(copy(CODES, steps), ((CODES - np.array([1, 2, 3], "f4")) * SCALES).astype("f2"))


def test_derived_scales_keep_the_error_within_half_a_step(copy):
    error = np.abs(copy(X, "--quantize int8 --axis 0 --dtype float32") - X).max(axis=(1, 2))
    assert (error > 0).all()
    assert (error <= X.max(axis=(1, 2)) / 127 * 0.5001).all()


def test_a_pad_of_int64_is_exact(copy):
    assert copy(np.zeros(1, "i8"), f"--pad 1,0 --value {2**60 + 1}").tolist() == [2**60 + 1, 0]


@pytest.mark.parametrize(
    ("steps", "height", "width"),
    [
        ("--resample 4,6,3", 4, 6),
        ("--pad 2,0,0,2,0,0 --mode edge", 10, 14),
        ("--flip 0", 8, 12),
        ("--permute 1,0,2", 12, 8),
        ("--slice 1:5,1:7", 4, 6),
    ],
)
def test_nv12_is_still_a_frame_after_other_steps(copy, steps, height, width):
    def frame(h, w):
        return np.vstack(
            [np.full((h, w), 50, "u1"), np.tile(np.uint8([90, 200]), (h // 2, w // 2))]
        )

    assert_same(copy(frame(8, 12), f"--from-format nv12 {steps}"), frame(height, width))


def test_frames_go_in_and_out(copy):
    rgb = np.random.default_rng(0).integers(0, 256, (4, 6, 3), "u1").repeat(2, 0).repeat(2, 1)
    colour = "--matrix BT.601 --range limited"
    frame = copy(rgb, f"--from-format RGB --to-format i420 {colour}")
    np.testing.assert_allclose(frame, cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420).astype(int), atol=1)
    planes = copy(frame, f"--from-format iyuv {colour} --to-format bgr --permute chw")
    expected = cv2.cvtColor(frame, cv2.COLOR_YUV2BGR_I420).transpose(2, 0, 1)
    np.testing.assert_allclose(planes, expected.astype(int), atol=1)


@pytest.mark.parametrize(
    ("x", "steps", "cause"),
    [
        (X, "--axis 0 --affine 2", "--axis 0: this goes once, right after"),
        (X, "--affine 2 --flip 0 --bias 1", "--bias 1: this goes once"),
        (X, "--affine 1,2", "2"),
        (X, "--affine 1,2,3 --bias 1,2", "(2,)"),
        (X, "--affine 1;2", "expected a comma at ';2'"),
        (X, "--affine 1/0", "divided by zero"),
        (X, "--pad 1,a", "expected an integer"),
        (X, "--pad 1 --value 1,2", "expected one number"),
        (X, "--quantize int8 --axis 0 --block 1,1,1", "give --axis, or --block"),
        (X, "--affine absent.npy", "absent.npy"),
        (X, "--pad 1,2,3", "2 for each of 3 axes"),
        (CODES, "--pad 1 --value 300", "does not fit uint8"),
        (X, "--resample 2,2,2", "two axes"),
        (X, "--quantize int8", "cannot hold scales"),
        (X, "--quantize int8 --scale 0", "scale"),
        (X, "--quantize int8 --scale 0.5", "does not fit int8; add --overflow"),
        (X, "--quantize uint8 --scale 1 --zero-point 256", "zero point"),
        (X, "--quantize int8 --scale scales.npy", "--axis"),
        (CODES, "--dequantize float32", "--scale must follow"),
        (CODES, "--to-format grey", "--from-format"),
        (CODES, "--from-format rgb --to-format yuv444", "matrix"),
        (CODES, "--from-format rgba", "needs shape (4, 5, 4)"),
    ],
)
def test_an_error_names_its_cause_and_writes_nothing(copy, tmp_path, x, steps, cause):
    assert cause in copy(x, steps, status=2)
    assert "y.npy" not in os.listdir(tmp_path)
