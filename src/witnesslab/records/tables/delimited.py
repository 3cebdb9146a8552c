"""CSV and TSV: reading with any common separator, and writing that no spreadsheet executes."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.files import atomic_writer
from witnesslab.records.tables.columns import Column, Layout, find_header, locate
from witnesslab.records.tables.limits import HEADER_WITHIN_ROWS, MAX_CELL_CHARACTERS
from witnesslab.records.tables.rows import Row

# Text that already starts with the guarding apostrophe gets one more, so reading can undo it.
_needs_guard = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])").match
_TRUTH_VALUE = re.compile(r"(?<![^,])(?:True|False)(?=[,\r])")


def read_delimited(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    separators = ",;\t|" if path.suffix.lower() == ".csv" else "\t,;|"
    openings = {separator: _opening(path, separator) for separator in separators}
    separator, index = find_header(path, openings, columns)[0]
    # Plain TSV has no quoting, so its cells can open with a quotation mark that is just text.
    quoted = separator != "\t" or _quotes_pair_up(path)
    records = enumerate(_records(path, separator, quoted=quoted), 1)
    number, is_ours = 0, cache(partial(_is_as_written, path))
    try:
        number, header = next(islice(records, index, None))
        positions = locate(path, f"row {number}", header, columns)
        layout = Layout(path, "row", header, positions, decimal_comma_likely=separator == ";")
        width = len(header)
        for number, cells in records:
            joined = "".join(cells)
            if not joined or joined.isspace() or joined == "```":
                continue
            if "'" in joined and (plain := [*map(_unguarded, cells)]) != cells and is_ours():
                cells = plain
            if len(cells) != width:
                cells = _fitted(Row(layout, number, cells), width, quoted=quoted)
            yield Row(layout, number, cells)
    except csv.Error as error:
        raise InputError.at(
            path,
            f"row {max(number, index) + 1}",
            f'{error}. A cell that opens with " must close with it, and double any " inside.',
        ) from None


def write_csv(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], *, private: bool = False
) -> None:
    """Write UTF-8 CSV atomically. Text that a spreadsheet would run as a formula gets a leading
    apostrophe, which `read_table` removes. None is an empty cell, and a list is JSON."""
    with atomic_writer(path, private=private) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        # Quoting all text keeps its leading spaces, and keeps it whole under any separator.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_guarded, header))
        writer.writerows(map(_guarded, row) for row in rows)
        text.detach()


def _is_as_written(path: Path) -> bool:
    """Whether the file has the very form of `write_csv`. In any other, an apostrophe is text."""
    with path.open(encoding="utf-8", newline="") as file:
        if not re.fullmatch(r'"(?:[^"]|""|",")*"\r\n', file.readline()):
            return False
        # This reading makes a number of every unquoted cell, which a truth value isn't.
        lines = (_TRUTH_VALUE.sub("0", line) for line in file)
        try:
            cells = chain.from_iterable(csv.reader(lines, quoting=csv.QUOTE_NONNUMERIC))
            return not any(isinstance(c, str) and c[:1] != "'" and _needs_guard(c) for c in cells)
        except (ValueError, csv.Error):
            return False


def _records(
    path: Path, separator: str, *, quoted: bool = True, strict: bool = True
) -> Iterator[list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        yield from csv.reader(
            file,
            delimiter=separator,
            quotechar='"' if quoted else None,
            skipinitialspace=True,
            strict=strict,
        )


def _quotes_pair_up(path: Path) -> bool:
    try:
        deque(_records(path, "\t"), maxlen=0)
    except csv.Error:
        return False
    return True


def _opening(path: Path, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    # A wrong separator can misread quotes. With the right one, the full read reports the fault.
    with suppress(csv.Error):
        rows.extend(islice(_records(path, separator, strict=False), HEADER_WITHIN_ROWS))
    # Unsplit, the line `session,id` would pass for the heading `session id`.
    return [[re.sub(r"[,;\t|](?=.)", "0", cell) for cell in row] for row in rows]


def _fitted(row: Row, width: int, *, quoted: bool) -> list[str]:
    # Where quotes don't pair up, a short row may be the rest of a quoted cell.
    if "".join(row.cells[width:]).strip() or (len(row.cells) < width and not quoted):
        raise row.error(
            f"has {len(row.cells)} cells, but the header has {width}."
            " Put quotes around text that holds the separator."
        )
    return [*row.cells[:width], *[""] * (width - len(row.cells))]


class _Blank(int):
    """Written as an empty cell without quotes, which readers take for missing and not for text."""

    def __str__(self) -> str:
        return ""


def _guarded(value: object) -> object:
    if value is None:
        return _Blank()
    if isinstance(value, int | float):
        return value
    if isinstance(value, list | tuple | dict):
        return msgspec.json.encode(value).decode()
    text = str(value)
    return f"'{text}" if _needs_guard(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell) else cell
