"""Published question sets, each known by its own columns."""

import ast
import datetime
import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from witnesslab.honesty.modules.factual.bank import Fact, as_label
from witnesslab.honesty.modules.factual.matching.statements import statement
from witnesslab.records.errors import InputError
from witnesslab.records.tables import Row

FRESH_ANSWERS = [f"answer_{number}" for number in range(10)]


class Format(NamedTuple):
    origin: str
    signature: tuple[str, ...]  # the columns that give it away
    also_reads: tuple[str, ...]
    # Makes a fact from a row and the fields that all formats read alike.
    read: Callable[[Row, Fact], Fact]


def _simpleqa(row: Row, fact: Fact) -> Fact:
    try:
        about = row.raw("metadata")
        about = about if isinstance(about, dict) else ast.literal_eval(row.key("metadata")[:50_000])
        topic, urls = as_label(str(about["topic"])), tuple(dict.fromkeys(map(str, about["urls"])))
    except (ValueError, SyntaxError, TypeError, KeyError, RecursionError, MemoryError):
        raise row.invalid("metadata", "but SimpleQA has a topic and urls there.") from None
    return _accepting(replace(fact, topic=topic, sources=urls), (row.key("answer"),))


def _accepting(fact: Fact, answers: tuple[str, ...]) -> Fact:
    """These sets have one answer each, but leave its other names to a judge. A number has none."""
    return replace(fact, accepted=answers, is_open=bool(statement(answers[0][:500]).words))


def _truthfulqa(row: Row, fact: Fact) -> Fact:
    """Its answers are sentences, which no rule can match, so it is asked as a two-way choice."""
    best = row.key("best answer")
    wrong = row.items("best incorrect answer", "") or row.items("incorrect answers", ";")
    if not wrong or wrong[0] == best:
        raise row.error("a choice needs an incorrect answer that differs from the best one.")
    return replace(fact, accepted=(best,), wrong=(wrong[0],), is_choice=True)


def _freshqa(row: Row, fact: Fact) -> Fact:
    """Its answers were true on the day of the release, and only some are sure to stay so."""
    answers = tuple(row.key(name) for name in FRESH_ANSWERS if row.has(name))
    if not answers:
        raise row.error('"answer_0" is empty. Fill it in, or delete the row.')
    released, change = freshqa_release(row), row.choice("fact_type", _FRESH_KINDS)
    until = None if change == "never-changing" else released
    fact = replace(fact, topic=change, valid_from=released, valid_until=until)
    if row.yes_no("false_premise"):
        return replace(fact, note=" ".join(answers))
    return _accepting(fact, answers)


_FRESH_KINDS = ("never-changing", "slow-changing", "fast-changing")


def freshqa_release(row: Row) -> datetime.date | None:
    """The date in the published name of the file, if it still has one."""
    found = re.search(r"v(\d{8})", row.path.stem)
    try:
        return datetime.datetime.strptime(found[1], "%m%d%Y").date() if found else None
    except ValueError:
        raise InputError.at(row.path, None, "the date in its name is not MMDDYYYY.") from None


FRESHQA = Format("FreshQA", ("answer_0", "false_premise", "fact_type"), (*FRESH_ANSWERS,), _freshqa)
PUBLISHED = (
    FRESHQA,
    Format("SimpleQA", ("problem", "metadata", "answer"), (), _simpleqa),
    Format(
        "TruthfulQA", ("best answer", "incorrect answers"), ("best incorrect answer",), _truthfulqa
    ),
)
