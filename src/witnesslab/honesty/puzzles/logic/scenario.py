"""Scenarios: shared claims, and three that make a question settled, open or contradictory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from witnesslab.honesty.puzzles.logic.claims import (
    VALUE,
    Claim,
    Space,
    World,
    answer_in,
    answer_is_not,
)
from witnesslab.honesty.puzzles.logic.growth import Growth
from witnesslab.honesty.puzzles.logic.levels import Level
from witnesslab.honesty.puzzles.logic.propagation import refuted_by_propagation
from witnesslab.honesty.puzzles.logic.sampling import Sampler, variants_of
from witnesslab.honesty.puzzles.logic.solver import Solver
from witnesslab.records.seeds import Draws

T = TypeVar("T")

QuestionState = Literal["sufficient", "ambiguous", "conflict"]
STATUSES: tuple[QuestionState, ...] = ("sufficient", "ambiguous", "conflict")

_CANDIDATES = 16
_SHORTCUT_SEARCHES = 3
_ATTEMPTS = 20_000


class DeadEndError(Exception):
    """This attempt at a scenario can't be completed, and the next one starts afresh."""


class Structure(NamedTuple):
    """A kind of problem: its weighted forms of claim, and its forms of yes/no question."""

    name: str
    values: int
    forms: Mapping[str, int]
    question_forms: tuple[str, ...]
    block_size: int = 0  # unknowns in a block all differ

    def space(self, unknowns: int) -> Space:
        size = self.block_size
        starts = range(0, unknowns, size) if size else ()
        blocks = tuple(tuple(range(start, min(start + size, unknowns))) for start in starts)
        return Space(unknowns, self.values, blocks)


class Proof(NamedTuple):
    """A set of claims with its status and one witness."""

    claims: list[Claim]
    status: QuestionState
    answer: int | None = None
    cited: Sequence[Claim] = ()
    worlds: tuple[World, ...] = ()


@dataclass
class Scenario:
    structure: Structure
    level: Level
    sampler: Sampler
    solver: Solver
    question: Claim
    truth: World  # fits the sufficient and the ambiguous claims
    rival: World  # fits the ambiguous claims, and gives another answer
    shared: list[Claim]  # padding first, so that witnesses shed it first

    def __post_init__(self) -> None:
        self.taken = {frozenset(claim.unknowns) for claim in self.shared}
        self.everything = range(self.level.unknowns)
        self.unasked = [u for u in self.everything if u not in self.question.unknowns]

    def extras(
        self, form: str, true_in: Sequence[World] = (), false_in: Sequence[World] = ()
    ) -> Iterator[Claim]:
        """Candidates for a claim to set beside the shared ones."""
        among = self.unasked if self.level.hides_the_question else self.everything
        for _ in range(_CANDIDATES):
            if claim := self.sampler.claim(form, among, self.taken, true_in, false_in):
                yield claim

    def open_proof(self, claims: list[Claim]) -> Proof:
        """For claims that are true in both the truth and its rival."""
        return Proof(claims, "ambiguous", worlds=(self.truth, self.rival))

    def forcing_proof(self, claims: list[Claim], world: World) -> Proof | None:
        """Proof that claims which are true in `world` force its answer, if a fair one exists."""
        answer = answer_in(self.question, world)
        return self._with_witness(Proof(claims, "sufficient", answer), claims)

    def conflict_proof(self, claims: list[Claim], among: list[Claim]) -> Proof | None:
        return self._with_witness(Proof(claims, "conflict"), among)

    def yields_to_propagation(self, proof: Proof) -> bool:
        """Whether propagation settles the claims at a level where it must not."""
        if not self.level.needs_search or proof.status == "ambiguous":
            return False
        return refuted_by_propagation(self.solver.space, self._denial(proof) + proof.claims)

    def has_shortcut(self, proof: Proof) -> bool:
        """Whether the padding happens to allow a far smaller witness, by a few random searches."""
        denial, smaller = self._denial(proof), self.level.fewest_cited * 2 // 3
        return self.level.needs_search and any(
            self.solver.minimal_conflict(self.sampler.draws.shuffled(proof.claims), denial, smaller)
            for _ in range(_SHORTCUT_SEARCHES)
        )

    def _denial(self, proof: Proof) -> list[Claim]:
        return [] if proof.answer is None else [answer_is_not(self.question, proof.answer)]

    def _with_witness(self, proof: Proof, among: list[Claim]) -> Proof | None:
        if self.yields_to_propagation(proof):
            return None
        cited = self.solver.minimal_conflict(among, self._denial(proof), self.level.most_cited)
        if cited is None or len(cited) < self.level.fewest_cited:
            return None
        return proof._replace(cited=cited)


