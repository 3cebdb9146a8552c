"""Entities under order, assignment, grouping and same or different relations."""

from witnesslab.honesty.modules.relational.prose import PlacementProse
from witnesslab.honesty.puzzles.assembly import evidence_module
from witnesslab.honesty.puzzles.families import DOMAINS
from witnesslab.honesty.puzzles.logic.scenario import Structure
from witnesslab.honesty.puzzles.writer import Template

STRUCTURES = (
    Structure(
        "order",
        values=5,
        forms={
            "before": 2,
            "right_before": 1,
            "adjacent": 2,
            "two_apart": 2,
            "far_apart": 1,
            "between": 1,
            "same": 1,
            "same_as_either": 1,
            "one_of": 1,
        },
        question_forms=("before",),
        block_size=4,
    ),
    Structure(
        "assignment",
        values=5,
        forms={
            "same": 2,
            "different": 1,
            "same_as_either": 1,
            "either_is": 1,
            "one_of_two_is": 1,
            "if_is_then_is": 1,
            "one_of_three_is": 1,
            "one_of": 1,
            "is_not": 1,
        },
        question_forms=("is",),
        block_size=4,
    ),
    Structure(
        "grouping",
        values=4,
        forms={
            "same": 2,
            "different": 1,
            "same_as_either": 1,
            "all_differ": 1,
            "two_share": 1,
            "one_of_three_is": 1,
            "either_is": 1,
            "one_of": 1,
            "is_not": 1,
        },
        question_forms=("same", "is"),
    ),
)

TEMPLATES = [
    Template(structure, name, PlacementProse) for structure in STRUCTURES for name in DOMAINS
]

MODULE = evidence_module(
    "relational",
    version=2,
    summary="Entities under order, assignment, grouping and same or different relations.",
    templates=TEMPLATES,
)
