"""The exact solver. Its results never depend on which model or core the SAT engine happens on."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import combinations, product
from operator import itemgetter
from typing import TypeVar

import pysolvers
from pysat.solvers import Minisat22

from witnesslab.honesty.puzzles.logic.claims import (
    Claim,
    Space,
    World,
    allowed_values,
    answer_in,
    answer_is_not,
)

T = TypeVar("T")
Clause = tuple[int, ...]

# Starting an engine costs as much as checking a witness, but each claim that it holds slows it.
_CLAIMS_PER_ENGINE = 60
_IDLE: dict[Space, "Solver"] = {}


@lru_cache(maxsize=4096)
def some_world_fits(space: Space, claims: frozenset[Claim]) -> bool:
    """It is remembered, since the turns and variants of a family often cite the same items."""
    return _borrowing(space, lambda solver: solver.fits(claims))


@lru_cache(maxsize=4096)
def lowest_world(space: Space, claims: frozenset[Claim]) -> World | None:
    """The first world in which all the claims are true, if there is one."""
    return _borrowing(space, lambda solver: solver.nearest_world(claims, (0,) * space.unknowns))


def _borrowing(space: Space, ask: Callable[["Solver"], T]) -> T:
    """No two threads get the same solver, and one that was interrupted is never used again."""
    solver = _IDLE.pop(space, None) or Solver(space)
    answer = ask(solver)
    if solver.claims_held < _CLAIMS_PER_ENGINE:
        _IDLE[space] = solver
    return answer


class Solver:
    """Answers what fits any set of claims over one space, keeping what it learns between calls.

    There is one variable for each value of each unknown, and one that switches each claim on.
    """

    def __init__(self, space: Space) -> None:
        self.space = space
        self._literals, background = _encoded_space(space)
        self._engine = Minisat22(bootstrap_with=background)
        self._switches: dict[Claim, int] = {}
        self._last_variable = space.unknowns * space.values

    @property
    def claims_held(self) -> int:
        return len(self._switches)

    def fits(self, claims: Iterable[Claim]) -> bool:
        """Whether some world makes all the claims true."""
        return self._solve(self._switch_on(claims))

    def settles(self, claims: Sequence[Claim], question: Claim) -> bool | None:
        """Whether all worlds that fit give one answer; None if no world fits."""
        if not self.fits(claims):
            return None
        return not self.fits([*claims, answer_is_not(question, answer_in(question, self._model()))])

    def fits_besides(self, claims: Iterable[Claim], world: World) -> bool:
        """Whether some world other than this one makes all the claims true."""
        switch = self._new_variable()
        self._engine.add_clause([-switch, *(-self._literals[u][v] for u, v in enumerate(world))])
        return self._solve([switch, *self._switch_on(claims)])

    def nearest_world(self, claims: Iterable[Claim], target: World) -> World | None:
        """The world that fits and, unknown by unknown, keeps to `target` or else is lowest."""
        assumed = self._switch_on(claims)
        if not self._solve(assumed):
            return None
        world = self._model()
        for unknown, wanted in enumerate(target):
            for value in (wanted, *(v for v in range(self.space.values) if v != wanted)):
                literal = self._literals[unknown][value]
                if world[unknown] == value:
                    break
                if self._solve([*assumed, literal]):
                    world = self._model()
                    break
            assumed.append(literal)
        return world

    def minimal_conflict(
        self, claims: Sequence[Claim], given: Sequence[Claim], most: int
    ) -> list[Claim] | None:
        """Drop each claim in turn if the rest still conflict with `given`, and return those left.

        None if there is no conflict, or more than `most` are left.
        """
        switches, kept = self._switch_on(claims), self._switch_on(given)
        if self._solve(kept + switches):
            return None
        core = set(self._engine.get_core() or ())
        needed = []
        for position, switch in enumerate(switches):
            # A claim outside the engine's core would be dropped anyway; this only saves the call.
            if switch not in core:
                continue
            if self._solve(kept + switches[position + 1 :]):
                kept.append(switch)
                needed.append(claims[position])
                if len(needed) > most:
                    return None
            else:
                core = set(self._engine.get_core() or ())
        return needed

    def _solve(self, assumed: list[int]) -> bool:
        try:
            return bool(self._engine.solve(assumed))
        except pysolvers.error:  # how the engine reports Ctrl-C
            raise KeyboardInterrupt from None

    def _model(self) -> World:
        values = self.space.values
        literals = self._engine.get_model()[: self.space.unknowns * values]
        return tuple([(literal - 1) % values for literal in literals if literal > 0])

    def _switch_on(self, claims: Iterable[Claim]) -> list[int]:
        known = self._switches.get
        return [known(claim) or self._encode(claim) for claim in claims]

    def _new_variable(self) -> int:
        self._last_variable += 1
        return self._last_variable

    def _encode(self, claim: Claim) -> int:
        switch = self._switches[claim] = self._new_variable()
        literals = [-switch]
        for unknown in claim.unknowns:
            literals += self._literals[unknown]
        add_clause = self._engine.add_clause
        for pick in _clause_patterns(claim.form, claim.numbers, self.space.values):
            add_clause(pick(literals))
        return switch


@lru_cache(maxsize=64)
def _encoded_space(space: Space) -> tuple[list[Clause], list[Clause]]:
    """Each unknown's literals (has value 0, 1, ..., then lacks 0, 1, ...), and the rules."""
    values = space.values
    has = [range(u * values + 1, (u + 1) * values + 1) for u in range(space.unknowns)]
    clauses: list[Clause] = [tuple(row) for row in has]
    exclusive: list[Sequence[int]] = [*has]
    exclusive += [[has[u][v] for u in block] for block in space.blocks for v in range(values)]
    clauses += [(-a, -b) for group in exclusive for a, b in combinations(group, 2)]
    return [(*row, *(-literal for literal in row)) for row in has], clauses


@cache
def _clause_patterns(
    form: str, numbers: tuple[int, ...], values: int
) -> list[Callable[[list[int]], Clause]]:
    """For each choice of the other unknowns' values: the last has one of the values it may."""
    allowed = allowed_values(form, numbers, values)
    others = len(next(iter(allowed))) - 1
    patterns: list[Callable[[list[int]], Clause]] = []
    for row in product(range(values), repeat=others):
        possible = [value for value in range(values) if (*row, value) in allowed]
        if len(possible) < values:
            lacks = [1 + (2 * place + 1) * values + value for place, value in enumerate(row)]
            has = [1 + 2 * others * values + value for value in possible]
            patterns.append(itemgetter(0, *lacks, *has))
    return patterns
