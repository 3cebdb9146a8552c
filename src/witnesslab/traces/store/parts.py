"""Recorded sessions as one part of each table, built where they were parsed."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec
import polars as pl

from witnesslab.records.digests import canonical_json, digest_of
from witnesslab.traces.labels.kinds import ErrorLabel, TrustedEvent
from witnesslab.traces.sessions import Session
from witnesslab.traces.store.tables import session_column, to_frame, to_parquet


class RecordedRun(msgspec.Struct, frozen=True):
    """What a reader makes of one run: the session, and what must be kept from arms and rankers."""

    session: Session
    key: Any = None
    labels: tuple[ErrorLabel, ...] = ()
    events: tuple[TrustedEvent, ...] = ()
    place: str | None = None


class PartEntry(msgspec.Struct, frozen=True, gc=False):
    """Enough about a session to tell whether the store has it already."""

    id: str
    digest: str
    source: int
    place: str | None
    steps: int


class Part(msgspec.Struct, frozen=True):
    entries: list[PartEntry]
    tables: dict[str, bytes]


def content_digest(session: Session) -> str:
    """Equal for sessions that say and do the same, whatever their ids and times."""
    said = [
        (
            step.role,
            step.text,
            [(call.name, call.arguments) for call in step.calls],
            step.observation,
        )
        if step.calls or step.observation
        else (step.role, step.text)
        for step in session.steps
    ]
    content = (session.input, said) if said else session.id  # empty sessions share nothing
    return hashlib.sha256(msgspec.json.encode(content)).hexdigest()[:32]


def in_utc(time: datetime | None) -> datetime | None:
    """A time without a zone is taken as UTC, so that a store is the same on every machine."""
    return time and (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC))


def build_part(found: Sequence[tuple[int, RecordedRun]]) -> Part:
    """Tabulate sessions with distinct ids, each beside the index of its input."""
    entries = [entry_of(source, one) for source, one in found]
    sessions = to_frame("traces/sessions", [_session_row(source, one) for source, one in found])
    owners = sessions.select(session="id", index=pl.int_ranges("step_count", dtype=pl.Int32))
    steps = to_frame("traces/steps", [step for _, one in found for step in one.session.steps])
    keys = [
        {
            "session": entry.id,
            "key": None if one.key is None else canonical_json(one.key).decode(),
            "record_digest": entry.digest,
        }
        for entry, (_, one) in zip(entries, found, strict=True)
    ]
    frames = {
        "traces/sessions": sessions,
        "traces/steps": steps.with_columns(owners.explode("index").drop_nulls()),
        "keys/keys": to_frame("keys/keys", keys),
        "labels/imported": to_frame("labels/imported", [x for _, r in found for x in r.labels]),
        "tests/events": to_frame("tests/events", [x for _, r in found for x in r.events]),
    }
    return Part(entries, _files(frames))


def entry_of(source: int, recorded: RecordedRun) -> PartEntry:
    session = recorded.session
    labels = [(label.target, label.steps) for label in recorded.labels]
    events = [(event.name, event.status, event.reward) for event in recorded.events]
    visible = hashlib.sha256(msgspec.json.encode(session)).hexdigest()
    digest = digest_of((visible, recorded.key, labels, events))[:32]
    return PartEntry(session.id, digest, source, recorded.place, len(session.steps))


def keeping(part: Part, ids: set[str]) -> Part:
    """The part with only these sessions."""
    frames = {
        name: pl.read_parquet(content).filter(pl.col(session_column(name)).is_in(list(ids)))
        for name, content in part.tables.items()
    }
    return Part(
        [entry for entry in part.entries if entry.id in ids],
        _files(frames),
    )


def _files(frames: dict[str, pl.DataFrame]) -> dict[str, bytes]:
    """Steps are written even if there are none, since they are paired with sessions by position."""
    kept = {name: rows for name, rows in frames.items() if rows.height or name == "traces/steps"}
    return {name: to_parquet(rows) for name, rows in kept.items()}


def _session_row(source: int, recorded: RecordedRun) -> dict[str, Any]:
    session = recorded.session
    times = [step.time for step in session.steps if step.time]
    return msgspec.structs.asdict(session) | {
        "steps": None,
        "started": session.started or min(times, default=None),
        "ended": session.ended or max(times, default=None),
        "step_count": len(session.steps),
        "content_digest": content_digest(session),
        "source": source,
        "place": recorded.place,
    }
