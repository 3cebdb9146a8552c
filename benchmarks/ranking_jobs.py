"""CPU seconds of `traces rank`, workers included: one candidate, twenty, and another release.

python -m benchmarks.ranking_jobs [--sessions N] [--against OTHER_WITNESSLAB]

Each candidate is a file with a score for every step of every exported session.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from witnesslab.records.files import write_jsonl
from witnesslab.traces.synthetic import desk_sessions, write_fixtures

OURS = str(Path(sys.executable).with_name("witnesslab"))
RANK = "traces rank store --cross-validate 5"


def run(program, arguments, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run([program, *arguments.split()], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), done.stdout


def ranked(name, program, options, folder):
    seconds, output = run(program, f"{RANK} --json {options}", folder)
    rows = json.loads(output)["rankers"]
    strengths = (
        f"{key} {rows[key]['top_one']['value']:.1%}" for key in ("position_length", "text")
    )
    print(f"{name}: {seconds:.1f} s; top-one of {', '.join(strengths)}", flush=True)
    return seconds


def write_candidates(folder):
    rng = random.Random(1)
    run(OURS, f"{RANK} --use-all --export out", folder)
    with (folder / "out/sessions.jsonl").open() as file:
        sizes = {line["id"]: len(line["steps"]) for line in map(json.loads, file)}
    for number in range(20):
        rows = (
            {"session": k, "scores": [rng.random() for _ in range(n)]} for k, n in sizes.items()
        )
        write_jsonl(folder / f"p{number}.jsonl", rows)


def compare_counts(folder):
    write_candidates(folder)
    one = ranked("1 candidate", OURS, "--use-all --candidate p0.jsonl", folder)
    files = " ".join(f"p{number}.jsonl" for number in range(20))
    many = ranked("20 candidates", OURS, f"--use-all --candidate {files}", folder)
    print(f"ratio {many / one:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=20_000)
    parser.add_argument("--against", help="the command of version 0.1.0")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tasks = options.sessions // 200
        write_fixtures(folder / "t.jsonl", desk_sessions(5, workflows=100, tasks=tasks))
        run(options.against or OURS, "traces import t.jsonl --output store", folder)
        if options.against:
            theirs = ranked("the other release, controls", options.against, "", folder)
            print(f"ratio {ranked('controls', OURS, '--use-all', folder) / theirs:.2f}", flush=True)
        compare_counts(folder)


if __name__ == "__main__":
    main()
