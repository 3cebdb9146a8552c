"""An arm that was run elsewhere, whose answers come back as a table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from witnesslab.records.errors import InputError, some_of
from witnesslab.records.settings import settings_as
from witnesslab.records.tables import Column, Row, read_table
from witnesslab.traces.trial.arms.contract import UNKNOWN, Answer, Guidance, Prepared, Spend
from witnesslab.traces.trial.arms.development import Development
from witnesslab.traces.trial.cases.files import json_cell
from witnesslab.traces.trial.cases.records import Decision

PREPARATION = "preparation"

_OPTIONAL = ("decision", "output", "checkpoint", "context", *Spend.__struct_fields__)
_DECISIONS: dict[str, Decision] = {word: word for word in get_args(Decision)}


class ImportedResults:
    """The file need not exist yet. Its row `preparation` gives that cost, and what was learned."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.answers: dict[str, Answer] = {}
        self._learned: tuple[str, ...] = ()
        self._spend = UNKNOWN
        seen = set()
        columns = [Column("id"), *(Column(name, required=False) for name in _OPTIONAL)]
        for row in read_table(path, columns) if path.exists() else ():
            if (name := row.key("id")) in seen:
                raise row.invalid("id", "which an earlier row has too.")
            seen.add(name)
            context = tuple(row.items("context", ""))
            if name == PREPARATION:
                self._learned, self._spend = context, _spend(row)
                continue
            self.answers[name] = Answer(
                row.lookup("decision", _DECISIONS),
                json_cell(row, "output") if row.has("output") else None,
                _spend(row),
                row.key("checkpoint") if row.has("checkpoint") else None,
                context,
            )

    def __call__(self, development: Development) -> Prepared:
        learned = [Guidance(text) for text in self._learned]
        return Prepared(learned, None, lambda question, _: self.answers[question.id], self._spend)

    def require_consistent(self, scheduled: set[str], held: Mapping[str, Answer | None]) -> None:
        if foreign := [name for name in self.answers if name not in scheduled]:
            cause = f"no question of this trial has these ids: {some_of(foreign)}."
            raise InputError.at(self.path, None, cause)
        if changed := [n for n, one in self.answers.items() if held.get(n) not in (None, one)]:
            cause = f"these ids already have another answer, which stays: {some_of(changed)}."
            raise InputError.at(self.path, None, cause)


def _spend(row: Row) -> Spend:
    given: dict[str, Any] = {
        name: row.number(name) if name in ("dollars", "seconds") else row.whole(name)
        for name in Spend.__struct_fields__
        if row.has(name)
    }
    return settings_as(given, Spend, row.path, row.place)
