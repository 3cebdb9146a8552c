"""Times every command and its Python function: python -m benchmarks.commands [small|large]

Seconds are CPU time, with that of child processes. A command starts a new process; a function runs
in this one, after its imports are warm. Calls go to a mock on 127.0.0.1.
"""

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.commands.inputs import LARGE, SMALL, write_inputs
from benchmarks.commands.jobs import all_jobs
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
    if done.returncode > 1 or "Traceback" in done.stderr:  # 1 is a verdict, not a fault
        raise SystemExit(f"{job.command}\n{done.stderr}")


def by_function(job):
    job.function()


def cpu_so_far():
    """Worker processes outlive a function's call, so those that still run are counted too."""
    seconds = sum(os.times()[:4])
    for child in psutil.Process().children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if "mock-server" not in " ".join(child.cmdline()):
                seconds += sum(child.cpu_times()[:4])
    return seconds


def timings(size, run, url):
    seed, seconds = new_root_seed(), []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs(Path(folder), size, seed, url)
        for job in all_jobs(size.families, seed):
            job.before()
            started = cpu_so_far()
            run(job)
            seconds.append(cpu_so_far() - started)
            print(f"{seconds[-1]:7.2f} s  {job.command[:60]}", file=sys.stderr)
    return seconds


def main():
    names = [" ".join(words) for words in commands(build_app())]
    jobs = all_jobs(1, new_root_seed())
    timed = [next(name for name in names if job.command.startswith(f"{name} ")) for job in jobs]
    if untimed := set(names) - set(timed):
        raise SystemExit(f"These commands have no job: {sorted(untimed)}")
    sizes = {
        name: size
        for name, size in (("small", SMALL), ("large", LARGE))
        if name in (sys.argv[1:] or [name])
    }
    with shared_mock(SHARED) as url:
        timings(SMALL, by_function, url)
        columns = {
            f"{name}, {how}": timings(size, run, url)
            for name, size in sizes.items()
            for how, run in (("command", by_command), ("function", by_function))
        }
    print(f"| command | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for place, (name, job) in enumerate(zip(timed, jobs, strict=True)):
        cells = " | ".join(f"{column[place]:.2f}" for column in columns.values())
        print(f"| `{name}`{f' ({job.note})' if job.note else ''} | {cells} |")


if __name__ == "__main__":
    main()
