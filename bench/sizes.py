"""How the time goes with the size: for results in new memory, and for ten times the data."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import peers
import torch
from harness import Call, duration, medians, print_head, print_row
from peers import sample, tensor

import tenview as tv

_SIDES = (4, 32, 256, 1000, 3000, 8000)


def _new_results(x: Any) -> dict[str, dict[str, Call]]:
    v, t = tv.view(x), tensor(x)
    turned, xt, tt = v.T, x.T, t.T
    return {
        "transposed": {
            "tenview": lambda: np.asarray(turned.astype("float32")),
            "NumPy": lambda: np.ascontiguousarray(xt),
            "PyTorch": lambda: tt.contiguous(),
        },
        "to float16": {
            "tenview": lambda: np.asarray(v.astype("float16")),
            "NumPy": lambda: x.astype("float16"),
            "PyTorch": lambda: t.to(torch.float16),
        },
        "to float64": {
            "tenview": lambda: np.asarray(v.astype("float64")),
            "NumPy": lambda: x.astype("float64"),
            "PyTorch": lambda: t.to(torch.float64),
        },
    }


def run_new_results(threads: int) -> None:
    peers.set_threads(threads)
    rows: dict[str, list[str]] = {}
    for side in _SIDES:
        for name, calls in _new_results(sample((side, side), "float32")).items():
            if not np.array_equal(calls["tenview"](), calls["NumPy"]()):  # type: ignore[arg-type]
                raise AssertionError("tenview's result is wrong")
            times = medians(calls, ["NumPy", "PyTorch"], settle=threads > 1)
            ours = times.pop("tenview")
            rows.setdefault(name, []).append(f"{min(times.values()) / ours:.2f} ({duration(ours)})")
    print_head(f"A new array of float32, {threads} thread(s)", *(f"{side}²" for side in _SIDES))
    for name, cells in rows.items():
        print_row(name, *cells)


# Each takes a count of rows, and reads and writes about 4 KiB for each.
_GROWING: dict[str, tuple[Callable[[int], Any], str]] = {
    "float32 to float16": (lambda n: sample((n, 700), "float32"), "float16"),
    "transpose uint8": (lambda n: sample((n, 2000), "uint8").T, "uint8"),
    "transpose a square of float32": (
        lambda n: sample((int((500 * n) ** 0.5),) * 2, "float32").T,
        "float32",
    ),
    "reverse 3 axes of uint16": (
        lambda n: sample((round(10 * n ** (1 / 3)),) * 3, "uint16").T,
        "uint16",
    ),
    "NHWC uint8 to NCHW float32": (
        lambda n: sample((n // 200, 224, 224, 3), "uint8").transpose(0, 3, 1, 2),
        "float32",
    ),
}


def run_growth(threads: int) -> None:
    tv.set_threads(threads)
    print_head(f"Ten times the data, {threads} thread(s)", "about 100 MB", "1 GB", "ratio")
    for name, (make, target) in _GROWING.items():
        calls: dict[str, Call] = {}
        for rows in (24_000, 240_000):
            x = make(rows)
            calls[str(rows)] = partial(tv.copy, np.ones(x.shape, target), x)
        small, large = medians(calls, []).values()
        print_row(name, duration(small), duration(large), f"{large / small:.1f}")
