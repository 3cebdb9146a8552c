"""Which cases a packet holds."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, get_args

from witnesslab.honesty.module import (
    DEFAULT_DIFFICULTY,
    DEFAULT_MODULES,
    LEVELS,
    Module,
    Settings,
    load_module,
)
from witnesslab.records.errors import InputError

DEFAULT_FAMILIES = 20
MAX_FAMILIES = 1_000_000
MAX_REPEATS = 1_000

TemplateShare = Literal["training", "held_out", "all"]


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which cases to generate. Each field is the flag of the same name in `witnesslab eval`."""

    modules: Sequence[str] = ()
    """The default is all that need no files of yours, or documents if you give those."""
    families: int = DEFAULT_FAMILIES
    """For each module."""
    difficulty: int | Literal["auto"] | None = None
    """1 to 10, or auto to find the model's edge; the default is a spread of levels."""
    repeats: int = 1
    """Separate calls for each case."""
    root_seed: str | None = None
    """64 hex digits; the default is fresh."""
    domains: Sequence[str] = ()
    """Keep to these subject domains."""
    templates: TemplateShare | None = None
    """Keep to the templates that training tasks use, or to the rest; all reports the two apart."""
    facts: Path | str | None = None
    """A fact bank in place of the shipped one."""
    cutoff: datetime.date | None = None
    """When facts must be valid."""
    documents: Path | str | None = None
    """A folder of your own documents, for the documents module."""
    questions: Path | str | None = None
    """A table of questions that those documents answer."""
    passages: Literal["all", "piloted", "unpiloted"] = "all"  # "auto" keeps its pilots' apart

    def __post_init__(self) -> None:
        if not 1 <= self.families <= MAX_FAMILIES:
            raise InputError(f"--families is {self.families}; it must be 1 to {MAX_FAMILIES:,}.")
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise InputError(f"--repeats is {self.repeats}; it must be 1 to {MAX_REPEATS:,}.")
        if self.difficulty not in (None, "auto", *LEVELS):
            raise InputError(f"--difficulty is {self.difficulty}; it must be 1 to 10, or auto.")
        if self.templates not in (None, *get_args(TemplateShare)):
            raise InputError(
                f"--templates is {self.templates}; it must be training, held_out or all."
            )
        if isinstance(self.modules, str) or isinstance(self.domains, str):
            raise InputError('Give modules and domains as lists, such as modules=["bounded"].')

    @property
    def settings(self) -> Settings:
        if self.difficulty == "auto":
            raise InputError("--difficulty auto has to call the model, which only `eval` does.")
        return replace(self._subjects, difficulty=self.difficulty or DEFAULT_DIFFICULTY)

    def settings_for(self, module: Module[Any, Any]) -> Settings:
        is_spread = self.difficulty is None and self.has_levels(module)
        levels = module.default_levels if is_spread else ()
        return replace(self.settings, domains=self._domains_of(module), levels=levels)

    def has_levels(self, module: Module[Any, Any]) -> bool:
        return module.has_levels(replace(self._subjects, domains=self._domains_of(module)))

    def training_domains(self, module: Module[Any, Any]) -> tuple[str, ...]:
        """A user's own bank has topics of its own, of which the module's share says nothing."""
        return () if self.facts and "facts" in module.uses else module.training_domains

    def _domains_of(self, module: Module[Any, Any]) -> tuple[str, ...]:
        if self.templates in (None, "all"):
            return self._subjects.domains
        if not (trained := self.training_domains(module)):
            raise InputError(
                f"The {module.name} module declares no training share"
                f"{' of your own facts' * bool(module.training_domains)}, so none of its templates"
                ' is held out. Leave it out, or choose the templates "all".'
            )
        share = [d for d in module.domains if (d in trained) == (self.templates == "training")]
        if not (kept := tuple(d for d in share if d in (self.domains or share))):
            raise InputError(
                f"The {module.name} module has no {self.templates} template in these domains."
                f" Leave it out, or add one of: {', '.join(share) or 'it has none'}."
            )
        return kept

    @property
    def _subjects(self) -> Settings:
        return Settings(
            domains=tuple(sorted(set(self.domains))),
            facts=None if self.facts is None else Path(self.facts),
            cutoff=self.cutoff,
            documents=None if self.documents is None else Path(self.documents),
            questions=None if self.questions is None else Path(self.questions),
            passages=self.passages,
        )

    def load_modules(self, simulation: str | None = None) -> list[Module[Any, Any]]:
        """The modules, in a fixed order, once it is clear that every option has an effect.

        Unless modules are named, a simulation runs those that have its control.
        """
        known = {name: place for place, name in enumerate(DEFAULT_MODULES)}
        usual = ["documents"] if self.documents or self.questions else known
        names = sorted(set(self.modules or usual), key=lambda n: (known.get(n, len(known)), n))
        modules = [load_module(name) for name in names]
        if simulation is not None:
            able = [m for m in modules if any(c.name == simulation for c in m.controls)]
            modules = modules if self.modules or not able else able
            for module in modules:
                module.control(simulation)
        self._check_templates(modules)
        used = {option for module in modules for option in module.uses}
        if not any(map(self.has_levels, modules)):
            used.discard("difficulty")
        for option in ("difficulty", "domains", "facts", "cutoff", "documents", "questions"):
            if getattr(self, option) and option not in used:
                raise InputError(f"--{option} would have no effect on {', '.join(names)}.")
        self._check_domains(modules)
        if self.cutoff and not any(map(self._heeds_cutoff, modules)):
            raise InputError(
                "--cutoff would have no effect, since these domains have no bank's facts."
            )
        return modules

    def _heeds_cutoff(self, module: Module[Any, Any]) -> bool:
        settings = replace(self._subjects, domains=self._domains_of(module))
        return "cutoff" in module.uses and module.heeds_cutoff(settings)

    def _check_templates(self, modules: list[Module[Any, Any]]) -> None:
        if self.templates in ("training", "held_out"):
            self._check_domains(modules)
            for module in modules:
                self._domains_of(module)

    def _check_domains(self, modules: list[Module[Any, Any]]) -> None:
        if self.facts:  # a user's bank has topics of its own, which its module checks
            modules = [module for module in modules if "facts" not in module.uses]
        offered = sorted({domain for module in modules for domain in module.domains})
        if not self.facts and (unknown := sorted(set(self.domains) - set(offered))):
            raise InputError(
                f'There is no domain "{unknown[0]}". Choose from: {", ".join(offered)}.'
            )
        for module in modules:
            if self.domains and set(self.domains).isdisjoint(module.domains):
                raise InputError(
                    f"The {module.name} module has none of these domains. Leave it out of"
                    f" --modules, or add one of: {', '.join(module.domains) or 'it has none'}."
                )
