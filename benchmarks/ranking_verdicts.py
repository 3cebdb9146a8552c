"""Verdicts on the synthetic suite: python -m benchmarks.ranking_verdicts [FIRST_SEED LAST_SEED]

Each seed has a suite, a frozen study and noise of its own. The first also meets the three
candidates whose verdicts are known, each on a fresh study.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from witnesslab.api.ranking import rank
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.study.jobs import freeze_study, split_store
from witnesslab.traces.synthetic import desk_sessions, localisers, write_fixtures


def frozen_study(folder, fixtures, policy=None, **frozen):
    write_fixtures(folder / "traces.jsonl", fixtures)
    import_traces([folder / "traces.jsonl"], folder / "store")
    split_store(folder / "store", folder / "study", policy)
    freeze_study(folder / "study", **frozen)
    return folder / "study"


def verdict(seed, candidate):
    with tempfile.TemporaryDirectory() as folder:
        study = frozen_study(Path(folder), desk_sessions(seed, tasks=1))
        return rank(study, candidate).verdict.verdict


if __name__ == "__main__":
    first, last = map(int, sys.argv[1:]) if sys.argv[1:] else (1, 200)
    for name in ("position_only", "memorises_ids", "reads_content"):
        print(f"{name}: {verdict(first, getattr(localisers, name))}")
    seeds = range(first, last + 1)
    print(f"noise: {dict(Counter(verdict(seed, localisers.noise(seed)) for seed in seeds))}")
