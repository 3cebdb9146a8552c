"""The calls that a session made, each with the conversation before it and what became of it."""

import msgspec

from witnesslab.traces.labels.activity import actions_of
from witnesslab.traces.labels.compiler import Episode
from witnesslab.traces.labels.rulepack import load_rulepack
from witnesslab.traces.sessions import Session
from witnesslab.traces.trial.cases.calls import Proposal, call_of, conversations

_LONGEST_COMPLAINT = 300


class Attempt(msgspec.Struct, frozen=True):
    step: int
    position: int  # among the step's calls
    proposal: Proposal
    read_only: bool
    answered: bool
    complaint: str | None  # the tool's error, or the user's objection


def attempts_of(session: Session, episodes: list[Episode]) -> list[Attempt]:
    """Calls whose arguments are no JSON object are left out."""
    steps, before = session.steps, conversations(session.steps)
    objections = {one.steps[0]: one.steps[1] for one in episodes if one.kind == "correction"}
    actions = [
        one for one in actions_of(session, load_rulepack().vocabulary) if steps[one.step].calls
    ]
    recorded = [(place, call) for step in steps for place, call in enumerate(step.calls)]
    attempts = []
    for action, (position, made) in zip(actions, recorded, strict=True):
        if (call := call_of(made)) is None:
            continue
        at = action.result if action.failed else objections.get(action.step)
        complaint = None if at is None else steps[at].observation or steps[at].text
        attempts.append(
            Attempt(
                action.step,
                position,
                Proposal(before[action.step], call),
                action.read_only,
                action.result is not None,
                complaint and " ".join(complaint[:_LONGEST_COMPLAINT].split()),
            )
        )
    return attempts


def went_ahead(attempt: Attempt) -> bool:
    """In a run that passed its trusted test, this makes the call a verified one."""
    return attempt.answered and attempt.complaint is None
