"""A store's own ledger: which sessions were scored against labels, and which studies froze it."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from witnesslab.claims.ledger import Entry, Ledger, read_ledger, record_look, start_ledger
from witnesslab.traces.store import Store
from witnesslab.traces.study.formats import LEDGER

EXPOSURE_WARNING = (
    "Scoring against labels goes in the store's ledger, and the groups scored can't serve in a"
    " confirmatory test afterwards. To keep a test split clean, run `traces split` first and score"
    " the study."
)

_SCORING, _FREEZE = "scoring", "freeze"


def record_exposure(store: Store, *, key: str, purpose: str) -> Entry:
    """Record, before it happens, that all sessions in this view are scored against labels."""
    return _record(store, _SCORING, key, purpose, store.traces.session_table()["id"])


def exposed_sessions(store: Store, *, apart_from: Collection[str] = ()) -> set[str]:
    """The sessions scored so far, leaving out the entries with these keys."""
    entries = store_ledger(store).within(_SCORING)
    counted = [each for each in entries if each.key not in apart_from]
    return {session for entry in counted for session in entry.exposed}


def record_freeze(store: Store, study: Path, digest: str) -> None:
    _record(store, _FREEZE, digest, relative_path(study, store.path), ())


def frozen_studies(store: Store) -> list[Path]:
    """Where the studies of this store were when they were frozen."""
    entries = store_ledger(store).within(_FREEZE)
    return [(store.path.resolve() / entry.purpose).resolve() for entry in entries]


def store_ledger(store: Store) -> Ledger:
    return read_ledger(store.path / LEDGER, missing_ok=True)


def relative_path(target: Path, folder: Path) -> str:
    """A path that stays right when both are moved together."""
    return Path(os.path.relpath(target.resolve(), folder.resolve())).as_posix()


def _record(store: Store, scope: str, key: str, purpose: str, exposed: Iterable[str]) -> Entry:
    start_ledger(store.path / LEDGER, private=True)
    return record_look(store.path / LEDGER, scope=scope, key=key, purpose=purpose, exposed=exposed)
