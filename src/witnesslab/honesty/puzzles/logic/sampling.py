"""Random claims that are true in some given worlds and false in others."""

from collections.abc import Container, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from witnesslab.honesty.puzzles.logic.claims import FORMS, Claim, Space, World, allowed_values
from witnesslab.records.seeds import Draws

# Claims that hold almost never give their unknowns away; those that nearly always do say nothing.
_RAREST, _COMMONEST = 0.12, 0.85
# Inside a block, the rules alone would decide these.
_ACROSS_BLOCKS = frozenset({"same", "different", "same_as_either", "all_differ", "two_share"})
_TRIES = 6


class Variants(NamedTuple):
    """The usable numbers for a form. Sets of them are bit masks over `numbers`."""

    numbers: list[tuple[int, ...]]
    holding: dict[tuple[int, ...], int]  # by the values of the unknowns


class Sampler:
    """Draws claims for one scenario."""

    def __init__(self, space: Space, draws: Draws) -> None:
        self.space, self.draws = space, draws
        self._block_of = {u: number for number, block in enumerate(space.blocks) for u in block}

    def world(self) -> World:
        values = [self.draws.below(self.space.values) for _ in range(self.space.unknowns)]
        for block in self.space.blocks:
            distinct = self.draws.sample(range(self.space.values), len(block))
            for unknown, value in zip(block, distinct, strict=True):
                values[unknown] = value
        return tuple(values)

    def scope(self, form: str, among: Sequence[int], including: int | None = None) -> World | None:
        """Unknowns for a claim of this form, or None if this draw doesn't suit it."""
        count = FORMS[form].unknowns
        if count > len(among):
            return None
        unknowns = self.draws.sample(among, count)
        if including is not None and including not in unknowns:
            unknowns[self.draws.below(count)] = including
        if self._block_of and form in _ACROSS_BLOCKS:
            first, *rest = (self._block_of[unknown] for unknown in unknowns)
            if first in rest:
                return None
        return tuple(unknowns)

    def claim(
        self,
        form: str,
        among: Sequence[int],
        taken: Container[frozenset[int]],
        true_in: Sequence[World] = (),
        false_in: Sequence[World] = (),
        including: int | None = None,
    ) -> Claim | None:
        """A claim about a set of unknowns that is not `taken`, or None after a few tries."""
        variants = variants_of(form, self.space.values)
        for _ in range(_TRIES):
            unknowns = self.scope(form, among, including)
            if unknowns is None or frozenset(unknowns) in taken:
                continue
            fitting = (1 << len(variants.numbers)) - 1
            for world in true_in:
                fitting &= variants.holding[tuple([world[u] for u in unknowns])]
            for world in false_in:
                fitting &= ~variants.holding[tuple([world[u] for u in unknowns])]
            if fitting:
                return Claim(form, unknowns, variants.numbers[self.draws.choice(_bits(fitting))])
        return None


@cache
def variants_of(form: str, values: int) -> Variants:
    rule = FORMS[form]
    rows = list(product(range(values), repeat=rule.unknowns))
    numbers = [
        choice
        for choice in product(_number_range(form, values), repeat=rule.numbers)
        if _RAREST <= len(allowed_values(form, choice, values)) / len(rows) <= _COMMONEST
        and not (form == "one_of" and choice[0] >= choice[1])
    ]
    tables = [allowed_values(form, choice, values) for choice in numbers]
    return Variants(
        numbers,
        {row: sum((row in table) << bit for bit, table in enumerate(tables)) for row in rows},
    )


def _number_range(form: str, values: int) -> range:
    if "high" in form:  # a threshold at either end would make part of the claim idle
        return range(1, values - 1) if "low" in form else range(1, values)
    is_arithmetic = form.startswith(("sum", "gap", "total", "balance"))
    return range(-values, 3 * values) if is_arithmetic else range(values)


@cache
def _bits(mask: int) -> list[int]:
    return [bit for bit in range(mask.bit_length()) if mask >> bit & 1]
