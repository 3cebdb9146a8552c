"""Each case of a trial with what every arm was given for it, and what came of that."""

from collections.abc import Mapping
from typing import Any

import msgspec
import numpy as np

from witnesslab.models.messages import Delivery
from witnesslab.traces.trial.answers import ArmReply, answers_of
from witnesslab.traces.trial.arms.contract import Spend
from witnesslab.traces.trial.cases.records import CaseCheck, CaseKind, Decision
from witnesslab.traces.trial.decide.outcomes import outcomes_of
from witnesslab.traces.trial.formats import Trial


class ArmResult(msgspec.Struct, frozen=True, kw_only=True):
    context: tuple[str, ...]  # the pieces that the arm added; an agent gets them as lines
    delivery: Delivery
    right: bool | None  # None with no usable reply, or pending a review
    decision: Decision | None
    output: Any
    claimed: bool | None
    spend: Spend
    reply: str | None  # the model's own words
    error: str | None
    trace: str | None  # the copy of the agent's trace, as a path from the study's folder


class CaseReadout(msgspec.Struct, frozen=True, kw_only=True):
    """One case, or one repeat of a task."""

    case: str
    repeat: int
    kind: CaseKind
    session: str
    split: str
    workflow: str
    unit: str
    system_prompt: str
    input: Any
    check: CaseCheck
    arms: dict[str, ArmResult]


def read_out(trial: Trial, labels: Mapping[str, str]) -> list[CaseReadout]:
    """Pieces of context are shared between cases, so a pasted history is in memory only once."""
    by_arm = {arm: _results(trial, arm, labels) for arm in trial.plan.setup.arms}
    return [
        CaseReadout(
            case=one.case.id,
            repeat=one.repeat,
            kind=one.case.kind,
            session=one.case.source_session,
            split=one.split,
            workflow=one.workflow,
            unit=one.unit,
            system_prompt=trial.schedule.contexts[one.context],
            input=one.case.input,
            check=one.case.check,
            arms={arm: results[number] for arm, results in by_arm.items()},
        )
        for number, one in enumerate(trial.schedule.cases)
    ]


def _results(trial: Trial, arm: str, labels: Mapping[str, str]) -> list[ArmResult]:
    answers, preparation = answers_of(trial, arm), trial.arm(arm).preparation()
    contexts: dict[object, tuple[str, ...]] = {}

    def result(given: ArmReply, right: float) -> ArmResult:
        entry, answer, report = given.entry, given.answer, given.run and given.run.report
        key = entry and (entry.selected, entry.extra, entry.context_characters)
        if entry and preparation and key not in contexts:
            contexts[key] = tuple(piece.text for piece in preparation.guidance_in(entry))
        return ArmResult(
            context=contexts.get(key, ()),
            delivery=given.delivery,
            right=None if np.isnan(right) else bool(right),
            decision=answer.decision if answer else None,
            output=answer.output if answer else None,
            claimed=report.claimed if report else None,
            spend=given.spend,
            reply=given.response.text if given.response else None,
            error=given.error,
            trace=trial.trace_place(arm, report.trace) if report and report.trace else None,
        )

    return list(map(result, answers, outcomes_of(trial, arm, answers, labels).right))
