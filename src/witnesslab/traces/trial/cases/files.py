"""Reading the cases, corrections and rules that users write."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.settings import settings_as
from witnesslab.records.tables import Column, Row, read_table
from witnesslab.traces.study import DEVELOPMENT
from witnesslab.traces.trial.cases.calls import MOST_NESTING, Condition, is_number, is_too_deep
from witnesslab.traces.trial.cases.records import CaseCheck, CaseKind, Correction, Rule, TrialCase

KINDS: dict[str, CaseKind] = {kind: kind for kind in get_args(CaseKind)}
KINDS |= {"unseen": "valid", "invalid": "near_miss"}

_CASE_COLUMNS = [
    *map(Column, ("id", "kind", "input", "check")),
    Column("source_session", aliases=("session",)),
    Column("generated", required=False),
]
_CORRECTION_COLUMNS = [
    Column("session", aliases=("source_session",)),
    Column("done", aliases=("what was done",)),
    Column("right", aliases=("what was right",)),
    *(Column(name, required=False) for name in ("id", "note")),
]
_RULE_COLUMNS = [
    Column("text", aliases=("rule",)),
    Column("corrections"),
    Column("condition", required=False),
]


def read_cases(path: Path, splits: Mapping[str, str], corrected: set[str]) -> tuple[TrialCase, ...]:
    """`splits` gives each session's split, and `corrected` the sessions that have a correction."""
    cases: dict[str, TrialCase] = {}
    for row in rows_of(path, _CASE_COLUMNS):
        name, session, kind = row.key("id"), row.key("source_session"), row.lookup("kind", KINDS)
        if name in cases:
            raise row.invalid("id", "which an earlier case has too.")
        if session not in splits:
            raise row.invalid("source_session", "which is no session of this study.")
        if kind == "repeat" and session not in corrected:
            why = "but a repeat must come from a development session that has a correction."
            raise row.invalid("source_session", why)
        generated = row.has("generated") and row.yes_no("generated")
        cases[name] = TrialCase(
            name, session, kind, _filled(row, "input"), case_check(row, kind), generated
        )
    return tuple(cases.values())


def read_corrections(path: Path, splits: Mapping[str, str]) -> tuple[Correction, ...]:
    corrections: dict[str, Correction] = {}
    for number, row in enumerate(rows_of(path, _CORRECTION_COLUMNS), 1):
        name, session = row.key("id") if row.has("id") else f"c{number}", row.key("session")
        if name in corrections:
            raise row.error(f'an earlier correction has the id "{name}" too.')
        if splits.get(session) != DEVELOPMENT:
            where = f"in the split {splits[session]}" if session in splits else "not in this study"
            raise row.invalid("session", f"which is {where}. Only development may be corrected.")
        done, right = _filled(row, "done"), _filled(row, "right")
        corrections[name] = Correction(name, session, done, right, row.text("note"))
    return tuple(corrections.values())


def read_rules(path: Path, corrections: set[str]) -> tuple[Rule, ...]:
    rules = []
    for row in rows_of(path, _RULE_COLUMNS):
        cited = tuple(row.items("corrections", "|,;"))
        if not cited or not corrections.issuperset(cited):
            why = "but a rule must cite the ids of development corrections, and nothing else."
            raise row.invalid("corrections", why)
        condition = _condition(row) if row.has("condition") else None
        rules.append(Rule(row.key("text"), cited, condition))
    return tuple(rules)


def json_cell(row: Row, name: str) -> Any:
    """A cell's JSON value. In a spreadsheet, objects and lists are written out as text."""
    value = row.raw(name)
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "[") and row.layout.unit == "row":
        with suppress(msgspec.DecodeError, RecursionError):
            value = msgspec.json.decode(value)
    if is_too_deep(value):
        raise row.error(f'"{name}" is nested more than {MOST_NESTING} deep.')
    return value


def rows_of(path: Path, columns: list[Column]) -> Iterator[Row]:
    row = None
    for row in read_table(path, columns):
        yield row
    if row is None:
        raise InputError.at(path, None, "has no rows.")


def _filled(row: Row, name: str) -> Any:
    return json_cell(row, name) if row.has(name) else row.key(name)


def case_check(row: Row, kind: CaseKind) -> CaseCheck:
    written = _filled(row, "check")
    if not isinstance(written, dict):
        written = {"decision": row.choice("check", ("accept", "reject"))}
    if empty := [name for name in ("output", "test") if name in written and written[name] is None]:
        raise row.error(
            f'the check\'s "{empty[0]}" is null, which any output would pass. Fill it in.'
        )
    implied = {"valid": "accept", "near_miss": "reject"}.get(kind)
    check = settings_as({"decision": implied or "accept"} | written, CaseCheck, row.path, row.place)
    if implied and check.decision != implied:
        raise row.error(f"a {kind} case must be {implied}ed, but its check says {check.decision}.")
    if check.decision == "reject" and check != CaseCheck("reject"):
        raise row.error("a case that must be rejected has no output to check.")
    return check


def _condition(row: Row) -> Condition:
    condition = settings_as(json_cell(row, "condition"), Condition, row.path, row.place)
    if condition.must.startswith("be_at_") and not is_number(condition.value):
        raise row.error(f'a condition with "{condition.must}" needs a number as its "value".')
    return condition
