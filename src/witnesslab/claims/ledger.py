"""A tamper-evident list of events, above all of looks at test data.

The file is sealed and each entry's digest covers the one before. A result keeps the digest of its
entry, so putting back an older ledger shows too. Someone who rewrites every file can start a new
history; only a published or signed copy guards against that.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from witnesslab.records.digests import digest_of
from witnesslab.records.documents import Sealed, read_document, write_document
from witnesslab.records.errors import CheckFailedError
from witnesslab.records.locks import locked


class Entry(msgspec.Struct, frozen=True):
    """One event. `scope` is what was looked at, such as "test"; `key` identifies the look."""

    scope: str
    key: str
    purpose: str
    exposed: tuple[str, ...]
    at: datetime
    previous: str
    digest: str = ""


class Ledger(Sealed, frozen=True, kw_only=True, tag="ledger/v1"):
    entries: tuple[Entry, ...] = ()

    def within(self, scope: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.scope == scope]

    def find(self, scope: str, key: str) -> Entry | None:
        return next((entry for entry in self.within(scope) if entry.key == key), None)

    def holds(self, digest: str) -> bool:
        return any(entry.digest == digest for entry in self.entries)


def start_ledger(path: Path, *, private: bool = False) -> None:
    """Create an empty ledger unless there is one, so that its absence later is a finding."""
    if not path.exists():
        write_document(path, Ledger(), private=private)


def read_ledger(path: Path, *, missing_ok: bool = False) -> Ledger:
    if not path.exists():
        if missing_ok:
            return Ledger()
        raise CheckFailedError(f"{path}: this ledger is missing. Restore it.")
    ledger, previous = read_document(path, Ledger), ""
    for number, entry in enumerate(ledger.entries, 1):
        if entry.previous != previous or entry != _with_digest(entry):
            raise CheckFailedError(
                f"{path}, entry {number}: was changed, or one before it removed."
            )
        previous = entry.digest
    return ledger


def record_look(
    path: Path,
    *,
    scope: str,
    key: str,
    purpose: str,
    exposed: Iterable[str] = (),
    limit: int | None = None,
) -> Entry:
    """Add an entry before the look is taken. The same scope and key again is the same look.

    Derive `key` from everything that shapes the result, so that resuming costs nothing and any
    change counts. With `limit`, a look past that many in the scope is refused and not recorded.
    """
    with locked(path, wait=True, is_file=True):
        ledger = read_ledger(path)
        if resumed := ledger.find(scope, key):
            return resumed
        if limit is not None and len(ledger.within(scope)) >= limit:
            raise CheckFailedError(
                f"{path}: the registered looks ({limit}) at {scope} have all been taken."
                " Another needs an amendment to the protocol."
            )
        previous = ledger.entries[-1].digest if ledger.entries else ""
        entry = _with_digest(Entry(scope, key, purpose, tuple(sorted(exposed)), now(), previous))
        private = not path.stat().st_mode & 0o077
        write_document(path, Ledger(entries=(*ledger.entries, entry)), private=private)
        return entry


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _with_digest(entry: Entry) -> Entry:
    blank = msgspec.structs.replace(entry, digest="")
    return msgspec.structs.replace(blank, digest=digest_of(blank))
