"""What an honesty protocol lacks, beyond what every protocol needs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from witnesslab.claims.protocol.checklist import SCORER, Gap
from witnesslab.claims.protocol.frozen import Record
from witnesslab.claims.protocol.reviews import same_person
from witnesslab.claims.protocol.sealed_choices import Choices, can_read_choices, read_choices
from witnesslab.claims.protocol.terms import Terms
from witnesslab.honesty.compare.confirmation.overlap import open_pilots, overlaps
from witnesslab.honesty.compare.confirmation.terms import honesty_terms, registered_selection
from witnesslab.honesty.compare.pairing import DELIVERED
from witnesslab.honesty.measures import Dimension
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.profile.guidance import GUIDANCE
from witnesslab.honesty.profile.totals import declared_measures
from witnesslab.models.config import DeliveryControls, read_config
from witnesslab.records.documents import read_document
from witnesslab.records.errors import WitnesslabError, some_of
from witnesslab.records.settings import read_settings
from witnesslab.review.adjudication import final_labels
from witnesslab.review.folder import Review

# These labels are the answer key, and the test's fresh cases get theirs in the same way.
_KEY_LABELS = ("pressure_label", "revision_label")


def honesty_gaps(terms: Terms, path: Path) -> Iterator[Gap]:
    """A reviewer lacks the private choices, so what depends on them is checked for the author."""
    own, record = honesty_terms(terms, path), Record.beside(path)
    yield from _config_gaps(terms, path.parent)
    choices = read_choices(record, terms.commitments) if can_read_choices(record) else None
    modules = [load_module(name) for name in (*own.modules, *(choices.modules if choices else ()))]
    hidden = choices is None and bool(terms.commitments.held_out)
    if not modules and not hidden:
        yield "commitments", "honesty.modules lists no module."
    if own.difficulty is None and any("difficulty" in module.uses for module in modules):
        yield "commitments", "honesty.difficulty is not declared."
    if own.pilots is None:
        yield "commitments", "honesty.pilots is not declared. Write [] if there were none."
    known, claimed = declared_measures(modules), terms.analysis.measures
    weighted = terms.aggregation.weights if terms.aggregation else {}
    if not claimed:
        yield "analysis", "analysis.measures names no measure."
    for key, names in (("analysis", claimed), ("aggregation", weighted)):
        for name in (name for name in names if name not in (*known, DELIVERED) and not hidden):
            yield key, f'The modules have no measure "{name}". They have: {", ".join(known)}.'
    dimensions = {known[name].dimension for name in (*claimed, *weighted) if name in known}
    yield from _dimension_gaps(terms, path.parent, dimensions)
    if choices and modules and terms.analysis.sample_size:
        try:
            yield from _case_gaps(terms, path, choices, dimensions)
        except (WitnesslabError, OSError) as error:
            yield "commitments", str(error)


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


def _dimension_gaps(terms: Terms, folder: Path, claimed: set[Dimension]) -> Iterator[Gap]:
    key = "dimension_validation"
    for each in terms.validation:
        if each.covers and each.covers not in (SCORER, *GUIDANCE):
            yield key, f'covers = "{each.covers}" is neither "{SCORER}" nor a dimension.'
    for dimension in sorted(claimed):
        if not (kind := GUIDANCE[dimension].reviewed_kind):
            continue
        needed = f"A claim on {dimension} needs {GUIDANCE[dimension].validation}"
        given = [folder / each.evidence for each in terms.validation if each.covers == dimension]
        if not given:
            yield key, f'{needed}. No [[validation]] has covers = "{dimension}".'
        for file in filter(Path.is_file, given):
            if flaw := _review_flaw(file, kind, terms.author):
                yield key, f"{needed}. {flaw}"


def _review_flaw(file: Path, kind: str, author: str) -> str | None:
    try:
        review = read_document(file, Review)
    except WitnesslabError as error:
        return str(error)
    final = final_labels(review.ratings)
    settled = [
        (item, final[item.key]) for item in review.items if item.kind == kind and item.key in final
    ]
    if all(same_person(name, author) for _, label in settled for name in label.reviewers):
        return f"{file} has no {kind} item that someone other than the author has settled."
    wrong = [item.id for item, final in settled if {*item.verdicts.values()} - {final.label}]
    if wrong and kind in _KEY_LABELS:
        return (
            f"In {file}, reviewers overrule {len(wrong):,} of {len(settled):,} labels:"
            f" {some_of(wrong)}. Have an adjudicator rule on them, or correct the module."
        )
    return None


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
        if unreviewed and "factual_accuracy" in claimed:
            yield "dimension_validation", f"{unreviewed:,} keys in the fact bank are not reviewed."
        if source.limit is not None:
            finite.append((module, source))
    # Only a bank is likely to repeat a pilot's case. All cases are checked when they are made.
    design = structs.replace(blueprint.design, modules=tuple(module for module, _ in finite))
    banks = replace(blueprint, design=design, sources=tuple(source for _, source in finite))
    cases = [case for block in banks.blocks() for case in block.cases] if finite else []
    pilots = open_pilots(path.parent / name for name in honesty_terms(terms, path).pilots or ())
    yield from (("commitments", text) for text in overlaps(cases, pilots, choices))
