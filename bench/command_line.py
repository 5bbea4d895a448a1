"""`tenview copy` against NumPy's load, convert and save, on files in the page cache."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from harness import duration, medians, print_head, print_row
from peers import Shape, sample

_CASES: dict[str, tuple[Shape, str, Shape, str]] = {
    "OIHW float32 to HWIO float16 512×512×3×3": (
        (512, 512, 3, 3),
        "float32",
        (2, 3, 1, 0),
        "float16",
    ),
    "NHWC uint8 to NCHW float32 256×224×224×3": (
        (256, 224, 224, 3),
        "uint8",
        (0, 3, 1, 2),
        "float32",
    ),
    "transpose float32 9000×7000": ((9000, 7000), "float32", (1, 0), "float32"),
    "plain copy float32 9000×7000": ((9000, 7000), "float32", (0, 1), "float32"),
}


def _measure(program: Path, folder: Path, x: Any, order: Shape, target: str) -> dict[str, float]:
    source, result = folder / "in.npy", folder / "out.npy"
    np.save(source, x)
    steps = ["--permute", ",".join(map(str, order)), "--dtype", target]

    def with_tenview() -> None:
        result.unlink(missing_ok=True)
        subprocess.run([program, "copy", source, result, *steps], check=True)

    def with_numpy() -> None:
        result.unlink(missing_ok=True)
        mapped = np.load(source, mmap_mode="r")
        np.save(result, mapped.transpose(order).astype(target, order="C", copy=False))

    with_tenview()
    if not np.array_equal(np.load(result), x.transpose(order).astype(target)):
        raise AssertionError("tenview's result is wrong")
    return medians({"tenview": with_tenview, "NumPy": with_numpy}, [])


def run(build: Path) -> None:
    print_head(
        "File to file", "`tenview copy`, whole process", "NumPy, already imported", "speed-up"
    )
    with tempfile.TemporaryDirectory() as folder:
        for title, (shape, name, order, target) in _CASES.items():
            times = _measure(
                build / "bin" / "tenview", Path(folder), sample(shape, name), order, target
            )
            ours, theirs = times["tenview"], times["NumPy"]
            print_row(title, duration(ours), duration(theirs), f"{theirs / ours:.2f}")
