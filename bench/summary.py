"""Sums up the fixed and the random cases, in a table and in a chart."""

from pathlib import Path
from statistics import geometric_mean

from harness import Result, print_head, print_row
from matplotlib import rcParams
from matplotlib.figure import Figure

Results = dict[str, dict[int, Result]]
"""By case, and by the number of threads."""

_PAST_THE_CACHE = 64 << 20


def print_table(sets: dict[str, Results], threads: list[int]) -> None:
    print_head("Summary", *(f"{n} thread{'s' * (n > 1)}" for n in threads))
    for title, results in sets.items():
        rows: dict[str, list[str]] = {}
        for n in threads:
            column = [by_threads[n] for by_threads in results.values()]
            gains = [r.speed_up for r in column]
            large = [r.tenview / r.limit for r in column if r.dense and r.bytes >= _PAST_THE_CACHE]
            figures = {
                f"{len(column)} {title} cases: speed-up": f"{geometric_mean(gains):.2f}",
                "the slowest": f"{min(gains):.2f}",
                "how many are below 0.95": str(sum(gain < 0.95 for gain in gains)),
            }
            if large:
                figures[f"{len(large)} dense, from 64 MiB: × limit"] = (
                    f"{geometric_mean(large):.2f}"
                )
            for name, figure in figures.items():
                rows.setdefault(name, []).append(figure)
        for name, cells in rows.items():
            print_row(name, *cells)


def draw_chart(sets: dict[str, Results], threads: list[int], path: Path) -> None:
    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    panels = figure.subplots(1, len(threads), sharey=True, squeeze=False)[0]
    for panel, n in zip(panels, threads, strict=True):
        for title, results in reversed(sets.items()):
            column = [by_threads[n] for by_threads in results.values()]
            panel.plot([r.bytes for r in column], [r.speed_up for r in column], ".", label=title)
        panel.axhline(1, color="black", linewidth=0.8)
        panel.set(xscale="log", yscale="log", xlabel="bytes read and written")
        panel.set_title(f"{n} thread{'s' * (n > 1)}")
        panel.set_xticks([1e4, 1e6, 1e8], ["10 kB", "1 MB", "100 MB"])
        panel.set_yticks([0.5, 1, 2, 5, 10, 20], ["0.5", "1", "2", "5", "10", "20"])
        panel.minorticks_off()
    panels[0].set_ylabel("speed-up over the best peer")
    panels[0].legend()
    figure.savefig(path, metadata={"Date": None})
