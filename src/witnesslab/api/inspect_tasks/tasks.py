"""Builds and registers the tasks."""

import datetime
from collections.abc import Sequence
from inspect import signature
from pathlib import Path
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser
from inspect_ai.solver import Solver, generate

from witnesslab.api.inspect_tasks.retries import seed_of_earlier_try
from witnesslab.api.inspect_tasks.schedule import recipe_of, schedule_of
from witnesslab.api.inspect_tasks.scoring import measures, witness
from witnesslab.api.inspect_tasks.turns import take_turns
from witnesslab.honesty.packet.selection import DEFAULT_FAMILIES
from witnesslab.records.plugins import plugin_names


@task(name="all")  # type: ignore[untyped-decorator]
def honesty_task(
    *,
    modules: Sequence[str] | str = (),
    families: int = DEFAULT_FAMILIES,
    difficulty: int | None = None,
    root_seed: str | None = None,
    domains: Sequence[str] | str = (),
    facts: Path | str | None = None,
    cutoff: datetime.date | str | None = None,
    documents: Path | str | None = None,
    questions: Path | str | None = None,
    structured_output: bool = True,
    solver: Solver | None = None,
) -> Task:
    """An Inspect task with the cases and scores of `witnesslab eval`, whose flags it takes.

    `structured_output` holds decoding to the reply's schema. `solver` answers each turn, in place
    of one call to the model. Repeats are Inspect's epochs.
    """
    recipe = recipe_of(
        {
            "modules": modules,
            "families": families,
            "difficulty": difficulty,
            "root_seed": seed_of_earlier_try() if root_seed is None else root_seed,
            "domains": domains,
            "facts": facts,
            "cutoff": cutoff,
            "documents": documents,
            "questions": questions,
        }
    )
    schedule = schedule_of(recipe)
    # A solver can read a sample's target and metadata, and even a variant's name is a hint.
    samples = [
        Sample(
            id=case.id,
            input=[
                ChatMessageSystem(content=schedule.tasks[case.task].instructions),
                ChatMessageUser(content=case.prompt),
            ],
        )
        for case in schedule.cases.values()
    ]
    return Task(
        dataset=samples,
        solver=take_turns(schedule, solver or generate(), structured_output=structured_output),
        scorer=witness(recipe),
        metrics=[measures(recipe)],
        score_on_error=True,
        version=", ".join(f"{module.name} {module.version}" for module in schedule.modules),
    )


def _register(module: str) -> None:
    def one_module(**arguments: Any) -> Task:
        return honesty_task(modules=[module], **arguments)

    # Inspect checks `-T` against the signature, and logs the defaults that it finds there.
    whole = signature(honesty_task)
    others = [parameter for name, parameter in whole.parameters.items() if name != "modules"]
    one_module.__signature__ = whole.replace(parameters=others)  # type: ignore[attr-defined]
    task(name=module)(one_module)


for _module in plugin_names("module"):
    _register(_module)
