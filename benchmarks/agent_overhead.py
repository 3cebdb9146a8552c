"""What a trial adds to each run of a trivial agent, beyond starting the command itself.

The trial is the whole of `traces trial` in a new process: imports, plan, leak scan and closing too.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.trials import task_lab

# It doesn't read its task: a shell would do so a byte at a time, at many times a trial's own cost.
AGENT = ["echo", '{"passed": true}']
CONCURRENCY = 4


def timed(job):
    """Seconds of CPU, with those of children, and seconds on the clock."""
    cpu, clock = sum(os.times()[:4]), time.perf_counter()
    job()
    return sum(os.times()[:4]) - cpu, time.perf_counter() - clock


def alone(runs):
    def once(_):
        subprocess.run(AGENT, input=b"{}\n", capture_output=True, check=True)

    with ThreadPoolExecutor(CONCURRENCY) as pool:
        list(pool.map(once, range(runs)))


def main(repeats):
    runs = 6 * 84 * repeats  # six arms, and 84 held-out tasks
    with tempfile.TemporaryDirectory() as folder:
        lab = task_lab(Path(folder), workflows=105)
        words = [Path(sys.executable).with_name("witnesslab"), "traces", "trial", lab.study]
        words += ["--cases", lab.cases, "--candidate", lab.playbook, "--agent", shlex.join(AGENT)]
        words += ["--held-out-only", f"--repeats={repeats}", f"--concurrency={CONCURRENCY}"]
        trial = timed(lambda: subprocess.run(words, capture_output=True, check=True))
        logs = lab.study.glob("trials/*/*/runs.jsonl")
        assert sum(log.read_text().count("delivered") for log in logs) == runs
    for name, ours, bare in zip(("CPU", "clock"), trial, timed(lambda: alone(runs)), strict=True):
        extra = 1000 * (ours - bare) / runs
        print(f"{runs:,} runs, {name}: {ours:.2f} s, {bare:.2f} s alone, {extra:.2f} ms more a run")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4)
