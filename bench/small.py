"""What small calls cost from Python, against NumPy's."""

import statistics
import timeit

import numpy as np
from harness import duration, print_head, print_row

import tenview as tv

_PAIRS = {
    "slice, `v[1:3]`": ("v[1:3]", "a[1:3]"),
    "slice, `v[1:3, ::-1]`": ("v[1:3, ::-1]", "a[1:3, ::-1]"),
    "slice of an owned tensor": ("dst[1:3]", "out[1:3]"),
    "`v.permute(1, 0)`": ("v.permute(1, 0)", "a.transpose(1, 0)"),
    "`tv.view(a)`, against a slice": ("tv.view(a)", "a[1:3]"),
    "4×4 transposed copy between views": ("tv.copy(dst, turned)", "np.copyto(out, at)"),
    "the same between NumPy arrays": ("tv.copy(out, at)", "np.copyto(out, at)"),
}


def run() -> None:
    a, out = np.zeros((4, 4), np.float32), np.zeros((4, 4), np.float32)
    names = {"np": np, "tv": tv, "a": a, "at": a.T, "out": out}
    names |= {"v": tv.view(a), "turned": tv.view(a).T, "dst": tv.empty((4, 4), "float32")}
    print_head("From Python", "tenview", "NumPy", "speed-up")
    for title, statements in _PAIRS.items():
        timers = [timeit.Timer(statement, globals=names) for statement in statements]
        rounds = [[timer.timeit(20000) / 20000 for timer in timers] for _ in range(15)]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        print_row(title, duration(ours), duration(theirs), f"{theirs / ours:.2f}")
