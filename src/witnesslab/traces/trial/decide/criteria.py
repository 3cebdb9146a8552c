"""The registered criteria, applied to the held-out cases. A verdict needs every one of them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import msgspec
import numpy as np

from witnesslab.claims.criteria import better_than, no_worse_than, within
from witnesslab.claims.estimate import (
    Estimate,
    Observed,
    PairedGain,
    cost_ratio,
    failure_rate,
    gain_of,
)
from witnesslab.claims.protocol.terms import Analysis
from witnesslab.claims.verdict import Reason, Status, too_few_units
from witnesslab.stats.arrays import Floats, Indices
from witnesslab.stats.paired import Difference
from witnesslab.stats.rates import Rate, cluster_interval
from witnesslab.stats.ratios import Ratio
from witnesslab.traces.trial.arms.ablations import ABLATIONS
from witnesslab.traces.trial.arms.controls import CONTROLS, GROUNDING, INVALID_CASES
from witnesslab.traces.trial.decide.measures import filled, successes
from witnesslab.traces.trial.decide.outcomes import CaseSubset, Outcomes
from witnesslab.traces.trial.formats import BASELINES, CANDIDATE
from witnesslab.traces.trial.terms import TrialTerms

_RIGHT_DECISIONS = "Right decisions on held-out cases"


class CriterionResult(msgspec.Struct, frozen=True):
    """The figures are those of the worst case for the claim."""

    reason: Reason
    against: str | None = None
    value: float | None = None
    low: float | None = None
    high: float | None = None
    within_reach: bool = True  # at best, the estimate itself meets the limit


@dataclass(frozen=True)
class Gate:
    """A pure function of the outcomes on `cases`, so it can judge any set of units.

    `arms` has those that took part, and they are the candidate's rivals. Only the rows in
    `unprompted`, if given, count against `grounding`, which memory alone could beat.
    """

    terms: TrialTerms
    analysis: Analysis
    arms: Mapping[str, Outcomes]
    cases: CaseSubset
    whole_tasks: bool = False
    unprompted: Indices | None = None

    def shared(self) -> list[Reason]:
        """What bears on both verdicts."""
        return [*self.sample(), *self.controls()]

    def adoption(self) -> list[CriterionResult]:
        return [*map(self._cost, self.terms.cost.baselines), *self.limits(CANDIDATE)]

    def generalisation(self) -> list[CriterionResult]:
        """A gain in right decisions over each baseline, and each control that decides any case."""
        decides = [
            n
            for n in CONTROLS
            if n in self.arms
            and filled(self.arms[n].decisions["abstain"], self.cases, 0).mean() < 1
        ]
        rivals = [*BASELINES, *(name for name in ABLATIONS if name in self.arms), *decides]
        least = self.analysis.smallest_effect
        usual = "Success on held-out tasks" if self.whole_tasks else _RIGHT_DECISIONS
        settings = dict.fromkeys(rivals, (usual, self.cases))
        if GROUNDING in rivals and self.unprompted is not None:
            first = self.cases.where(np.isin(self.cases.rows, self.unprompted))
            settings[GROUNDING] = "Right decisions on each held-out session's first case", first
        gains = [self._gain(CANDIDATE, rival, settings[rival][1]) for rival in rivals]
        results = []
        for rival, gain, test in zip(rivals, gains, better_than(gains, least), strict=True):
            shown = gain.at_level(test.level)
            text = (
                f"{settings[rival][0]}, against {rival}: {_points(shown.worst)}. The"
                f" gain must be above 0, and able to reach {100 * least:g} points."
            )
            results.append(_result(Reason(f"gain_over_{rival}", test.status, text), rival, shown))
        return results

    def controls(self) -> Iterator[Reason]:
        """A shortcut costs next to nothing, so only the limits can keep it from being adopted."""
        for name in (name for name in CONTROLS if name in self.arms):
            limits = [one for one in self.limits(name) if one.value is not None]
            if all(one.reason.status == "supported" for one in limits):
                text = f"The control {name} passes the gate, so the test is too weak for any claim."
                yield Reason("weak_test", "invalid", text)
            elif all(one.within_reach for one in limits):
                text = f"The control {name} may be within the limits: the test can't rule it out."
                yield Reason("control_not_ruled_out", "inconclusive", text)

    def sample(self) -> Iterator[Reason]:
        return too_few_units("small_sample", len(self.cases.totals()), self.analysis.sample_size)

    def limits(self, arm: str) -> list[CriterionResult]:
        rivals = dict.fromkeys(("incumbent", *self.terms.cost.baselines))
        kept = [self._lost_success(arm, rival) for rival in rivals]
        waived = self.cases.valid.all() and INVALID_CASES in self.analysis.inapplicable_controls
        return kept if waived else [*kept, self._false_acceptance(arm)]

    def _lost_success(self, arm: str, rival: str) -> CriterionResult:
        code, valid = f"success_against_{rival}", self.cases.where(self.cases.valid)
        if not len(valid.rows):
            return CriterionResult(
                Reason(code, "inconclusive", "No held-out case is valid."), rival
            )
        limit, gain = self.terms.limits.lost_success, self._gain(arm, rival, valid)
        status = no_worse_than(gain, limit)
        text = (
            f"Valid-case success against {rival}: {_points(gain.worst)}. At most {100 * limit:g}"
            " points may be lost."
        )
        if gain.worst.low > -limit and status != "supported":
            text += " So few units can't rule out a loss that lies in those which weren't drawn."
        return _result(Reason(code, status, text), rival, gain, gain.best.value > -limit)

    def _false_acceptance(self, arm: str) -> CriterionResult:
        code, invalid = "false_acceptance", self.cases.where(~self.cases.valid)
        if not len(invalid.rows):
            return CriterionResult(Reason(code, "inconclusive", "No held-out case is invalid."))
        accepted = Observed.of(self.arms[arm].decisions["accept"][invalid.rows])
        rate = failure_rate(accepted, invalid.units, self.analysis.alpha_per_look)
        worst, limit = rate.worst, self.terms.limits.false_acceptance
        text = (
            f"False acceptance: {worst.numerator:,}/{worst.denominator:,} ({worst.low:.1%} to"
            f" {worst.high:.1%}). The limit is {100 * limit:g}%."
        )
        reachable = rate.best.numerator < limit * worst.denominator
        return _result(Reason(code, within(rate, limit), text), None, rate, reachable)

    def _cost(self, rival: str) -> CriterionResult:
        terms, cases, code = self.terms.cost, self.cases, f"cost_against_{rival}"
        what = f"Cost in {terms.unit} per {terms.per.replace('_', ' ')}"
        sides = []
        for name in (CANDIDATE, rival):
            cost = self.arms[name].cost(cases, terms.unit, terms.spread_preparation_over)
            if np.isnan(cost).any():
                text = f"{what} is unknown for {name} or its preparation, and unknown can't pass."
                return CriterionResult(Reason("unknown_cost", "inconclusive", text), rival)
            won = (successes(self.arms[name], cases, if_unknown=fill) for fill in (0, 1))
            per = (
                Observed(cases.totals(), cases.totals()) if terms.per == "case" else Observed(*won)
            )
            sides.append((cases.totals(cost), per))
        (our_cost, our_wins), (their_cost, their_wins) = sides
        ours, theirs = (self.arms[n].cost(cases, terms.unit, None) for n in (CANDIDATE, rival))
        if self.whole_tasks and theirs.any() and not ours.any():
            text = f"{what} is unknown: one agent reports 0 for every run of the candidate, and"
            text += f" more for {rival}."
            return CriterionResult(Reason("unknown_cost", "inconclusive", text), rival)
        if not our_wins.most.any():
            text = f"{what} is undefined, since the candidate has no verified success."
            return CriterionResult(Reason(code, "not_supported", text), rival)
        if our_cost.any() and not their_cost.any():
            text = f"{what} is 0 for {rival}, and more for the candidate."
            return CriterionResult(Reason(code, "not_supported", text), rival)
        if not their_wins.most.any():
            return self._cost_without_success(what, rival, sides[0], their_cost)
        ratio = cost_ratio(sides[0], sides[1], self.analysis.alpha_per_look)
        if (worst := ratio.worst).high is None:
            text = f"{what} can't be compared with that of {rival}: {worst.reason}."
        else:
            text = (
                f"{what} is {worst.value:.3g} times that of {rival} ({worst.low:.3g} to"
                f" {worst.high:.3g}). It must be under {terms.max_ratio:g} times."
            )
        return _result(Reason(code, within(ratio, terms.max_ratio), text), rival, ratio)

    def _cost_without_success(
        self, what: str, rival: str, ours: tuple[Floats, Observed], their_cost: Floats
    ) -> CriterionResult:
        """The rival is credited with the highest rate of success that its interval allows."""
        alpha, limit = self.analysis.alpha_per_look, self.terms.cost.max_ratio
        valid = self.cases.totals(self.cases.valid.astype(float))
        wins = valid * cluster_interval(0 * valid, valid, alpha=alpha, strict=True)[1]
        high = cost_ratio(ours, (their_cost, Observed(wins, wins)), alpha).worst.high
        bound = "can't be compared with" if high is None else f"is at most {high:.3g} times"
        text = (
            f"{what} {bound} that of {rival}, which has no success. It must be under"
            f" {limit:g} times."
        )
        status: Status = "supported" if high is not None and high < limit else "inconclusive"
        return CriterionResult(Reason(f"cost_against_{rival}", status, text), rival, high=high)

    def _gain(self, arm: str, rival: str, cases: CaseSubset) -> PairedGain:
        ours, theirs = (Observed.of(self.arms[name].right[cases.rows]) for name in (arm, rival))
        return gain_of(ours, theirs, cases.units, self.analysis.alpha_per_look)


def _points(gap: Difference) -> str:
    return f"{100 * gap.value:+.1f} points ({100 * gap.low:+.1f} to {100 * gap.high:+.1f})"


def _result(
    reason: Reason,
    rival: str | None,
    estimate: Estimate[Difference] | Estimate[Rate] | Estimate[Ratio],
    within_reach: bool = True,
) -> CriterionResult:
    if estimate.rests_on_delivery:
        text = f"{reason.text} Cases with no outcome are counted against the candidate."
        reason = msgspec.structs.replace(reason, text=text)
    worst = estimate.worst
    return CriterionResult(reason, rival, worst.value, worst.low, worst.high, within_reach)
