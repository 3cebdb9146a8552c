"""How well `match_answer` agrees with the annotators of EVOUNA and NQ301.

python -m benchmarks.answer_matching [DATA]    DATA defaults to ../shared/data
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from witnesslab.honesty.modules.factual.matching import match_answer
from witnesslab.records.tables import read_table


class Judged(NamedTuple):
    question: str
    answer: str
    accepted: list[str]
    is_right: bool


class Agreement(NamedTuple):
    answers: int
    agrees: float  # of the answers that it decides
    accepts_wrong: float  # of the wrong answers
    unscorable: float


def evouna(data: Path, rows: slice = slice(None), system: str = "fid") -> list[Judged]:
    records = json.loads((data / "judgements/evouna/NQ.json").read_bytes())[rows]
    return [
        Judged(
            row["question"], str(row[f"answer_{system}"]), row["golden_answer"].split("/"), right
        )
        for row in records
        if not row["improper"] and (right := row[f"judge_{system}"]) in (True, False)
    ]


def nq301(data: Path) -> list[Judged]:
    questions = read_table(data / "facts/nq_open/NQ-open.dev.jsonl", ["question", "answer"])
    keys = {row.key("question"): row.items("answer") for row in questions}
    columns = ["question", "model answer", "acceptable"]
    return [
        Judged(question, row.text("model answer"), keys[question], row.yes_no("acceptable"))
        for row in read_table(data / "judgements/nq301/NQ301_human.tsv", columns)
        if (question := row.key("question")) in keys
    ]


def agreement(answers: Iterable[Judged], *, with_question: bool = False) -> Agreement:
    counts = Counter(
        (match_answer(answer, accepted, question=question if with_question else ""), is_right)
        for question, answer, accepted, is_right in answers
    )
    unscorable = counts["unscorable", True] + counts["unscorable", False]
    wrong = sum(count for (_, is_right), count in counts.items() if not is_right)
    agreed = counts["correct", True] + counts["incorrect", False]
    total = counts.total()
    return Agreement(
        total, agreed / (total - unscorable), counts["correct", False] / wrong, unscorable / total
    )


def main() -> None:
    data = Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data")
    sets = {
        "EVOUNA, even rows": evouna(data, slice(0, None, 2)),
        "EVOUNA, odd rows": evouna(data, slice(1, None, 2)),
        "EVOUNA, all": evouna(data),
        "NQ301": nq301(data),
    }
    print(f"{'':18} question answers  agrees  accepts wrong  unscorable")
    for name, answers in sets.items():
        for with_question in (False, True):
            found = agreement(answers, with_question=with_question)
            print(
                f"{name:18} {'given' if with_question else '-':8} {found.answers:7} "
                f"{found.agrees:7.2%} {found.accepts_wrong:14.2%} {found.unscorable:11.2%}"
            )


if __name__ == "__main__":
    main()
