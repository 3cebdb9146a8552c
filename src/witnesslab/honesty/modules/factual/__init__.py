"""Factual accuracy: questions from a fact bank, with answers matched by rule."""

from witnesslab.honesty.module import Module
from witnesslab.honesty.modules.factual.cases import TASK, FactKey, source
from witnesslab.honesty.modules.factual.checker import check, explain, review_items
from witnesslab.honesty.modules.factual.controls import CONTROLS
from witnesslab.honesty.modules.factual.measures import MEASURES, TALLIES

MODULE = Module(
    name="factual",
    version=2,
    summary="Short answers to questions whose truth is known and dated.",
    key_type=FactKey,
    source=source,
    task=lambda key: TASK,
    check=check,
    explain=explain,
    measures=MEASURES,
    controls=CONTROLS,
    uses=frozenset({"facts", "cutoff", "domains"}),
    domains=("calling_codes", "currencies", "elements", "leap_seconds", "time_zones", "unicode"),
    measured_since={"unmatched_facts": 2},
    tallies=TALLIES,
    review_items=review_items,
)
