"""Reasoning by one claim at a time, which hard cases must withstand."""

from collections.abc import Iterable
from functools import lru_cache

from witnesslab.honesty.puzzles.logic.claims import Claim, Space, allowed_values


class Propagation:
    """Crosses out each value that some single claim rules out, until none is left to cross out."""

    def __init__(self, space: Space) -> None:
        self._values = space.values
        self._remaining = [(1 << space.values) - 1] * space.unknowns  # a bit for each value
        self._crossed_out = 0
        self._about: list[list[Claim]] = [[] for _ in range(space.unknowns)]
        for rule in space.rules():
            self.add(rule)

    def add(self, claim: Claim, most: int | None = None) -> bool:
        """Take a claim in, unless an unknown loses every value, or over `most` go in all."""
        remaining, crossed_out = self._remaining.copy(), self._crossed_out
        queue = [claim]
        while queue:
            current = queue.pop()
            before = tuple([remaining[unknown] for unknown in current.unknowns])
            after = narrowed(current.form, current.numbers, self._values, before)
            for unknown, old, new in zip(current.unknowns, before, after, strict=True):
                if new != old:
                    crossed_out += (old ^ new).bit_count()
                    if not new or (most is not None and crossed_out > most):
                        return False
                    remaining[unknown] = new
                    queue += [claim, *self._about[unknown]]
        self._remaining, self._crossed_out = remaining, crossed_out
        for unknown in claim.unknowns:
            self._about[unknown].append(claim)
        return True


def refuted_by_propagation(space: Space, claims: Iterable[Claim]) -> bool:
    return not all(map(Propagation(space).add, claims))


@lru_cache(maxsize=1 << 16)
def narrowed(
    form: str, numbers: tuple[int, ...], values: int, remaining: tuple[int, ...]
) -> tuple[int, ...]:
    """Of each unknown's remaining values, those with which the claim can hold."""
    supported = [0] * len(remaining)
    for row in allowed_values(form, numbers, values):
        if all(bits >> value & 1 for bits, value in zip(remaining, row, strict=True)):
            for place, value in enumerate(row):
                supported[place] |= 1 << value
    return tuple(supported)
