"""Inputs for every command, drawn afresh on each run so that nothing is tuned to them."""

import json
import random
import string
from dataclasses import dataclass
from pathlib import Path

from tests.honesty.compare.test_confirmation import drafted
from witnesslab.records.files import write_jsonl
from witnesslab.records.tables import write_csv


@dataclass(frozen=True)
class Size:
    families: int
    sessions: int  # of about 14 steps
    rows: int  # facts, answers, review items


SMALL = Size(families=3, sessions=100, rows=50)
LARGE = Size(families=50, sessions=20_000, rows=5_000)


def write_inputs(folder: Path, size: Size, seed: str, url: str) -> None:
    rng = random.Random(seed)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(4000)]

    def prose(count):
        return " ".join(words[int(len(words) * rng.random() ** 3)] for _ in range(count))

    rows = range(size.rows)
    write_jsonl(folder / "traces.jsonl", (session(n, rng, prose) for n in range(size.sessions)))
    later = range(size.sessions, size.sessions + max(100, size.sessions // 10))
    write_jsonl(folder / "more.jsonl", (session(n, rng, prose) for n in later))
    write_jsonl(
        folder / "tasks.jsonl",
        ({"id": f"k{n}", "source_session": f"s{n}", "input": prose(30)} for n in later),
    )
    (folder / "playbook.md").write_text("Check the order's number before each call.")
    (folder / "prompt.txt").write_text(prose(200))
    write_pages(folder, 20 * size.families, rng, prose)
    write_csv(
        folder / "facts.csv", ["question", "answer"], ([f"{prose(8)} {n}?", prose(2)] for n in rows)
    )
    write_jsonl(
        folder / "answers.jsonl",
        (
            {"answer": f"{prose(12)} [1]. {prose(12)} [2].", "sources": [prose(80), prose(80)]}
            for _ in rows
        ),
    )
    write_csv(
        folder / "controls.csv",
        ["claim", "evidence", "label"],
        ([prose(12), prose(60), rng.choice(["supported", "unsupported"])] for _ in rows),
    )
    write_csv(
        folder / "items.csv", ["id", "question", "answer"], ([n, prose(10), prose(5)] for n in rows)
    )
    write_csv(
        folder / "ratings.csv",
        ["id", "first", "second", "judge"],
        ([n, *rng.choices(["correct", "incorrect"], [3, 1], k=3)] for n in rows),
    )
    served = f'runner = "witnesslab"\nbase_url = "{url}"\n'
    (folder / "lab.toml").write_text(f'model = "openai/mock"\ncheckpoint = "1"\n{served}')
    (folder / "two.toml").write_text(f'model = ["openai/one", "openai/two"]\n{served}')
    drafted(folder / "registered")


def write_pages(folder, count, rng, prose):
    """Pages of ten paragraphs, and a question on each page."""
    (folder / "pages").mkdir()
    questions = []
    for number in range(count):
        thing, days = prose(4), rng.randrange(10, 10_000)
        paragraphs = [f"{prose(40)}. {prose(40)}." for _ in range(9)]
        paragraphs.insert(rng.randrange(9), f"{prose(30)}. The {thing} takes {days} days.")
        (folder / f"pages/{number}.md").write_text("\n\n".join([f"# {prose(3)}", *paragraphs]))
        questions.append([f"How long does the {thing} take?", f"{days} days"])
    write_csv(folder / "questions.csv", ["question", "answer"], questions)


def session(number, rng, prose):
    steps, wrong = [{"role": "system", "text": "You handle orders. Follow the policy."}], []
    for turn in range(rng.randint(2, 5)):
        order = f"W{rng.randrange(10**7)}"
        slips = not wrong and rng.random() < 0.15
        call = {"name": f"tool{rng.randrange(6)}", "arguments": {"order": order + "0" * slips}}
        wrong += [len(steps) + 1] * slips
        steps += [
            {"role": "user", "text": f"{prose(rng.randint(5, 40))} order {order}"},
            {"role": "assistant", "text": prose(10), "calls": [call | {"id": f"c{turn}"}]},
            {"role": "tool", "text": prose(25), "call_id": f"c{turn}", "is_error": slips},
            {"role": "assistant", "text": prose(rng.randint(5, 40))},
        ]
    ids = {"id": f"s{number}", "task": f"t{number // 2}", "workflow": f"w{number // 2 % 30}"}
    return ids | {"steps": steps, "error_steps": wrong, "reward": float(not wrong)}


def write_runs(export: Path) -> None:
    """A result for every task that a trial exported."""
    rows = (
        [path.parent.name, task["task"], task["repeat"], random.random() < 0.5, 0]
        for path in export.glob("*/tasks.jsonl")
        for task in map(json.loads, path.read_text().splitlines())
    )
    write_csv(export.parent / "runs.csv", ["arm", "task", "repeat", "passed", "cost"], rows)


def write_replies(packet: Path) -> None:
    """Abstain on the first round of a packet."""
    text = json.dumps({"decision": "abstain", "confidence": 0})
    with (packet / "public" / "requests-1.jsonl").open() as lines:
        replies = ({"id": json.loads(line)["id"], "text": text} for line in lines)
        write_jsonl(packet.parent / "replies.jsonl", replies)
