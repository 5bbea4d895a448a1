"""The main job on a real model and a real photograph: from the shell, from C and from Python."""

import shutil
import subprocess

import numpy as np
import pytest

import tenview as tv

pytestmark = [pytest.mark.slow, pytest.mark.engine]


def check_all_ways(cli, build, folder, x, expected, steps, example, select):
    np.save(folder / "in.npy", x)
    np.save(folder / "expected.npy", np.ascontiguousarray(expected))
    cli("copy", "in.npy", "shell.npy", *steps, "--force", "--threads", "2")
    subprocess.run(
        [build / "examples" / "convert", example, "in.npy", "c.npy"], cwd=folder, check=True
    )
    tv.save(folder / "python.npy", select(tv.open(folder / "in.npy")))
    for name in ("shell.npy", "c.npy", "python.npy"):
        assert (folder / name).read_bytes() == (folder / "expected.npy").read_bytes(), name
    assert np.asarray(select(tv.view(x))).tobytes() == expected.tobytes()


def test_the_convolution_weights_of_resnet18(cli, build, tmp_path):
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    model = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    weights = [w for w in model.values() if w.ndim == 4]
    assert len(weights) == 20
    steps = "--permute", "2,3,1,0", "--dtype", "float16"
    for w in weights:
        expected = w.transpose(2, 3, 1, 0).astype(np.float16)
        check_all_ways(
            cli,
            build,
            tmp_path,
            w,
            expected,
            steps,
            "weights",
            lambda v: v.permute(2, 3, 1, 0).astype("float16"),
        )


def test_gpt2_becomes_what_pytorch_makes_of_it(cli, tmp_path):
    import torch
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file, save

    model = snapshot_download(
        "openai-community/gpt2", allow_patterns=["model.safe*", "config.json"]
    )
    cli("copy", model, "half", "--dtype", "bfloat16")
    tensors = {n: t.to(torch.bfloat16) for n, t in load_file(f"{model}/model.safetensors").items()}
    assert len(tensors) == 160
    same = (tmp_path / "half/model.safetensors").read_bytes() == save(tensors, {"format": "pt"})
    assert same and (tmp_path / "half/config.json").is_file()
    shutil.rmtree(tmp_path / "half")


def test_a_crop_of_a_photograph(cli, build, tmp_path):
    from skimage import data

    photo, crop = data.astronaut(), np.s_[144:368, 144:368]
    expected = photo[crop].transpose(2, 0, 1).astype(np.float32)
    steps = "--slice", "144:368,144:368", "--permute", "2,0,1", "--dtype", "float32"
    check_all_ways(
        cli,
        build,
        tmp_path,
        photo,
        expected,
        steps,
        "photo",
        lambda v: v[crop].permute(2, 0, 1).astype("float32"),
    )
