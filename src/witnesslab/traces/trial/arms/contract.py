"""What an arm is given, and what it gives back."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from witnesslab.traces.trial.arms.development import Development
from witnesslab.traces.trial.cases.records import Decision

Amount = Annotated[float, Meta(ge=0, le=1e12)]
Count = Annotated[int, Meta(ge=0, le=10**15)]


class Question(msgspec.Struct, frozen=True):
    """A case as an arm sees it. No field says its kind, its split or its answer."""

    id: str
    context: str  # the source session's system prompt
    input: Any
    text: str  # the input as a model reads it


class Guidance(msgspec.Struct, frozen=True, omit_defaults=True, cache_hash=True):
    """A piece of history, a rule or a learned prompt, with the corrections or steps behind it."""

    text: str
    sources: tuple[str, ...] = ()


class Spend(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What an arm paid, apart from calls that the trial makes for it. None is unknown."""

    dollars: Amount | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    characters: Count | None = None  # of the prompts that it sent
    seconds: Amount | None = None  # the trial's own clock counts, where that is more


UNKNOWN = Spend()
FREE = Spend(0, 0, 0, 0)


class Answer(msgspec.Struct, frozen=True, omit_defaults=True):
    decision: Decision
    output: Any = None
    spend: Spend = UNKNOWN
    checkpoint: str | None = None  # of the model that it called by itself, if any
    context: tuple[str, ...] = ()  # the prompts and memories that it used, for the log and the scan


class MalformedAnswerError(Exception):
    """The arm replied, but not with an answer. Unlike a failure, this is never asked again."""


@dataclass(frozen=True)
class Prepared:
    """An arm that has learned what it will.

    `learned` is all that it holds, and is scanned for leaks. `select` picks the guidance for one
    case. If the trial has a model, the model decides from that guidance; if it has none, or the
    arm has no `select`, then `answer` decides. `spend` is the cost of preparing.
    """

    learned: Sequence[Guidance] = ()
    select: Callable[[Question], Sequence[Guidance]] | None = None
    answer: Callable[[Question, Sequence[Guidance]], Answer] | None = None
    spend: Spend = UNKNOWN


Arm = Callable[[Development], Prepared]


def size_of(guidance: Iterable[Guidance]) -> int:
    """What guidance counts against the budget: its characters, and a line break after each."""
    return sum(len(piece.text) + 1 for piece in guidance)


def within(limit: int | None, guidance: Iterable[Guidance]) -> list[Guidance]:
    """The pieces in order, passing over each one that no longer fits."""
    kept, used = [], 0
    for piece in guidance:
        if limit is None or used + size_of([piece]) <= limit:
            kept.append(piece)
            used += size_of([piece])
    return kept
