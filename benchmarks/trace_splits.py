"""Assigning groups beside scikit-learn, and the way from import to freeze as the input grows.

    python -m benchmarks.trace_splits [--groups 100000] [--sessions 100000]

Memory is that of a command and its workers together. A size of 0 skips its part.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from benchmarks.trace_import import STEPS, measure, write_sessions
from witnesslab.traces.grouping.balance import balanced_parts
from witnesslab.traces.sessions import ID_KINDS

FOLDS = 5


def compare_assignment(count: int) -> None:
    generator = np.random.default_rng(0)
    groups = np.repeat(np.arange(count), np.ceil(generator.lognormal(0.5, 1, count)).astype(int))
    labels = (generator.random(len(groups)) < generator.beta(1, 3, count)[groups]).astype(int)

    def ours() -> np.ndarray:
        counts = np.bincount(2 * groups + labels, minlength=2 * count).reshape(count, 2)
        return balanced_parts(counts, [1] * FOLDS, "0")[groups]

    def scikit_learn() -> np.ndarray:
        folds = np.zeros(len(groups), int)
        for fold, (_, rows) in enumerate(StratifiedGroupKFold(FOLDS).split(groups, labels, groups)):
            folds[rows] = fold
        return folds

    print(f"{count:,} groups of {len(groups):,} sessions into {FOLDS} folds")
    times = []
    for work in (ours, scikit_learn):
        start = time.process_time()
        folds = work()
        times.append(time.process_time() - start)
        shares = np.bincount(2 * folds + labels).reshape(FOLDS, 2) / np.bincount(labels)
        miss = np.abs(shares - 1 / FOLDS).max()
        print(f"  {work.__name__:13} {times[-1]:6.2f} CPU s, worst miss of a share {miss:.1e}")
    print(f"  {times[1] / times[0]:.0f} times faster")


def import_to_freeze(count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        traces, store, study = (Path(folder) / name for name in ("traces.jsonl", "store", "study"))
        write_sessions(traces, count, "lines")
        print(f"{count:,} sessions of {STEPS} steps, {traces.stat().st_size / 2**20:,.0f} MB")
        total = 0.0
        for name, *arguments in (
            ("import", traces, "--output", store),
            ("audit", store),
            ("split", store, "--output", study),
            ("freeze", study, "--not-applicable", *ID_KINDS),
        ):
            seconds, peak = measure(name, *arguments)
            print(f"  {name:7} {seconds:6.1f} s {peak:6,.0f} MB")
            total += seconds
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=100_000)
    parser.add_argument("--sessions", type=int, default=100_000)
    options = parser.parse_args()
    if options.groups:
        compare_assignment(options.groups)
    if options.sessions:
        smaller, larger = map(import_to_freeze, (options.sessions // 10, options.sessions))
        print(f"Ten times the sessions took {larger / smaller:.1f} times as long.")


if __name__ == "__main__":
    main()
