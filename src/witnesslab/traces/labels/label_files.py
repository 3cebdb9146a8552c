"""Error labels from a separate table, checked against the traces that they describe."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.tables import Column, Row, read_table
from witnesslab.traces.labels.attaching import (
    Attached,
    SessionFinder,
    record_input,
    rejected_row,
)
from witnesslab.traces.labels.cells import SESSION, step_number, steps_in
from witnesslab.traces.labels.kinds import ErrorLabel, Target, check_speaker, check_step
from witnesslab.traces.readers.reader import MISFITS
from witnesslab.traces.sessions import Step
from witnesslab.traces.store import Store
from witnesslab.traces.store.manifest import Rejected, refusal
from witnesslab.traces.store.writing import StoreChange

_STEP_NAMES = ("steps", "error_step", "error_steps", "mistake_step", "mistake_index")
_COLUMNS = (
    SESSION,
    Column("step", (*_STEP_NAMES, "step_number", "step_index"), required=False),
    Column("speaker", ("agent", "mistake_agent", "failed_agent"), required=False),
    Column("labelled_by", ("labeller", "annotator"), required=False),
    Column("is_error", ("error", "label", "is_correct", "correct", "rating"), required=False),
    Column("failures", required=False),  # with root_cause, AgentRx's nested form
    Column("root_cause", required=False),
)


class LabelReading(msgspec.Struct, frozen=True):
    """How the user says that a label file is to be read."""

    index_base: Literal[0, 1]
    target: Target
    labelled_by: str | None = None


class _Mark(msgspec.Struct, frozen=True):
    """One row: the steps that it marks, counted from 0, each with the speaker that it blames."""

    file: str
    place: str
    session: str
    labelled_by: str
    steps: dict[int, str]


def attach_labels(
    change: StoreChange,
    files: Sequence[Path],
    reading: LabelReading,
    finder: SessionFinder,
    *,
    replace: bool,
    skip_bad: bool,
) -> Attached:
    store = change.before
    rejected: list[Rejected] = []
    marks = [mark for path in files for mark in _marks(path, reading, finder, rejected)]
    marks = _fitting(marks, store, reading.index_base, rejected)
    held = [label for label in store.error_labels() if label.origin == "imported"]
    named = {mark.session for mark in marks} if replace else set()
    kept = [one for one in held if one.target != reading.target or one.session not in named]
    labels = _labels(marks, reading.target)
    rejected += _conflicts(labels, [one for one in kept if one.target == reading.target], store)
    if rejected and not skip_bad:
        raise refusal(rejected)
    known = set(held)
    added = sum(label not in known for label in labels)
    if (wanted := dict.fromkeys([*kept, *labels])).keys() != known:
        change.drop("labels/imported")
        change.add_records("labels/imported", wanted)
    for path in files:
        record_input(change, path, "labels", reading, rejected)
    return Attached(added, len(labels) - added, rejected)


def _marks(
    path: Path, reading: LabelReading, finder: SessionFinder, rejected: list[Rejected]
) -> list[_Mark]:
    rows = list(read_table(path, _COLUMNS))
    if not rows:
        raise InputError.at(path, None, "has no labels under its header.")
    _refuse_rated_steps(rows)
    marks = []
    for row in rows:
        if not (row.has_column("step") or row.has_column("failures")):
            raise row.error('no column is "step". Add one, with a step number or "none" in it.')
        try:
            session = finder.find(row.key("session"))
            blamed = _nested(row, reading.target) if row.has_column("failures") else _flat(row)
            if len(blamed) > 1 and reading.target != "any":
                raise ValueError(
                    f"it has several steps, but a session has one {reading.target} error"
                )
        except (InputError, *MISFITS) as error:
            rejected.append(rejected_row(row, error))
            continue
        by = row.text("labelled_by").strip() or reading.labelled_by or path.name
        steps = {number - reading.index_base: speaker for number, speaker in blamed.items()}
        marks.append(_Mark(str(path), row.place, session, by, steps))
    return marks


def _refuse_rated_steps(rows: list[Row]) -> None:
    """A table that rates every step as right or wrong would have them all read as errors."""
    first: dict[str, bool] = {}
    for row in rows:
        try:
            session, flag = row.key("session"), row.yes_no("is_error")
        except InputError:  # no such column, or one that holds a kind of error
            continue
        if first.setdefault(session, flag) != flag:
            raise row.invalid(
                "is_error",
                "unlike an earlier row of this session, but every row here marks an error."
                ' Keep only the wrong steps, and write "none" for a session that has none.',
            )


def _flat(row: Row) -> dict[int, str]:
    if row.raw("step") is None and row.layout.unit != "row":
        return {}
    if not row.has("step"):
        raise ValueError('the step is empty. Write "none" if there is no error, or delete the row')
    return dict.fromkeys(steps_in(row, "step"), row.text("speaker").strip())


def _nested(row: Row, target: Target) -> dict[int, str]:
    failures: list[dict[str, Any]] = sorted(row.raw("failures"), key=lambda one: one["step_number"])
    if target == "decisive":
        cause = str(row.raw("root_cause")["failure_id"])
        failures = [one for one in failures if str(one["failure_id"]) == cause]
        if not failures:
            raise ValueError(f"the root cause {cause} is not among the failures")
    chosen = failures[:1] if target == "first" else failures
    # A system failure is marked on the last step that was recorded, whoever took it.
    return {
        step_number(str(one["step_number"])): (
            "" if one.get("failure_category") == "System Failure" else one.get("failed_agent") or ""
        )
        for one in chosen
    }


def _fitting(marks: list[_Mark], store: Store, base: int, rejected: list[Rejected]) -> list[_Mark]:
    """The marks whose steps exist, and were taken by the speakers that they blame."""
    counts = dict(store.traces.session_table().select("id", "step_count").iter_rows())
    blaming = store.traces.only(mark.session for mark in marks if any(mark.steps.values()))
    rows = blaming.step_table().select("session", "index", "role", "speaker").collect()
    speakers = {(name, at): Step(role, speaker=by) for name, at, role, by in rows.iter_rows()}
    fitting = []
    for mark in marks:
        try:
            for index, speaker in mark.steps.items():
                check_step(index + base, counts[mark.session], base)
                if speaker:
                    check_speaker(speaker, speakers[mark.session, index])
            if not counts[mark.session]:
                raise ValueError("the session has no steps")
        except ValueError as error:
            rejected.append(
                Rejected(mark.file, mark.place, f"{error}. Is --index-base {base} right?")
            )
        else:
            fitting.append(mark)
    return fitting


def _labels(marks: list[_Mark], target: Target) -> dict[ErrorLabel, _Mark]:
    """A label for each row, except that one labeller's rows of `any` errors add up."""
    together: dict[tuple[str, str], set[int]] = defaultdict(set)
    for mark in marks:
        together[mark.session, mark.labelled_by].update(mark.steps)
    labels: dict[ErrorLabel, _Mark] = {}
    for mark in marks:
        adds_up = target == "any" and mark.steps
        steps = tuple(sorted(together[mark.session, mark.labelled_by] if adds_up else mark.steps))
        label = ErrorLabel(
            session=mark.session, target=target, steps=steps, labelled_by=mark.labelled_by
        )
        labels.setdefault(label, mark)
    return labels


def _conflicts(
    labels: dict[ErrorLabel, _Mark], held: list[ErrorLabel], store: Store
) -> list[Rejected]:
    contents = dict(store.traces.session_table().select("id", "content_digest").iter_rows())
    first = {contents[label.session]: label for label in held if label.problem is None}
    conflicts = []
    for label, mark in labels.items():
        other = first.setdefault(contents[label.session], label)
        if other.steps != label.steps:
            whose = "it" if other.session == label.session else f'its duplicate "{other.session}"'
            if other in labels:
                where = f"on {labels[other].place}."
            else:
                where = f"from {other.labelled_by}. Pass --replace to relabel the sessions named."
            cause = f'"{label.session}" is in conflict: {whose} has another label {where}'
            conflicts.append(Rejected(mark.file, mark.place, cause))
    return conflicts
