"""Claims and questions about unknowns that each take one of a few values.

Values count from 0 here. Wording turns them into quantities, days or tiers.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import msgspec

World = tuple[int, ...]  # a value for each unknown

VALUE = "value"  # the form of the question "what is this unknown?"
_NOT = "not "


class Claim(msgspec.Struct, frozen=True, array_like=True, gc=False, cache_hash=True):
    """A statement. It also serves as the yes/no question whether the statement is true."""

    form: str
    unknowns: tuple[int, ...]
    numbers: tuple[int, ...] = ()


class Space(msgspec.Struct, frozen=True):
    """The background rules: how many unknowns and values, and which unknowns must all differ."""

    unknowns: int
    values: int
    blocks: tuple[tuple[int, ...], ...] = ()

    def rules(self) -> tuple[Claim, ...]:
        return _all_differ(self.blocks)


@cache
def _all_differ(blocks: tuple[tuple[int, ...], ...]) -> tuple[Claim, ...]:
    return tuple(Claim("different", pair) for block in blocks for pair in combinations(block, 2))


class Form(NamedTuple):
    unknowns: int
    numbers: int
    holds: Callable[..., bool]  # takes the unknowns' values, then the numbers


FORMS = {
    "is": Form(1, 1, lambda x, k: x == k),
    "is_not": Form(1, 1, lambda x, k: x != k),
    "one_of": Form(1, 2, lambda x, k, m: x in (k, m)),
    "at_least": Form(1, 1, lambda x, k: x >= k),
    "at_most": Form(1, 1, lambda x, k: x <= k),
    "sum_is": Form(2, 1, lambda x, y, k: x + y == k),
    "sum_at_least": Form(2, 1, lambda x, y, k: x + y >= k),
    "sum_at_most": Form(2, 1, lambda x, y, k: x + y <= k),
    "gap_is": Form(2, 1, lambda x, y, k: x - y == k),
    "gap_is_not": Form(2, 1, lambda x, y, k: x - y != k),
    "gap_at_least": Form(2, 1, lambda x, y, k: x - y >= k),
    "gap_at_most": Form(2, 1, lambda x, y, k: x - y <= k),
    "total_is": Form(3, 1, lambda x, y, z, k: x + y + z == k),
    "total_at_least": Form(3, 1, lambda x, y, z, k: x + y + z >= k),
    "total_at_most": Form(3, 1, lambda x, y, z, k: x + y + z <= k),
    "balance_is": Form(3, 1, lambda x, y, z, k: x + y - z == k),
    "if_high_then_high": Form(2, 2, lambda x, y, k, m: x < k or y >= m),
    "if_high_then_low": Form(2, 2, lambda x, y, k, m: x < k or y <= m),
    "if_low_then_high": Form(2, 2, lambda x, y, k, m: x > k or y >= m),
    "both_or_neither_high": Form(2, 2, lambda x, y, k, m: (x >= k) == (y >= m)),
    "one_of_two_high": Form(2, 2, lambda x, y, k, m: (x >= k) != (y >= m)),
    "one_of_three_high": Form(3, 3, lambda x, y, z, k, m, n: (x >= k) + (y >= m) + (z >= n) == 1),
    "same": Form(2, 0, lambda x, y: x == y),
    "different": Form(2, 0, lambda x, y: x != y),
    "before": Form(2, 0, lambda x, y: x < y),
    "right_before": Form(2, 0, lambda x, y: x + 1 == y),
    "adjacent": Form(2, 0, lambda x, y: abs(x - y) == 1),
    "two_apart": Form(2, 0, lambda x, y: abs(x - y) == 2),
    "far_apart": Form(2, 0, lambda x, y: abs(x - y) >= 2),
    "between": Form(3, 0, lambda x, y, z: y < x < z or z < x < y),
    "same_as_either": Form(3, 0, lambda x, y, z: x in (y, z)),
    "all_differ": Form(3, 0, lambda x, y, z: len({x, y, z}) == 3),
    "two_share": Form(3, 0, lambda x, y, z: len({x, y, z}) == 2),
    "one_of_three_is": Form(3, 1, lambda x, y, z, k: (x, y, z).count(k) == 1),
    "if_is_then_is": Form(2, 2, lambda x, y, k, m: x != k or y == m),
    "either_is": Form(2, 2, lambda x, y, k, m: x == k or y == m),
    "one_of_two_is": Form(2, 2, lambda x, y, k, m: (x == k) != (y == m)),
}
# Each form and its negation: the rule, and what the rule must give.
_SENSES = {
    prefix + name: (form.holds, not prefix) for name, form in FORMS.items() for prefix in ("", _NOT)
}


@cache
def allowed_values(form: str, numbers: tuple[int, ...], values: int) -> frozenset[tuple[int, ...]]:
    """The truth table of a claim: the values of its unknowns for which it holds."""
    rule, wanted = _SENSES[form]
    rows = product(range(values), repeat=FORMS[form.removeprefix(_NOT)].unknowns)
    return frozenset(row for row in rows if rule(*row, *numbers) == wanted)


def holds(claim: Claim, world: World) -> bool:
    rule, wanted = _SENSES[claim.form]
    return rule(*map(world.__getitem__, claim.unknowns), *claim.numbers) == wanted


def negation(claim: Claim) -> Claim:
    form = claim.form.removeprefix(_NOT) if claim.form.startswith(_NOT) else _NOT + claim.form
    return Claim(form, claim.unknowns, claim.numbers)


def answer_count(question: Claim, space: Space) -> int:
    return space.values if question.form == VALUE else 2


def answer_in(question: Claim, world: World) -> int:
    """The value asked for, or 1 for yes and 0 for no."""
    return world[question.unknowns[0]] if question.form == VALUE else int(holds(question, world))


def answer_is(question: Claim, answer: int) -> Claim:
    if question.form == VALUE:
        return Claim("is", question.unknowns, (answer,))
    return question if answer else negation(question)


def answer_is_not(question: Claim, answer: int) -> Claim:
    return negation(answer_is(question, answer))
