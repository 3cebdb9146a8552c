"""Whether a study's files, store, protocol and results are as they were recorded."""

from pathlib import Path

from witnesslab.claims.ledger import Ledger
from witnesslab.claims.protocol.frozen import read_frozen
from witnesslab.records.digests import changed_files, digest_of
from witnesslab.records.documents import read_document
from witnesslab.traces.store import MANIFEST as STORE_MANIFEST
from witnesslab.traces.store import Store, StoreManifest
from witnesslab.traces.store.freezes import FREEZE, store_ledger
from witnesslab.traces.study.formats import (
    COMMITMENT,
    LEDGER,
    MANIFEST,
    Commitment,
    Split,
    StudyManifest,
)

RESULT = "result"


def traces_digest(manifest: StoreManifest) -> str:
    """Binds the sessions alone, so that labels and declared ids can follow until the freeze."""
    files = manifest.files
    return digest_of([digest for name, digest in files.items() if name.startswith("traces/")])


def changes(
    path: Path, split: Split, manifest: StudyManifest | None, store: Store, ledger: Ledger
) -> list[str]:
    """One message, naming the file, for each thing that differs from the record."""
    results = {entry.purpose: entry.key for entry in ledger.within(RESULT)}
    problems = changed_files(path, split.files | results | (manifest.files if manifest else {}))
    frozen_as = [entry.key for entry in ledger.within(FREEZE)]
    if frozen_as != ([manifest.digest] if manifest else []):
        problems.append(f"{path / MANIFEST}: is not the manifest that {path / LEDGER} records.")
    if split.store_ledger and not store_ledger(store).holds(split.store_ledger):
        problems.append(f"{store.path / LEDGER}: has lost entries since the split.")
    if manifest:
        problems += _since_freeze(path, manifest, store)
    elif traces_digest(store.manifest) != split.traces_digest:
        problems.append(
            f"{store.path / STORE_MANIFEST}: has other sessions than were split. To keep this"
            f" assignment, run `witnesslab traces split` with --extend {path}."
        )
    return problems


def _since_freeze(path: Path, manifest: StudyManifest, store: Store) -> list[str]:
    problems = []
    if store.digest != manifest.store_digest:
        problems.append(f"{store.path / STORE_MANIFEST}: the store has changed since the freeze.")
    if store_ledger(store).find(FREEZE, manifest.digest) is None:
        problems.append(f"{store.path / LEDGER}: has lost entries since the freeze.")
    commitment = path / COMMITMENT
    if not commitment.is_file():
        problems.append(f"{commitment}: this bound file is missing.")
    elif read_document(commitment, Commitment).manifest_digest != manifest.digest:
        problems.append(f"{commitment}: commits to another manifest.")
    if manifest.protocol:
        protocol = (path.resolve() / manifest.protocol).resolve()
        if not protocol.is_file():
            problems.append(f"{protocol}: this bound file is missing.")
        elif read_frozen(protocol).digest != manifest.protocol_digest:
            problems.append(f"{protocol}: was amended after the study was frozen.")
    return problems
