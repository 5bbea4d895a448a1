"""Prints tenview's speed beside that of its peers, as Markdown tables."""

import argparse
import random
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

import peers  # isort: skip
import command_line
import composites
import copies
import drawn
import large_files
import pictures
import sizes
import small
import summary
import weights
import zarr_stores
from harness import duration, measure, print_head, print_row

import tenview as tv

SUITES = ["copies", "random", "composites", "pictures", "weights", "sizes", "calls", "files"]
SUITES += ["npy", "zarr", "checkpoint", "volume"]


def compare(title: str, cases: copies.Cases, options: argparse.Namespace) -> summary.Results:
    cases = {name: make for name, make in cases.items() if re.search(options.only, name)}
    if not cases:
        return {}
    columns = ("× limit", "best peer", "speed-up")
    print_head(
        title, *(c for n in options.threads for c in (f"{n} thread{'s' * (n > 1)}", *columns))
    )
    results: summary.Results = {}
    for name, make in cases.items():
        case, cells = make(), []
        for threads in options.threads:
            peers.set_threads(threads)
            r = results.setdefault(name, {})[threads] = measure(options.build, case, threads)
            cells += [duration(r.tenview), f"{r.tenview / r.limit:.2f}", r.peer_name]
            cells.append(f"{r.speed_up:.2f}")
        print_row(name, *cells)

    cells = []
    for threads in options.threads:
        column = [by_threads[threads] for by_threads in results.values()]
        cells += ["", f"**{geometric_mean(r.tenview / r.limit for r in column):.2f}**", ""]
        cells.append(f"**{geometric_mean(r.speed_up for r in column):.2f}**")
    print_row("**geometric mean**", *cells)
    return results


def compare_copies(suites: Sequence[str], options: argparse.Namespace) -> None:
    sets = {}
    if "copies" in suites:
        sets["fixed"] = compare("Fixed", copies.FIXED | weights.FIXED | pictures.FIXED, options)
    if "random" in suites:
        cases = drawn.cases(options.seed, options.count)
        sets["random"] = compare(f"Random, seed {options.seed}", cases, options)
    if sets := {title: results for title, results in sets.items() if results}:
        summary.print_table(sets, options.threads)
        summary.draw_chart(sets, options.threads, options.chart)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", help=f"any of {', '.join(SUITES)}; default: all but volume"
    )
    parser.add_argument("--only", default="", help="a regular expression that chooses cases")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of random cases")
    parser.add_argument("--count", type=int, default=200, help="of random cases")
    parser.add_argument("--chart", type=Path, default="build/speed.svg", help="the file to draw")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    suites = options.suites or SUITES[:-1]
    if unknown := set(suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")

    print(f"tenview {tv.__version__} ({tv.tier()}); {peers.versions()}")
    compare_copies(suites, options)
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
    for threads in options.threads if "sizes" in suites else []:
        sizes.run_new_results(threads)
        sizes.run_growth(threads)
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
