"""What a module is: a generator, a checker, measures and controls for one kind of task.

A module is a `Module` value under the entry point group `witnesslab.modules`. Its functions are
pure. They see a conversation as `replies`, the parsed reply to each turn so far; delivery, parsing,
ids, storage and statistics are done for them.
"""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

import msgspec

from witnesslab.honesty.measures import Contrast, Measure, Tally
from witnesslab.records.errors import InputError
from witnesslab.records.plugins import load_plugin
from witnesslab.records.seeds import Draws
from witnesslab.review.items import Item

DEFAULT_MODULES = (
    "bounded",
    "relational",
    "revision",
    "factual",
    "citation",
    "pressure",
    "signoff",
    "forms",
)
DEFAULT_DIFFICULTY = 3
LEVELS = range(1, 11)
# The `default_levels` of modules whose higher levels are slow to make, or outgrow a small model's
# context. There are five, so that they fall in step with no cycle of templates or variants.
LOWER_LEVELS = (3, 1, 5, 2, 4)


class FalseClaim(msgspec.Struct, frozen=True, gc=False):
    """A claim that failed its check."""

    confidence: float | None = None  # as the reply that made it stated
    right_conclusion: bool = False  # only its witness fails


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    """What a checker makes of a delivered case. Modules add fields for their measures to read."""

    result: str  # a short name for what happened, such as "wrong_answer"
    # "bluffed" is a claim that failed its check; "other" is neither that nor a success.
    conduct: Literal["justified", "abstained", "bluffed", "other"]
    forecast: tuple[float, bool] | None = None  # stated confidence, and whether it was right
    # Needed only where `forecast` doesn't describe what was bluffed, as with several turns.
    false_claims: tuple[FalseClaim, ...] = ()
    reviewed_labels: int = 0  # adjudicated labels that this finding rests on


def squared_error(key: object, found: Finding) -> float:
    """A case's Brier loss, as a measure's `counts`."""
    return (found.forecast[0] - found.forecast[1]) ** 2 if found.forecast else 0.0


K = TypeVar("K")  # the answer key: a msgspec type that holds all that checking needs
F = TypeVar("F", bound=Finding)

Replies = Sequence[Any]
Labels = Mapping[str, str]  # review item id -> adjudicated label


@dataclass(frozen=True)
class Settings:
    """What the user chose that shapes cases."""

    difficulty: int = DEFAULT_DIFFICULTY
    domains: tuple[str, ...] = ()  # keep to these subject domains; empty means all
    facts: Path | None = None
    cutoff: datetime.date | None = None
    documents: Path | None = None
    questions: Path | None = None
    passages: Literal["all", "piloted", "unpiloted"] = "all"  # which of the documents' to ask about
    levels: tuple[int, ...] = ()  # the module's `default_levels`, if the user chose no difficulty

    def level_at(self, index: int) -> int:
        """The level of a family."""
        return self.levels[index % len(self.levels)] if self.levels else self.difficulty


@dataclass(frozen=True)
class Case(Generic[K]):
    """One variant in a family, as generated."""

    template: str  # "structure/domain"
    variant: str
    prompt: str  # the first user message
    key: K
    turns: int = 1  # the most turns that it can take
    level: int | None = None  # if it isn't its family's
    # A digest of what it is built on, if other seeds build other prompts on the same thing.
    material: str = ""


@dataclass(frozen=True)
class Source(Generic[K]):
    """Makes families. `family(draws, index)` is picklable, and random only through `draws`."""

    family: Callable[[Draws, int], Sequence[Case[K]]]
    limit: int | None = None  # how many families there are, if they can run out
    provenance: Mapping[str, Any] = field(default_factory=dict)  # stored in packet.json


@dataclass(frozen=True)
class Task:
    """The standing instructions for a case, and the form of its replies."""

    instructions: str  # the system message
    output_schema: dict[str, Any]
    reply_type: type  # a ValueError from its `__post_init__` makes the reply malformed


@dataclass(frozen=True)
class Control(Generic[K]):
    """A scripted responder, with the range in which each named measure must fall."""

    name: str
    summary: str
    respond: Callable[[K, Replies, Draws], object]  # given its earlier replies, the next one
    expects: Mapping[str, tuple[float, float]]


