"""What a reader must know beside a trial's verdicts: their scope, and what was not checked."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from witnesslab.traces.study import Study
from witnesslab.traces.trial.answers import ArmReply
from witnesslab.traces.trial.arms.loading import ArmConfig
from witnesslab.traces.trial.decide.outcomes import Outcomes
from witnesslab.traces.trial.decide.stopping import Stage
from witnesslab.traces.trial.decide.validity import agent_models, unlike_baselines
from witnesslab.traces.trial.formats import CANDIDATE, Trial, trials_of

WRITTEN_OUT = "held-out cases written out"  # its key in the ledger

_UNCHECKED = {
    "plugin": "ran in this process, so it could have read any file or called any model",
    "command": "ran as its own program, so it could have read any file or called any model",
    "results": "ran elsewhere, so it could have been run many times, or tuned on the questions",
}


def notes_on(
    study: Study,
    stage: Stage,
    answers: Mapping[str, Sequence[ArmReply]],
    outcomes: Mapping[str, Outcomes],
) -> Iterator[str]:
    trial = stage.trial()
    plan, cases = trial.plan, trial.schedule.cases
    yield from _stage_notes(stage)
    if study.split.unit != "workflow":
        yield f"Intervals cluster by {study.split.unit}. The result holds on these workflows only."
    if not plan.has_ablations:
        yield from _later_controls(trial, answers)
    if plan.setup.agent:
        yield from _agent_notes(trial, answers)
    elif plan.setup.model is None:
        yield "No model was used: built-in arms decided by their scripted variants."
    if generated := sum(one.case.generated for one in cases if one.split == plan.setup.split):
        yield f"Held-out cases that were generated, and not observed: {generated:,}."
    if plan.terms:
        yield "Verdicts use stricter intervals than the tables, at the protocol's alpha."
    else:
        yield "With no registered terms, the cost of preparing is spread over this trial's cases."
    for arm, own in outcomes.items():
        yield from _arm_notes(arm, plan.setup.arms[arm], answers[arm], own)
    if study.ledger().find("preparation", WRITTEN_OUT):
        yield "Held-out cases were written out with their answers, so they could have been read."
    for other in trials_of(study)[: plan.number - 1]:
        if other.closing and other.closing.leaks:
            yield f"Trial {other.plan.number} of this study held held-out material."


def _stage_notes(stage: Stage) -> Iterator[str]:
    if stage.account:
        yield stage.account
    if stage.number < stage.of:
        yield "An early stop can flatter the estimates. Only the verdicts' intervals allow for it."


def _arm_notes(
    arm: str, config: ArmConfig, answers: Sequence[ArmReply], outcomes: Outcomes
) -> Iterator[str]:
    if config.kind == "context":
        bare = " With no development data, it is taken to be empty." * (arm == CANDIDATE)
        yield (
            f"{arm} is a fixed text. What it was written from, and what that cost, are unknown"
            f" and not counted. It was scanned for leaks.{bare}"
        )
    elif config.outside:
        yield (
            f"{arm} {_UNCHECKED[config.kind]}. Only the text that it declared was scanned for"
            " leaks, and nothing in its weights. Its own spending and checkpoint are as it"
            " reported them, and it may have remembered one case while it answered another."
        )
    answered = np.array([one.answer is not None for one in answers])
    if waiting := int((np.isnan(outcomes.right) & answered).sum()):
        yield f"Outputs of {arm} that await `witnesslab review export`: {waiting:,}."


def _later_controls(trial: Trial, answers: Mapping[str, Sequence[ArmReply]]) -> Iterator[str]:
    cases = [one.case for one in trial.schedule.cases if one.split == trial.plan.setup.split]
    lacking = ["untrained (the candidate with no development data)", "placebo"]
    lacking += ["grounding"] * any(case.generated for case in cases)
    lacking += ["invalid_cases"] * all(case.check.decision == "accept" for case in cases)
    yield (
        "This trial is decided by the arms and criteria that its plan registered. It lacks the"
        f" controls {', '.join(lacking)}, so a candidate that learned nothing may have passed."
        " --again runs a new trial with them."
    )
    for reason in unlike_baselines(trial, answers):
        yield f"A new trial like this one would be invalid. {reason.text}"


def _agent_notes(trial: Trial, answers: Mapping[str, Sequence[ArmReply]]) -> Iterator[str]:
    setup = trial.plan.setup
    yield (
        "Success, cost and claims are as the agent's harness reported them. Its tests were not"
        " checked, nor whether the agent kept anything from one run to the next."
    )
    if setup.agent and setup.agent.kind == "results":
        yield (
            "The runs were made elsewhere, so nothing shows that each had its arm's context, that"
            " one agent served every arm, or that none was picked from several tries."
        )
    yield from (f"The agent reported the model {name}." for name in sorted(agent_models(answers)))
    if not trial.plan.terms:
        yield f"Each arm could add {setup.context_characters:,} characters of context."
    if not trial.schedule.rules:
        yield "No rule was given or could be derived, so explicit_rules added no context."
    for arm, given in answers.items():
        failed, delivered = (
            trial.arm(arm).failed_runs(),
            [x.run for x in given if x.run and x.run.report],
        )
        if again := sum(run.id in failed for run in delivered):
            yield (
                f"Runs of {arm} that were made again after a failure of unknown cost: {again:,}."
                " Those that then passed count as unknown."
            )
        if lost := sum(bool(run.error) for run in delivered):
            yield f"Runs of {arm} whose trace could not be kept: {lost:,}."
