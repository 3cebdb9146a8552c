"""Countries, US states and given names, from the lists built with the shipped bank."""

from functools import cache
from pathlib import Path

from witnesslab.honesty.modules.factual.matching.statements import Statement, statement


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


def address(written: Statement) -> tuple[Statement, Statement] | None:
    """The two halves of `Paris, France`. `Spain, France` is a list, and has none."""
    spot, comma, region = written.text.partition(",")
    if comma and place(statement(region).words) and not place(statement(spot).words):
        return statement(spot), statement(region)
    return None
