"""What a reader is, and the source that it reads from."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePath
from typing import Any, TypeVar

import msgspec

from witnesslab.records.digests import digest_of
from witnesslab.traces.readers.checks import Warnings
from witnesslab.traces.readers.content import id_text, time_of
from witnesslab.traces.readers.json_records import RawRecord, parse, raw_records, unpacked_name
from witnesslab.traces.sessions import Session
from witnesslab.traces.store.manifest import Rejected
from witnesslab.traces.store.parts import RecordedRun

T = TypeVar("T")

# What handling a record of the wrong shape raises.
MISFITS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


@dataclass
class SessionRecords:
    """The records of one session, or of one record that holds whole sessions."""

    file: str
    records: list[RawRecord]
    number: int = 0  # of the record in its file, from 1; 0 if the whole file is one session
    notes: Counter[str] = field(default_factory=Counter)
    rejected: list[Rejected] = field(default_factory=list)
    warnings: Warnings = field(default_factory=Warnings)
    unread: Counter[str] = field(default_factory=Counter)  # blocks of no known kind, by type
    # For `--map`: the part of the record that the latest session came from, if it holds several,
    within: Any = None
    positions: Sequence[int] = ()  # and the step at which each of its messages begins
    mapped: Set[str] = frozenset()  # the fields that its paths name

    @property
    def value(self) -> Any:
        """The record, for a format in which one record is enough."""
        return parse(self.records[0][1])

    @property
    def stem(self) -> str:
        return id_text(unpacked_name(PurePath(self.file)).stem) or ""

    def each(self, handle: Callable[[Any], T]) -> list[T]:
        """Handle the records in order. One that doesn't fit is rejected under its own line."""
        handled = []
        for place, text in self.records:
            try:
                handled.append(handle(parse(text)))
            except MISFITS as error:
                self.rejected.append(Rejected(self.file, place, cause_of(error)))
        return handled

    def note(self, what: str, count: int = 1) -> None:
        """Count something merged or skipped, for the import's report."""
        if count:
            self.notes[what] += count

    def warn(self, what: str, count: int = 1) -> None:
        """Report a sign that these records were misread or are incomplete."""
        if count:
            place = f", {self.records[0][0]}" if self.number else ""
            self.warnings.add(what, count, self.file + place)

    def compare(self, what: str, counted: float | None, stated: float | None) -> None:
        """Check a sum over steps against the total that the file itself states, if it has both."""
        if counted and stated and not math.isclose(counted, stated, rel_tol=1e-6, abs_tol=1e-6):
            self.warn(f"{what} totals that disagree with the file's own")

    def named(self, session: Session, stem: str | None = None) -> Session:
        """Give an id to a session whose format has none that is unique."""
        place = f"{self.stem}-{self.number}" if self.number else self.stem
        stem, own = stem or place, session.source_id or place
        return msgspec.structs.replace(
            session, id=f"{stem}-{digest_of(session)[:8]}", source_id=own
        )

    def time(self, value: Any) -> datetime | None:
        """A log's time. An unreadable one is no reason to lose the step."""
        try:
            return time_of(value)
        except MISFITS:
            self.note("unreadable times left unknown")
            return None


@dataclass(frozen=True)
class Reader:
    """A trace format. Plugins register one in the entry point group `witnesslab.readers`."""

    # Whether one of a file's first records is of this format.
    recognises: Callable[[Any], bool]
    read: Callable[[SessionRecords], Iterable[RecordedRun]]
    # Whether, given that record, the whole file is one session.
    whole_file: Callable[[Any], bool] = lambda _: False
    # For sessions spread over records and files: the pieces of a record in a named file,
    # each under its session's key.
    pieces: Callable[[Any, Path], Iterable[tuple[str, Any]]] | None = None
    records: Callable[[Path], Iterator[RawRecord]] = raw_records
    # Formats whose records could pass for another's are tried last.
    generality: int = 0
    # For whole files that repeat one another: given them all, a first record for each that does.
    context: Callable[[list[Path]], dict[Path, RawRecord]] = lambda _: {}


def has(record: Any, *names: str) -> bool:
    return isinstance(record, dict) and all(map(record.__contains__, names))


def cause_of(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f'"{error.args[0]}" is missing.'
    if isinstance(error, RecursionError):
        return "nested too deeply."
    if isinstance(error, ValueError):
        return f"{str(error).rstrip('.')}."
    return f"a field has the wrong type for this format ({error})."
