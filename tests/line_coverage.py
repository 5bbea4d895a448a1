"""Sums gcov's JSON from the standard input by folder, and writes the missed lines to a file."""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def read_counts():
    """A line of a header or a kernel is compiled many times, and counts if any copy has run."""
    counts = defaultdict(Counter)
    for unit in map(json.loads, sys.stdin):
        for file in unit["files"]:
            path = Path(unit["current_working_directory"], file["file"]).resolve()
            for line in file["lines"] if path.is_relative_to(ROOT) else []:
                counts[path.relative_to(ROOT)][line["line_number"]] += line["count"]
    return counts


def main(report):
    lines, missed = Counter(), Counter()
    with open(report, "w") as out:
        for path, counts in sorted(read_counts().items()):
            text = (ROOT / path).read_text().splitlines()
            numbers = sorted(number for number, count in counts.items() if count == 0)
            out.writelines(f"{path}:{number}: {text[number - 1].strip()}\n" for number in numbers)
            for folder in {path.parts[0], "/".join(path.parts[: 1 + (path.parts[0] == "src")])}:
                lines[folder] += len(counts)
                missed[folder] += len(numbers)
    for folder, total in sorted(lines.items()):
        print(f"{folder:12} {1 - missed[folder] / total:6.1%} of {total} lines")


if __name__ == "__main__":
    main(sys.argv[1])
