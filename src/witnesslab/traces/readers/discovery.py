"""Finds the files to import, and the format of each."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from witnesslab.records.errors import InputError
from witnesslab.records.plugins import load_plugin
from witnesslab.traces.readers.json_records import parse, raw_records
from witnesslab.traces.readers.reader import MISFITS, Reader, cause_of
from witnesslab.traces.store import is_store

SUFFIXES = frozenset([".json", ".jsonl", ".ndjson", ".traj", ".eval"])
_RECORDS_TRIED = 50
_BUILT = ["big_bench_mistake", "native", "tau_bench"]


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
    return Path(path.name.lower().removesuffix(".gz")).suffix


def recognise(path: Path, forced: str | None) -> tuple[str, bool]:
    """The file's format, and whether the whole file is one session."""
    if suffix_of(path) == ".eval" and forced is None:
        return "inspect", False
    readers: dict[str, Reader] = {
        name: load_plugin("reader", name) for name in ([forced] if forced else _BUILT)
    }
    ordered = sorted(readers.items(), key=lambda named: named[1].general)
    records = readers[forced].records if forced else raw_records
    first_fault, seen = None, False
    for place, text in islice(records(path), _RECORDS_TRIED):
        try:
            record = parse(text)
        except MISFITS as error:
            first_fault = first_fault or InputError.at(path, place, cause_of(error))
            continue
        seen = True
        for name, reader in ordered:
            if _recognises(reader, record):
                return name, reader.whole_file(record)
    if forced:
        return forced, readers[forced].whole_file(None)
    if not seen:
        raise first_fault or UnrecognisedError.at(path, None, "holds no records.")
    raise UnrecognisedError.at(
        path,
        None,
        'is in no known trace format (native records need "id" and "steps").'
        " Name one with --format, or its fields with --map.",
    )


def _recognises(reader: Reader, record: Any) -> bool:
    with suppress(*MISFITS):
        return reader.recognises(record)
    return False


def _walk(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_file():
            yield path
        elif path.is_dir() and not (path.is_symlink() or is_store(path) or path.name == ".git"):
            yield from _walk(path)
