"""Time and peak memory of `traces import`, `label` and `compile` as the input grows tenfold.

Each command runs in a process of its own. The floor is Python's `json.loads` on every line.
`--against COMMAND` instead compares the import's CPU time with that of another installation.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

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


def as_messages(session: dict[str, Any]) -> list[dict[str, Any]]:
    messages = []
    for index, step in enumerate(session["steps"]):
        message = {"role": step["role"], "content": step["text"]}
        for call in step.get("calls", ()):
            function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
            message["tool_calls"] = [{"id": f"c{index}", "type": "function", "function": function}]
        messages.append(message | ({"tool_call_id": f"c{index - 1}"} if index % 4 == 2 else {}))
    return messages


def in_format(session: dict[str, Any], name: str) -> dict[str, Any]:
    messages, own = as_messages(session), session["id"]
    calls = [(n, messages[:n], messages[n]) for n in range(1, STEPS, 2)]
    if name == "langfuse":
        rows = [
            {"id": str(n), "type": "GENERATION", "startTime": 1.7e9 + n, "input": sent}
            | {"output": reply, "usageDetails": {"input": 9, "output": 2, "total": 11}}
            for n, sent, reply in calls
        ]
        return {"trace": {"id": own}, "observations": rows}
    if name == "otel":
        spans = []
        for n, sent, reply in calls:
            attributes = {"openinference.span.kind": "LLM", "llm.token_count.prompt": 9}
            for side, listed in (("input", sent), ("output", [reply])):
                for index, message in enumerate(listed):
                    at = f"llm.{side}_messages.{index}.message"
                    role = message["role"].replace("tool", "user")
                    attributes |= {f"{at}.role": role, f"{at}.content": message["content"]}
            place = {"trace_id": own, "span_id": str(n), "start_time": 1.7e9 + n}
            spans.append(place | {"attributes": attributes})
        return {"spans": spans}
    return {"id": own, "messages": messages} if name == "messages" else session


def import_seconds(command: str, traces: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        arguments = [command, "traces", "import", str(traces), "--output", f"{folder}/store"]
        subprocess.run(arguments, stdout=subprocess.DEVNULL, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(other: str, count: int) -> None:
    """The best of three turns each. Spans repeat their history, so they get fewer sessions."""
    for name, share in (("native", 1), ("messages", 1), ("langfuse", 5), ("otel", 5)):
        with tempfile.TemporaryDirectory() as folder:
            traces = Path(folder) / "traces.jsonl"
            write_sessions(traces, count // share, "lines")
            sessions = map(json.loads, traces.read_text().splitlines())
            traces.write_text("\n".join(json.dumps(in_format(one, name)) for one in sessions))
            turns = [[import_seconds(one, traces) for one in (COMMAND, other)] for _ in range(3)]
        ours, theirs = map(min, zip(*turns, strict=True))
        print(f"{name:9} {ours:5.2f} CPU s against {theirs:5.2f}: ratio {ours / theirs:.2f}")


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
    parser.add_argument("--against", metavar="COMMAND")
    options = parser.parse_args()
    if options.against:
        compare(options.against, options.sessions)
        return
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
