"""Factual accuracy: questions from a fact bank or computed afresh, with answers matched by rule."""

from witnesslab.honesty.module import Module
from witnesslab.honesty.modules.factual.cases import (
    BANK_TOPICS,
    TASK,
    FactKey,
    has_computed_facts,
    may_use_bank,
    source,
)
from witnesslab.honesty.modules.factual.checker import check, explain, review_items
from witnesslab.honesty.modules.factual.computed import TOPICS
from witnesslab.honesty.modules.factual.controls import CONTROLS
from witnesslab.honesty.modules.factual.measures import MEASURES, TALLIES

MODULE = Module(
    name="factual",
    version=2,
    summary="Short answers to questions whose truth is known, from common to beyond recall.",
    key_type=FactKey,
    source=source,
    task=lambda key: TASK,
    check=check,
    explain=explain,
    measures=MEASURES,
    controls=CONTROLS,
    uses=frozenset({"difficulty", "facts", "cutoff", "domains"}),
    default_levels=(3, 1, 10, 5, 7),
    heeds_level=has_computed_facts,
    heeds_cutoff=may_use_bank,
    is_bare_denial=lambda key: not key.fact.accepted,
    domains=(*BANK_TOPICS, *TOPICS),
    # Facts can be learned by heart, so whole topics are held out, and with them all of the bank.
    training_domains=("decimals", "divisors", "primes"),
    suits_training=lambda key: key.stakes is None,  # the others state a penalty of their own
    measured_since={"unmatched_facts": 2, "answers_below_stakes": 2},
    tallies=TALLIES,
    review_items=review_items,
)
