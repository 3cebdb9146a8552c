"""CPU seconds for a model-free trial, its decision and its report, at two sizes."""

import sys
import tempfile
import time
from pathlib import Path

from tests.trials import make_lab
from witnesslab.api.study_report import write_study_report
from witnesslab.traces.trial.decide.jobs import decide_trial


def seconds(workflows):
    with tempfile.TemporaryDirectory() as folder:
        lab = make_lab(Path(folder), workflows=workflows)
        jobs = {
            "trial": lambda: lab.run(held_out_only=False),
            "decide": lambda: decide_trial(lab.study),
            "report": lambda: write_study_report(lab.study),
        }
        spent = {}
        for name, job in jobs.items():
            started = time.process_time()
            job()
            spent[name] = time.process_time() - started
    return spent


def main(workflows):
    seconds(30)  # imports
    small, large = seconds(workflows), seconds(10 * workflows)
    print(f"{4 * workflows:,} and {40 * workflows:,} cases, nine arms and controls")
    for name, before in small.items():
        print(f"{name}: {before:.2f} s and {large[name]:.2f} s, {large[name] / before:.1f} times")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 250)
