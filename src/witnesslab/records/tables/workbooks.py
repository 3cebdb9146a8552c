"""Excel workbooks: the one sheet that has the wanted columns."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import fastexcel
import polars as pl

from witnesslab.records.errors import InputError, some_of
from witnesslab.records.tables.columns import Column, Layout, find_header, locate
from witnesslab.records.tables.limits import (
    HEADER_WITHIN_ROWS,
    MAX_FILE_BYTES,
    MAX_WORKBOOK_CELLS,
)
from witnesslab.records.tables.rows import Row


def read_workbook(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    try:
        _require_within_limits(path)
        book = fastexcel.read_excel(path)
        sheets = {name: _cells(book, name) for name in book.sheet_names}
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError.at(path, None, f"can't be read as an xlsx workbook: {cause}.") from None
    openings = {name: cells.head(HEADER_WITHIN_ROWS).rows() for name, cells in sheets.items()}
    found = find_header(path, openings, columns)
    name, index = found[0]
    unit = "row" if len(sheets) == 1 else f'sheet "{name}", row'
    header = openings[name][index]
    layout = Layout(path, unit, header, locate(path, f"{unit} {index + 1}", header, columns))
    if len(found) > 1:
        names = some_of([f'"{name}"' for name, _ in found])
        raise InputError.at(path, None, f"the sheets {names} all fit. Save one of them alone.")
    for number, cells in enumerate(sheets[name].slice(index + 1).iter_rows(), index + 2):
        if "".join(cells).strip():
            yield Row(layout, number, cells)


def _cells(book: fastexcel.ExcelReader, sheet: str) -> pl.DataFrame:
    texts = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
    return texts.fill_null("")


def _require_within_limits(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError.at(
                path, None, f"unpacks to over {MAX_FILE_BYTES >> 20:,} MiB. Save it as CSV."
            )
        parts = (name for name in archive.namelist() if "worksheets/" in name)
        if sum(_span(archive.read(name)) for name in parts) > MAX_WORKBOOK_CELLS:
            raise InputError.at(
                path,
                None,
                f"spans over {MAX_WORKBOOK_CELLS:,} cells."
                " Delete stray cells far from the table, or save it as CSV.",
            )


def _span(sheet: bytes) -> int:
    """Rows times columns. The library allocates them all, however few are filled."""
    letters = set(re.findall(rb' r="([A-Z]+)[0-9]+"[^>/]*>', sheet))
    rows = re.findall(rb' r="([0-9]{1,18})"[^>/]*>', sheet)
    width = max((_column_number(name) for name in letters), default=0)
    return width * max(map(int, rows), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:9])))
