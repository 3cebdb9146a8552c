"""Excel workbooks: the one sheet that has the wanted columns."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import fastexcel
import polars as pl

from witnesslab.records.errors import InputError, some_of
from witnesslab.records.tables.columns import Column, Layout, find_header, locate
from witnesslab.records.tables.limits import HEADER_WITHIN_ROWS
from witnesslab.records.tables.rows import Row
from witnesslab.records.tables.workbook_archive import ShownCells, survey

_DAMAGE = (
    *(fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError, ExpatError, ValueError),
    *(OSError, EOFError, LookupError, RuntimeError),  # a part is cut short, missing or encrypted
)
# The library gives every date a time, and every time of day a date.
_UNUSED_PART = r"^(?:(?<date>[\d-]{10}) 00:00:00|(?:1899-12-3\d|1904-01-01) (?<time>[\d:]{8}))$"


def read_workbook(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    try:
        shown = survey(path)
        book = fastexcel.read_excel(path.read_bytes())
        sheets = {name: _cells(book, name, shown[name]) for name in shown}
    except _DAMAGE as error:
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


def _cells(book: fastexcel.ExcelReader, name: str, shown: ShownCells) -> pl.DataFrame:
    """Every cell as text, as a CSV export would have it."""
    as_text = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for about, texts, exact in zip(
        as_text.selected_columns, as_text.to_polars(), numbers, strict=True
    ):
        # As text, the library rounds numbers to nine places, and leaves errors empty.
        is_rounded = (texts.cast(pl.Float64, strict=False) != exact).fill_null(False)
        texts = exact.cast(pl.String).zip_with(is_rounded, texts).fill_null("")
        texts = texts.str.replace(_UNUSED_PART, "${date}${time}")
        own = {row: text for (row, at), text in shown.items() if at == about.absolute_index}
        columns.append(texts.scatter(list(own), list(own.values())) if own else texts)
    return pl.DataFrame(columns)
