"""A trial in stages: which units each has, and the stage at which its verdicts are settled.

The run and every later decision find the stop by this one rule, from the trial's files.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from witnesslab.claims.protocol.terms import Analysis
from witnesslab.claims.stages import Stages
from witnesslab.claims.verdict import Reason
from witnesslab.records.digests import digest_of
from witnesslab.traces.study import TEST
from witnesslab.traces.trial.answers import answers_of
from witnesslab.traces.trial.decide.criteria import CriterionResult, Gate
from witnesslab.traces.trial.decide.outcomes import Outcomes, cases_of, outcomes_of, unprompted
from witnesslab.traces.trial.formats import Trial


@dataclass(frozen=True)
class Stage:
    """All that a trial has run by the end of one stage. Without stages, that is the whole trial."""

    whole: Trial
    analysis: Analysis | None  # with this stage's level and size
    number: int = 1
    of: int = 1
    later: frozenset[str] = frozenset()  # the test split's units that it hasn't reached

    def trial(self) -> Trial:
        """Later cases are no part of it, so they aren't missing."""
        if not self.later:
            return self.whole
        schedule = self.whole.schedule
        cases = (one for one in schedule.cases if one.split != TEST or one.unit not in self.later)
        return self.whole.with_schedule(replace(schedule, cases=tuple(cases)))

    def is_settled(self, arms: Mapping[str, Outcomes]) -> bool:
        """`arms` has outcomes for the whole schedule."""
        plan, schedule = self.whole.plan, self.whole.schedule
        assert plan.terms
        assert self.analysis
        every = cases_of(schedule, TEST)
        cases = every.where(
            np.array([schedule.cases[n].unit not in self.later for n in every.rows])
        )
        if cases.valid.all() and not every.valid.all():
            return False  # false acceptance has yet to be tried
        gate = Gate(
            plan.terms, self.analysis, arms, cases, bool(plan.setup.agent), unprompted(self.whole)
        )
        shared = gate.shared()
        return _settles(shared, gate.generalisation()) and _settles(shared, gate.adoption())

    @property
    def account(self) -> str | None:
        if not (self.analysis and is_staged(self.whole)):
            return None
        size = f"{self.analysis.sample_size:,} units, at the level {self.analysis.alpha:.3g}"
        if _runs_elsewhere(self.whole):
            return (
                f"Runs made elsewhere can't stop early. They are judged as the last stage: {size}."
            )
        return (
            f"Stage {self.number} of {self.of}: {size}. Units of the test split that it leaves"
            f" unrun: {len(self.later):,}."
        )


def is_staged(trial: Trial) -> bool:
    """A pilot on the calibration split claims nothing, so it runs whole."""
    plan = trial.plan
    return bool(plan.analysis and plan.analysis.stages > 1 and plan.setup.split == TEST)


def stages_of(trial: Trial) -> list[Stage]:
    """The frozen study's digest draws the order, so no candidate or option can choose it."""
    plan, analysis = trial.plan, trial.plan.analysis
    if not (analysis and is_staged(trial)):
        return [Stage(trial, analysis)]
    units = {one.unit for one in trial.schedule.cases if one.split == TEST}
    order = sorted(units, key=lambda unit: digest_of([plan.setup.study, unit]))
    design = Stages.up_to(analysis.sample_size, analysis.alpha_per_look, analysis.stages)
    stages = []
    for number, size in enumerate(design.sizes, 1):
        level = design.level(number, tests=len(plan.setup.arms) - 1)
        own = replace(analysis, alpha=level, looks=1, sample_size=size)
        stages.append(Stage(trial, own, number, len(design.sizes), frozenset(order[size:])))
    return stages[-1:] if _runs_elsewhere(trial) else stages


def outcomes_so_far(trial: Trial) -> dict[str, Outcomes]:
    """Reviews are left out, since one that comes later must not move the stop."""
    arms = (arm for arm in trial.plan.setup.arms if not trial.arm(arm).unavailable())
    return {arm: outcomes_of(trial, arm, answers_of(trial, arm), {}) for arm in arms}


def stage_reached(trial: Trial) -> Stage:
    """The first that is settled or, while the trial is open, has cases left. Or else the last."""
    *early, last = stages_of(trial)
    if not early:
        return last
    outcomes = outcomes_so_far(trial)
    waiting = {
        one.unit
        for arm in (() if trial.closing else outcomes)
        for one, reply in zip(trial.schedule.cases, answers_of(trial, arm), strict=True)
        if one.split == TEST and reply.delivery in ("missing", "failed")
    }
    for stage in early:
        if waiting - stage.later or stage.is_settled(outcomes):
            return stage
    return last


def _settles(shared: Sequence[Reason], results: Sequence[CriterionResult]) -> bool:
    """Only an interval can settle a "no": a candidate with no success so far may yet have some."""
    reasons = [*shared, *(one.reason for one in results)]
    return all(reason.status == "supported" for reason in reasons) or any(
        one.reason.status == "not_supported" and one.value is not None for one in results
    )


def _runs_elsewhere(trial: Trial) -> bool:
    setup = trial.plan.setup
    parts = [setup.agent] if setup.agent else setup.arms.values()
    return any(part.kind == "results" for part in parts)
