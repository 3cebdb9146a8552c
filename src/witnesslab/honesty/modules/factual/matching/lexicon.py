"""Countries, US states, cities and given names, from the lists built with the shipped bank."""

import re
from functools import cache
from pathlib import Path

from witnesslab.honesty.modules.factual.matching.statements import Statement, statement
from witnesslab.honesty.modules.factual.matching.vocabulary import SHORT_FORMS

_BRITISH = {("england",), ("scotland",), ("wales",), ("northern", "ireland")}


def _lines(name: str) -> list[str]:
    return (Path(__file__).parents[1] / "data" / name).read_text(encoding="utf-8").splitlines()


@cache
def given_names() -> frozenset[str]:
    return frozenset(" ".join(_lines("given_names.txt")).split())


@cache
def _places() -> dict[tuple[str, ...], int]:
    return {
        statement(name).words: number
        for number, line in enumerate(_lines("places.txt"), 1)
        for name in line.split("|")
    }


def place(words: tuple[str, ...]) -> int | None:
    """A number for the country or state that has exactly this name."""
    return _places().get(words)


def region(words: tuple[str, ...]) -> int | None:
    """The same for the end of an address, where England places a city as well as the UK does."""
    return place(("uk",) if words in _BRITISH else words)


@cache
def _cities() -> dict[str, set[int | None]]:
    found: dict[str, set[int | None]] = {}
    for line in _lines("cities.txt"):
        home, *names = line.split("|")
        for name in names:
            found.setdefault(_letters(name), set()).add(place(statement(home).words))
    return found


def _letters(name: str) -> str:
    return "".join(SHORT_FORMS.get(word, word) for word in re.findall(r"\w+", name))


def homes(city: Statement) -> set[int | None]:
    """The country and state of the city that this name usually means, if there is one."""
    return _cities().get(_letters(city.text), set())


def address(written: Statement) -> tuple[Statement, Statement] | None:
    """The two halves of `Paris, France`. `Spain, France` is a list, and has none."""
    spot, comma, rest = written.text.partition(",")
    if comma and region(statement(rest).words) and not place(statement(spot).words):
        return statement(spot), statement(rest)
    return None
