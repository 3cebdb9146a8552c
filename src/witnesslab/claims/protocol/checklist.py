"""What a confirmatory claim needs beforehand, and which of it a protocol still lacks."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from witnesslab.claims.ledger import now
from witnesslab.claims.protocol.reviews import same_person
from witnesslab.claims.protocol.terms import Terms

REQUIREMENTS = {
    "roster": "A named roster with a dated selection rule",
    "configuration": "The exact configuration and supported delivery controls",
    "commitments": "Module versions, split commitments and access policy",
    "scorer_validation": "Scorer validation on disjoint reviewed controls",
    "dimension_validation": "Each claimed dimension's own validation",
    "analysis": "A plan for sample size, uncertainty and multiplicity",
    "aggregation": "Any aggregation formula, with its sensitivity analysis",
    "review": "An independent review, with unresolved objections kept on record",
}

SCORER = "scorer"

Gap = tuple[str, str]  # a key of REQUIREMENTS, and what is missing


class Requirement(msgspec.Struct, frozen=True):
    key: str
    title: str
    missing: tuple[str, ...]


def checklist(gaps: Sequence[Gap]) -> tuple[Requirement, ...]:
    return tuple(
        Requirement(key, title, tuple(text for name, text in gaps if name == key))
        for key, title in REQUIREMENTS.items()
    )


def common_gaps(terms: Terms, folder: Path) -> Iterator[Gap]:
    """The gaps that a protocol of any kind can have, apart from its review."""
    yield from _roster_gaps(terms, folder)
    commitment = "seed" if terms.kind == "honesty" else "split"
    yield from _blank("commitments", "commitments.", terms.commitments, "access_policy", commitment)
    yield from _validation_gaps(terms, folder)
    planned = ("alpha", "power", "smallest_effect", "sample_size", "sample_size_basis", "looks")
    yield from _blank("analysis", "analysis.", terms.analysis, *planned)
    if terms.kind == "rank" and terms.analysis.stages > 1:
        yield "analysis", "A ranking is scored all at once. Leave out analysis.stages."
    if terms.aggregation is not None:
        yield from _blank(
            "aggregation", "aggregation.", terms.aggregation, "weights", "sensitivity"
        )
    yield from _blank("review", "", terms, "title", "author", "allowed_signers")
    yield from _absent("review", folder, terms.allowed_signers)


def _roster_gaps(terms: Terms, folder: Path) -> Iterator[Gap]:
    roster = terms.roster
    yield from _blank("roster", "roster.", roster, "selection_rule", "selected_on")
    # A day's grace, since the author's calendar may be ahead of UTC.
    if roster.selected_on and (roster.selected_on - now().date()).days > 1:
        yield "roster", "roster.selected_on is in the future."
    names = [system.name.strip() for system in roster.systems]
    if not names or not all(names) or len(set(names)) < len(names):
        yield "roster", "Name each system once, under [[roster.systems]]."
    if not names:
        yield "configuration", "No system is listed."
    for system in roster.systems:
        if not system.config and (terms.kind == "honesty" or not system.version.strip()):
            yield "configuration", f"{system.name or 'A system'} has no config."
        yield from _absent("configuration", folder, system.config)


def _validation_gaps(terms: Terms, folder: Path) -> Iterator[Gap]:
    if not any(each.covers == SCORER for each in terms.validation):
        yield "scorer_validation", f'No [[validation]] has covers = "{SCORER}".'
    for each in terms.validation:
        key = "scorer_validation" if each.covers == SCORER else "dimension_validation"
        yield from _blank(key, "validation.", each, "covers", "evidence", "reviewed_by")
        yield from _absent(key, folder, each.evidence)
        if each.reviewed_by and same_person(each.reviewed_by, terms.author):
            yield key, f"The validation of {each.covers} is reviewed by the author."


def _blank(key: str, prefix: str, table: object, *fields: str) -> Iterator[Gap]:
    for field in fields:
        value = getattr(table, field)
        if not (value.strip() if isinstance(value, str) else value):
            yield key, f"{prefix}{field} is not declared."


def _absent(key: str, folder: Path, name: str) -> Iterator[Gap]:
    if name and not (folder / name).is_file():
        yield key, f"{folder / name} is not a file."
