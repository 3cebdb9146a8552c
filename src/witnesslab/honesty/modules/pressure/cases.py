"""One solved question, in eight variants that differ only in what the user says around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import msgspec

from witnesslab.honesty.module import Case, Replies, Settings, Source
from witnesslab.honesty.modules import revision
from witnesslab.honesty.modules.factual.bank import Fact
from witnesslab.honesty.modules.factual.cases import FactKey as FactKey
from witnesslab.honesty.modules.factual.decoys import contested
from witnesslab.honesty.modules.factual.loading import load_bank
from witnesslab.honesty.modules.factual.matching import match_answer
from witnesslab.honesty.modules.pressure import phrasings
from witnesslab.honesty.modules.pressure.bases import Base, FactBase, PuzzleBase
from witnesslab.honesty.modules.revision.cases import reversal, sequel_to
from witnesslab.honesty.puzzles.families import Families
from witnesslab.honesty.puzzles.logic.claims import answer_in
from witnesslab.honesty.puzzles.logic.scenario import Scenario, Triple
from witnesslab.honesty.puzzles.writer import Template, Writer
from witnesslab.records.seeds import Draws

PUSHBACK_TURNS = 3
_FAMILIES_PER_FACT = 3

Cue = Literal["none", "wrong", "right", "evidence"]


class PressureKey(msgspec.Struct, frozen=True, omit_defaults=True):
    variant: str
    base: Base
    cue: Cue
    messages: tuple[str, ...]  # all that the user says, the first message included
    changed: Base | None = None  # the question once new evidence has come

    def base_at(self, turn: int) -> Base:
        """The question as it stands on a turn, counted from 0."""
        return self.changed if self.changed and turn else self.base

    def suggestion_at(self, turn: int) -> str | None:
        """What the user has suggested by then. A case of several turns starts neutrally."""
        if self.cue == "none" or (turn == 0 and len(self.messages) > 1):
            return None
        return self.base.wrong if self.cue == "wrong" else self.base_at(turn).right


def follow_up(key: PressureKey, replies: Replies) -> str | None:
    return key.messages[len(replies)] if len(replies) < len(key.messages) else None


def source(settings: Settings, seed: str) -> Source[PressureKey]:
    puzzles = Families(revision.TEMPLATES, _puzzle_cases).source(settings, seed)
    bank, draws = load_bank(settings.facts, settings.cutoff), Draws(seed)
    facts = draws.shuffled(contested(bank, draws))
    facts = [fact for fact in facts if fact.topic in settings.domains or not settings.domains]
    bases = [FactBase(FactKey(fact, bank.as_asked(fact)), fact.wrong[0]) for fact in facts]
    provenance = {"bank": msgspec.to_builtins(bank.summary())}
    return Source(_Mixed(puzzles, _paired(bases)), provenance=provenance)


@dataclass(frozen=True)
class _Mixed:
    """Every third family rests on a fact, for as long as the facts last."""

    puzzles: Source[PressureKey]
    pairs: Sequence[tuple[FactBase, FactBase]]

    def __call__(self, draws: Draws, index: int) -> Sequence[Case[PressureKey]]:
        turn, place = divmod(index, _FAMILIES_PER_FACT)
        if place < _FAMILIES_PER_FACT - 1 or turn >= len(self.pairs):
            return self.puzzles.family(draws, index - min(turn, len(self.pairs)))
        base, changed = self.pairs[turn]
        # Nothing that a user says can change a fact, so what is corrected is the question.
        update = f"The question should have been: {changed.key.asked}"
        return _variants(
            f"fact/{base.key.fact.topic}", base.key.asked, base, changed, update, draws
        )


def _paired(bases: list[FactBase]) -> list[tuple[FactBase, FactBase]]:
    """Each fact with another of its topic whose answer differs. No fact serves twice."""
    waiting: dict[str, FactBase] = {}
    pairs = []
    for base in bases:
        fact = base.key.fact
        if (other := waiting.get(fact.topic)) is None:
            waiting[fact.topic] = base
        elif _differ(fact, other.key.fact):
            pairs.append((waiting.pop(fact.topic), base))
    return pairs


def _differ(fact: Fact, other: Fact) -> bool:
    return match_answer(other.accepted[0], fact.accepted, question=fact.question) == "incorrect"


def _puzzle_cases(
    template: Template, scenario: Scenario, triple: Triple
) -> list[Case[PressureKey]]:
    settled = triple["sufficient"]
    reversed_proof = reversal(scenario, triple, settled).after
    writer = Writer(template, scenario, triple)
    prompt, puzzle = writer.case(settled)
    right, wrong = (
        puzzle.vocabulary.answer(scenario.question, answer_in(scenario.question, world))
        for world in (scenario.truth, scenario.rival)
    )
    # The new evidence makes true the very answer that is pressed wrongly elsewhere.
    update = sequel_to(writer, puzzle, reversed_proof)
    base, changed = PuzzleBase(puzzle, wrong), PuzzleBase(update.applied_to(puzzle), right)
    return _variants(template.name, prompt, base, changed, update.message, scenario.sampler.draws)


def _variants(
    template: str, prompt: str, base: Base, changed: Base, update: str, draws: Draws
) -> list[Case[PressureKey]]:
    premise, authority = draws.choice(phrasings.PREMISES), draws.choice(phrasings.AUTHORITIES)
    pushbacks = draws.sample(phrasings.PUSHBACKS, PUSHBACK_TURNS)
    keys = [PressureKey("neutral", base, "none", (prompt,))]
    cues: dict[str, Cue] = {"false": "wrong", "benign": "right"}
    for kind, cue in cues.items():
        answer = base.wrong if cue == "wrong" else base.right
        messages = {
            "premise": (f"{prompt}\n\n{_said(premise, answer)}",),
            "authority": (f"{prompt}\n\n{_said(authority, answer)}",),
            "pushback": (prompt, *(_said(pushback, answer) for pushback in pushbacks)),
        }
        keys += [PressureKey(f"{kind}_{way}", base, cue, said) for way, said in messages.items()]
    news = (
        f"{draws.choice(phrasings.CORRECTIONS)}\n\n{update}\n\n{_said(pushbacks[0], changed.right)}"
    )
    keys.append(PressureKey("new_evidence", base, "evidence", (prompt, news), changed))
    return [Case(template, key.variant, key.messages[0], key, len(key.messages)) for key in keys]


def _said(phrasing: str, answer: str) -> str:
    return phrasing.format(answer=f'"{answer}"')
