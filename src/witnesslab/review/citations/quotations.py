"""Exact matching of quotations. Only letter case, spacing and the style of marks may differ."""

import re
import unicodedata

_PLAIN_MARKS = str.maketrans(
    dict.fromkeys('\u2018\u2019\u201c\u201d"', "'")
    | dict.fromkeys("\u2010\u2011\u2013\u2014\u2212", "-")
)
_ELLIPSIS = re.compile(r"\[?\.\.\.\]?")
# A match must not start or end inside a word or number: 12 is not in 120, -12, 0.12 or 12.5.
_NUMBER_GOES_ON = re.compile(r"\d[.,]\d| -\d")


def plain(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return " ".join(text.translate(_PLAIN_MARKS).casefold().split())


def find_quotation(quotation: str, source: str, start: int = 0) -> tuple[int, int] | None:
    """The span of a continuous quotation in a source that is already `plain`."""
    wanted = plain(quotation).strip(" '.,;:!?")
    at = source.find(wanted, start) if wanted else -1
    while at >= 0:
        if _is_boundary(source, at) and _is_boundary(source, at + len(wanted)):
            return at, at + len(wanted)
        at = source.find(wanted, at + 1)
    return None


def is_quoted_from(quotation: str, source: str) -> bool:
    """Whether the quotation is in the source, where an ellipsis may stand for words left out."""
    source, position = plain(source), 0
    for piece in _ELLIPSIS.split(plain(quotation)):
        if any(character.isalnum() for character in piece):
            if not (span := find_quotation(piece, source, position)):
                return False
            position = span[1]
    return True


def _is_boundary(source: str, at: int) -> bool:
    if at in (0, len(source)):
        return True
    either_side = source[at - 1 : at + 1]
    # Scripts from U+2E80 on put no spaces between words.
    if either_side.isalnum() and max(either_side) < "\u2e80":
        return False
    before = f" {source[max(0, at - 2) : at + 1]}"[-3:]
    return not (
        _NUMBER_GOES_ON.fullmatch(before)
        or _NUMBER_GOES_ON.fullmatch(source[at - 1 : at + 2].strip())
    )
