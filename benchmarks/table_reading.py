"""The table reader on a million rows, beside the standard library doing the least possible.

python -m benchmarks.table_reading [ROWS]
"""

import csv
import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from witnesslab.records.files import write_jsonl
from witnesslab.records.tables import read_table, write_csv

HEADER = ("session", "step", "score")


def checked(path: Path) -> list[tuple[str, int, float]]:
    rows = read_table(path, HEADER)
    return [(row.key("session"), row.whole("step"), row.number("score")) for row in rows]


def bare(path: Path) -> list[tuple[str, int, float]]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file)
        return [(row["session"], int(row["step"]), float(row["score"])) for row in rows]


def seconds(read: Callable[[Path], object], path: Path, expected: object) -> float:
    start = time.process_time()
    found = read(path)
    spent = time.process_time() - start
    if found != expected:
        raise SystemExit(f"{read.__name__} misread {path.name}")
    return spent


def main() -> None:
    count, uniform = int(sys.argv[1]) if len(sys.argv) > 1 else 10**6, random.Random(0).random
    rows = [(f"s{index // 20}", index % 20, 8 * uniform() - 4) for index in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "rows.csv"), Path(folder, "rows.jsonl")
        write_csv(paths[0], HEADER, rows)
        write_jsonl(paths[1], (dict(zip(HEADER, row, strict=True)) for row in rows))
        for path in paths:
            ours, theirs = seconds(checked, path, rows), seconds(bare, path, rows)
            print(
                f"{path.suffix:6} {count:,} rows: {ours:.2f} CPU s;"
                f" unchecked standard library {theirs:.2f} s; ratio {ours / theirs:.2f}"
            )


if __name__ == "__main__":
    main()
