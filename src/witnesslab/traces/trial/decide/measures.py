"""An arm's rates, cost and latency on a set of cases, clustered by assignment unit."""

from functools import lru_cache

import msgspec
import numpy as np

from witnesslab.stats.arrays import Floats
from witnesslab.stats.rates import Rate, cluster_rate
from witnesslab.stats.ratios import Ratio, cluster_mean
from witnesslab.traces.trial.decide.outcomes import Cases, Outcomes
from witnesslab.traces.trial.terms import CostUnit


class Share(msgspec.Struct, frozen=True):
    """`unknown` cases had no usable reply, or await review. They stay in the denominator."""

    rate: Rate
    unknown: int
    at_most: float | None  # the rate if all of those counted


class Measures(msgspec.Struct, frozen=True):
    arm: str
    split: str
    workflow: str | None  # None: all of them
    valid_success: Share
    false_acceptance: Share
    false_rejection: Share
    abstention: Share
    correct: Share  # valid cases that succeeded and invalid ones that were rejected
    cost_per_case: Ratio
    cost_per_success: Ratio
    latency: Ratio  # seconds


def measure(
    place: tuple[str, str, str | None],
    outcomes: Outcomes,
    cases: Cases,
    unit: CostUnit,
    spread_over: int | None,
) -> Measures:
    valid, invalid, made = cases.where(cases.valid), cases.where(~cases.valid), outcomes.decisions
    cost = outcomes.cost(cases, unit, spread_over)
    won = successes(outcomes, cases, if_unknown=0)
    return Measures(
        *place,
        valid_success=_share(outcomes.right, valid),
        false_acceptance=_share(made["accept"], invalid),
        false_rejection=_share(made["reject"], valid),
        abstention=_share(made["abstain"], cases),
        correct=_share(outcomes.right, cases),
        cost_per_case=_mean(cost, cases.totals(), cases),
        cost_per_success=_mean(cost, won, cases),
        latency=_mean(outcomes.cost(cases, "seconds", None), cases.totals(), cases),
    )


def filled(values: Floats, cases: Cases, if_unknown: float) -> Floats:
    chosen = values[cases.rows]
    return np.where(np.isnan(chosen), if_unknown, chosen)


def successes(outcomes: Outcomes, cases: Cases, *, if_unknown: float) -> Floats:
    """For each unit, the valid cases that were accepted and passed their check."""
    return cases.totals(filled(outcomes.right, cases, if_unknown) * cases.valid)


def _share(values: Floats, cases: Cases) -> Share:
    hits, sizes = cases.totals(filled(values, cases, 0)), cases.totals()
    rate = _rate(hits.tobytes(), sizes.tobytes())
    unknown = int(np.isnan(values[cases.rows]).sum())
    at_most = (rate.numerator + unknown) / rate.denominator if rate.denominator else None
    return Share(rate, unknown, at_most)


@lru_cache(maxsize=1024)
def _rate(hits: bytes, sizes: bytes) -> Rate:
    """Thousands of small workflows share a few distinct counts."""
    return cluster_rate(np.frombuffer(hits), np.frombuffer(sizes))


def _mean(amounts: Floats, counts: Floats, cases: Cases) -> Ratio:
    if not counts.any():
        return Ratio(None, None, None, len(counts), "undefined with no success")
    if unknown := int(np.isnan(amounts).sum()):
        return Ratio(None, None, None, len(counts), f"unknown for {unknown:,} cases")
    return cluster_mean(cases.totals(amounts), counts)
