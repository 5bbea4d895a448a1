"""Whole files: .npy against NumPy, a checkpoint against PyTorch, and a volume beyond the budget."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import duration, medians, print_head, print_row

import tenview as tv

_WITH_PYTORCH = """
import sys, time, torch
from safetensors.torch import load_file, save_file
start = time.perf_counter()
tensors = load_file(sys.argv[1])
tensors = {n: t.to(torch.bfloat16) if t.is_floating_point() else t for n, t in tensors.items()}
save_file(tensors, sys.argv[2], {"format": "pt"})
print(time.perf_counter() - start)
"""


def _run(*command: str | Path) -> tuple[float, str, float]:
    """Seconds, output, and peak resident MiB. A child of this process would start at its size."""
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-f", "%M", *command], check=True, capture_output=True, text=True
    )
    return time.perf_counter() - start, done.stdout, int(done.stderr.split()[-1]) / 1024


def npy() -> None:
    print_head(".npy, float32", "tenview", "NumPy", "speed-up")
    with tempfile.TemporaryDirectory() as folder:
        for title, count in (("4 KiB", 1 << 10), ("1 MiB", 1 << 18), ("256 MiB", 1 << 26)):
            for job, times in _load_and_save(Path(folder, "x.npy"), count).items():
                ours, theirs = times["tenview"], times["NumPy"]
                print_row(
                    f"{job} {title}", duration(ours), duration(theirs), f"{theirs / ours:.2f}"
                )


def _load_and_save(path: Path, count: int) -> dict[str, dict[str, float]]:
    x = np.random.default_rng(0).random((count // 256, 256), np.float32)
    tv.save(path, x)
    if not np.array_equal(np.load(path), x) or not np.array_equal(tv.open(path), x):
        raise AssertionError("tenview's result is wrong")
    load = medians(
        {"tenview": lambda: np.asarray(tv.open(path)), "NumPy": lambda: np.load(path)}, []
    )

    def with_tenview() -> None:
        path.unlink()
        tv.save(path, x)

    def with_numpy() -> None:
        path.unlink()
        np.save(path, x)

    return {"load": load, "save": medians({"tenview": with_tenview, "NumPy": with_numpy}, [])}


def checkpoint(build: Path) -> None:
    from huggingface_hub import hf_hub_download

    source = hf_hub_download("openai-community/gpt2", "model.safetensors")
    rounds = []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = Path(folder, "ours.safetensors"), Path(folder, "theirs.safetensors")
            first = _run(build / "bin" / "tenview", "copy", source, ours, "--dtype", "bfloat16")
            second = _run(sys.executable, "-c", _WITH_PYTORCH, source, theirs)
            if ours.read_bytes() != theirs.read_bytes():
                raise AssertionError("tenview's result is wrong")
        rounds.append((first[0], first[2], float(second[1]), second[0], second[2]))
    seconds, memory, imported, whole, their_memory = map(
        statistics.median, zip(*rounds, strict=True)
    )
    print_head("gpt2 to bfloat16", "time", "peak memory")
    print_row("`tenview copy`, whole process", duration(seconds), f"{memory:.0f} MiB")
    print_row("safetensors and PyTorch, after the imports", duration(imported), "")
    print_row("the same, whole process", duration(whole), f"{their_memory:.0f} MiB")


def volume(build: Path, planes: int = 1024) -> None:
    """Reverses the axes of 8 GiB from .npy to Zarr, and back. Takes 25 GiB in TMPDIR."""
    program, reverse = build / "bin" / "tenview", ("--permute", "2,1,0")
    print_head(f"uint16 {planes}×2048×2048, axes reversed", "time", "peak memory")
    with tempfile.TemporaryDirectory() as folder:
        first, store, last = (Path(folder, name) for name in ("a.npy", "b.zarr", "c.npy"))
        x = np.lib.format.open_memmap(first, "w+", np.uint16, (planes, 2048, 2048))
        noise = np.random.default_rng(0).integers(0, 32, (2048 + planes, 2048), np.uint16)
        for i in range(planes):
            x[i] = noise[i : i + 2048] + i
        x.flush()
        for title, pair in ((".npy to Zarr", (first, store)), ("and back", (store, last))):
            seconds, _, memory = _run(program, "copy", *pair, *reverse)
            print_row(title, duration(seconds), f"{memory:.0f} MiB")
        if not np.array_equal(tv.open(store)[:, 777], x[:, 777].T):
            raise AssertionError("the store is wrong")
        shutil.rmtree(store)
        subprocess.run(["cmp", first, last], check=True)
