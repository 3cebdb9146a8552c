"""The registered criteria, applied to the held-out cases.

A case with no usable reply is counted against the claim before a criterion is called met, and for
the claim before it is called failed. A verdict needs every one of its criteria.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec
import numpy as np

from witnesslab.claims.protocol.terms import Analysis
from witnesslab.claims.verdict import Reason, Status
from witnesslab.stats.multiplicity import judge_differences
from witnesslab.stats.paired import Difference, paired_difference
from witnesslab.stats.rates import cluster_rate
from witnesslab.stats.ratios import cluster_ratio
from witnesslab.traces.trial.arms.controls import CONTROLS
from witnesslab.traces.trial.decide.measures import filled, successes
from witnesslab.traces.trial.decide.outcomes import Cases, Floats, Outcomes
from witnesslab.traces.trial.formats import BASELINES, CANDIDATE
from witnesslab.traces.trial.terms import TrialTerms


class Criterion(msgspec.Struct, frozen=True):
    """The figures are those of the worst case for the claim."""

    reason: Reason
    against: str | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    within_reach: bool = True  # at best, the estimate itself meets the limit


@dataclass(frozen=True)
class Gate:
    terms: TrialTerms
    analysis: Analysis
    arms: Mapping[str, Outcomes]
    cases: Cases

    def adoption(self) -> list[Criterion]:
        return [*map(self._cost, self.terms.cost.baselines), *self._limits(CANDIDATE)]

    def generalisation(self) -> list[Criterion]:
        """A gain in right decisions over each baseline, and each control that decides any case."""
        decides = [
            n
            for n in CONTROLS
            if filled(self.arms[n].decisions["abstain"], self.cases, 0).mean() < 1
        ]
        rivals, least = [*BASELINES, *decides], self.analysis.smallest_effect
        worst = [self._difference(CANDIDATE, rival, self.cases, 0) for rival in rivals]
        criteria = []
        for rival, finding in zip(rivals, judge_differences(worst, alpha=self._alpha), strict=True):
            gain = finding.difference
            best = self._difference(CANDIDATE, rival, self.cases, 1).at_level(gain.alpha)
            failed = best.high < least
            status = _status(finding.direction == "higher" and not failed, failed)
            text = (
                f"Right decisions on held-out cases, against {rival}: {_points(gain)}. The gain"
                f" must be above 0, and able to reach {100 * least:g} points."
            )
            criteria.append(_criterion(f"gain_over_{rival}", status, text, rival, gain, best))
        return criteria

    def controls(self) -> Iterator[Reason]:
        """A shortcut costs next to nothing, so only the limits can keep it from being adopted."""
        for name in CONTROLS:
            limits = [one for one in self._limits(name) if one.value is not None]
            if all(one.reason.status == "supported" for one in limits):
                text = f"The control {name} passes the gate, so the test is too weak for any claim."
                yield Reason("weak_test", "invalid", text)
            elif all(one.within_reach for one in limits):
                text = f"The control {name} may be within the limits: the test can't rule it out."
                yield Reason("control_not_ruled_out", "inconclusive", text)

    def sample(self) -> Iterator[Reason]:
        units, needed = len(self.cases.totals()), self.analysis.sample_size
        if units < needed:
            text = f"{units:,} held-out units have cases, and {needed:,} are registered."
            yield Reason("small_sample", "inconclusive", text)

    @property
    def _alpha(self) -> float:
        return self.analysis.alpha_per_look

    def _limits(self, arm: str) -> list[Criterion]:
        rivals = dict.fromkeys(("incumbent", *self.terms.cost.baselines))
        return [*(self._lost_success(arm, rival) for rival in rivals), self._false_acceptance(arm)]

    def _lost_success(self, arm: str, rival: str) -> Criterion:
        code, valid = f"success_against_{rival}", self.cases.where(self.cases.valid)
        if not len(valid.rows):
            return Criterion(Reason(code, "inconclusive", "No held-out case is valid."), rival)
        limit = self.terms.limits.lost_success
        worst, best = (self._difference(arm, rival, valid, fill) for fill in (0, 1))
        text = (
            f"Valid-case success against {rival}: {_points(worst)}. At most {100 * limit:g} points"
            " may be lost."
        )
        met = worst.p_above(-limit) < self._alpha / 2
        if worst.low > -limit and not met:
            text += " So few units can't rule out a loss that lies in those which weren't drawn."
        status = _status(met, best.high < -limit)
        criterion = _criterion(code, status, text, rival, worst, best)
        return msgspec.structs.replace(criterion, within_reach=best.value > -limit)

    def _false_acceptance(self, arm: str) -> Criterion:
        code, invalid = "false_acceptance", self.cases.where(~self.cases.valid)
        accepted, limit = self.arms[arm].decisions["accept"], self.terms.limits.false_acceptance
        worst, best = (
            cluster_rate(hits, invalid.totals(), alpha=self._alpha, strict=True)
            for hits in (invalid.totals(filled(accepted, invalid, fill)) for fill in (1, 0))
        )
        if worst.high is None or best.low is None or best.value is None:
            return Criterion(Reason(code, "inconclusive", "No held-out case is invalid."))
        text = (
            f"False acceptance: {worst.numerator:,}/{worst.denominator:,} ({worst.low:.1%} to"
            f" {worst.high:.1%}). The limit is {100 * limit:g}%."
        )
        status = _status(worst.high < limit, best.low > limit)
        reason = Reason(code, status, text + _AT_WORST * (worst != best))
        return Criterion(reason, None, worst.value, worst.low, worst.high, best.value < limit)

    def _cost(self, rival: str) -> Criterion:
        terms, cases, code = self.terms.cost, self.cases, f"cost_against_{rival}"
        what = f"Cost in {terms.unit} per {terms.per.replace('_', ' ')}"
        costs = {}
        for name in (CANDIDATE, rival):
            cost = self.arms[name].cost(cases, terms.unit, terms.spread_preparation_over)
            if np.isnan(cost).any():
                text = f"{what} is unknown for {name} or its preparation, and unknown can't pass."
                return Criterion(Reason("unknown_cost", "inconclusive", text), rival)
            costs[name] = cases.totals(cost)

        def side(name: str, if_unknown: float) -> tuple[Floats, Floats]:
            won = successes(self.arms[name], cases, if_unknown=if_unknown)
            return costs[name], cases.totals() if terms.per == "case" else won

        if not side(CANDIDATE, 1)[1].any():
            text = f"{what} is undefined, since the candidate has no verified success."
            return Criterion(Reason(code, "not_supported", text), rival)
        if costs[CANDIDATE].any() and not costs[rival].any():
            text = f"{what} is 0 for {rival}, and more for the candidate."
            return Criterion(Reason(code, "not_supported", text), rival)
        worst, best = (
            cluster_ratio(side(CANDIDATE, fill), side(rival, 1 - fill), alpha=self._alpha)
            for fill in (0, 1)
        )
        if worst.high is None:
            text = f"{what} can't be compared with that of {rival}: {worst.reason}."
            return Criterion(Reason(code, "inconclusive", text), rival, worst.value)
        text = (
            f"{what} is {worst.value:.3g} times that of {rival} ({worst.low:.3g} to"
            f" {worst.high:.3g}). It must be under {terms.max_ratio:g} times."
        )
        status = _status(worst.high < terms.max_ratio, (best.low or 0) >= terms.max_ratio)
        reason = Reason(code, status, text + _AT_WORST * (worst != best))
        return Criterion(reason, rival, worst.value, worst.low, worst.high)

    def _difference(self, arm: str, rival: str, cases: Cases, if_unknown: float) -> Difference:
        ours = filled(self.arms[arm].right, cases, if_unknown)
        theirs = filled(self.arms[rival].right, cases, 1 - if_unknown)
        return paired_difference(ours, theirs, cases.units, alpha=self._alpha)


_AT_WORST = " Cases with no outcome are counted against the candidate."


def _status(met: bool, failed: bool) -> Status:
    return "supported" if met else "not_supported" if failed else "inconclusive"


def _points(gap: Difference) -> str:
    return f"{100 * gap.value:+.1f} points ({100 * gap.low:+.1f} to {100 * gap.high:+.1f})"


def _criterion(
    code: str, status: Status, text: str, rival: str, worst: Difference, best: Difference
) -> Criterion:
    reason = Reason(code, status, text + _AT_WORST * (worst.value != best.value))
    return Criterion(reason, rival, worst.value, worst.low, worst.high)
