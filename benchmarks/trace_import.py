"""Time and peak memory of `traces import`, `label` and `compile` as the input grows tenfold.

Each command runs in a process of its own. The floor is Python's `json.loads` on every line.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STEPS = 20
COMMAND = str(Path(sys.executable).with_name("witnesslab"))


def write_sessions(path: Path, count: int, layout: str) -> None:
    draw = random.Random(count)
    words = [f"word{number}" for number in range(5000)]
    with path.open("w") as file:
        for number in range(count):
            steps = []
            for index in range(STEPS):
                text = " ".join(draw.choices(words, k=20))
                if index % 4 == 1:
                    call = {"name": f"tool{draw.randrange(9)}", "arguments": {"query": text[:30]}}
                    steps.append({"role": "assistant", "text": text, "calls": [call]})
                else:
                    role = ("user", "", "tool", "assistant")[index % 4]
                    steps.append({"role": role, "text": text})
            session = {"id": f"s{number}", "task": f"t{number // 2}", "steps": steps}
            line = json.dumps(session | {"error_steps": [draw.randrange(STEPS)]})
            file.write(f"{line}\n" if layout == "lines" else f"{',' if number else '['}{line}")
        file.write("" if layout == "lines" else "]")


def resident_megabytes(pid: int) -> float:
    """Of a process and its workers together, on Linux."""
    try:
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
    except OSError:
        return 0
    return pages * 4096 / 2**20 + sum(map(resident_megabytes, children))


def measure(*arguments: object) -> tuple[float, float]:
    started, peak = time.perf_counter(), 0.0
    command = [COMMAND, "traces", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_megabytes(process.pid))
            time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - started, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=100_000)
    parser.add_argument("--layout", choices=["lines", "array"], default="lines")
    options = parser.parse_args()
    smaller: dict[str, float] = {}
    for count in (options.sessions // 10, options.sessions):
        with tempfile.TemporaryDirectory() as folder:
            traces, store = Path(folder) / "traces.json", Path(folder) / "store"
            write_sessions(traces, count, options.layout)
            print(f"{count:,} sessions of {STEPS} steps, {traces.stat().st_size / 2**20:,.0f} MB")
            if options.layout == "lines":
                started = time.perf_counter()
                with traces.open() as file:
                    for line in file:
                        json.loads(line)
                print(f"  json.loads {time.perf_counter() - started:6.1f} s")
            runs = {"import": (traces, "--output", store), "label": (store,), "compile": (store,)}
            for name, arguments in runs.items():
                seconds, peak = measure(name, *arguments)
                growth = (
                    f"  {seconds / smaller[name]:.1f} times the smaller" if name in smaller else ""
                )
                print(f"  {name:10} {seconds:6.1f} s {peak:6,.0f} MB{growth}")
                smaller[name] = seconds


if __name__ == "__main__":
    main()
