"""Peak memory of the process that runs a command, as its input grows. Linux only.

Workers are left out, since a scheduler moves them to other machines. Each command runs at two
sizes, and the line through the two peaks is read off at a million.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

MILLION = 1_000_000
WORDS_PER_STEP = 12
# The kernel's own high-water mark, which polling could miss and getrusage inherits from a parent.
RUN_AND_REPORT = """
import re, sys
from witnesslab.cli.main import main
status = main(sys.argv[1:])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr)
sys.exit(status)
"""
TRACE_COMMANDS = {
    "import": "traces import traces.jsonl --output store",
    "audit": "traces audit store",
    "split": "traces split store --output study",
    "compile": "traces compile store",
    "label": "traces label store",
    "rank": "traces rank store --cross-validate 2 --use-all",
}
PACKET_COMMANDS = {
    "prepare": "packet prepare --simulation --difficulty 1 --families {families} --output packet",
    "run": "packet run packet",
    "score": "score packet",
    "report": "report packet",
}

Peak = tuple[str, int, float]  # command, sessions or cases, megabytes


def write_sessions(path: Path, count: int, steps: int) -> None:
    """Sessions come in pairs that share a task and their opening request."""
    draw = random.Random(count)
    words = [f"word{number}" for number in range(5000)]
    with path.open("w") as file:
        for number in range(count):
            texts = [" ".join(draw.choices(words, k=WORDS_PER_STEP)) for _ in range(steps)]
            if number % 2 == 0:
                request = texts[0]
            said = [{"role": "user", "text": request}]
            said += [{"role": "assistant", "text": text} for text in texts[1:]]
            session = {"id": f"s{number}", "task": f"t{number // 2}", "steps": said}
            file.write(json.dumps(session | {"error_steps": [draw.randrange(1, steps)]}) + "\n")


def peak_megabytes(command: str, folder: Path) -> float:
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", RUN_AND_REPORT, *command.split()],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise SystemExit(f"{command} failed: {done.stderr}")
    peak = int(done.stderr.split()[-1]) / 1024
    print(f"  {peak:7,.0f} MB {time.perf_counter() - started:6.1f} s  {command}", flush=True)
    return peak


def trace_peaks(folder: Path, sessions: int, steps: int, names: list[str]) -> Iterator[Peak]:
    write_sessions(folder / "traces.jsonl", sessions, steps)
    size = (folder / "traces.jsonl").stat().st_size / 2**20
    print(f"{sessions:,} sessions of {steps} steps, {size:,.0f} MB")
    for name in dict.fromkeys(["import", *names]):
        yield name, sessions, peak_megabytes(TRACE_COMMANDS[name], folder)


def packet_peaks(folder: Path, families: int) -> Iterator[Peak]:
    print(f"{families:,} families of each module")
    for name, command in PACKET_COMMANDS.items():
        peak = peak_megabytes(command.format(families=families), folder)
        yield name, json.loads((folder / "packet/packet.json").read_text())["cases"], peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = parser.add_mutually_exclusive_group(required=True)
    sizes.add_argument("--sessions", type=int, nargs=2, metavar=("FEW", "MANY"))
    sizes.add_argument("--families", type=int, nargs=2, metavar=("FEW", "MANY"))
    parser.add_argument("--steps", type=int, default=4)
    parser.add_argument("--commands", nargs="+", choices=TRACE_COMMANDS, default=["audit", "split"])
    options = parser.parse_args()
    runs = []
    for size in options.sessions or options.families:
        with tempfile.TemporaryDirectory() as name:
            if options.sessions:
                runs.append(list(trace_peaks(Path(name), size, options.steps, options.commands)))
            else:
                runs.append(list(packet_peaks(Path(name), size)))
    print(f"At a million {'sessions' if options.sessions else 'cases'}")
    for (name, few, low), (_, many, high) in zip(*runs, strict=True):
        at_million = high + (high - low) / (many - few) * (MILLION - many)
        basis = "measured" if many == MILLION else f"extrapolated from {few:,} and {many:,}"
        print(f"  {at_million / 1024:7.1f} GB  {name}, {basis}")


if __name__ == "__main__":
    main()
