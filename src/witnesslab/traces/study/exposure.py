"""A store's own ledger: which sessions were scored against labels."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from witnesslab.claims.ledger import Entry, record_look, start_ledger
from witnesslab.traces.store import Store
from witnesslab.traces.store.freezes import LEDGER, store_ledger

_SCORING = "scoring"


def record_exposure(store: Store, *, key: str, purpose: str) -> Entry:
    """Record, before it happens, that all sessions in this view are scored against labels."""
    return record_in_store(store, _SCORING, key, purpose, store.traces.session_table()["id"])


def exposed_sessions(store: Store, *, apart_from: Collection[str] = ()) -> set[str]:
    """The sessions scored so far, leaving out the entries with these keys."""
    entries = store_ledger(store).within(_SCORING)
    counted = [each for each in entries if each.key not in apart_from]
    return {session for entry in counted for session in entry.exposed}


def relative_path(target: Path, folder: Path) -> str:
    """A path that stays right when both are moved together."""
    return Path(os.path.relpath(target.resolve(), folder.resolve())).as_posix()


def record_in_store(
    store: Store, scope: str, key: str, purpose: str, exposed: Iterable[str]
) -> Entry:
    start_ledger(store.path / LEDGER, private=True)
    return record_look(store.path / LEDGER, scope=scope, key=key, purpose=purpose, exposed=exposed)
