"""What a store's sessions have been used for, as far as its ledger knows."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from witnesslab.claims.ledger import Entry
from witnesslab.traces.store import Store
from witnesslab.traces.store.freezes import store_ledger
from witnesslab.traces.study.exposure import exposed_sessions, record_in_store, relative_path
from witnesslab.traces.study.integrity import traces_digest
from witnesslab.traces.study.withholding import Hold, holds_on

_SPLIT = "split"


class StoreHistory(NamedTuple):
    holds: list[Hold]
    scored: set[str]  # against labels
    developed: set[str]  # in a frozen study's development split
    drafted: set[str]  # in the development split of any study that the store has outgrown
    seen: set[str]  # all that a new test should avoid: these, and frozen studies' calibration


def history_of(store: Store) -> StoreHistory:
    """A split that was never frozen counts once the store has grown: until then it is a draft."""
    holds, scored, now = holds_on(store), exposed_sessions(store), traces_digest(store.manifest)
    outgrown = (each for each in recorded_splits(store) if not each.key.startswith(now))
    drafted = {session for each in outgrown for session in each.exposed}
    developed, seen = set[str](), scored | drafted
    for hold in holds:
        assigned = set(hold.snapshot.traces.session_table()["id"])
        developed |= assigned - hold.sessions
        seen |= assigned - hold.test_sessions
    return StoreHistory(holds, scored, developed, drafted, seen)


def record_split(store: Store, study: Path, development: Iterable[str]) -> None:
    entries, place = store_ledger(store).entries, relative_path(study, store.path)
    key = f"{traces_digest(store.manifest)} {len(entries)}"
    with suppress(OSError):  # a read-only store can be split, and can't grow
        record_in_store(store, _SPLIT, key, place, development)


def recorded_splits(store: Store) -> list[Entry]:
    """Each study's development sessions. A split replaces its folder's draft on the same traces."""
    entries = store_ledger(store).within(_SPLIT)
    return list({(each.purpose, each.key.split()[0]): each for each in entries}.values())
