"""The cases of a task. Their keys stay here: Inspect is given ids and messages only."""

import datetime
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import msgspec

from witnesslab.honesty.module import Module, load_module
from witnesslab.honesty.packet.conversation import converse, key_of
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.manifest import Design, ScheduledCase, StoredTask
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.outcomes import Outcome, outcome_of
from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.records.seeds import checked_root_seed, new_root_seed

# Inspect builds a task again for each model and each retry, and they must all get the same cases.
_seed_of_this_process = cache(new_root_seed)


class TaskRecipe(msgspec.Struct, frozen=True, kw_only=True):
    """What makes a task's cases. Inspect logs it, so that a log can be scored again."""

    modules: tuple[str, ...]
    families: int
    difficulty: int | None
    root_seed: str
    domains: tuple[str, ...]
    facts: str | None
    cutoff: datetime.date | None
    documents: str | None = None
    questions: str | None = None
    design: str = ""  # a digest, which changes with a module's version or the files that it reads

    def blueprint(self) -> Blueprint:
        chosen = msgspec.structs.asdict(self)
        del chosen["design"]
        selection = Selection(**chosen)
        return Blueprint.of(selection, selection.load_modules(), self.root_seed)


@dataclass(frozen=True, repr=False)  # a traceback must not print keys
class TaskCases:
    design: Design
    cases: dict[str, ScheduledCase]
    tasks: dict[str, StoredTask]

    @property
    def modules(self) -> list[Module[Any, Any]]:
        return [load_module(record.name) for record in self.design.modules]

    @cached_property
    def unanswered(self) -> list[Outcome]:
        """Each case's outcome if it gets no reply."""
        talks = (converse(case, key_of(case), 1, lambda *_: None) for case in self.cases.values())
        return [outcome_of(talk, None, self.design.level_of(talk.case)) for talk in talks]


def recipe_of(arguments: dict[str, Any]) -> dict[str, Any]:
    """A recipe as JSON values, from task arguments as Inspect's `-T` reads them."""
    seed = arguments["root_seed"]
    paths = [name for name in ("facts", "documents", "questions") if arguments.get(name)]
    given = arguments | {
        # `-T` reads a seed without letters as a number, and a list of one as a string.
        "root_seed": _seed_of_this_process() if seed is None else checked_root_seed(str(seed)),
        **{name: str(Path(arguments[name]).resolve()) for name in paths},
        **{k: [arguments[k]] for k in ("modules", "domains") if isinstance(arguments[k], str)},
    }
    try:
        recipe = msgspec.convert(given, TaskRecipe)
    except msgspec.ValidationError as error:
        raise InputError(f"A task argument is invalid: {error}.") from None
    return {**msgspec.to_builtins(recipe), "design": digest_of(recipe.blueprint().design)}


def schedule_of(recipe: dict[str, Any]) -> TaskCases:
    return _generated(msgspec.convert(recipe, TaskRecipe))


@lru_cache(maxsize=8)
def _generated(recipe: TaskRecipe) -> TaskCases:
    blueprint = recipe.blueprint()
    if digest_of(blueprint.design) != recipe.design:
        raise InputError(
            "This log was made with another version of a module or of its fact bank, documents or"
            " questions, so its cases can't be made again. Score it where it was run."
        )
    schedule = TaskCases(blueprint.design, {}, {})
    for block in blueprint.blocks():
        schedule.cases.update((case.id, case) for case in block.cases)
        schedule.tasks.update(block.tasks)
    return schedule
