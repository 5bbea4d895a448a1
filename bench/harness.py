"""Times contenders side by side, and prints tables."""

import ctypes
import statistics
import sys
import time
import timeit
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

Call = Callable[[], object]

ROUNDS = 7
BATCH_SECONDS = 0.004
# A call that takes this long has outrun the caches, and needs no other to warm them.
LONG_SECONDS = 0.02
# A peer that is this much slower than another in the first round is not timed again.
HOPELESS = 3


@dataclass
class Case:
    """One job. Every contender writes `out`, which must then equal `expected`."""

    out: Any
    expected: Any
    source: Any
    """A packed array with as many bytes as the job reads."""
    tenview: Call
    peers: dict[str, Call | None] = field(default_factory=dict)
    """By library, with any remark after a comma. None if the library cannot do the job."""
    tolerance: float = 0
    """For jobs that libraries round in their own ways."""
    dense: bool = True
    """The source has no gaps."""


def _is_right(case: Case, call: Call) -> bool:
    case.out.reshape(-1).view(np.uint8)[:] = 0xA5
    call()
    if case.tolerance:
        error = np.abs(case.out.astype(np.float32) - case.expected.astype(np.float32))
        return bool(error.max() <= case.tolerance)
    return bool(np.array_equal(case.out.view(np.uint8), case.expected.view(np.uint8)))


def _settle() -> None:
    """Waits for idle threads: OpenMP's spin after their work, and would slow the next contender."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return


def medians(
    calls: dict[str, Call], peers: Iterable[str], settle: bool = False, tidy: Call = tuple
) -> dict[str, float]:
    """Seconds for each call: the median over rounds, in which the contenders take turns."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    calls, peers = dict(calls), list(peers)
    for _ in range(ROUNDS):
        for name, call in calls.items():
            if settle:
                _settle()
            seconds = timeit.timeit(call, number=1)
            if seconds < LONG_SECONDS:
                number = int(BATCH_SECONDS / seconds) + 1
                seconds = timeit.timeit(call, number=number) / number
            times[name].append(seconds)
            tidy()
        best = min((times[name][0] for name in peers), default=0)
        calls = {n: c for n, c in calls.items() if n not in peers or times[n][0] < HOPELESS * best}
    return {name: statistics.median(values) for name, values in times.items()}


def _limits(build: Path, case: Case, threads: int) -> dict[str, Call]:
    limit = ctypes.CDLL(str(build / "bench" / "limit.so")).limit
    limit.argtypes = (*(ctypes.c_void_p, ctypes.c_size_t) * 2, ctypes.c_int, ctypes.c_bool)
    buffers = case.out.ctypes.data, case.out.nbytes, case.source.ctypes.data, case.source.nbytes
    return {
        "limit, cached": lambda: limit(*buffers, threads, False),
        "limit, streamed": lambda: limit(*buffers, threads, True),
    }


@dataclass
class Result:
    tenview: float
    limit: float
    peer: float
    peer_name: str
    bytes: int
    """Read and written."""
    dense: bool

    @property
    def speed_up(self) -> float:
        return self.peer / self.tenview


def measure(build: Path, case: Case, threads: int) -> Result:
    if not _is_right(case, case.tenview):
        raise AssertionError("tenview's result is wrong")
    peers = {name: call for name, call in case.peers.items() if call}
    for name in [name for name, call in peers.items() if not _is_right(case, call)]:
        print(f"left out for a different result: {name}", file=sys.stderr)
        del peers[name]
    limits = _limits(build, case, threads)
    times = medians({"tenview": case.tenview} | limits | peers, peers, settle=threads > 1)
    best = min(peers, key=times.__getitem__)
    limit, total = min(times[name] for name in limits), case.source.nbytes + case.out.nbytes
    return Result(times["tenview"], limit, times[best], best.split(",")[0], total, case.dense)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.0f} ns"
