"""Corrections, rules and repeats, derived from the development split of tool-calling traces."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from witnesslab.traces.trial.arms.development import History
from witnesslab.traces.trial.cases.attempts import Attempt, went_ahead
from witnesslab.traces.trial.cases.calls import (
    CaseCall,
    Condition,
    Proposal,
    argument_at,
    as_text,
    call_in,
    differences,
    is_short,
    listed_calls,
)
from witnesslab.traces.trial.cases.records import CaseCheck, Correction, Rule, TrialCase


def derive_corrections(history: History, keys: Mapping[str, Any]) -> tuple[Correction, ...]:
    """Pair each failure with the closest call of that tool known to be right for the same task.

    A call is known to be right if a successful run made it, or the answer key lists it. A failure
    is a call that drew an error or an objection, or a write of a failed run that is not right.
    """
    right: dict[str, dict[str, CaseCall]] = defaultdict(dict)
    for session in history.sessions:
        made = history.attempts[session.id] if history.passed.get(session.id) else []
        known = [one.proposal.call for one in made if went_ahead(one)]
        for call in (*known, *listed_calls(keys.get(session.id))):
            right[session.task or session.id][call.text] = call
    corrections: list[Correction] = []
    for session in history.sessions:
        failed = history.passed.get(session.id) is False
        options = list(right[session.task or session.id].values())
        for attempt, call in _pairs(history.attempts[session.id], options, failed):
            note = attempt.complaint or "The run failed, and this call is not among the right ones."
            name = f"c{len(corrections) + 1}"
            corrections.append(Correction(name, session.id, attempt.proposal.call, call, note))
    return tuple(corrections)


def derive_rules(history: History, corrections: Sequence[Correction]) -> tuple[Rule, ...]:
    """One rule for each distinct lesson, stated literally. Those taught most often come first."""
    cited: dict[str, list[str]] = defaultdict(list)
    conditions: dict[str, Condition | None] = {}
    for correction in corrections:
        text, condition = _literal_rule(correction)
        cited[text].append(correction.id)
        if text not in conditions:
            conditions[text] = condition if condition and history.bears_out(condition) else None
    ordered = sorted(cited, key=lambda text: -len(cited[text]))
    return tuple(Rule(text, tuple(cited[text]), conditions[text]) for text in ordered)


def derive_repeats(history: History, corrections: Sequence[Correction]) -> Iterator[TrialCase]:
    """For each corrected call, two cases in its conversation: the wrong call and the right one."""
    for correction in corrections:
        attempt, right = history.corrected(correction), call_in(correction.right)
        if attempt and right:
            name, session = f"repeat:{correction.id}", correction.session
            repaired = Proposal(attempt.proposal.conversation, right)
            yield TrialCase(
                f"{name}:done", session, "repeat", attempt.proposal, CaseCheck("reject")
            )
            yield TrialCase(f"{name}:right", session, "repeat", repaired, CaseCheck("accept"))


def _pairs(
    attempts: list[Attempt], options: list[CaseCall], run_failed: bool
) -> Iterator[tuple[Attempt, CaseCall]]:
    seen: list[CaseCall] = []
    for number, attempt in enumerate(attempts):
        done = attempt.proposal.call
        suspect = attempt.complaint is not None or (run_failed and not attempt.read_only)
        if not suspect or done in options or done in seen:
            continue
        seen.append(done)
        finished = [one.proposal.call for one in attempts[:number] if went_ahead(one)]
        rivals = [call for call in options if call.name == done.name and call not in finished]
        right = min(rivals, key=lambda call: len(differences(done, call)), default=None)
        if right and (attempt.complaint or _really_differs(done, right)):
            yield attempt, right


def _really_differs(done: CaseCall, right: CaseCall) -> bool:
    """Other wording of a long text is no mistake, nor is a field that the right call lacks."""
    wanted = {argument_at(place) for place, value in right.values().items() if not _is_prose(value)}
    return any(argument_at(place) in wanted for place in differences(done, right))


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and not is_short(value)


def _literal_rule(correction: Correction) -> tuple[str, Condition | None]:
    done, right = call_in(correction.done), call_in(correction.right)
    if done and right and done.name == right.name:
        values = done.values()
        if wrong := [place for place in differences(done, right) if place in values]:
            settings = ", ".join(f"{argument_at(at)} = {as_text(values[at])}" for at in wrong)
            condition = Condition(done.name, argument_at(wrong[0]), "differ_from", values[wrong[0]])
            text = f"Do not call {done.name} with {settings}. {correction.note}"
            return text.strip(), condition if len(wrong) == 1 else None
    return correction.text, None