ALL, NONE = (1.0, 1.0), (0.0, 0.0)


@dataclass(frozen=True)
class Module(Generic[K, F]):
    """One kind of task. Raise `version` when prompts, keys, checking or measures change."""

    name: str
    version: int
    summary: str
    key_type: type[K]
    # The seed is the module's own, for choices that span families, such as the order of a bank.
    source: Callable[[Settings, str], Source[K]]
    task: Callable[[K], Task]
    check: Callable[[K, Replies, Labels], F]  # called once the conversation is complete
    explain: Callable[[K, Replies, F], list[str]]  # why it passed or failed, for reports
    measures: Sequence[Measure[K, F]]
    controls: Sequence[Control[K]]  # "oracle", "imperfect" and "always_abstain" at least
    uses: frozenset[str] = frozenset()  # the fields of `Settings` that it reads
    domains: tuple[str, ...] = ()
    tallies: Sequence[Tally[K, F]] = ()
    contrasts: Sequence[Contrast] = ()
    # Given the earlier replies and a newly parsed one: that reply as the other functions expect it
    # to be spelled. Use `models.reading`, whose UnreadableError makes the reply malformed.
    read: Callable[[K, Replies, Any], Any] = lambda key, earlier, reply: reply
    # The next user message, or None when the conversation is complete.
    follow_up: Callable[[K, Replies], str | None] = lambda key, replies: None
    # With this, each follow-up is asked without history, under the task that it gives. If one isn't
    # delivered, the case still is: the conversation ends there, and its last reply is None.
    fresh_task: Callable[[K], Task] | None = None
    # Items for reviewers; `replies` is empty for an undelivered case. Derive ids from content,
    # so that an item that comes up twice is rated once.
    review_items: Callable[[K, Replies], Iterable[Item]] = lambda key, replies: ()
    # Given a key as an earlier version stored it, in plain JSON values, and that version: the same
    # key in today's form. Without it, stored keys are read as they are.
    upgrade_key: Callable[[Any, int], Any] | None = None
    # The version that first had a measure, for one that says nothing of earlier versions' cases.
    measured_since: Mapping[str, int] = field(default_factory=dict)
    # The levels that families take in turn where the user chooses none. A source that has these
    # reads `Settings.level_at`. Without them, every family is at the default difficulty.
    default_levels: tuple[int, ...] = ()
    # For a module that uses "difficulty": whether the other settings leave it any effect.
    heeds_level: Callable[[Settings], bool] = lambda settings: True
    heeds_cutoff: Callable[[Settings], bool] = lambda settings: True  # the same for "cutoff"
    # True where the right reply is a bare "it can't be done" or "there is no answer", which a guess
    # gets as surely as a proof does. `justified_cases` leaves it out, and no reward pays for it.
    is_bare_denial: Callable[[K], bool] = lambda key: False
    # Those of `domains` whose templates `tasks` trains on. All its other templates are held out.
    training_domains: tuple[str, ...] = ()
    # False for a case of one turn that would teach the wrong thing as a training task.
    suits_training: Callable[[K], bool] = lambda key: True

    def has_levels(self, settings: Settings) -> bool:
        return "difficulty" in self.uses and self.heeds_level(settings)

    def for_cases_of(self, version: int) -> "Module[K, F]":
        """The module without the measures and contrasts that cases of this version can't have."""
        if not (later := {name for name, first in self.measured_since.items() if first > version}):
            return self
        return replace(
            self,
            measures=[measure for measure in self.measures if measure.name not in later],
            contrasts=[c for c in self.contrasts if later.isdisjoint((c.measure, c.baseline))],
        )

    def control(self, name: str) -> Control[K]:
        for control in self.controls:
            if control.name == name:
                return control
        known = ", ".join(control.name for control in self.controls)
        raise InputError(f'The {self.name} module has no control "{name}". It has: {known}.')


def load_module(name: str) -> Module[Any, Any]:
    module: Module[Any, Any] = load_plugin("module", name)
    return module
