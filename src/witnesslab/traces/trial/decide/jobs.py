"""Deciding a trial, and reading its outcomes."""

from pathlib import Path

import polars as pl
from msgspec.structs import replace

from witnesslab.records.digests import digest_of, file_digest
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.memory import rare_collections
from witnesslab.review.items import Item
from witnesslab.traces.study import TEST, Study, open_study
from witnesslab.traces.trial.answers import answers_of
from witnesslab.traces.trial.decide.decision import (
    TrialDecision,
    decide,
    invalid_decision,
    reviewed_labels,
)
from witnesslab.traces.trial.decide.notes import WRITTEN_OUT
from witnesslab.traces.trial.decide.outcomes import outcomes_of
from witnesslab.traces.trial.decide.stopping import stage_reached
from witnesslab.traces.trial.decide.validity import changed_after_freeze, changed_trial_files
from witnesslab.traces.trial.formats import Trial, trials_of
from witnesslab.traces.trial.readout import CaseReadout, read_out
from witnesslab.traces.trial.run.checks import review_item
from witnesslab.traces.trial.run.plan import is_approved


@rare_collections()
def decide_trial(study: Path | str, trial: int | None = None) -> TrialDecision:
    """Give the adoption and generalisation verdicts, from the trial's files, and keep them.

    By default the trial is the latest on the test split or, if there is none, the latest of all.
    """
    try:
        opened = open_study(study)
        opened.assignment_approval()
    except CheckFailedError as error:
        return invalid_decision(changed_after_freeze(error.problems))
    return opened.keep_result("trial-decision", decision_on(opened, _chosen(opened, trial)))[1]


def decision_on(study: Study, trial: Trial) -> TrialDecision:
    return replace(decide(study, trial), basis=decision_basis(study, trial))


def decision_basis(study: Study, trial: Trial) -> str:
    """It changes with further replies, reviews, approvals and looks, and so may the decision."""
    ledger, logs = study.ledger(), () if trial.closing else sorted(trial.folder.rglob("*.json*"))
    replies = trial.closing.digest if trial.closing else [file_digest(log) for log in logs]
    looks = len(ledger.within(TEST)), bool(ledger.find("preparation", WRITTEN_OUT))
    return digest_of([replies, reviewed_labels(study), is_approved(study), looks])


@rare_collections()
def trial_outcomes(study: Path | str, trial: int | None = None) -> pl.DataFrame:
    """A row for each arm, case and repeat. `right` is null with no usable reply or review."""
    opened = open_study(study)
    chosen, labels = stage_reached(_intact(opened, trial)).trial(), reviewed_labels(opened)
    cases = pl.DataFrame(
        [
            (one.case.id, one.case.kind, one.case.source_session, one.split, one.workflow, one.unit)
            for one in chosen.schedule.cases
        ],
        schema=["case", "kind", "session", "split", "workflow", "unit"],
        orient="row",
    )
    tables = []
    for arm in chosen.plan.setup.arms:
        answers = answers_of(chosen, arm)
        outcomes = outcomes_of(chosen, arm, answers, labels)
        decisions = [one.answer.decision if one.answer else None for one in answers]
        claims = [one.run and one.run.report and one.run.report.claimed for one in answers]
        own = cases.with_columns(
            arm=pl.lit(arm),
            delivery=pl.Series([one.delivery for one in answers]),
            decision=pl.Series(decisions, dtype=pl.String),
            right=pl.Series(outcomes.right, nan_to_null=True).cast(pl.Boolean),
            **{unit: pl.Series(cost, nan_to_null=True) for unit, cost in outcomes.costs.items()},
            repeat=pl.Series([one.repeat for one in chosen.schedule.cases]),
            claimed=pl.Series(claims, dtype=pl.Boolean),
        )
        tables.append(own)
    return pl.concat(tables)


@rare_collections()
def trial_cases(study: Path | str, trial: int | None = None) -> list[CaseReadout]:
    """Each case's input, with every arm's context and result. It holds trace text and answers."""
    opened = open_study(study)
    return cases_shown(opened, _intact(opened, trial))


def cases_shown(study: Study, trial: Trial) -> list[CaseReadout]:
    """A trial that stopped before its look must not show the test split."""
    shut = () if study.ledger().find(TEST, trial.plan.digest) else study.test_splits
    cases = read_out(stage_reached(trial).trial(), reviewed_labels(study))
    return [one for one in cases if one.split not in shut]


def trial_problems(study: Path | str) -> list[str]:
    """Each file of the study's trials that is not as recorded."""
    return [line for trial in trials_of(open_study(study)) for line in changed_trial_files(trial)]


def trial_review_items(study: Path | str) -> list[Item]:
    """The accepted outputs whose success only a reviewer can settle."""
    return [
        review_item(one, given.answer)
        for trial in trials_of(open_study(study))
        for arm in trial.plan.setup.arms
        for one, given in zip(trial.schedule.cases, answers_of(trial, arm), strict=True)
        if one.case.check.review and given.answer and given.answer.decision == "accept"
    ]


def _intact(study: Study, number: int | None) -> Trial:
    chosen = _chosen(study, number)
    if problems := changed_trial_files(chosen):
        raise CheckFailedError("\n".join(problems))
    return chosen


def _chosen(study: Study, number: int | None) -> Trial:
    trials = trials_of(study)
    if not trials:
        raise InputError.at(study.path, None, "has no trial. Run `witnesslab traces trial` on it.")
    if number is None:
        return max(trials, key=lambda one: (one.plan.setup.split == TEST, one.plan.number))
    if not 1 <= number <= len(trials):
        raise InputError.at(study.path, None, f"its trials are numbered 1 to {len(trials)}.")
    return trials[number - 1]
