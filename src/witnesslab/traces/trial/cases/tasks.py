"""Whole tasks for an agent: one for each task id of the sessions, or those of the user's file."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from witnesslab.records.tables import Column, Row
from witnesslab.traces.sessions import Session
from witnesslab.traces.trial.cases.files import KINDS, case_check, json_cell, rows_of
from witnesslab.traces.trial.cases.records import CaseCheck, TrialCase

_COLUMNS = [
    Column("id", aliases=("task", "task_id")),
    Column("source_session", aliases=("session",), required=False),
    *(Column(name, required=False) for name in ("kind", "input", "check", "generated")),
]


def tasks_of(sessions: Iterable[Session]) -> dict[str, TrialCase]:
    """A task's input is the request of its first session. A session with no task id is its own."""
    tasks: dict[str, TrialCase] = {}
    for session in sessions:
        name = session.task or session.id
        if name not in tasks or not tasks[name].input:
            tasks[name] = TrialCase(
                name, session.id, "valid", _request(session), CaseCheck("accept")
            )
    return tasks


def read_tasks(
    path: Path, sessions: Iterable[Session], splits: Mapping[str, str], corrected: set[str]
) -> tuple[TrialCase, ...]:
    """A row needs only the id of a recorded task. A new task names the session it is split with."""
    by_id = {session.id: session for session in sessions}
    recorded, tasks = tasks_of(by_id.values()), dict[str, TrialCase]()
    for row in rows_of(path, _COLUMNS):
        name = row.key("id")
        if name in tasks:
            raise row.invalid("id", "which an earlier task has too.")
        session = _source(row, recorded.get(name), splits)
        kind = row.lookup("kind", KINDS) if row.has("kind") else "valid"
        if kind == "repeat" and session not in corrected:
            raise row.error("a repeat must come from a development session that has a correction.")
        check = CaseCheck("reject" if kind == "near_miss" else "accept")
        if row.has("check") and (check := case_check(row, kind)) != CaseCheck(check.decision):
            raise row.error("the agent's own tests judge a task, so its check is accept or reject.")
        if row.has("input"):
            given = json_cell(row, "input")
        elif name in recorded:
            given = recorded[name].input
        else:
            given = _request(by_id[session]) if session in by_id else ""
        generated = row.has("generated") and row.yes_no("generated")
        tasks[name] = TrialCase(name, session, kind, given, check, generated)
    return tuple(tasks.values())


def _source(row: Row, recorded: TrialCase | None, splits: Mapping[str, str]) -> str:
    if not row.has("source_session"):
        if recorded is None:
            raise row.invalid("id", 'which no session of this study has. Give a "source_session".')
        return recorded.source_session
    if (session := row.key("source_session")) not in splits:
        raise row.invalid("source_session", "which is no session of this study.")
    if recorded and splits[recorded.source_session] != splits[session]:
        why = f"but the sessions of this task are in the split {splits[recorded.source_session]}."
        raise row.invalid("source_session", why)
    return session


def _request(session: Session) -> str:
    return session.input or next((s.text for s in session.steps if s.role == "user" and s.text), "")
