"""The one entry for reading a table, whatever its format."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.files import UTF8_BOM, read_jsonl
from witnesslab.records.tables.columns import Column, Layout, locate
from witnesslab.records.tables.delimited import read_delimited
from witnesslab.records.tables.limits import MAX_FILE_BYTES
from witnesslab.records.tables.rows import Row


def read_table(path: Path | str, columns: Iterable[Column | str]) -> Iterator[Row]:
    """Stream the rows under the header that has these columns; a bare name is a required column.

    The extension gives the format. Titles above the header, empty rows and other columns are
    passed over. A file with only a header has no rows: the caller decides whether that is wrong.
    """
    path = Path(path)
    wanted = [Column(column) if isinstance(column, str) else column for column in columns]
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise InputError.at(path, None, f"is over {MAX_FILE_BYTES >> 20:,} MiB. Split it.")
    if size == 0:
        raise InputError.at(path, None, "is empty.")
    try:
        yield from _rows(path, wanted)
    except UnicodeDecodeError:
        raise InputError.at(path, None, "is not UTF-8 text. Save it again as UTF-8.") from None


def _rows(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    match path.suffix.lower():
        case ".csv" | ".tsv" | ".tab" | ".txt":
            return read_delimited(path, columns)
        case ".xlsx" | ".xlsm":
            from witnesslab.records.tables.workbooks import read_workbook

            return read_workbook(path, columns)
        case ".parquet":
            from witnesslab.records.tables.parquet import read_parquet

            return read_parquet(path, columns)
        case ".jsonl" | ".ndjson" | ".json":
            return _json_rows(path, columns)
    raise InputError.at(
        path, None, "a table's name must end in .csv, .tsv, .xlsx, .parquet, .jsonl or .json."
    )


def _json_rows(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    unit, records = _json_records(path)
    layouts: dict[tuple[str, ...], Layout] = {}
    for number, record in records:
        keys = tuple(record)
        if (layout := layouts.get(keys)) is None:
            positions = locate(path, f"{unit} {number}", keys, columns)
            layout = layouts[keys] = Layout(path, unit, keys, positions)
        yield Row(layout, number, tuple(record.values()))


def _json_records(path: Path) -> tuple[str, Iterable[tuple[int, dict[str, Any]]]]:
    with path.open("rb") as file:
        opening = file.read(4096).removeprefix(UTF8_BOM).lstrip()
    if re.match(rb"\{\s*\n", opening):
        raise InputError.at(path, None, "a table needs one object on each line, or a list of them.")
    if not opening.startswith(b"["):
        return "line", read_jsonl(path, dict[str, Any])
    content = path.read_bytes().removeprefix(UTF8_BOM)
    try:
        return "item", enumerate(msgspec.json.decode(content, type=list[dict[str, Any]]), 1)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError.at(path, None, f"{error}.") from None
