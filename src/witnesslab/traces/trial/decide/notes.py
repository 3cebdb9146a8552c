"""What a reader must know beside a trial's verdicts: their scope, and what was not checked."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from witnesslab.traces.study import Study
from witnesslab.traces.trial.answers import ArmReply
from witnesslab.traces.trial.decide.outcomes import Outcomes
from witnesslab.traces.trial.formats import Trial, trials_of

WRITTEN_OUT = "held-out cases written out"  # its key in the ledger

_UNCHECKED = {
    "plugin": "ran in this process, so it could have read any file or called any model",
    "command": "ran as its own program, so it could have read any file or called any model",
    "results": "ran elsewhere, so it could have been run many times, or tuned on the questions",
}


def notes_on(
    study: Study,
    trial: Trial,
    answers: Mapping[str, Sequence[ArmReply]],
    outcomes: Mapping[str, Outcomes],
) -> Iterator[str]:
    plan, cases = trial.plan, trial.schedule.cases
    if study.split.unit != "workflow":
        yield f"Intervals cluster by {study.split.unit}. The result holds on these workflows only."
    if plan.setup.model is None:
        yield "No model was used: built-in arms decided by their scripted variants."
    if generated := sum(one.case.generated for one in cases if one.split == plan.setup.split):
        yield f"Held-out cases that were generated, and not observed: {generated:,}."
    if plan.terms:
        yield "Verdicts use stricter intervals than the tables, at the protocol's alpha."
    else:
        yield "With no registered terms, the cost of preparing is spread over this trial's cases."
    for arm, config in plan.setup.arms.items():
        if config.outside:
            yield (
                f"{arm} {_UNCHECKED[config.kind]}. Only the text that it declared was scanned for"
                " leaks, and nothing in its weights. Its own spending and checkpoint are as it"
                " reported them, and it may have remembered one case while it answered another."
            )
        answered = np.array([one.answer is not None for one in answers[arm]])
        if waiting := int((np.isnan(outcomes[arm].right) & answered).sum()):
            yield f"Outputs of {arm} that await `witnesslab review export`: {waiting:,}."
    if study.ledger().find("preparation", WRITTEN_OUT):
        yield "Held-out cases were written out with their answers, so they could have been read."
    for other in trials_of(study)[: plan.number - 1]:
        if other.closing and other.closing.leaks:
            yield f"Trial {other.plan.number} of this study held held-out material."
