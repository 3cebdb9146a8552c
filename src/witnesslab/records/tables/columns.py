"""The columns that a caller wants, and where a file's header puts them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import msgspec

from witnesslab.records.errors import InputError, some_of

T = TypeVar("T")


class Column(msgspec.Struct, frozen=True):
    """A wanted column. If a file has several of its names, the earliest listed is read."""

    name: str
    aliases: tuple[str, ...] = ()
    required: bool = True


class Layout(msgspec.Struct, frozen=True):
    """What the rows under one header share."""

    path: Path
    unit: str  # what a row is called in a message: "row", "line" or "item"
    header: Sequence[str]
    positions: Mapping[str, int | None]  # None for an optional column that the file lacks
    decimal_comma_likely: bool = False


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A name without its case, spacing and punctuation: `Valid until` equals `valid_until`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(
    path: Path, openings: Mapping[T, Sequence[Sequence[str]]], columns: Sequence[Column]
) -> list[tuple[T, int]]:
    """The readings of a file (separators, sheets) whose header fits best, each with its index."""
    fits = {}
    for reading, rows in openings.items():
        if filled := [index for index, row in enumerate(rows) if any(row)]:
            index = max(filled, key=lambda index: _fit(rows[index], columns))
            fits[reading, index] = _fit(rows[index], columns)
    if not fits:
        raise InputError.at(path, None, "is empty. It needs a header row and the rows under it.")
    best = max(fits.values())
    return [found for found, fit in fits.items() if fit == best]


def locate(
    path: Path, place: str, header: Sequence[str], columns: Sequence[Column]
) -> dict[str, int | None]:
    """The position of each wanted column, refusing a header that lacks or repeats one."""
    names = [folded(cell) for cell in header]
    positions: dict[str, int | None] = {}
    for column in columns:
        name = next((name for name in _names(column) if name in names), None)
        if name is None and column.required:
            also = f" (or {some_of(_quoted(column.aliases))})" if column.aliases else ""
            found = some_of(_quoted(cell for cell in header if cell), 12) or "nothing"
            raise InputError.at(path, place, f'no column is "{column.name}"{also}. Found: {found}.')
        if name and names.count(name) > 1:
            raise InputError.at(path, place, f'"{column.name}" heads two columns. Rename one.')
        positions[column.name] = None if name is None else names.index(name)
    return positions


def _fit(row: Sequence[str], columns: Sequence[Column]) -> tuple[int, int]:
    names = {folded(cell) for cell in row if len(cell) < 200}
    found = [column for column in columns if not names.isdisjoint(_names(column))]
    return sum(column.required for column in found), len(found)


def _names(column: Column) -> list[str]:
    return [folded(name) for name in (column.name, *column.aliases)]


def _quoted(names: Iterable[str]) -> list[str]:
    return [f'"{name[:40]}"' for name in names]
