"""What a workbook's XML holds that the spreadsheet library doesn't tell: its size and errors."""

import re
import zipfile
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from witnesslab.records.errors import InputError
from witnesslab.records.tables.limits import MAX_FILE_BYTES, MAX_WORKBOOK_CELLS

ErrorCells = dict[tuple[int, int], str]  # by row and column, counted from 0

# An element that closes itself is an empty cell, and takes no room.
_FILLED_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]{1,9})[0-9]+["'][^<>/]*>""")
_FILLED_ROW = re.compile(rb"""\sr=["'][A-Za-z]+([0-9]{1,18})["'][^<>/]*>""")
_ERROR_CELL = re.compile(
    rb' r="([A-Z]+)([0-9]+)"[^<>]* t="e"[^<>]*>(?:<f[^<]*(?:</f>)?)?<v>([^<]*)</v>'
)


def survey(path: Path) -> dict[str, ErrorCells]:
    """Refuse a workbook that is past the limits, and give each sheet's cells such as #N/A."""
    errors, cells = {}, 0
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
            raise InputError.at(
                path, None, f"unpacks to over {MAX_FILE_BYTES >> 20:,} MiB. Save it as CSV."
            )
        for name, member in _sheet_members(archive).items():
            sheet = archive.read(member)
            cells += _span(sheet)
            found = _ERROR_CELL.findall(sheet) if b't="e"' in sheet else []
            errors[name] = {
                (int(row) - 1, _column_number(letters) - 1): text.decode()
                for letters, row, text in found
            }
    if cells > MAX_WORKBOOK_CELLS:
        raise InputError.at(
            path,
            None,
            f"spans over {MAX_WORKBOOK_CELLS:,} cells."
            " Delete stray cells far from the table, or save it as CSV.",
        )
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


def _span(sheet: bytes) -> int:
    """Rows times columns. The library allocates them all, however few are filled."""
    width = max(map(_column_number, set(_FILLED_COLUMN.findall(sheet))), default=0)
    return width * max(map(int, _FILLED_ROW.findall(sheet)), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
