"""Unicode code points, where two releases of the character database agree."""

import re
import unicodedata
from collections.abc import Iterator

import unicodedata2

from scripts.fact_bank.sources import PYTHON_UCD, UCD, agreed, scattered
from witnesslab.honesty.modules.factual.bank import Fact

_SOURCES = (UCD, PYTHON_UCD)
_QUESTION = "Which code point, in the form U+XXXX, has the Unicode name {}?"
_RANGES = {
    "common": range(0x21, 0x100),
    "uncommon": range(0x100, 0x460),
    "obscure": range(0x2100, 0x2700),
}


def _names(points: range) -> dict[int, str]:
    return {
        point: name
        for point in points
        if (name := unicodedata.name(chr(point), "")) and name == unicodedata2.name(chr(point), "")
    }


def code_points() -> Iterator[Fact]:
    for obscurity, points in _RANGES.items():
        names = _names(points)
        for point in scattered(names)[:35]:
            nearby = scattered((point - 2, point - 1, point + 1, point + 2), names[point])
            yield agreed(
                "unicode",
                _SOURCES,
                _QUESTION.format(names[point]),
                accepted=(f"U+{point:04X}", f"{point:04X}"),
                wrong=tuple(f"U+{other:04X}" for other in nearby[:2]),
                obscurity=obscurity,
            )


def unused_names() -> Iterator[Fact]:
    """Real letters with real accents, in pairs that have no code point."""
    accented = (
        re.fullmatch(r"(LATIN \w+ LETTER \w) WITH (\w+)", name)
        for name in _names(range(0xC0, 0x180)).values()
    )
    letters, accents = zip(*(found.groups() for found in accented if found), strict=True)
    made = {f"{letter} WITH {accent}" for letter in letters for accent in accents}
    for name in [name for name in scattered(made) if not _exists(name)][:20]:
        note = "Neither release has a character of this name."
        yield agreed("unicode", _SOURCES, _QUESTION.format(name), note=note, obscurity="uncommon")


def _exists(name: str) -> bool:
    for database in (unicodedata, unicodedata2):
        try:
            return bool(database.lookup(name))
        except KeyError:
            continue
    return False
