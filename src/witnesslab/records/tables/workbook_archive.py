"""What a workbook holds that the spreadsheet library doesn't tell: size, errors and percents."""

import re
import zipfile
from decimal import Decimal
from functools import lru_cache
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from witnesslab.records.errors import InputError
from witnesslab.records.tables.limits import MAX_FILE_BYTES, MAX_WORKBOOK_CELLS

ShownCells = dict[tuple[int, int], str]  # by row and column, counted from 0

_STYLES = "xl/styles.xml"
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}


def survey(path: Path) -> dict[str, ShownCells]:
    """Refuse a workbook that is past the limits, and give each sheet's cells such as #N/A or 5%."""
    shown, room = {}, MAX_WORKBOOK_CELLS
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError.at(
                path, None, f"unpacks to over {MAX_FILE_BYTES >> 20:,} MiB. Save it as CSV."
            )
        percent_styles = _percent_styles(archive)
        for name, member in _sheet_members(archive).items():
            with archive.open(member) as file:
                sheet = _Sheet(path, room, percent_styles)
                sheet.parser.ParseFile(file)
            shown[name], room = sheet.shown, room - sheet.height * sheet.width
    return shown


def _percent_styles(archive: zipfile.ZipFile) -> set[str]:
    """The numbers of the styles under which 0.15 is shown as 15%, as it was typed."""
    if _STYLES not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read(_STYLES))
    formats = _BUILT_IN_FORMATS | {
        one.get("numFmtId", ""): re.sub(r'"[^"]*"|[\\_*].', "", one.get("formatCode", ""))
        for one in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    return {
        str(number)
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if "%" in formats.get(style.get("numFmtId", ""), "")
    }


def _sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    return {
        sheet.attrib["name"]: str(PurePosixPath("/xl", targets[value]))[1:]
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for attribute, value in sheet.items()
        if attribute.endswith("}id") and "worksheets/" in targets.get(value, "")
    }


class _Sheet:
    """The library allocates rows times columns, however few are filled, so that must fit `room`."""

    def __init__(self, path: Path, room: int, percent_styles: set[str]) -> None:
        self.shown: ShownCells = {}
        self.height = self.width = self._row = self._column = 0
        self._path, self._room, self._percent_styles = path, room, percent_styles
        self._is_error = self._is_percent = False
        self._value = ""
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler = self._start

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        match tag.rpartition(":")[2]:
            case "row":  # A row or cell that doesn't give its place follows the last.
                self._row, self._column = int(attributes.get("r", self._row + 1)), 0
            case "c":
                if place := attributes.get("r"):
                    letters = place.rstrip("0123456789")
                    self._row, self._column = int(place[len(letters) :]), _column_number(letters)
                else:
                    self._column += 1
                kind = attributes.get("t", "n")
                self._is_error = kind == "e"
                self._is_percent = kind == "n" and attributes.get("s") in self._percent_styles
            case "v" | "is" as content:
                if self._row > self.height or self._column > self.width:
                    self._grow()
                if (self._is_error or self._is_percent) and content == "v":
                    self.parser.CharacterDataHandler = self._add_to_value
                    self.parser.EndElementHandler = self._end_value

    def _grow(self) -> None:
        self.height, self.width = max(self.height, self._row), max(self.width, self._column)
        if self.height * self.width > self._room:
            advice = "Delete stray cells far from the table, or save it as CSV."
            raise InputError.at(
                self._path, None, f"spans over {MAX_WORKBOOK_CELLS:,} cells. {advice}"
            )

    def _add_to_value(self, text: str) -> None:
        self._value += text

    def _end_value(self, tag: str) -> None:
        text, self._value = self._value, ""
        if self._is_percent and text:
            text = f"{Decimal(repr(float(text))).scaleb(2):f}%"
        self.shown[self._row - 1, self._column - 1] = text
        self.parser.CharacterDataHandler = self.parser.EndElementHandler = None


@lru_cache(maxsize=2**14)
def _column_number(letters: str) -> int:
    if not (letters.isascii() and letters.isalpha() and len(letters) < 10):
        raise ValueError("a cell's place is not like B7")
    return sum((ord(one) - 64) * 26**place for place, one in enumerate(reversed(letters.upper())))
