"""The two verdicts on a trial, recomputed from its files, with all the figures behind them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import msgspec
import numpy as np

from witnesslab.claims.standing import standing_of
from witnesslab.claims.verdict import RULE_VERSION, Reason, Verdict, verdict_from
from witnesslab.records.documents import Sealed
from witnesslab.records.printable import Printable
from witnesslab.review.adjudication import final_labels
from witnesslab.review.folder import read_review, review_file
from witnesslab.traces.study import TEST, Study
from witnesslab.traces.trial.answers import ArmReply, answers_of
from witnesslab.traces.trial.arms.ablations import ABLATIONS
from witnesslab.traces.trial.arms.contract import Spend
from witnesslab.traces.trial.arms.loading import ArmConfig
from witnesslab.traces.trial.cases.records import REPEATS
from witnesslab.traces.trial.decide.criteria import CriterionResult, Gate
from witnesslab.traces.trial.decide.measures import Measures, measure
from witnesslab.traces.trial.decide.notes import notes_on
from witnesslab.traces.trial.decide.outcomes import Outcomes, cases_of, outcomes_of, unprompted
from witnesslab.traces.trial.decide.stopping import stage_reached
from witnesslab.traces.trial.decide.validity import (
    answer_violations,
    lacking_controls,
    learned_nothing,
    recorded_violations,
    took_part,
)
from witnesslab.traces.trial.formats import ARMS, CANDIDATE, COMPARED, ArmLeak, Trial
from witnesslab.traces.trial.run.plan import is_approved
from witnesslab.traces.trial.terms import CostUnit

THESE_WORKFLOWS = "these_workflows_only"


class ArmAccount(msgspec.Struct, frozen=True):
    """Over all of its cases. A total is None unless every case reported its part."""

    config: ArmConfig
    delivery: dict[str, int]
    preparation: Spend
    cases: Spend


class TrialDecision(Printable, Sealed, frozen=True, kw_only=True, tag="trial-decision/v1"):
    """It holds no figures if the trial was stopped, or if any of its files has changed."""

    adoption: Verdict
    generalisation: Verdict
    rule_version: int = 1
    basis: str = ""  # the digest of all that it rests on and that can rightly change afterwards
    trial: int | None = None
    plan: str | None = None
    split: str | None = None
    control: bool = False  # the sessions are synthetic, so it supports no claim
    exploratory: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    leaks: tuple[ArmLeak, ...] = ()
    exclusions: dict[str, dict[str, int]] = msgspec.field(default_factory=dict)
    cost_unit: CostUnit | None = None
    arms: dict[str, ArmAccount] = msgspec.field(default_factory=dict)
    gains: tuple[CriterionResult, ...] = ()
    criteria: tuple[CriterionResult, ...] = ()  # of adoption
    measures: tuple[Measures, ...] = ()
    agent: ArmConfig | None = None  # in a trial of whole tasks
    stage: int | None = None  # that it is judged at, if the protocol has stages

    @property
    def supported(self) -> bool:
        return self.adoption.verdict == self.generalisation.verdict == "supported"


def invalid_decision(reasons: Sequence[Reason]) -> TrialDecision:
    verdict = verdict_from(reasons, standing_of(scripted=False, registered=False))
    return TrialDecision(adoption=verdict, generalisation=verdict, rule_version=RULE_VERSION)


def decide(study: Study, trial: Trial) -> TrialDecision:
    plan, shared = trial.plan, list(recorded_violations(study, trial))
    decision = msgspec.structs.replace(
        invalid_decision(shared),
        trial=plan.number,
        plan=plan.digest,
        split=plan.setup.split,
        control=plan.synthetic,
        exploratory=plan.exploratory,
        leaks=trial.closing.leaks if trial.closing else (),
        exclusions=plan.exclusions,
        agent=plan.setup.agent,
    )
    if any(reason.code != "too_many_looks" for reason in shared):
        return decision
    stage = stage_reached(trial)
    trial = stage.trial()
    answers = {arm: answers_of(trial, arm) for arm in plan.setup.arms}
    shared += [*answer_violations(trial, answers), *_blockers(study, trial)]
    shared += [*lacking_controls(trial, answers), *_scope(study, trial)]
    unlearned = list(learned_nothing(trial, answers)) if plan.has_ablations else []
    answers = {a: own for a, own in answers.items() if a not in ABLATIONS or took_part(trial, own)}
    labels = reviewed_labels(study)
    outcomes = {arm: outcomes_of(trial, arm, given, labels) for arm, given in answers.items()}
    criteria: list[CriterionResult] = []
    gains: list[CriterionResult] = []
    if plan.terms and stage.analysis:
        cases = cases_of(trial.schedule, plan.setup.split)
        gate = Gate(
            plan.terms, stage.analysis, outcomes, cases, bool(plan.setup.agent), unprompted(trial)
        )
        shared += gate.shared()
        criteria, gains = gate.adoption(), gate.generalisation()
    standing = standing_of(
        scripted=plan.synthetic, registered=bool(plan.terms), shortfalls=plan.exploratory
    )
    adoption = verdict_from([*shared, *(one.reason for one in criteria)], standing)
    generalisation = verdict_from([*shared, *unlearned, *(one.reason for one in gains)], standing)
    unit = _cost_unit(trial, outcomes[CANDIDATE])
    return msgspec.structs.replace(
        decision,
        adoption=adoption,
        generalisation=generalisation,
        notes=tuple(notes_on(study, stage, answers, outcomes)),
        stage=stage.number if stage.account else None,
        cost_unit=unit,
        arms={arm: _account(plan.setup.arms[arm], answers[arm], outcomes[arm]) for arm in answers},
        gains=tuple(gains),
        criteria=tuple(criteria),
        measures=tuple(_measures(study, trial, outcomes, unit)),
    )


def reviewed_labels(study: Study) -> dict[str, str]:
    ratings = read_review(study.path).ratings if review_file(study.path).is_file() else ()
    return {key: settled.label for key, settled in final_labels(ratings).items()}


def _blockers(study: Study, trial: Trial) -> Iterator[Reason]:
    """What keeps any figure from supporting a claim."""
    plan = trial.plan
    if trial.closing is None:
        text = "The trial is unfinished. Run it again to resume, or close it with --finish."
        yield Reason("unfinished", "inconclusive", text)
    if plan.terms is None:
        yield Reason("no_criteria", "inconclusive", "No protocol registers a trial's criteria.")
    elif plan.approved and plan.setup.split == TEST and not is_approved(study):
        yield Reason("approval_withdrawn", "inconclusive", "The protocol is no longer approved.")


def _scope(study: Study, trial: Trial) -> Iterator[Reason]:
    if trial.plan.has_ablations and study.split.unit != "workflow":
        text = "No workflow was held out, so this verdict holds for these workflows only."
        yield Reason(THESE_WORKFLOWS, "supported", text)


def _cost_unit(trial: Trial, candidate: Outcomes) -> CostUnit:
    """The registered one, or else the best that is known."""
    plan = trial.plan
    if plan.terms or not plan.setup.agent:
        return (
            plan.terms.cost.unit if plan.terms else "tokens" if plan.setup.model else "characters"
        )
    units: tuple[CostUnit, ...] = ("dollars", "tokens")
    return next((u for u in units if not np.isnan(candidate.costs[u]).all()), "characters")


def _account(config: ArmConfig, answers: Sequence[ArmReply], outcomes: Outcomes) -> ArmAccount:
    parts = zip(*(msgspec.structs.astuple(one.spend) for one in answers), strict=True)
    totals = [None if None in part else round(sum(part), 9) for part in parts]
    delivery: dict[str, int] = dict(Counter(one.delivery for one in answers))
    return ArmAccount(config, delivery, outcomes.preparation, Spend(*totals))


def _measures(
    study: Study, trial: Trial, outcomes: Mapping[str, Outcomes], unit: CostUnit
) -> Iterator[Measures]:
    plan, scheduled, every = trial.plan, trial.schedule.cases, cases_of(trial.schedule)
    spread_over = plan.terms.cost.spread_preparation_over if plan.terms else len(scheduled)
    names = [one.case.id for one in scheduled]
    tasks = np.unique(names, return_inverse=True)[1] if plan.setup.agent else None
    splits, workflows = np.array([(one.split, one.workflow) for one in scheduled]).T
    for split in dict.fromkeys(
        (plan.setup.split, *study.test_splits, *study.split.splits, REPEATS)
    ):
        if not len((cases := every.where(splits == split)).rows):
            continue
        for arm, own in outcomes.items():
            yield measure((arm, split, None), own, cases, unit, spread_over, tasks)
        present, numbers = np.unique(workflows[cases.rows], return_inverse=True)
        for number, workflow in enumerate(present.tolist()):
            part = cases.where(numbers == number)
            for arm in (arm for arm in (COMPARED if plan.setup.agent else ARMS) if arm in outcomes):
                yield measure((arm, split, workflow), outcomes[arm], part, unit, spread_over, tasks)
