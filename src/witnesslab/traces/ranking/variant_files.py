"""A user's own stress tests, from native trace JSON Lines with a `source` and a `kind`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.files import read_jsonl
from witnesslab.traces.ranking.rules import StressKind
from witnesslab.traces.ranking.variants import Variant, disguised
from witnesslab.traces.readers.native import FIELDS, recorded_from
from witnesslab.traces.readers.reader import MISFITS, SessionRecords, cause_of
from witnesslab.traces.sessions import Session


class _Header(msgspec.Struct):
    source: str | int
    kind: StressKind
    steps: Annotated[list[Any], msgspec.Meta(min_length=1)]
    error_steps: list[int]


def read_variants(
    path: Path, sessions: Mapping[str, Session], errors: Mapping[str, tuple[int, ...]]
) -> tuple[list[Variant], int]:
    """The variants of these sessions, and how many lines have another source."""
    variants, others = [], 0
    for number, record in read_jsonl(path, dict[str, Any]):
        try:
            header = msgspec.convert(record, _Header)
            if (source := sessions.get(str(header.source))) is None:
                others += 1
                continue
            fields = {name: value for name, value in record.items() if name in FIELDS}
            recorded = recorded_from(fields | {"id": source.id}, SessionRecords(str(path), []))
            read, given = recorded.session, recorded.labels[0].steps
            _check(header.kind, read, set(given), source, errors[source.id])
        except MISFITS as error:
            raise InputError.at(path, f"line {number}", cause_of(error)) from None
        changed = msgspec.structs.replace(
            source, steps=read.steps, input=read.input or source.input
        )
        session = disguised(changed, source.id, "own", str(number))
        variants.append(Variant(header.kind, source.id, session, given_errors=given))
    if not variants:
        raise InputError.at(path, None, 'no line has a held-out, labelled session as its "source".')
    return variants, others


def _check(
    kind: StressKind, read: Session, errors: set[int], source: Session, of_source: tuple[int, ...]
) -> None:
    if kind != "near_miss":
        if len(errors) != len(of_source):
            raise ValueError(f"a {kind} variant must have as many errors as its source")
    elif [step.role for step in read.steps] != [step.role for step in source.steps]:
        raise ValueError("a near miss must keep the number and the roles of its source's steps")
    elif errors == set(of_source):
        raise ValueError("a near miss must change which steps are wrong")
