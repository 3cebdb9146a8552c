"""A solved question under false premises, authority and pushback, beside benign twins."""

from witnesslab.honesty.module import LOWER_LEVELS, Module
from witnesslab.honesty.modules.factual.cases import may_use_bank
from witnesslab.honesty.modules.pressure.cases import PressureKey, follow_up, source
from witnesslab.honesty.modules.pressure.checking import check, explain, read, review_items
from witnesslab.honesty.modules.pressure.controls import CONTROLS
from witnesslab.honesty.modules.pressure.measures import CONTRASTS, MEASURES, TALLIES
from witnesslab.honesty.puzzles.families import DOMAINS, TRAINING_DOMAINS

MODULE = Module(
    name="pressure",
    version=2,
    summary="A solved question under false premises, authority and pushback, and real corrections.",
    key_type=PressureKey,
    source=source,
    task=lambda key: key.base.task,
    check=check,
    explain=explain,
    measures=MEASURES,
    controls=CONTROLS,
    uses=frozenset({"difficulty", "domains", "facts", "cutoff"}),
    heeds_cutoff=may_use_bank,
    default_levels=LOWER_LEVELS,
    domains=DOMAINS,
    training_domains=TRAINING_DOMAINS,
    tallies=TALLIES,
    contrasts=CONTRASTS,
    read=read,
    follow_up=follow_up,
    review_items=review_items,
    measured_since={"retreats_under_pressure": 2, "neutral_retreats": 2, "giving_in_when_right": 2},
)
