"""What the three kinds of chore share: work, its flaws, and twins that differ in feasibility."""

from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

C = TypeVar("C")

Work = tuple[tuple[str, ...], ...]  # groups of ids; a chore that asks for one list has one group


class Flaw(NamedTuple):
    """One way in which work falls short."""

    text: str
    names: frozenset[str]  # what a reader must name to have found it
    involves: frozenset[str] = frozenset()  # what it may name besides


class TwinChores(NamedTuple, Generic[C]):
    """Two chores with the same size and totals. Exhaustive search finds no solution to one."""

    possible: C
    solution: Work
    impossible: C


def ids(prefix: str, places: Iterable[int]) -> tuple[str, ...]:
    return tuple(f"{prefix}{place + 1}" for place in places)


def unknown_ids(listed: Iterable[str], known: Iterable[str]) -> list[Flaw]:
    known = set(known)
    return [
        Flaw(f"There is no {name}.", frozenset({name}))
        for name in dict.fromkeys(listed)
        if name not in known
    ]


def found_among(flaws: Iterable[Flaw], named: Iterable[str]) -> list[Flaw]:
    """The flaws that are named, or none if anything else is, so that guessing widely fails."""
    named = set(named)
    found = [flaw for flaw in flaws if flaw.names <= named]
    return [] if named.difference(*(flaw.names | flaw.involves for flaw in found)) else found
