"""What an import does with a session whose id the store has: merge it, grow it, or refuse it."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import polars as pl

from witnesslab.traces.sessions import Session, Step
from witnesslab.traces.store.manifest import Rejected
from witnesslab.traces.store.parts import Part, PartEntry, keeping
from witnesslab.traces.store.tables import scan_files, session_column
from witnesslab.traces.store.traces import TraceShard
from witnesslab.traces.store.writing import StoreChange

_REPEATED = "repeats of a session, with the same id and contents, merged"
_GROWN = "sessions that have grown, in place of their earlier steps and test events"
_OUTDATED = "earlier, shorter copies of a session, left out"
_STALE_LABEL = "labelled before the session grew"


class Merger:
    """Adds parts to a change, so that the store holds each id once."""

    def __init__(self, change: StoreChange) -> None:
        self.added: Counter[int] = Counter()  # sessions, by input
        self.steps = 0
        self.notes: Counter[str] = Counter()
        self.rejected: list[tuple[int, Rejected]] = []
        self._change = change
        self._met: set[str] = set()  # ids that this import has read
        self._line_digests = lru_cache(maxsize=1)(_digests_by_line)
        store = change.before
        digests = store.scan("keys/keys").select("record_digest").collect()
        rows = store.traces.session_table().hstack(digests)
        columns = rows.select("id", "record_digest", "source", "place", "step_count")
        self._known = {row[0]: PartEntry(*row) for row in columns.iter_rows()}

    def add(self, part: Part, repeats: Iterable[PartEntry]) -> None:
        """`repeats` have the id of one of the part's sessions, and were not tabulated."""
        new, changed = set(), []
        for entry in part.entries:
            earlier = self._known.setdefault(entry.id, entry)
            if earlier is entry:
                new.add(entry.id)
                self.added[entry.source] += 1
                self.steps += entry.steps
            elif earlier.digest == entry.digest:
                self.notes[_REPEATED] += 1
            else:
                changed.append(entry)
        if grown := set(self._grown(part, changed)) if changed else set():
            _retire(self._change, grown)
        self._met.update(entry.id for entry in part.entries)
        for entry in repeats:
            if self._known[entry.id].digest == entry.digest:
                self.notes[_REPEATED] += 1
            else:
                self._reject(entry)
        if kept := new | grown:
            whole = len(kept) == len(part.entries)
            self._change.add_tables((part if whole else keeping(part, kept)).tables)

    def _grown(self, part: Part, changed: list[PartEntry]) -> Iterator[str]:
        held = self._change.so_far().traces.only(entry.id for entry in changed)
        shard = TraceShard(part.tables["traces/sessions"], part.tables["traces/steps"])
        before, now = ({one.id: one for one in each.sessions()} for each in (held, shard))
        for entry in changed:
            old, new = before[entry.id], now[entry.id]
            if _continues(new, old) or self._from_grown_file(entry):
                self.notes[_GROWN] += 1
                self.steps += max(0, len(new.steps) - len(old.steps))
                self._known[entry.id] = entry
                yield entry.id
            elif _continues(old, new):
                self.notes[_OUTDATED] += 1
            else:
                self._reject(entry)

    def _from_grown_file(self, entry: PartEntry) -> bool:
        """A log with more lines is the same log, even if those lines change how it is read."""
        old, new = (self._change.inputs[one.source] for one in (self._known[entry.id], entry))
        return (
            entry.id not in self._met
            and old.options == new.options
            and bytes.fromhex(old.sha256) in self._line_digests(Path(new.path))
        )

    def _reject(self, entry: PartEntry) -> None:
        earlier, inputs = self._known[entry.id], self._change.inputs
        where = ", ".join(filter(None, [inputs[earlier.source].path, earlier.place]))
        cause = (
            f'the id "{entry.id}" is also that of a session with other contents or labels'
            f" ({where}). Keep both with --prefix, or import into a new store."
        )
        rejected = Rejected(inputs[entry.source].path, entry.place, cause)
        self.rejected.append((entry.source, rejected))


def _continues(longer: Session, shorter: Session) -> bool:
    """Whether it is the same run with more steps. The last step may have been half written."""
    count = len(shorter.steps)
    if len(longer.steps) <= count or longer.input != shorter.input:
        return False
    if shorter.task and shorter.task != longer.task:
        return False
    if not count:
        return True
    last, whole = shorter.steps[-1], longer.steps[count - 1]
    return (
        list(map(_said, shorter.steps[:-1])) == list(map(_said, longer.steps[: count - 1]))
        and (whole.role, whole.calls[: len(last.calls)]) == (last.role, last.calls)
        and whole.text.startswith(last.text)
    )


def _said(step: Step) -> object:
    return step.role, step.text, step.calls, step.observation


def _digests_by_line(path: Path) -> set[bytes]:
    """The SHA-256 of the file up to the end of each line, with and without its line break."""
    running, digests = hashlib.sha256(), set()
    with path.open("rb") as file:
        for line in file:
            text = line.rstrip(b"\r\n")
            for piece in (text, line[len(text) :]):
                running.update(piece)
                digests.add(running.digest())
    return digests


def _retire(change: StoreChange, ids: set[str]) -> None:
    """Take sessions out. Their labels stay, set aside, since they judged a shorter session."""
    for name in list(change.files):
        table = name.rpartition("-")[0]
        theirs = pl.col(session_column(table)).is_in(list(ids))
        rows = scan_files([change.before.path / name])
        if not rows.select(theirs.any()).collect().item():
            continue
        if table.startswith("labels/"):
            stale = pl.when(theirs).then(pl.lit(_STALE_LABEL))
            change.rewrite(name, rows.with_columns(problem=pl.coalesce("problem", stale)).collect())
        else:
            change.rewrite(name, rows.filter(~theirs).collect())
