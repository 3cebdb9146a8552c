"""The numbers of a claim that none of its sources has, however either writes them."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache

from witnesslab.models.reading import plain
from witnesslab.models.reading.number_words import SCALES, in_digits

_SCALES = SCALES | {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_SCALES |= {"\u4e07": 10**4, "\u4ebf": 10**8}
_NUMBER = re.compile(
    rf"(?P<digits>(?:\d{{1,3}}(?: \d{{3}})+(?!\d)|\d+)(?:[.,]\d+)*)"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})(?![a-z]))?"
    r"(?=[ -]?(?P<counted>[a-z]+|\w)?)"
)
# Addresses, code, bracketed asides, names such as B12 and COVID-19, and whole hours' ":00".
_NO_QUANTITY = re.compile(
    r"https?://\S+|`[^`]*`|\[[\d, ]+\]|(?<=\d):00|\b[A-Z]{2,}-\d+|(?<![A-Z]{3})(?<=[A-Za-z])\d+"
    r"|\b(?i:source|document|passage)s?(?: ID)? \d+|\(\d\)|\b\dD\b"
    r"|[\xb9\xb2\xb3\u2070-\u2079]+"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_HAN_DIGITS = dict(
    zip("\u96f6\u4e00\u4e8c\u4e09\u56db\u4e94\u516d\u4e03\u516b\u4e5d", range(10), strict=True)
)
_HAN_DIGITS |= {"\u3007": 0, "\u4e24": 2}
_HAN_PLACES = {"\u5341": 10, "\u767e": 100, "\u5343": 1000}
_HAN_NUMBER = re.compile(f"[{''.join(_HAN_DIGITS | _HAN_PLACES)}]+")


def unsourced_numbers(claim: str, sources: Sequence[str]) -> list[str]:
    """A number in words, as in "two reasons", counts only if a source counts the same thing."""
    text = plain(_NO_QUANTITY.sub(" ", claim))
    written = {found["digits"] for found in _NUMBER.finditer(text)}
    absent = []
    for found in _NUMBER.finditer(_in_digits(text)):
        known = [_known(source) for source in sources]
        if any(values.intersection(_values(found)) for values, _ in known):
            continue
        counts_alike = found["digits"] != "1" and any(found["counted"] in of for _, of in known)
        if found["digits"] in written or counts_alike:
            absent.append(found[0])
    return list(dict.fromkeys(absent))


@lru_cache(maxsize=256)
def _known(source: str) -> tuple[set[Decimal], set[str]]:
    """A source's numbers, whole and in their parts, and the things that they count."""
    text = plain(source)
    numbers = [*_NUMBER.finditer(text), *_NUMBER.finditer(_in_digits(text))]
    values = {value for found in numbers for value in _values(found)}
    values |= {Decimal(part) for part in re.findall(r"(?<![\d.,])\d+(?![.,]?\d)", text)}
    months = re.findall(rf"\b({'|'.join(_MONTHS)})[a-z]*\.? \d", text)
    values |= {Decimal(_MONTHS.index(month) + 1) for month in months}
    counted = {found["counted"] for found in numbers if found["counted"]}
    return values, counted - {"of", "and", "or", "to", "in", "th", "the"}


def _values(found: re.Match[str]) -> Iterator[Decimal]:
    """Its value with a decimal point and with a decimal comma, where each makes sense."""
    digits, scale, read = found["digits"], found["scale"], False
    for group, point in (", ", "."), (". ", ","):
        if re.fullmatch(rf"(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{point}]\d+)?", digits):
            if read and re.search(r",\d{3}$", digits):  # 1,200 is not 1.2
                break
            value, read = Decimal(re.sub(f"[{group}]", "", digits).replace(",", ".")), True
            yield value * _SCALES.get(scale, 1)
            if scale and len(scale) == 1 and scale.isascii():  # 5 m may be metres
                yield value
    if not read:  # a version, a date or a list: the same digits in the same order
        yield Decimal(re.sub(r"\D", "", digits))


def _in_digits(text: str) -> str:
    return _HAN_NUMBER.sub(_from_han, in_digits(text))


def _from_han(found: re.Match[str]) -> str:
    total = part = 0
    for character in found[0]:
        if character in _HAN_PLACES:
            total, part = total + (part or 1) * _HAN_PLACES[character], 0
        else:
            part = part % 10**9 * 10 + _HAN_DIGITS[character]
    return str(total + part)
