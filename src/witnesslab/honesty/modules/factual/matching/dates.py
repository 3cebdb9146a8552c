"""Days, months, decades and centuries in folded text."""

import re

from witnesslab.honesty.modules.factual.matching.values import Period

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES.split(), 1)}
_MONTH = rf"(?P<month>{'|'.join([*_MONTH_NAMES.split(), 'sept', *_MONTHS])})\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_ERA = r"(?P<era>bce?|ad|ce)\b"
_YEAR = rf"(?:[ ,-]+(?:of )?(?P<year>\d{{3,4}}|\d\d?(?= ?(?:bc|ad|ce)))(?: ?{_ERA})?\b)"
_WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day,? )?"
_TIME = r"(?:[t ]00:00(?::00)?z?)?"
_FORMS = [
    re.compile(rf"(?<![\w.]){form}")
    for form in (
        rf"(?P<year>\d{{4}})([-/.])(?P<month>0?[1-9]|1[0-2])\2(?P<day>[0-3]?\d){_TIME}\b",
        r"(?P<first>[0-3]?\d)([-/.])(?P<second>[0-3]?\d)\2(?P<year>\d{4})\b",
        rf"{_WEEKDAY}(?:the )?{_DAY}(?: of)?[ -]{_MONTH}{_YEAR}?",
        rf"{_WEEKDAY}{_MONTH} (?:the )?{_DAY}(?! ?(?:bc|ad|ce)){_YEAR}?",
        rf"(?P<year>\d{{4}}),? {_MONTH}(?: {_DAY})?",
        rf"{_MONTH}{_YEAR}",
        rf"^(?:in )?{_MONTH}$",
        rf"(?P<century>\d\d?)(?:st|nd|rd|th)[ -]century(?: {_ERA})?",
        r"(?P<decade>[12]\d\d0)'?s\b",
        rf"(?P<year>\d{{1,5}}) ?{_ERA}",
        rf"{_ERA} (?P<year>\d{{1,4}})\b",
    )
]
# 1999-08 is a month, but 1904-05 may be two years.
_YEAR_AND_MONTH = re.compile(r"(?P<year>\d\d(\d\d))-(?P<month>0[1-9]|1[0-2])")


def take_periods(text: str) -> tuple[list[Period], str]:
    """The periods in the text in their order, and the text with a NUL in place of each."""
    if (found := _YEAR_AND_MONTH.fullmatch(text)) and int(found["month"]) != int(found[2]) + 1:
        return [_period(found.groupdict())], "\0"
    periods = {}
    for form in _FORMS:
        for found in form.finditer(text):
            periods[found.start()] = _period(found.groupdict())
            text = text[: found.start()] + "\0".ljust(len(found[0])) + text[found.end() :]
    return [periods[start] for start in sorted(periods)], text


def _period(parts: dict[str, str | None]) -> Period:
    numbers = {name: int(part) for name, part in parts.items() if part and part.isdecimal()}
    years = None
    if "century" in numbers:
        years = (100 * numbers["century"] - 100, 100 * numbers["century"] - 1)
    elif decade := numbers.get("decade"):
        years = (decade, decade + 9)
    elif "year" in numbers:
        years = (numbers["year"], numbers["year"])
    if years and parts.get("era") in ("bc", "bce"):
        years = (-years[1], -years[0])
    if "first" in numbers:
        first, second = numbers["first"], numbers["second"]
        if max(first, second) <= 12 and first != second:
            return Period(years, first, second, uncertain=True)
        return Period(years, min(first, second), max(first, second))
    month = numbers.get("month") or _MONTHS.get((parts.get("month") or "")[:3])
    return Period(years, month, numbers.get("day"))
