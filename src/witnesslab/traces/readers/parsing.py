"""Turns a shard of raw records into a part of the store. This is what workers run."""

import re
from collections import Counter
from typing import Any

import msgspec
from msgspec.structs import replace

from witnesslab.records.memory import rare_collections
from witnesslab.records.plugins import load_plugin
from witnesslab.traces.labels.kinds import check_step
from witnesslab.traces.readers.additions import with_additions
from witnesslab.traces.readers.checks import UNREAD, Warnings, check_session
from witnesslab.traces.readers.json_records import RawRecord
from witnesslab.traces.readers.mapped import mapped_reader
from witnesslab.traces.readers.reader import MISFITS, Reader, SessionRecords, cause_of
from witnesslab.traces.sessions import Entity, Session
from witnesslab.traces.store.manifest import Rejected
from witnesslab.traces.store.parts import Part, PartEntry, RecordedRun, build_part, entry_of

MAPPED = "mapped"
MAX_ID = 500


class ParseOptions(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The options that shape how a file is read."""

    format: str | None = None
    mapping: dict[str, str] = {}
    entities: dict[str, str] = {}  # kind: regular expression
    prefix: str = ""


class FilePiece(msgspec.Struct, frozen=True, gc=False):
    """Records that a reader takes together."""

    source: int
    file: str
    format: str
    number: int
    records: list[RawRecord]


class ParsedPiece(msgspec.Struct, frozen=True):
    part: Part
    repeats: list[PartEntry]  # sessions whose id came earlier in the shard
    notes: Counter[str]
    rejected: list[tuple[int, Rejected]]
    warnings: Warnings


def reader_for(name: str, options: ParseOptions) -> Reader:
    if name == MAPPED:
        return mapped_reader(options.mapping)
    reader: Reader = load_plugin("reader", name)
    return with_additions(reader, options.mapping) if options.mapping else reader


@rare_collections()
def parse_shard(options: ParseOptions, units: list[FilePiece]) -> ParsedPiece:
    found: dict[str, tuple[int, RecordedRun]] = {}
    repeats, rejected = [], []
    notes: Counter[str] = Counter()
    warnings = Warnings()
    readers = {name: reader_for(name, options) for name in {unit.format for unit in units}}
    for unit in units:
        source = SessionRecords(unit.file, unit.records, unit.number, notes, warnings=warnings)
        place = unit.records[0][0] if unit.number else None
        try:
            read = [_finished(one, place, options) for one in readers[unit.format].read(source)]
        except MISFITS as error:
            read = []
            source.rejected.append(Rejected(unit.file, place, cause_of(error)))
        rejected += [(unit.source, one) for one in source.rejected]
        source.warn(UNREAD, source.unread.total())
        for one in read:
            if one.session.id in found:
                repeats.append(entry_of(unit.source, one))
            else:
                found[one.session.id] = (unit.source, one)
                check_session(one.session, warnings, notes)
    return ParsedPiece(build_part(list(found.values())), repeats, notes, rejected, warnings)


_SESSION = msgspec.json.Decoder(Session)


def _finished(recorded: RecordedRun, place: str | None, options: ParseOptions) -> RecordedRun:
    # Records don't check their fields' types when built, and readers pass on what files hold.
    session = _SESSION.decode(msgspec.json.encode(recorded.session))
    _check(session, recorded)
    if recorded.labels and not session.steps:
        empty = tuple(replace(one, problem="the session has no steps") for one in recorded.labels)
        recorded = replace(recorded, labels=empty)
    if options.entities:
        session = replace(session, entities=_with_entities(session, options.entities))
    if prefix := options.prefix:
        parent = session.parent and prefix + session.parent
        own = session.source_id or session.id
        session = replace(session, id=prefix + session.id, parent=parent, source_id=own)
        changes: dict[str, Any] = {
            name: tuple(replace(one, session=session.id) for one in getattr(recorded, name))
            for name in ("labels", "events")
        }
        recorded = replace(recorded, **changes)
    return replace(recorded, session=session, place=recorded.place or place)


def _check(session: Session, recorded: RecordedRun) -> None:
    if not 0 < len(session.id) <= MAX_ID:
        raise ValueError(f"a session's id needs 1 to {MAX_ID} characters")
    for amount in (session.input_tokens, session.output_tokens, session.cost):
        if amount is not None and not 0 <= amount < 2**53:
            raise ValueError(f"{amount} can't be a token count or a cost")
    for label in recorded.labels:
        for step in label.steps:
            check_step(step, len(session.steps))


def _with_entities(session: Session, patterns: dict[str, str]) -> tuple[Entity, ...]:
    """Add what the patterns find. System prompts are passed over, since all sessions share them."""
    texts = [session.input]
    for step in session.steps:
        if step.role != "system":
            texts += [step.text, step.observation or "", *(call.arguments for call in step.calls)]
    text = "\n".join(texts)
    found = {
        Entity(kind, value)
        for kind, pattern in patterns.items()
        for match in re.finditer(pattern, text)
        if (value := match[match.lastindex or 0])
    }
    return tuple(sorted(found.union(session.entities)))
