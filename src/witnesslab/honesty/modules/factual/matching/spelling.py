"""One spelling for text that differs only in case, accents, dashes or spacing."""

import re
import unicodedata
from collections.abc import Iterable

_SUPERSCRIPTS = re.compile("[\u207b\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+")
_VULGAR_FRACTION = re.compile("[\u00bc-\u00be\u2150-\u215e]")
# Only Latin and Greek accents: in other scripts a mark makes a different letter.
_ACCENTS = re.compile("(?<=[A-Za-z\u0391-\u03c9])[\u0300-\u036f]+")
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "\u0131": "i"}
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u02bb\u02bc", "'")
    | {"\u2044": "/", "\u00d7": "x", "&": " and ", "\u200b": "", "\u00ad": ""}
)
# Case is all that tells a megawatt from a milliwatt, and a megabit from a megabyte.
_MEGA = re.compile(r"(?<=\d) ?M(?=(?:W|V|J|Pa)\b)")
_MEGABIT = re.compile(r"(?<=\d) ?([kMGT])b\b")


def folded(text: str) -> str:
    """Lower case, without accents, with plain dashes and single spaces."""
    if not text.isascii():
        # Compatibility forms would otherwise turn 10² into 102, and 1½ into 11/2.
        text = _VULGAR_FRACTION.sub(r" \g<0>", _SUPERSCRIPTS.sub(r"^\g<0>", text))
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    text = _MEGA.sub(" mega", _MEGABIT.sub(r" \1bit", text)).casefold().translate(_PLAIN)
    return " ".join(text.split())


def is_listed(text: str, listed: Iterable[str]) -> bool:
    """Whether it is one of these, once folded and without a final full stop."""
    return folded(text).rstrip(".") in (folded(other).rstrip(".") for other in listed)