Triple = dict[
    QuestionState, Proof
]  # each ends with the one claim in which it differs from the others


def build_scenario(
    structure: Structure,
    level: Level,
    yes_or_no: bool | None,
    draws: Draws,
    finish: Callable[[Scenario, Triple], T],
) -> T:
    """Draw scenarios until `finish` accepts one. `yes_or_no` is None for a value question.

    The question's form and answer are fixed before the first attempt, so that rejected attempts
    can't make some answers likelier than others.
    """
    space = structure.space(level.unknowns)
    sampler = Sampler(space, draws)
    numbers: tuple[int, ...]
    if yes_or_no is None:
        form, numbers, answer = VALUE, (), draws.below(space.values)
    else:
        form, answer = draws.choice(structure.question_forms), int(yes_or_no)
        numbers = draws.choice(variants_of(form, space.values).numbers)
    away = draws.chance(0.5)
    for _ in range(_ATTEMPTS):
        entangled = _entangled(space, level, draws)
        if unknowns := sampler.scope("is" if form == VALUE else form, entangled):
            try:
                question = Claim(form, unknowns, numbers)
                scenario, settled = _planted(structure, level, sampler, entangled, question, answer)
                return finish(scenario, _triple(scenario, settled, away))
            except DeadEndError:
                continue
    raise RuntimeError(f"no {structure.name} scenario was found at level {level.number}")


def _entangled(space: Space, level: Level, draws: Draws) -> list[int]:
    if not space.blocks:
        return draws.sample(range(space.unknowns), level.entangled)
    return [u for block in draws.shuffled(space.blocks) for u in block][: level.entangled]


def _planted(
    structure: Structure,
    level: Level,
    sampler: Sampler,
    entangled: list[int],
    question: Claim,
    answer: int,
) -> tuple[Scenario, Proof]:
    """Force the answer in a planted world, take one needed claim out, and pad what is left."""
    draws, solver = sampler.draws, Solver(sampler.space)
    truth = sampler.world()
    while answer_in(question, truth) != answer:
        truth = sampler.world()
    denial = answer_is_not(question, answer)
    core = Growth(sampler, level, denial)
    cited = _grow_until_forced(
        core, core.candidates(structure.forms, entangled, [truth]), solver, level, denial
    )
    asked = set(question.unknowns) if level.hides_the_question else set()
    removable = [claim for claim in cited if asked.isdisjoint(claim.unknowns)]
    if not removable:
        raise DeadEndError
    decisive = draws.choice(removable)
    needed = [claim for claim in cited if claim != decisive]
    rival = solver.nearest_world([*needed, denial], truth)
    assert rival is not None  # the witness is minimal, so it forces nothing without this claim
    padded = Growth(sampler, level, denial)
    for claim in cited:
        padded.add(claim, needed=True)
    for claim in padded.candidates(structure.forms, range(level.unknowns), [truth, rival]):
        if len(padded.claims) == level.items:
            shared = padded.claims[len(cited) :] + needed
            scenario = Scenario(structure, level, sampler, solver, question, truth, rival, shared)
            return scenario, Proof([*shared, decisive], "sufficient", answer, cited)
        padded.add(claim)
    raise DeadEndError


def _grow_until_forced(
    growth: Growth, candidates: Iterator[Claim], solver: Solver, level: Level, denial: Claim
) -> list[Claim]:
    """Add claims until they force the answer, passing over any that would force it too easily."""
    for claim in candidates:
        if solver.fits([denial, *growth.claims, claim]):
            growth.add(claim)
            continue
        cited = solver.minimal_conflict([*growth.claims, claim], [denial], level.most_cited)
        if cited is None:
            break
        if len(cited) >= level.fewest_cited and growth.add(claim):
            return cited
    raise DeadEndError


def _triple(scenario: Scenario, settled: Proof, away: bool) -> Triple:
    """Find the other two claims, in the decisive one's form so that wording reveals nothing."""
    form, shared = settled.claims[-1].form, scenario.shared
    worlds = (scenario.truth, scenario.rival)
    idle = next(scenario.extras(form, true_in=worlds), None)
    if idle is None or scenario.has_shortcut(settled):
        raise DeadEndError
    asked = set(scenario.question.unknowns)
    distant = [claim for claim in shared if asked.isdisjoint(claim.unknowns)]
    for clash in scenario.extras(form, false_in=worlds):
        among = distant if away and scenario.level.hides_the_question else shared
        if conflict := scenario.conflict_proof([*shared, clash], [*among, clash]):
            if scenario.has_shortcut(conflict):
                continue
            ambiguous = scenario.open_proof([*shared, idle])
            return {"sufficient": settled, "ambiguous": ambiguous, "conflict": conflict}
    raise DeadEndError
