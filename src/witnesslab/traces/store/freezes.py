"""The store's ledger, the freezes in it, and the snapshot that each frozen study goes on reading.

A table's file never changes, so a snapshot is only an earlier manifest and the files that it names.
"""

from pathlib import Path

from witnesslab.claims.ledger import Entry, Ledger, read_ledger, record_look
from witnesslab.records.digests import require_unchanged
from witnesslab.records.documents import read_document
from witnesslab.records.files import write_atomic
from witnesslab.traces.store.manifest import MANIFEST, StoreManifest
from witnesslab.traces.store.reading import Store, open_store, store_of

LEDGER, FREEZE = "ledger.json", "freeze"

_SNAPSHOT, _FOLDER = "snapshot", "snapshots"


def store_ledger(store: Store) -> Ledger:
    return read_ledger(store.path / LEDGER, missing_ok=True)


def open_snapshot(path: Path, digest: str) -> Store:
    """The store as it was when it had this digest or, if it kept no such state, as it is."""
    file = _snapshot_file(path, digest)
    if not file.is_file():
        return open_store(path)
    manifest = read_document(file, StoreManifest)
    require_unchanged(path, manifest.files)
    return store_of(path, manifest)


def as_frozen(store: Store, ledger: Ledger, freeze: Entry) -> Store:
    """The store as one of the freezes in its ledger found it."""
    kept = ledger.find(_SNAPSHOT, freeze.key)
    if kept is None:
        return store
    file = _snapshot_file(store.path, kept.purpose)
    return store_of(store.path, read_document(file, StoreManifest))


def keep_snapshot(store: Store) -> None:
    """Before a change, keep this state for the studies that were frozen since the last one."""
    ledger = store_ledger(store)
    for freeze in ledger.within(FREEZE):
        if not ledger.find(_SNAPSHOT, freeze.key):
            file = _snapshot_file(store.path, store.digest)
            file.parent.mkdir(mode=0o700, exist_ok=True)
            write_atomic(file, (store.path / MANIFEST).read_bytes(), private=True)
            record_look(store.path / LEDGER, scope=_SNAPSHOT, key=freeze.key, purpose=store.digest)


def snapshot_tables(path: Path) -> set[str]:
    """The files that some snapshot needs, whether or not the store still does."""
    kept = (read_document(file, StoreManifest) for file in (path / _FOLDER).glob("*.json"))
    return {name for manifest in kept for name in manifest.files}


def _snapshot_file(path: Path, digest: str) -> Path:
    return path / _FOLDER / f"{Path(digest).name}.json"
