"""Changes to a store, which take effect together when its manifest is replaced."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import polars as pl

from witnesslab.records.documents import write_document
from witnesslab.records.files import make_private_folder, require_empty_folder, write_atomic
from witnesslab.records.locks import LOCK, locked
from witnesslab.traces.store.freezes import keep_snapshot, snapshot_tables
from witnesslab.traces.store.manifest import MANIFEST, StoreManifest
from witnesslab.traces.store.reading import Store, is_store, open_store, store_of
from witnesslab.traces.store.tables import to_frame, to_parquet


class StoreChange:
    """New parts and inputs, which no reader sees until the change is committed."""

    def __init__(self, path: Path) -> None:
        self.before = open_store(path) if is_store(path) else store_of(path, StoreManifest())
        self.inputs = list(self.before.manifest.inputs)
        self.files = dict(self.before.manifest.files)
        self.written: set[str] = set()
        used = [
            int(Path(name).stem.rpartition("-")[2])
            for name in {*self.files, *snapshot_tables(path)}
        ]
        self._numbers = count(max(used, default=-1) + 1)

    @property
    def altered(self) -> bool:
        old = self.before.manifest
        return (tuple(self.inputs), self.files) != (old.inputs, old.files)

    def so_far(self) -> Store:
        """The store as it would be if the change ended here."""
        manifest = StoreManifest(inputs=tuple(self.inputs), files=dict(self.files))
        return store_of(self.before.path, manifest)

    def add_tables(self, tables: dict[str, bytes]) -> None:
        self.files |= dict(self._write(table, content) for table, content in tables.items())

    def rewrite(self, name: str, rows: pl.DataFrame) -> None:
        """Put a new file in this one's place, since the tables' files are paired by position."""
        new = self._write(name.rpartition("-")[0], to_parquet(rows))
        self.files = dict(new if each[0] == name else each for each in self.files.items())

    def add_records(self, table: str, records: Iterable[object]) -> None:
        if (rows := to_frame(table, records)).height:
            self.add_tables({table: to_parquet(rows)})

    def drop(self, table: str) -> None:
        self.files = {name: one for name, one in self.files.items() if not name.startswith(table)}

    def _write(self, table: str, content: bytes) -> tuple[str, str]:
        name = f"{table}-{next(self._numbers):06d}.parquet"
        path = self.before.path / name
        path.parent.mkdir(mode=0o700, exist_ok=True)
        self.written.add(name)
        write_atomic(path, content, private=True)
        return name, hashlib.sha256(content).hexdigest()


@contextmanager
def changing(path: Path) -> Iterator[StoreChange]:
    """Change a store, or make one. After an error it is as it was, as it is to frozen studies."""
    # The lock file marks a folder that an interrupted first import left behind.
    fresh = not is_store(path) and not (path / LOCK).exists()
    if fresh:
        require_empty_folder(path)
        make_private_folder(path)
    with locked(path, wait=False):
        change = StoreChange(path)
        try:
            yield change
            if change.altered:
                keep_snapshot(change.before)
        except BaseException:
            for name in change.written:
                (path / name).unlink(missing_ok=True)
            if fresh:
                shutil.rmtree(path)
            raise
        if change.altered:
            write_document(path / MANIFEST, change.so_far().manifest, private=True)
        if unused := {*change.before.manifest.files, *change.written} - change.files.keys():
            for name in unused - snapshot_tables(path):
                (path / name).unlink()
