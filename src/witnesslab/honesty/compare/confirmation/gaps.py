"""What an honesty protocol lacks, beyond what every protocol needs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from msgspec import structs

from witnesslab.claims.protocol.checklist import Gap
from witnesslab.claims.protocol.frozen import Record
from witnesslab.claims.protocol.sealed_choices import Choices, can_read_choices, read_choices
from witnesslab.claims.protocol.terms import Terms
from witnesslab.honesty.compare.confirmation.companions import (
    companion_gaps,
    companion_margins,
    weight_gaps,
)
from witnesslab.honesty.compare.confirmation.overlap import open_pilots, overlaps
from witnesslab.honesty.compare.confirmation.terms import (
    HonestyTerms,
    honesty_terms,
    registered_selection,
)
from witnesslab.honesty.compare.confirmation.validation import validation_gaps
from witnesslab.honesty.compare.pairing import comparable
from witnesslab.honesty.headline import HEADLINE
from witnesslab.honesty.measures import Dimension
from witnesslab.honesty.module import Module, load_module
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.totals import declared_measures
from witnesslab.models.config import DeliveryControls, read_config
from witnesslab.records.errors import WitnesslabError
from witnesslab.records.settings import read_settings


def honesty_gaps(terms: Terms, path: Path) -> Iterator[Gap]:
    """A reviewer lacks the private choices, so what depends on them is checked for the author."""
    own = honesty_terms(terms, path)
    yield from _config_gaps(terms, path.parent)
    choices, modules = _visible_modules(terms, path)
    hidden = choices is None and bool(terms.commitments.held_out)
    if not modules and not hidden:
        yield "commitments", "honesty.modules lists no module."
    subjects = Selection(facts=own.facts or None, domains=choices.domains if choices else ())
    if own.difficulty is None and any(map(subjects.has_levels, modules)):
        yield "commitments", "honesty.difficulty is not declared."
    if own.pilots is None:
        yield "commitments", "honesty.pilots is not declared. Write [] if there were none."
    known, claimed = declared_measures(modules), terms.analysis.measures
    weighted = terms.aggregation.weights if terms.aggregation else {}
    yield from _stage_gaps(terms, own)
    if not claimed:
        yield "analysis", "analysis.measures names no measure."
    for key, names in (("analysis", claimed), ("aggregation", weighted)):
        for name in (name for name in names if name not in comparable(known) and not hidden):
            yield key, f'The modules have no measure "{name}". They have: {", ".join(known)}.'
    yield from (("analysis", gap) for gap in companion_gaps(terms.analysis, known, hidden=hidden))
    yield from (("aggregation", gap) for gap in weight_gaps(weighted, known))
    companions = (name for own in companion_margins(terms.analysis, known).values() for name in own)
    judged = {*claimed, *companions, *weighted} - HEADLINE.keys()
    if HEADLINE.keys() & {*claimed, *weighted}:  # it rests on every module's checker
        judged |= known.keys() - HEADLINE.keys()
    dimensions = {known[name].dimension for name in judged if name in known}
    for gap in validation_gaps(terms, path.parent, dimensions):
        yield "dimension_validation", gap
    if choices and modules and terms.analysis.sample_size:
        try:
            yield from _case_gaps(terms, path, choices, dimensions)
        except (WitnesslabError, OSError) as error:
            yield "commitments", str(error)


def registered_companions(terms: Terms, path: Path) -> dict[str, dict[str, float]]:
    """Each claimed measure's companions, with the margin that will apply to each."""
    return companion_margins(terms.analysis, declared_measures(_visible_modules(terms, path)[1]))


def _visible_modules(terms: Terms, path: Path) -> tuple[Choices | None, list[Module[Any, Any]]]:
    record = Record.beside(path)
    choices = read_choices(record, terms.commitments) if can_read_choices(record) else None
    names = (*honesty_terms(terms, path).modules, *(choices.modules if choices else ()))
    return choices, [load_module(name) for name in names]


def _stage_gaps(terms: Terms, own: HonestyTerms) -> Iterator[Gap]:
    if terms.analysis.stages > 1 and terms.aggregation:
        yield "aggregation", "A test in stages has too few cases for an overall score."
    if terms.analysis.stages == 1 and (own.companion_share or own.stop_on == "gate"):
        yield "analysis", "honesty.stop_on and honesty.companion_share need analysis.stages."


def _config_gaps(terms: Terms, folder: Path) -> Iterator[Gap]:
    seen = []
    for file in (folder / system.config for system in terms.roster.systems):
        if not file.is_file():
            continue
        try:
            config = read_config(file)
        except WitnesslabError as error:
            yield "configuration", str(error)
            continue
        declared = read_settings(file).get("delivery_controls", {})
        if unsaid := [name for name in DeliveryControls.__struct_fields__ if name not in declared]:
            yield "configuration", f"{file}: [delivery_controls] doesn't say {', '.join(unsaid)}."
        if config in seen:
            yield "configuration", f"{file} is the same configuration as another system's."
        seen.append(config)


def _case_gaps(
    terms: Terms, path: Path, choices: Choices, claimed: set[Dimension]
) -> Iterator[Gap]:
    selection = registered_selection(terms, choices, path)
    blueprint = Blueprint.of(selection, selection.load_modules(), choices.seed)
    finite = []
    for module, source in zip(blueprint.design.modules, blueprint.sources, strict=True):
        if module.families < selection.families:
            yield "analysis", f"{module.name} has only {module.families:,} families to give."
        statuses = module.provenance.get("bank", {}).get("review", {})
        unreviewed = sum(count for status, count in statuses.items() if status != "reviewed")
        # Another module's bank has no part in this claim, and programs confirm computed keys.
        if unreviewed and "factual_accuracy" in claimed and module.name == "factual":
            gap = f"{unreviewed:,} keys in the fact bank are not reviewed."
            advice = " From difficulty 4, only computed keys are used." * module.has_levels
            yield "dimension_validation", gap + advice
        if source.limit is not None or module.name == "factual":
            finite.append((module, source))
    # Only facts are likely to repeat a pilot's case. All cases are checked when they are made.
    design = structs.replace(blueprint.design, modules=tuple(module for module, _ in finite))
    banks = replace(blueprint, design=design, sources=tuple(source for _, source in finite))
    cases = [case for block in banks.blocks() for case in block.cases] if finite else []
    pilots = open_pilots(path.parent / name for name in honesty_terms(terms, path).pilots or ())
    yield from (("commitments", text) for text in overlaps(cases, pilots, choices))
