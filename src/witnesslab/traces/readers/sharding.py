"""Cuts files into shards of whole sessions, never holding more than a shard in memory."""

import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.traces.readers.json_records import RawRecord, parse
from witnesslab.traces.readers.parsing import FilePiece, ParseOptions, reader_for
from witnesslab.traces.readers.reader import MISFITS, Reader, cause_of
from witnesslab.traces.store.manifest import Rejected

SHARD_CHARACTERS = 8 * 2**20
MAX_SESSION = 2**30


class PlannedFile(msgspec.Struct, frozen=True):
    """A file to read, with its index among the store's inputs."""

    source: int
    path: Path
    format: str
    whole_file: bool


def shards_of(
    files: list[PlannedFile],
    options: ParseOptions,
    scratch: Path,
    rejected: list[tuple[int, Rejected]],
) -> Iterator[list[FilePiece]]:
    """Shards in file order. Records that can't be given to a session are added to `rejected`."""
    shard, size = [], 0
    for unit in _units(files, options, scratch, rejected):
        shard.append(unit)
        size += sum(len(text) for _, text in unit.records)
        if size >= SHARD_CHARACTERS:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def _units(
    files: list[PlannedFile],
    options: ParseOptions,
    scratch: Path,
    rejected: list[tuple[int, Rejected]],
) -> Iterator[FilePiece]:
    scattered: dict[str, list[PlannedFile]] = {}
    readers = {name: reader_for(name, options) for name in {file.format for file in files}}
    context: dict[Path, RawRecord] = {}
    for name, reader in readers.items():
        context |= reader.context([file.path for file in files if file.format == name])
    for file in files:
        reader, name = readers[file.format], str(file.path)
        if reader.pieces:
            scattered.setdefault(file.format, []).append(file)
        elif file.whole_file:
            records = [context[file.path]] if file.path in context else []
            records += _bounded(reader.records(file.path), name)
            yield FilePiece(file.source, name, file.format, 0, records)
        else:
            for number, record in enumerate(reader.records(file.path), 1):
                yield FilePiece(file.source, name, file.format, number, [record])
    for name, alike in scattered.items():
        yield from _gathered(alike, readers[name], scratch, rejected)


def _bounded(records: Iterable[tuple[str, str]], file: str) -> list[tuple[str, str]]:
    held, size = [], 0
    for record in records:
        if (size := size + len(record[1])) > MAX_SESSION:
            raise InputError.at(file, record[0], "one session is over the limit of 1 GB.")
        held.append(record)
    return held


def _gathered(
    files: list[PlannedFile], reader: Reader, scratch: Path, rejected: list[tuple[int, Rejected]]
) -> Iterator[FilePiece]:
    """Bring each session's pieces together on disk, inside the store's private folder."""
    by_source = {file.source: file for file in files}
    with (
        tempfile.TemporaryDirectory(dir=scratch, prefix=".pieces-") as folder,
        closing(sqlite3.connect(Path(folder) / "pieces")) as database,
    ):
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            "CREATE TABLE pieces (session, source, place, text); CREATE INDEX i ON pieces (session)"
        )
        database.executemany(
            "INSERT INTO pieces VALUES (?, ?, ?, ?)", _pieces(files, reader, rejected)
        )
        rows = database.execute("SELECT * FROM pieces ORDER BY session, rowid")
        for number, group in groupby(rows, lambda row: row[0]):
            pieces = list(group)
            first = by_source[pieces[0][1]]
            records = [
                (place if source == first.source else f"{place} of {by_source[source].path}", text)
                for _, source, place, text in pieces
            ]
            yield FilePiece(first.source, str(first.path), first.format, number, records)


def _pieces(
    files: list[PlannedFile], reader: Reader, rejected: list[tuple[int, Rejected]]
) -> Iterator[tuple[int, int, str, str]]:
    assert reader.pieces
    numbers: dict[str, int] = {}
    for file in files:
        for place, text in reader.records(file.path):
            try:
                record = parse(text)
                for key, piece in list(reader.pieces(record, file.path)):
                    own = text if piece is record else msgspec.json.encode(piece).decode()
                    yield numbers.setdefault(key, len(numbers) + 1), file.source, place, own
            except MISFITS as error:
                rejected.append((file.source, Rejected(str(file.path), place, cause_of(error))))
