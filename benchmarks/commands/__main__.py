"""Times every command and its Python function: python -m benchmarks.commands

Seconds are CPU time, with that of child processes. A command starts a new process; a function runs
in this one, after its imports are warm. Calls go to a mock on 127.0.0.1. A function that has no
command is called in every run. On large input a function takes about as long as its command, so
`large-function` runs only on request.
"""

import argparse
import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.commands.inputs import LARGE, SMALL, write_inputs
from benchmarks.commands.jobs import job_groups
from benchmarks.runner import SHARED
from scripts.cli_reference import commands
from tests.servers.shared_mock import shared_mock
from witnesslab.cli.parser import build_app
from witnesslab.records.seeds import new_root_seed

PROGRAM = Path(sys.executable).with_name("witnesslab")
# As after an ordinary install, commands start from compiled bytecode.
ENVIRONMENT = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}


def by_command(job):
    done = subprocess.run(
        [PROGRAM, *shlex.split(job.command)], env=ENVIRONMENT, capture_output=True, text=True
    )
    allowed = (3,) if "--export " in job.command else (0, 1)  # 1 is a verdict, not a fault
    if done.returncode not in allowed or "Traceback" in done.stderr:
        raise SystemExit(f"{job.command}\n{done.stderr}")


def by_function(job):
    job.function()


RUNS = {
    "small-command": (SMALL, by_command),
    "small-function": (SMALL, by_function),
    "large-command": (LARGE, by_command),
    "large-function": (LARGE, by_function),
}


def cpu_so_far():
    """Worker processes outlive a function's call, so those that still run are counted too."""
    seconds = sum(os.times()[:4])
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if "mock-server" not in " ".join(child.cmdline()):
                seconds += sum(child.cpu_times()[:4])
    return seconds


def timings(size, run, url, groups):
    seed, seconds = new_root_seed(), []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs(Path(folder), size, seed, url)
        for job in chosen(job_groups(size, seed), groups):
            job.before()
            started = cpu_so_far()
            (run if job.command else by_function)(job)
            seconds.append(cpu_so_far() - started)
            print(f"{seconds[-1]:7.2f} s  {(job.command or job.note)[:70]}", file=sys.stderr)
    return seconds


def chosen(jobs, groups):
    return [job for group in groups for job in jobs[group]]


def main():
    jobs = job_groups(SMALL, new_root_seed())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS)[:3])
    parser.add_argument("--groups", nargs="+", choices=jobs, default=list(jobs))
    options = parser.parse_args()
    names = [" ".join(words) for words in commands(build_app())]

    def name_of(job):
        return next((name for name in names if job.command.startswith(f"{name} ")), "")

    if untimed := set(names) - set(map(name_of, chosen(jobs, jobs))):
        raise SystemExit(f"These commands have no job: {sorted(untimed)}")
    with shared_mock(SHARED) as url:
        if any(name.endswith("function") for name in options.runs):
            timings(SMALL, by_function, url, options.groups)
        columns = {name: timings(*RUNS[name], url, options.groups) for name in options.runs}
    print(f"| command | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for job, *seconds in zip(chosen(jobs, options.groups), *columns.values(), strict=True):
        name = f"`{name_of(job)}`{f' ({job.note})' * bool(job.note)}" if job.command else job.note
        print(f"| {name} | {' | '.join(f'{it:.2f}' for it in seconds)} |")


if __name__ == "__main__":
    main()
