"""One outcome for each arm and scheduled case, as columns. Whatever is unknown is NaN."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from witnesslab.stats.arrays import Floats, Indices
from witnesslab.traces.trial.answers import ArmReply
from witnesslab.traces.trial.arms.contract import UNKNOWN, Spend
from witnesslab.traces.trial.cases.records import Decision
from witnesslab.traces.trial.formats import CANDIDATE, Schedule, Trial
from witnesslab.traces.trial.run.checks import succeeded
from witnesslab.traces.trial.terms import CostUnit


@dataclass(frozen=True)
class CaseSubset:
    """Some of the scheduled cases."""

    rows: Indices
    valid: NDArray[np.bool_]  # it should be accepted
    units: Indices  # numbered from 0

    def where(self, wanted: NDArray[np.bool_]) -> "CaseSubset":
        units = np.unique(self.units[wanted], return_inverse=True)[1]
        return CaseSubset(self.rows[wanted], self.valid[wanted], units)

    def totals(self, values: Floats | None = None) -> Floats:
        """For each unit, the sum of its cases' values, or their number."""
        return np.bincount(self.units, values).astype(float)


@dataclass(frozen=True)
class Outcomes:
    """One arm's, over all scheduled cases."""

    decisions: Mapping[str, Floats]  # for each decision, 1 where it was made
    right: Floats
    costs: Mapping[str, Floats]  # by unit of cost
    preparation: Spend
    false_claims: Floats | None = None  # of success; None if the arm's agent never said

    def cost(self, cases: CaseSubset, unit: CostUnit, spread_over: int | None) -> Floats:
        """Each case's cost, with its share of the preparation unless `spread_over` is None."""
        own = self.costs[unit][cases.rows]
        return own if spread_over is None else own + amount(self.preparation, unit) / spread_over


def amount(spend: Spend, unit: CostUnit) -> float:
    if unit != "tokens":
        value = getattr(spend, unit)
        return np.nan if value is None else float(value)
    sent, received = spend.input_tokens, spend.output_tokens
    return np.nan if sent is None or received is None else sent + received


def cases_of(schedule: Schedule, split: str | None = None) -> CaseSubset:
    scheduled = schedule.cases
    valid = np.array([one.case.check.decision == "accept" for one in scheduled], bool)
    units = np.unique([one.unit for one in scheduled], return_inverse=True)[1]
    every = CaseSubset(np.arange(len(scheduled)), valid, units)
    return every.where(np.array([split in (None, one.split) for one in scheduled], bool))


def unprompted(trial: Trial) -> Indices | None:
    """The row of each session's first case, if the candidate could remember one for the next.

    A generated near miss differs from its valid twin in one value, and a later conversation holds
    the calls that were really made. Arms take cases in the order of the schedule, which is random.
    """
    if trial.plan.setup.agent or not trial.plan.setup.arms[CANDIDATE].outside:
        return None
    sources = [one.case.source_session for one in trial.schedule.cases]
    return np.unique(sources, return_index=True)[1]


def outcomes_of(
    trial: Trial, arm: str, answers: Sequence[ArmReply], labels: Mapping[str, str]
) -> Outcomes:
    folder = trial.arm(arm)
    tested = {entry.id: entry.passed for entry in folder.checks.entries()}
    reports = [given.run.report if given.run else None for given in answers]
    right = [
        given.answer and (report.passed if report else succeeded(one, given.answer, tested, labels))
        for one, given, report in zip(trial.schedule.cases, answers, reports, strict=True)
    ]
    claims = [report and not report.passed and report.claimed for report in reports]
    has_claims = any(report and report.claimed is not None for report in reports)
    made = np.array([given.answer.decision if given.answer else "" for given in answers])
    preparation = folder.preparation()
    return Outcomes(
        {word: np.where(made == "", np.nan, made == word) for word in get_args(Decision)},
        np.array(right, float),
        {
            unit: np.array([amount(one.spend, unit) for one in answers])
            for unit in get_args(CostUnit)
        },
        preparation.spend if preparation else UNKNOWN,
        np.array(claims, float) if has_claims else None,
    )
