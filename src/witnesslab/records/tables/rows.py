"""One row of a table: it knows its place, and gives its cells as typed values."""

import ast
import datetime
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from witnesslab.records.errors import InputError, some_of
from witnesslab.records.tables.columns import Layout, folded
from witnesslab.records.tables.values import parse_date, parse_number

T = TypeVar("T")

_YES_NO = dict.fromkeys(("yes", "y", "true", "t", "1", "1.0"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0", "0.0"), False
)
_is_plain_number = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]+)?").fullmatch


class Row(msgspec.Struct, frozen=True, gc=False):
    """Getters take a wanted column's name. All but `text`, `items` and `raw` refuse an empty
    cell, so ask `has` first where one is allowed."""

    layout: Layout
    position: int  # counted from 1, as a spreadsheet or an editor shows it
    cells: Sequence[Any]

    @property
    def path(self) -> Path:
        return self.layout.path

    @property
    def place(self) -> str:
        return f"{self.layout.unit} {self.position}"

    def error(self, cause: str) -> InputError:
        return InputError.at(self.path, self.place, cause)

    def invalid(self, name: str, why: str) -> InputError:
        """The error `facts.csv, row 41: "name" is VALUE, why`."""
        text = str(self.raw(name)).strip()
        shown = text if len(text) <= 60 else f"{text[:60]}..."
        return self.error(f'"{self._heading(name)}" is {shown}, {why}')

    def has_column(self, name: str) -> bool:
        return self.layout.positions[name] is not None

    def has(self, name: str) -> bool:
        """Whether the cell is there and not blank."""
        value = self.raw(name)
        return bool(value.strip()) if isinstance(value, str) else value is not None

    def raw(self, name: str) -> Any:
        """The cell as stored: any JSON value from a JSON file, otherwise text. None if absent."""
        index = self.layout.positions[name]
        return None if index is None else self.cells[index]

    def others(self) -> dict[str, Any]:
        """The cells of the columns that were not asked for, by heading."""
        wanted = set(self.layout.positions.values())
        return {
            heading.strip(): self.cells[index]
            for index, heading in enumerate(self.layout.header)
            if index not in wanted and heading.strip()
        }

    def text(self, name: str) -> str:
        """The text exactly as written, or "" for an empty or absent cell."""
        value = self.raw(name)
        return value if isinstance(value, str) else self._as_text(name, value)

    def key(self, name: str) -> str:
        """An id, name or label: not empty, without outer spaces, with accents composed."""
        value = self.raw(name)
        if text := (value if isinstance(value, str) else self._as_text(name, value)).strip():
            return text if text.isascii() else unicodedata.normalize("NFC", text)
        if not self.has_column(name):
            raise self.error(f'no column is "{name}". Add it.')
        raise self.error(f'"{self._heading(name)}" is empty. Fill it in, or delete the row.')

    def whole(self, name: str) -> int:
        cell = self.raw(name)
        if type(cell) is int or (type(cell) is str and cell.isdecimal() and len(cell) < 20):
            return int(cell)
        try:
            value = parse_number(self.key(name), point_may_group=True)
        except ValueError as why:
            raise self.invalid(name, str(why)) from None
        if value != int(value):
            raise self.invalid(name, "which is not a whole number.")
        return int(value)

    def number(self, name: str) -> float:
        """A finite number."""
        cell, point_may_group = self.raw(name), self.layout.decimal_comma_likely
        if type(cell) is float or (
            type(cell) is str and not point_may_group and _is_plain_number(cell)
        ):
            return float(cell)
        try:
            return float(parse_number(self.key(name), point_may_group=point_may_group))
        except ValueError as why:
            raise self.invalid(name, str(why)) from None

    def date(self, name: str) -> datetime.date:
        try:
            return parse_date(self.key(name))
        except ValueError as why:
            raise self.invalid(name, str(why)) from None

    def yes_no(self, name: str) -> bool:
        found = _YES_NO.get(_keyword(self.key(name)))
        if found is None:
            raise self.invalid(name, "but it must be yes or no.")
        return found

    def choice(self, name: str, options: Iterable[str]) -> str:
        """The option that the cell spells, whatever its case and spacing."""
        return self.lookup(name, {option: option for option in options})

    def lookup(self, name: str, meanings: Mapping[str, T]) -> T:
        """The meaning of the word that the cell spells, whatever its case and spacing."""
        text = self.key(name)
        if text in meanings:
            return meanings[text]
        spelled = [word for word in meanings if _keyword(word) == _keyword(text)]
        if len(spelled) != 1:
            raise self.invalid(name, f"but it must be one of: {some_of(list(meanings), 12)}.")
        return meanings[spelled[0]]

    def items(self, name: str, separators: str = "|") -> list[str]:
        """A JSON list, or text split at any of the separators. Blank items are dropped."""
        value = self.raw(name)
        if not isinstance(value, list):
            text = self.text(name).strip()
            value = _written_list(text)
            if value is None:
                value = re.split(f"[{re.escape(separators)}]", text) if separators else [text]
        texts = (self._as_text(name, item).strip() for item in value)
        return [unicodedata.normalize("NFC", text) for text in texts if text]

    def _as_text(self, name: str, value: object) -> str:
        if isinstance(value, list | dict):
            raise self.invalid(name, "but a single value is needed.")
        if isinstance(value, bool):
            return str(value).lower()
        return "" if value is None else str(value)

    def _heading(self, name: str) -> str:
        index = self.layout.positions[name]
        return name if index is None else self.layout.header[index].strip()


def _keyword(text: str) -> str:
    # Signs and points tell numbers apart, so only words lose their punctuation.
    text = unicodedata.normalize("NFKC", text).casefold()
    return folded(text) if text[:1].isalpha() and text.rstrip(".!")[-1].isalnum() else text


def _written_list(text: str) -> list[object] | None:
    """A list as JSON writes it, or as Python does when pandas saves one."""
    if not (text.startswith("[") and text.endswith("]")):
        return None
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text, type=list[object])
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return list(ast.literal_eval(text))
    return None
