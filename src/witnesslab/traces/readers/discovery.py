"""Finds the files to import, and the format of each."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from witnesslab.records.errors import InputError
from witnesslab.records.plugins import load_plugin, plugin_names
from witnesslab.traces.readers.json_records import (
    PACKINGS,
    RawRecord,
    check_packed,
    parse,
    raw_records,
    unpacked_name,
)
from witnesslab.traces.readers.paths import nested_records
from witnesslab.traces.readers.reader import MISFITS, Reader, cause_of
from witnesslab.traces.store import is_store

SUFFIXES = frozenset([".json", ".jsonl", ".ndjson", ".traj", ".eval", ".parquet"])
TABLES = frozenset([".csv", ".tsv", ".xlsx"])
_RECORDS_TRIED = 50
_CHARACTERS_TRIED = 2**20


class UnrecognisedError(InputError):
    """A well-formed file that holds no traces of a known format."""


def files_in(paths: Iterable[Path]) -> Iterator[tuple[Path, bool]]:
    """Each file in a stable order, and whether the user named it rather than its folder."""
    for path in paths:
        if is_store(path):
            raise InputError.at(path, None, "is a store already. Name the trace files.")
        if path.is_dir():
            yield from ((file, False) for file in _walk(path))
        elif path.is_file():
            yield path, True
        else:
            cause = "is not a regular file. Save it first." if path.exists() else "no such file."
            raise InputError.at(path, None, cause)


def suffix_of(path: Path) -> str:
    return unpacked_name(path).suffix.lower()


def check_packing(path: Path) -> None:
    if path.suffix.lower() in PACKINGS:
        if suffix_of(path) in {*TABLES, ".eval", ".parquet"}:
            raise InputError.at(path, None, "only JSON is read when packed. Unpack it first.")
        check_packed(path)


def recognise(path: Path, forced: str | None, nested: str | None = None) -> tuple[str, bool]:
    """The format of the file, or of its records at `nested`, and whether it is one session."""
    if suffix_of(path) == ".eval" and forced in (None, "inspect"):
        return "inspect", False
    if suffix_of(path) in TABLES and forced is None:
        raise InputError.at(
            path, None, "is a table. Name its columns with --map id=NAME text=NAME."
        )
    names = [forced] if forced else plugin_names("reader")
    readers: dict[str, Reader] = {name: load_plugin("reader", name) for name in names}
    read = readers[forced].records if forced else raw_records
    records = _first_records(path, partial(nested_records, nested) if nested else read)
    for name, reader in sorted(readers.items(), key=lambda named: named[1].generality):
        for record in records:
            if _recognises(reader, record):
                return name, reader.whole_file(record)
    if forced:
        return forced, readers[forced].whole_file(records[0])
    raise UnrecognisedError.at(
        path,
        None,
        'is in no known trace format (native records need "id" and "steps").'
        " Name one with --format, or its fields with --map. Labels go in with `traces label`.",
    )


def _first_records(path: Path, read: Callable[[Path], Iterator[RawRecord]]) -> list[Any]:
    records, size, fault = [], 0, None
    for place, text in islice(read(path), _RECORDS_TRIED):
        try:
            records.append(parse(text))
        except MISFITS as error:
            fault = fault or InputError.at(path, place, cause_of(error))
        if (size := size + len(text)) > _CHARACTERS_TRIED and records:
            break
    if not records:
        raise fault or UnrecognisedError.at(path, None, "holds no records.")
    return records


def _recognises(reader: Reader, record: Any) -> bool:
    try:
        return reader.recognises(record)
    except MISFITS:
        return False


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_file():
            yield path
        elif path.is_dir() and not (path.is_symlink() or is_store(path) or path.name == ".git"):
            yield from _walk(path)
