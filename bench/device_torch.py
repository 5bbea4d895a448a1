"""Times PyTorch on the cases of bench/device.c, and prints its time as a multiple of tenview's.

    ./device --json | python3 device_torch.py [cuda]

It needs nothing but PyTorch. Give it the same device that tenview had.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch

ROUNDS, BATCH = 7, 10
# PyTorch copies wide unsigned integers on few devices, and a move needs only the width.
STAND_INS = {"uint16": "int16"}


def copy_for(case: dict[str, Any], device: torch.device) -> Callable[[], object]:
    """The fastest ordinary way, into a destination that exists."""
    given, wanted = (getattr(torch, STAND_INS.get(case[k], case[k])) for k in ("from", "to"))
    src = torch.ones(case["shape"], dtype=given, device=device).permute(case["order"])
    dst = torch.zeros(src.shape, dtype=wanted, device=device)
    if case["extra"] == "mirror":
        backward = torch.arange(src.shape[1] - 1, -1, -1, device=device)
        return lambda: torch.index_select(src, 1, backward, out=dst)
    if case["extra"] == "normalise":
        scales = torch.ones(3, 1, device=device)
        return lambda: torch.addcmul(scales, src, scales, out=dst)
    if case["extra"] == "quantize":
        scales = torch.ones(src.shape[-1], device=device)
        return lambda: dst.copy_((src / scales).round_().clamp_(-128, 127))
    if case["extra"] == "dequantize":
        scales = torch.ones(src.numel() // 32, 1, device=device)
        return lambda: torch.mul(src.view(-1, 32), scales, out=dst.view(-1, 32))
    return lambda: dst.copy_(src)


def seconds_of(copy: Callable[[], object], device: torch.device) -> float:
    count = 1 if device.type == "cpu" else BATCH
    times = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        for _ in range(count):
            copy()
        torch.get_device_module(device).synchronize()
        times.append((time.perf_counter() - start) / count)
    return statistics.median(times[1:])


def main() -> None:
    device = torch.device(sys.argv[1] if len(sys.argv) > 1 else "cuda")
    ratios = []
    for case in [json.loads(line) for line in sys.stdin]:
        ratios.append(seconds_of(copy_for(case, device), device) / case["seconds"])
        print(f"{case['name']:40} {ratios[-1]:6.2f}", flush=True)
    print(f"{'least':40} {min(ratios):6.2f}")
    print(f"{'geometric mean':40} {statistics.geometric_mean(ratios):6.2f}")


if __name__ == "__main__":
    main()
