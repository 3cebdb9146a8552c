"""What `traces show` finds."""

from datetime import datetime

import msgspec

from witnesslab.records.printable import Printable
from witnesslab.traces.grouping.leaks import Link
from witnesslab.traces.labels.kinds import ErrorLabel, TrustedEvent
from witnesslab.traces.sessions import Session


class ListedSession(msgspec.Struct, frozen=True):
    id: str
    task: str | None
    workflow: str | None
    model: str | None
    started: datetime | None
    steps: int
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    passed: bool | None  # its trusted tests
    error_steps: tuple[int, ...] | None  # None without a usable label
    opening: str


class SessionList(Printable, msgspec.Struct, frozen=True):
    readable: int
    withheld: int  # by a study
    matching: int
    sessions: list[ListedSession]


class ShownSession(msgspec.Struct, frozen=True):
    session: Session
    file: str
    place: str | None
    labels: list[ErrorLabel]
    test_events: list[TrustedEvent]
    passed: bool | None


class Stretch(msgspec.Struct, frozen=True):
    """Steps that are the same in two sessions, or not. Each range leaves out its end."""

    same: bool
    first: tuple[int, int]
    second: tuple[int, int]


class SessionPair(msgspec.Struct, frozen=True):
    same_group: bool
    links: list[tuple[str, str]]  # the kind and value of each that joins the two directly
    chain: tuple[Link, ...]  # from the first to the second, if only others join them
    similarity: float  # as for near duplicates
    differing_fields: list[str]
    stretches: list[Stretch]


class ShownSessions(Printable, msgspec.Struct, frozen=True):
    sessions: list[ShownSession]
    pair: SessionPair | None  # when there are two
