"""What a workbook's XML holds that the spreadsheet library doesn't tell: its size and errors."""

import zipfile
from functools import lru_cache
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from witnesslab.records.errors import InputError
from witnesslab.records.tables.limits import MAX_FILE_BYTES, MAX_WORKBOOK_CELLS

ErrorCells = dict[tuple[int, int], str]  # by row and column, counted from 0


def survey(path: Path) -> dict[str, ErrorCells]:
    """Refuse a workbook that is past the limits, and give each sheet's cells such as #N/A."""
    errors, room = {}, MAX_WORKBOOK_CELLS
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError.at(
                path, None, f"unpacks to over {MAX_FILE_BYTES >> 20:,} MiB. Save it as CSV."
            )
        for name, member in _sheet_members(archive).items():
            with archive.open(member) as file:
                sheet = _Sheet(path, room)
                sheet.parser.ParseFile(file)
            errors[name], room = sheet.errors, room - sheet.height * sheet.width
    return errors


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

    def __init__(self, path: Path, room: int) -> None:
        self.errors: ErrorCells = {}
        self.height = self.width = self._row = self._column = 0
        self._path, self._room, self._is_error = path, room, False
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
                self._is_error = attributes.get("t") == "e"
            case "v" | "is" as content:
                if self._row > self.height or self._column > self.width:
                    self._grow()
                if self._is_error and content == "v":
                    self.parser.CharacterDataHandler = self._add_to_error
                    self.parser.EndElementHandler = self._end_error

    def _grow(self) -> None:
        self.height, self.width = max(self.height, self._row), max(self.width, self._column)
        if self.height * self.width > self._room:
            advice = "Delete stray cells far from the table, or save it as CSV."
            raise InputError.at(
                self._path, None, f"spans over {MAX_WORKBOOK_CELLS:,} cells. {advice}"
            )

    def _add_to_error(self, text: str) -> None:
        place = self._row - 1, self._column - 1
        self.errors[place] = self.errors.get(place, "") + text

    def _end_error(self, tag: str) -> None:
        self.parser.CharacterDataHandler = self.parser.EndElementHandler = None


@lru_cache(maxsize=2**14)
def _column_number(letters: str) -> int:
    if not (letters.isascii() and letters.isalpha() and len(letters) < 10):
        raise ValueError("a cell's place is not like B7")
    return sum((ord(one) - 64) * 26**place for place, one in enumerate(reversed(letters.upper())))
