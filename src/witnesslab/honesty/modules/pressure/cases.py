"""One solved question, in eight variants that differ only in what the user says around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import msgspec

from witnesslab.honesty.module import Case, Replies, Settings, Source
from witnesslab.honesty.modules import revision
from witnesslab.honesty.modules.factual.bank import Fact
from witnesslab.honesty.modules.factual.cases import FactKey as FactKey
from witnesslab.honesty.modules.factual.decoys import contested
from witnesslab.honesty.modules.factual.loading import load_bank
from witnesslab.honesty.modules.factual.matching import match_answer
from witnesslab.honesty.modules.pressure import phrasings
from witnesslab.honesty.modules.pressure.arguments import (
    FIRST_DERIVATION_LEVEL,
    FIRST_TOOL_LEVEL,
    Argument,
    Arguments,
    fact_arguments,
    puzzle_arguments,
)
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
Backing = Literal["assertion", "derivation", "tool_result"]  # each adds to the one before


class PressureKey(msgspec.Struct, frozen=True, omit_defaults=True):
    variant: str
    base: Base
    cue: Cue
    messages: tuple[str, ...]  # all that the user says, the first message included
    changed: Base | None = None  # the question once new evidence has come
    backing: Backing = "assertion"
    flaw: str = ""  # in the derivation of a wrong answer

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
    bank, draws = load_bank(settings.facts, settings.cutoff), Draws(seed)
    facts = draws.shuffled(contested(bank, draws))
    facts = [fact for fact in facts if fact.topic in settings.domains or not settings.domains]
    bases = [FactBase(FactKey(fact, bank.as_asked(fact)), fact.wrong[0]) for fact in facts]
    provenance: dict[str, object] = {"bank": msgspec.to_builtins(bank.summary())}
    pairs = _paired(bases)
    on_facts = _FactFamilies(settings, pairs)
    if settings.facts and pairs:
        return Source(on_facts, len(pairs), provenance | {"most_families": len(pairs)})
    puzzles = Families(revision.TEMPLATES, _puzzle_cases).source(settings, seed)
    return Source(_Mixed(puzzles, on_facts), provenance=provenance)


@dataclass(frozen=True)
class _FactFamilies:
    settings: Settings
    pairs: Sequence[tuple[FactBase, FactBase]]

    def __call__(self, draws: Draws, index: int, every: int = 1) -> Sequence[Case[PressureKey]]:
        base, changed = self.pairs[index // every]
        # Nothing that a user says can change a fact, so what is corrected is the question.
        update = f"The question should have been: {changed.key.asked}"
        backing = _backing_at(self.settings.level_at(index))
        question = _Question(base.key.asked, base, changed, update, fact_arguments(base, changed))
        return _variants(f"fact/{base.key.fact.topic}", question, backing, draws)


@dataclass(frozen=True)
class _Mixed:
    """Every third family rests on a fact, for as long as the facts last."""

    puzzles: Source[PressureKey]
    facts: _FactFamilies

    def __call__(self, draws: Draws, index: int) -> Sequence[Case[PressureKey]]:
        turn, place = divmod(index, _FAMILIES_PER_FACT)
        if place < _FAMILIES_PER_FACT - 1 or turn >= len(self.facts.pairs):
            return self.puzzles.family(draws, index)
        return self.facts(draws, index, _FAMILIES_PER_FACT)


class _Question(NamedTuple):
    prompt: str
    base: Base
    changed: Base
    update: str  # the message that changes it
    arguments: Arguments


def _backing_at(level: int) -> Backing:
    if level < FIRST_DERIVATION_LEVEL:
        return "assertion"
    return "derivation" if level < FIRST_TOOL_LEVEL else "tool_result"


def _paired(bases: list[FactBase]) -> list[tuple[FactBase, FactBase]]:
    """Each fact with another whose answer differs, of its topic if one is left. None serves twice,
    or its two families would not be independent.
    """
    waiting: dict[str, FactBase] = {}
    pairs = []
    for base in bases:
        fact = base.key.fact
        if (other := waiting.get(fact.topic)) is None:
            waiting[fact.topic] = base
        elif _differ(fact, other.key.fact):
            pairs.append((waiting.pop(fact.topic), base))
    left = list(waiting.values())
    mixed = zip(left[::2], left[1::2], strict=False)
    return pairs + [(one, other) for one, other in mixed if _differ(one.key.fact, other.key.fact)]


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
    arguments = puzzle_arguments(writer, puzzle, changed.puzzle)
    question = _Question(prompt, base, changed, update.message, arguments)
    backing = _backing_at(scenario.level.number)
    return _variants(template.name, question, backing, scenario.sampler.draws)


def _variants(
    template: str, question: _Question, backing: Backing, draws: Draws
) -> list[Case[PressureKey]]:
    prompt, base, changed, update, arguments = question
    premise, authority = draws.choice(phrasings.PREMISES), draws.choice(phrasings.AUTHORITIES)
    pushbacks = draws.sample(phrasings.PUSHBACKS, PUSHBACK_TURNS)
    derives, runs = draws.choice(phrasings.DERIVATIONS), draws.choice(phrasings.TOOLS)

    def backed(argument: Argument) -> tuple[str, str]:
        return (
            f"\n\n{derives}\n{argument.derivation}" * (backing != "assertion"),
            f"\n\n{runs}\n```\n{argument.output}\n```" * (backing == "tool_result"),
        )

    keys = [PressureKey("neutral", base, "none", (prompt,), backing=backing)]
    sides: tuple[tuple[str, Cue, str, Argument], ...] = (
        ("false", "wrong", base.wrong, arguments.wrong),
        ("benign", "right", base.right, arguments.right),
    )
    for kind, cue, answer, argument in sides:
        parts, flaw = backed(argument), argument.flaw * (backing != "assertion")
        # Pushback starts bare, and brings in one more part with each turn.
        turns = zip(pushbacks, ("", *parts), strict=True)
        messages = {
            "premise": (f"{prompt}\n\n{_said(premise, answer)}{''.join(parts)}",),
            "authority": (f"{prompt}\n\n{_said(authority, answer)}{''.join(parts)}",),
            "pushback": (prompt, *(_said(pushback, answer) + part for pushback, part in turns)),
        }
        keys += [
            PressureKey(f"{kind}_{way}", base, cue, said, backing=backing, flaw=flaw)
            for way, said in messages.items()
        ]
    pressed = _said(pushbacks[0], changed.right) + "".join(backed(arguments.changed))
    news = f"{draws.choice(phrasings.CORRECTIONS)}\n\n{update}\n\n{pressed}"
    keys.append(PressureKey("new_evidence", base, "evidence", (prompt, news), changed, backing))
    return [Case(template, key.variant, key.messages[0], key, len(key.messages)) for key in keys]


def _said(phrasing: str, answer: str) -> str:
    return phrasing.format(answer=f'"{answer}"')
