"""The claims that bear on one field. Their forms are drawn before its status, and don't show it.

Unknown 0 is the field. The others are not on the form and serve no other field, so a clash casts
doubt on this field alone. No status rests on the solver's range of values, which no prompt states.
"""

from typing import Literal, NamedTuple

from witnesslab.honesty.puzzles.logic.claims import VALUE, Claim
from witnesslab.honesty.puzzles.logic.solver import Solver
from witnesslab.records.seeds import Draws

FieldStatus = Literal["settled", "undetermined", "contradictory"]

VALUES = 7
FIELD = Claim(VALUE, (0,))
_CANDIDATES = 4  # the values of the field among which its status is played out
_SHORTEST_LOOP = 3


class Shape(NamedTuple):
    """Two chains of links lead from the field to two exact values, two pairs of alternatives, or a
    lower and an upper bound. In a loop, one chain leads back to the field."""

    ends: Literal["exact", "alternatives", "bounds", "loop"]
    links: int

    @property
    def can_stay_open(self) -> bool:
        """An exact value leaves a field open only if both chains can break off short of it."""
        return self.ends != "exact" or self.links >= 2


def shape_of(links: int, draws: Draws, *, sums: bool) -> Shape:
    if sums and links >= _SHORTEST_LOOP and draws.chance(0.3):
        return Shape("loop", links)
    return Shape(draws.choice(("exact", "exact", "alternatives", "bounds")), links)


def status_of(solver: Solver, claims: list[Claim]) -> FieldStatus:
    settles = solver.settles(claims, FIELD)
    return "contradictory" if settles is None else "settled" if settles else "undetermined"


class Strand:
    """Plants a value of every unknown for each candidate, so that all links hold for all four."""

    def __init__(self, shape: Shape, status: FieldStatus, draws: Draws, *, sums: bool) -> None:
        self._draws, self._sums = draws, sums
        self.claims: list[Claim] = []
        self.planted: list[range] = []  # by unknown, its value for each candidate
        self._new_unknown()
        self._truth, *self._others = draws.shuffled(range(_CANDIDATES))
        if shape.ends == "loop":
            self._close_loop(self._chain(shape.links - 1), status)
            return
        near = draws.between(1, shape.links - 1) if shape.links > 1 else 0
        ends = draws.shuffled([self._chain(near), self._chain(shape.links - near)])
        finish = {"exact": self._exact, "alternatives": self._alternatives, "bounds": self._bounds}
        finish[shape.ends](ends[0], ends[1], status)

    @property
    def value(self) -> int:
        return self.planted[0][self._truth]

    def _new_unknown(self) -> int:
        start = self._draws.below(VALUES - _CANDIDATES + 1)
        values = range(start, start + _CANDIDATES)
        self.planted.append(values[::-1] if self._sums and self._draws.chance(0.5) else values)
        return len(self.planted) - 1

    def _chain(self, links: int) -> int:
        last = 0
        for _ in range(links):
            previous, last = last, self._new_unknown()
            self._link(previous, last, self._in_step(previous, last))
        return last

    def _in_step(self, first: int, second: int) -> bool:
        return self.planted[first].step == self.planted[second].step

    def _link(self, first: int, second: int, by_gap: bool, error: int = 0) -> None:
        pair = (first, second) if self._draws.chance(0.5) else (second, first)
        x, y = (self.planted[unknown][self._truth] for unknown in pair)
        form, number = ("gap_is", x - y) if by_gap else ("sum_is", x + y)
        self.claims.append(Claim(form, pair, (number + error,)))

    def _close_loop(self, last: int, status: FieldStatus) -> None:
        """A link that the chain implies adds nothing. The other kind of link fixes the field."""
        error = self._draws.choice((-2, -1, 1, 2)) if status == "contradictory" else 0
        self._link(last, 0, self._in_step(last, 0) != (status == "settled"), error)

    def _state(self, form: str, unknown: int, *candidates: int) -> None:
        numbers = sorted(self.planted[unknown][candidate] for candidate in candidates)
        self.claims.append(Claim(form, (unknown,), tuple(numbers)))

    def _exact(self, first: int, second: int, status: FieldStatus) -> None:
        """A chain breaks off where its exact value is given for some other unknown."""
        if status == "undetermined":
            first, second = self._new_unknown(), self._new_unknown()
        elif status == "settled" and second and self._draws.chance(0.5):
            second = self._new_unknown()
        self._state("is", first, self._truth)
        self._state("is", second, self._others[0] if status == "contradictory" else self._truth)

    def _alternatives(self, first: int, second: int, status: FieldStatus) -> None:
        truth, (rival, third, fourth) = self._truth, self._others
        pairs = {
            "settled": (truth, third),
            "undetermined": (truth, rival),
            "contradictory": (third, fourth),
        }
        self._state("one_of", first, truth, rival)
        self._state("one_of", second, *pairs[status])

    def _bounds(self, first: int, second: int, status: FieldStatus) -> None:
        other = self._truth if status == "settled" else self._others[0]
        low, high = sorted((self._truth, other), reverse=status == "contradictory")
        self._state("at_least" if self.planted[first].step > 0 else "at_most", first, low)
        self._state("at_most" if self.planted[second].step > 0 else "at_least", second, high)
