"""Ratings as they come back: a page's download, or a spreadsheet filled in here or elsewhere."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from witnesslab.records.documents import Document, read_document
from witnesslab.records.errors import InputError
from witnesslab.records.tables import Column, Row, read_table
from witnesslab.review.item_files import item_columns
from witnesslab.review.items import RaterRole

_USUAL_RATERS = [
    f"{word}{mark}"
    for word in ("annotator", "rater", "reviewer", "coder")
    for mark in "123456789abc"
]
_ITEM_CODE = re.compile(r"(?i)r[0-9a-f]{15}")
_RATING_COLUMNS = [
    Column("code", required=False),
    Column("reviewer", ("rater", "annotator", "coder", "rater id", "annotator id"), required=False),
    Column("label", ("rating",), required=False),
    Column("note", ("notes", "comment", "comments"), required=False),
]


class PageRating(msgspec.Struct, frozen=True):
    code: str
    label: str
    note: str = ""
    rated_at: str = ""


class PageNote(msgspec.Struct, frozen=True):
    """What a reviewer left on an item that has no label of theirs."""

    code: str
    note: str = ""
    rated_at: str = ""
    withdrawn: bool = False  # they gave a label, and took it back


class PageDownload(Document, frozen=True, kw_only=True, tag="review-ratings/v1"):
    reviewer: str
    ratings: list[PageRating]
    unrated: tuple[PageNote, ...] = ()


class RaterColumn(msgspec.Struct, frozen=True):
    """A column of labels, and who gave them. With no name, each row says who."""

    column: str
    rater: str
    role: RaterRole


class Sheet(msgspec.Struct, frozen=True):
    rows: list[Row]
    columns: list[RaterColumn]

    def cells(self, row: Row) -> Iterator[RaterColumn]:
        """The columns in which this row has a label."""
        return (column for column in self.columns if row.has(column.column))


def rater_columns(named: Mapping[RaterRole, Sequence[str]]) -> list[RaterColumn]:
    """Columns given as `COLUMN` or `NAME=COLUMN`."""
    return [
        RaterColumn(entry.rpartition("=")[2].strip(), entry.partition("=")[0].strip(), role)
        for role, entries in named.items()
        for entry in entries
    ]


def read_ratings(
    path: Path, named: Sequence[RaterColumn], show: Sequence[str]
) -> PageDownload | Sheet:
    if path.suffix.lower() == ".json" and b'"review-ratings/' in path.read_bytes():
        if named:
            raise InputError.at(
                path, None, "names its own reviewer. Import it without naming columns."
            )
        return read_document(path, PageDownload)
    usual = [] if any(entry.role == "reviewer" for entry in named) else _USUAL_RATERS
    asked = {column.name: column for column in (*item_columns(show), *_RATING_COLUMNS)}
    asked |= {name: Column(name, required=False) for name in usual}
    asked |= {entry.column: Column(entry.column) for entry in named}
    rows = list(read_table(path, asked.values()))
    if not rows:
        raise InputError.at(path, None, "has no rows under its header.")
    found = _unnamed_columns(rows, usual)
    taken = {_position(rows[0], entry.column) for entry in named}
    columns = [*named, *(entry for entry in found if _position(rows[0], entry.column) not in taken)]
    if not columns:
        raise InputError.at(
            path,
            None,
            'has no "reviewer" and "label" columns, and none like "rater1". Name the columns of'
            " labels with --reviewers, --adjudicators or --checkers, as COLUMN or NAME=COLUMN.",
        )
    return Sheet(rows, columns)


def is_coded(row: Row) -> bool:
    """Whether the row is from an exported sheet, and not from a table of program code."""
    return _ITEM_CODE.fullmatch(row.text("code").strip()) is not None


def _unnamed_columns(rows: list[Row], usual: Sequence[str]) -> list[RaterColumn]:
    # Rows of a JSON file can differ in their fields.
    shapes = {id(row.layout): row for row in rows}.values()
    headings = {
        name: row.layout.header[at].strip()
        for row in shapes
        for name in usual
        if (at := _position(row, name)) is not None
    }
    columns = [RaterColumn(name, heading, "reviewer") for name, heading in headings.items()]
    if any(r.has_column("label") and (r.has_column("reviewer") or is_coded(r)) for r in shapes):
        columns.append(RaterColumn("label", "", "reviewer"))
    return columns


def _position(row: Row, column: str) -> int | None:
    return row.layout.positions[column]
