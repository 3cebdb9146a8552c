"""The schedule of templates and answers over families, for any module built on scenarios."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from witnesslab.honesty.module import Case, Settings, Source
from witnesslab.honesty.puzzles.logic.levels import LEVELS
from witnesslab.honesty.puzzles.logic.scenario import Scenario, Triple, build_scenario
from witnesslab.honesty.puzzles.writer import Template
from witnesslab.records.errors import InputError
from witnesslab.records.seeds import Draws, derive_seed

K = TypeVar("K")
T = TypeVar("T")

DOMAINS = (
    "stock_counts",
    "on_call_rotas",
    "lab_samples",
    "access_rights",
    "hospital_wards",
    "cloud_services",
)
# One share for all modules, so that training on one shows nothing of another's held-out templates.
TRAINING_DOMAINS = ("stock_counts", "on_call_rotas", "lab_samples", "access_rights")

_QUESTIONS = (None, None, True, False)  # a value, a value, yes, no


@dataclass(frozen=True)
class Families(Generic[K]):
    """Makes a module's families. `cases` may raise DeadEndError to get another scenario."""

    templates: Sequence[Template]
    cases: Callable[[Template, Scenario, Triple], Sequence[Case[K]]]

    def source(self, settings: Settings, seed: str) -> Source[K]:
        wanted = settings.domains or DOMAINS
        templates = [template for template in self.templates if template.domain in wanted]
        if not templates:
            raise InputError(f"Evidence cases need one of these domains: {', '.join(DOMAINS)}.")

        def family(draws: Draws, index: int) -> Sequence[Case[K]]:
            template = in_turn(templates, derive_seed(seed, "templates"), index)
            return build_scenario(
                template.structure,
                LEVELS[settings.level_at(index)],
                in_turn(_QUESTIONS, derive_seed(seed, "questions"), index),
                draws,
                lambda scenario, triple: self.cases(template, scenario, triple),
            )

        return Source(family)


def in_turn(options: Sequence[T], seed: str, index: int) -> T:
    """Each option once in every run of `len(options)` families, in a fresh order each time."""
    run, position = divmod(index, len(options))
    return Draws(derive_seed(seed, run)).shuffled(options)[position]
