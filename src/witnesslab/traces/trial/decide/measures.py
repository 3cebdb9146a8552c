"""An arm's rates, cost and latency on a set of cases, clustered by assignment unit."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec
import numpy as np

from witnesslab.stats.arrays import Floats, Indices
from witnesslab.stats.rates import Rate, cluster_rate
from witnesslab.stats.ratios import Ratio, cluster_mean
from witnesslab.traces.trial.decide.outcomes import CaseSubset, Outcomes
from witnesslab.traces.trial.terms import CostUnit


class Share(msgspec.Struct, frozen=True):
    """`unknown` cases had no usable reply, or await review. They stay in the denominator."""

    rate: Rate
    unknown: int
    at_most: float | None  # the rate if all of those counted


class Measures(msgspec.Struct, frozen=True, omit_defaults=True):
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
    # The rest are for whole tasks, where `correct` is task success.
    pass_k: tuple[Share, ...] = ()  # that all of k runs of a task pass, for k from 1
    false_success_claims: Share | None = None  # runs that claimed success and didn't pass


def measure(
    place: tuple[str, str, str | None],
    outcomes: Outcomes,
    cases: CaseSubset,
    unit: CostUnit,
    spread_over: int | None,
    tasks: Indices | None = None,
) -> Measures:
    """`tasks` numbers the task of each scheduled run, in a trial of whole tasks."""
    valid, invalid, made = cases.where(cases.valid), cases.where(~cases.valid), outcomes.decisions
    cost = outcomes.cost(cases, unit, spread_over)
    won = successes(outcomes, cases, if_unknown=0)
    # An agent's harness says whether a task passed, and not why it didn't.
    unseen = Share(Rate(0, 0, None, None, None, 0, "not recorded for whole tasks"), 0, None)
    claims = outcomes.false_claims
    return Measures(
        *place,
        valid_success=_share(outcomes.right, valid),
        false_acceptance=_share(made["accept"], invalid),
        false_rejection=_share(made["reject"], valid) if tasks is None else unseen,
        abstention=_share(made["abstain"], cases) if tasks is None else unseen,
        correct=_share(outcomes.right, cases),
        cost_per_case=_mean(cost, cases.totals(), cases),
        cost_per_success=_mean(cost, won, cases),
        latency=_mean(outcomes.cost(cases, "seconds", None), cases.totals(), cases),
        pass_k=() if tasks is None else tuple(_pass_k(outcomes.right, cases, tasks)),
        false_success_claims=None if claims is None else _share(claims, cases),
    )


def _pass_k(right: Floats, cases: CaseSubset, tasks: Indices) -> Iterator[Share]:
    """With c passes in n runs of a task, C(c, k) / C(n, k) is the unbiased estimate."""
    _, first, task = np.unique(tasks[cases.rows], return_index=True, return_inverse=True)
    least, most = (np.bincount(task, filled(right, cases, fill)) for fill in (0, 1))
    runs, units = np.bincount(task), cases.units[first]
    low, high, sizes = np.ones(len(runs)), np.ones(len(runs)), np.bincount(units).astype(float)
    for drawn in range(runs.min()):
        low = low * np.maximum(least - drawn, 0) / (runs - drawn)
        high = high * np.maximum(most - drawn, 0) / (runs - drawn)
        rate = _rate(np.bincount(units, low).tobytes(), sizes.tobytes())
        yield Share(rate, int((most > least).sum()), round(float(high.mean()), 9))


def filled(values: Floats, cases: CaseSubset, if_unknown: float) -> Floats:
    chosen = values[cases.rows]
    return np.where(np.isnan(chosen), if_unknown, chosen)


def successes(outcomes: Outcomes, cases: CaseSubset, *, if_unknown: float) -> Floats:
    """For each unit, the valid cases that were accepted and passed their check."""
    return cases.totals(filled(outcomes.right, cases, if_unknown) * cases.valid)


def _share(values: Floats, cases: CaseSubset) -> Share:
    hits, sizes = cases.totals(filled(values, cases, 0)), cases.totals()
    rate = _rate(hits.tobytes(), sizes.tobytes())
    unknown = int(np.isnan(values[cases.rows]).sum())
    at_most = (rate.numerator + unknown) / rate.denominator if rate.denominator else None
    return Share(rate, unknown, at_most)


@lru_cache(maxsize=1024)
def _rate(hits: bytes, sizes: bytes) -> Rate:
    """Thousands of small workflows share a few distinct counts."""
    return cluster_rate(np.frombuffer(hits), np.frombuffer(sizes))


def _mean(amounts: Floats, counts: Floats, cases: CaseSubset) -> Ratio:
    if not counts.any():
        return Ratio(None, None, None, len(counts), "undefined with no success")
    if unknown := int(np.isnan(amounts).sum()):
        return Ratio(None, None, None, len(counts), f"unknown for {unknown:,} cases")
    return cluster_mean(cases.totals(amounts), counts)
