"""`record.py FOLDER` writes the desk's past sessions, and the list of their tasks."""

import json
import random
import sys
from pathlib import Path

from agent import scripted, work
from desk import HOUSE_RULES, label_of

BRANCHES = 60
GOODS = ("lamp", "kettle", "tent", "clock", "chair", "radio", "scarf", "atlas", "drill", "vase")


def past_session(number, draws):
    """When the agent gets an order wrong, a supervisor says what should have been done."""
    task = f"R{draws.randrange(10_000, 99_999)}{number:03d}"
    request = (
        f"Order {task}: please refund my {draws.choice(GOODS)}, receipt {draws.getrandbits(32)}."
    )
    result, session = work({"task": task, "input": request, "context": "", "repeat": 0}, scripted)
    if not result["passed"]:
        label = label_of(task)
        advice = f"That was wrong. For a {label} order: {', then '.join(HOUSE_RULES[label])}."
        session["steps"].append({"role": "user", "text": advice})
    return session | {
        "run": f"run-{task}",
        "workflow": f"branch-{number // 2:02d}",
        "harness": "returns-desk",
        "not_applicable": ["entity", "repository", "version", "time"],
        "synthetic": True,
    }


def main(folder):
    draws = random.Random(0)
    sessions = [past_session(number, draws) for number in range(2 * BRANCHES)]
    kinds = [(s["task"], "invalid" if label_of(s["task"]) == "late" else "valid") for s in sessions]
    folder.mkdir(parents=True)
    (folder / "traces.jsonl").write_text("".join(json.dumps(one) + "\n" for one in sessions))
    (folder / "tasks.csv").write_text("".join(f"{t},{k}\n" for t, k in [("task", "kind"), *kinds]))
    print(f"Wrote {len(sessions)} sessions and their tasks to {folder}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
