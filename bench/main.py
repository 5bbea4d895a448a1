"""Prints tenview's speed beside that of its peers, as Markdown tables."""

import argparse
import random
import re
import subprocess
from pathlib import Path
from statistics import geometric_mean

import peers  # isort: skip
import command_line
import composites
import copies
import drawn
import large_files
import pictures
import small
import weights
import zarr_stores
from harness import Result, duration, measure, print_head, print_row

import tenview as tv

SUITES: tuple[str, ...] = (
    "copies",
    "random",
    "composites",
    "pictures",
    "weights",
    "calls",
    "files",
)
SUITES += ("npy", "zarr", "checkpoint", "volume")


def compare(title: str, cases: copies.Cases, options: argparse.Namespace) -> None:
    cases = {name: make for name, make in cases.items() if re.search(options.only, name)}
    if not cases:
        return
    columns = ("× limit", "best peer", "speed-up")
    print_head(
        title, *(c for n in options.threads for c in (f"{n} thread{'s' * (n > 1)}", *columns))
    )
    results: list[list[Result]] = []
    for name, make in cases.items():
        case, cells = make(), []
        results.append([])
        for threads in options.threads:
            peers.set_threads(threads)
            r = measure(options.build, case, threads)
            results[-1].append(r)
            cells += [duration(r.tenview), f"{r.tenview / r.limit:.2f}", r.peer_name]
            cells.append(f"{r.peer / r.tenview:.2f}")
        print_row(name, *cells)

    cells = []
    for column in zip(*results, strict=True):
        cells += ["", f"**{geometric_mean(r.tenview / r.limit for r in column):.2f}**", ""]
        cells.append(f"**{geometric_mean(r.peer / r.tenview for r in column):.2f}**")
    print_row("**geometric mean**", *cells)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default: all")
    parser.add_argument("--only", default="", help="a regular expression that chooses cases")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of random cases")
    parser.add_argument("--count", type=int, default=200, help="of random cases")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    suites = options.suites or SUITES
    if unknown := set(suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")

    print(f"tenview {tv.__version__} ({tv.tier()}); {peers.versions()}")
    if "copies" in suites:
        compare("Permute and cast", copies.FIXED, options)
    if "random" in suites:
        cases = drawn.cases(options.seed, options.count)
        compare(f"Random, seed {options.seed}", cases, options)
    if "composites" in suites:
        compare("With a change of layout", composites.WITH_LAYOUT_CHANGE, options)
        compare("Without one", composites.WITHOUT_LAYOUT_CHANGE, options)
    if "pictures" in suites:
        compare("Crop, swap, normalise, CHW", pictures.FROM_BGR, options)
        compare("Convert, normalise, CHW", pictures.FROM_NV12, options)
        compare("Letterbox to 640², normalise, CHW", pictures.LETTERBOXED, options)
        compare("Colour", pictures.COLOURS, options)
        compare("Resample", pictures.RESAMPLED, options)
    if "weights" in suites:
        compare("Fused quantization", weights.FUSED, options)
        compare("Plain quantization", weights.PLAIN, options)
    if "calls" in suites:
        small.run()
        print(flush=True)
        subprocess.run([options.build / "bench" / "calls"], check=True)
    if "files" in suites:
        command_line.run(options.build)
    if "npy" in suites:
        large_files.npy()
    if "zarr" in suites:
        zarr_stores.run(options.only)
    if "checkpoint" in suites:
        large_files.checkpoint(options.build)
    if "volume" in suites:
        large_files.volume(options.build)


if __name__ == "__main__":
    main()
