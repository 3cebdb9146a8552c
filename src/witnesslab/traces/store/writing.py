"""Changes to a store, which take effect together when its manifest is replaced."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from witnesslab.records.documents import write_document
from witnesslab.records.files import make_private_folder, require_empty_folder, write_atomic
from witnesslab.records.locks import LOCK, locked
from witnesslab.traces.store.manifest import MANIFEST, StoreManifest
from witnesslab.traces.store.reading import is_store, open_store, store_of
from witnesslab.traces.store.tables import to_frame, to_parquet


class StoreChange:
    """New parts and inputs, which no reader sees until the change is committed."""

    def __init__(self, path: Path) -> None:
        self.before = open_store(path) if is_store(path) else store_of(path, StoreManifest())
        self.inputs = list(self.before.manifest.inputs)
        self.files = dict(self.before.manifest.files)
        used = [int(Path(name).stem.rpartition("-")[2]) for name in self.files]
        self._numbers = count(max(used, default=-1) + 1)

    @property
    def altered(self) -> bool:
        old = self.before.manifest
        return (tuple(self.inputs), self.files) != (old.inputs, old.files)

    def add_tables(self, tables: dict[str, bytes]) -> None:
        for table, content in tables.items():
            name = f"{table}-{next(self._numbers):06d}.parquet"
            path = self.before.path / name
            path.parent.mkdir(mode=0o700, exist_ok=True)
            self.files[name] = hashlib.sha256(content).hexdigest()
            write_atomic(path, content, private=True)

    def add_records(self, table: str, records: Iterable[object]) -> None:
        if (rows := to_frame(table, records)).height:
            self.add_tables({table: to_parquet(rows)})

    def drop(self, table: str) -> None:
        self.files = {name: one for name, one in self.files.items() if not name.startswith(table)}


@contextmanager
def changing(path: Path) -> Iterator[StoreChange]:
    """Change a store, or make one. After an error it is as it was."""
    # The lock file marks a folder that an interrupted first import left behind.
    fresh = not is_store(path) and not (path / LOCK).exists()
    if fresh:
        require_empty_folder(path)
        make_private_folder(path)
    with locked(path, wait=False):
        change = StoreChange(path)
        try:
            yield change
        except BaseException:
            for name in change.files.keys() - change.before.manifest.files.keys():
                (path / name).unlink(missing_ok=True)
            if fresh:
                shutil.rmtree(path)
            raise
        if change.altered:
            manifest = StoreManifest(inputs=tuple(change.inputs), files=change.files)
            write_document(path / MANIFEST, manifest, private=True)
        for name in change.before.manifest.files.keys() - change.files.keys():
            (path / name).unlink()
