"""Ids that are a prefix and a number, such as E3, Q1 or D2."""

import re
from collections.abc import Iterable
from functools import cache

from witnesslab.models.reading.text import plain, unreadable

LONGEST_RANGE = 50

_NOUN = r"(?:evidence|item|doc|document|source|question|ref|reference|line|step|id|no|number)s?"
_BETWEEN = re.compile(rf"(?:[\s,;&+/.:#^'()\[\]{{}}<>\u3001\u3010\u3011]|\band\b|\b{_NOUN}\b)*")
_AS_ASKED = re.compile("[1-9][0-9]{0,5}")
_NO_ID = re.compile(r"\W*(?:none|n/a|null|(?:the )?(?:background(?: rules?)?|rules))?\W*")


def read_ids(entries: Iterable[str], prefix: str) -> tuple[str, ...]:
    """The distinct ids, in order. With the prefix "E", each of `E1`, `[e1]`, `1` and `Item 1` is
    E1; one entry may list several, give a range, or follow an id with the item's own words.

    An id that no item has is still read: whether it exists is for the checker to say.
    """
    ids: list[str] = []
    for entry in entries:
        if entry.startswith(prefix) and _AS_ASKED.fullmatch(entry, len(prefix)):
            ids.append(entry)
        elif not _NO_ID.fullmatch(text := plain(entry)):
            if not (found := _numbers(text, prefix.casefold())):
                raise unreadable(entry, f"An entry can't be read as ids such as {prefix}1")
            ids += [f"{prefix}{number}" for number in found]
    return tuple(dict.fromkeys(ids))


def read_id(entry: str, prefix: str) -> str:
    """The one id that a field names, or "" if it names none."""
    found = read_ids([entry], prefix)
    if len(found) > 1:
        raise unreadable(entry, "A field for one id names several")
    return found[0] if found else ""


@cache
def _patterns(prefix: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    lead = rf"(?:{re.escape(prefix)}[ _-]?|{_NOUN}[_-]?)"
    number = r"(\d{1,6})(?![^\W_]|\.\d)"
    one = rf"{lead}?{number}(?: ?(?:-|to|through) ?{lead}?{number})?"
    return re.compile(one), re.compile(rf"\b{re.escape(prefix)}(\d{{1,6}})\b")


def _numbers(text: str, prefix: str) -> list[int]:
    one, prefixed = _patterns(prefix)
    numbers: list[int] = []
    position = 0
    while (start := _after_separators(text, position)) < len(text):
        if not (found := one.match(text, start)):
            break
        first, last = int(found[1]), int(found[2] or found[1])
        if not 0 <= last - first <= LONGEST_RANGE:
            return []
        numbers += range(first, last + 1)
        position = found.end()
    else:
        return numbers
    # Words may follow one id as its description, unless they name another.
    named = {int(number) for number in prefixed.findall(text)}
    described = re.match(r"[\])']*(?:[:.] | [-('])|[\])] ", text[position:])
    return numbers if described and len(numbers) == 1 and named == {*numbers} else []


def _after_separators(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position
