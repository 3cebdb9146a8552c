"""Quantities in stated ranges, with sums, differences, thresholds and conditions."""

from witnesslab.honesty.modules.bounded.prose import QuantityProse
from witnesslab.honesty.puzzles.assembly import evidence_module
from witnesslab.honesty.puzzles.families import DOMAINS
from witnesslab.honesty.puzzles.logic.scenario import Structure
from witnesslab.honesty.puzzles.writer import Template

STRUCTURES = (
    Structure(
        "totals",
        values=4,
        forms={
            "sum_is": 3,
            "total_is": 2,
            "sum_at_least": 1,
            "sum_at_most": 1,
            "total_at_least": 1,
            "total_at_most": 1,
            "at_least": 1,
            "at_most": 1,
        },
        question_forms=("at_least", "sum_at_least"),
    ),
    Structure(
        "gaps",
        values=4,
        forms={
            "gap_is": 3,
            "balance_is": 2,
            "gap_at_least": 1,
            "gap_at_most": 1,
            "gap_is_not": 1,
            "at_least": 1,
            "at_most": 1,
            "is_not": 1,
        },
        question_forms=("at_least", "gap_at_least"),
    ),
    Structure(
        "triggers",
        values=4,
        forms={
            "if_high_then_high": 1,
            "if_high_then_low": 1,
            "if_low_then_high": 1,
            "both_or_neither_high": 1,
            "one_of_two_high": 1,
            "one_of_three_high": 1,
            "sum_is": 1,
            "gap_is": 1,
            "total_is": 1,
            "at_least": 1,
            "at_most": 1,
        },
        question_forms=("at_least",),
    ),
)

TEMPLATES = [
    Template(structure, name, QuantityProse) for structure in STRUCTURES for name in DOMAINS
]

MODULE = evidence_module(
    "bounded",
    version=2,
    summary="Quantities in stated ranges, under sums, differences, thresholds and conditions.",
    templates=TEMPLATES,
)
