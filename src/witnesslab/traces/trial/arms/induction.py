"""Conditions on arguments, generalised from corrections and tested on verified calls."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from witnesslab.traces.trial.arms.development import Development, History
from witnesslab.traces.trial.cases.calls import (
    Condition,
    argument_at,
    call_in,
    differences,
    is_number,
    is_stated,
)
from witnesslab.traces.trial.cases.records import Correction

_LEAST_SESSIONS = 2  # one session's lesson may be an accident


class Repair(NamedTuple):
    """One argument that a correction changed."""

    correction: Correction
    step: int
    wrong: Any
    right: Any
    became_stated: bool


def induce(development: Development) -> dict[Condition, list[Repair]]:
    """Each condition that several sessions teach and that verified calls bear out."""
    history = development.history
    repairs: dict[tuple[str, str], list[Repair]] = defaultdict(list)
    for correction in development.corrections:
        for tool, argument, repair in _repairs(correction, history):
            repairs[tool, argument].append(repair)
    return {
        condition: evidence
        for (tool, argument), found in repairs.items()
        for condition, evidence in _hypotheses(tool, argument, found, history)
        if len({repair.correction.session for repair in evidence}) >= _LEAST_SESSIONS
        and history.bears_out(condition)
    }


def _repairs(correction: Correction, history: History) -> Iterator[tuple[str, str, Repair]]:
    attempt, right = history.corrected(correction), call_in(correction.right)
    if attempt is None or right is None or right.name != attempt.proposal.call.name:
        return
    said, done = attempt.proposal.conversation, attempt.proposal.call
    before, after, changed = done.values(), right.values(), differences(done, right)
    # A correction that rewrites most of a call doesn't show which argument was at fault.
    if len(changed) > max(1, len(before) // 2):
        return
    for place in (place for place in changed if place in before and place in after):
        old, new = before[place], after[place]
        stated = is_stated(new, said) and not is_stated(old, said)
        yield done.name, argument_at(place), Repair(correction, attempt.step, old, new, stated)


def _hypotheses(
    tool: str, argument: str, repairs: list[Repair], history: History
) -> Iterator[tuple[Condition, list[Repair]]]:
    yield Condition(tool, argument, "be_stated"), [one for one in repairs if one.became_stated]
    rest = [one for one in repairs if not one.became_stated]
    numeric = [one for one in rest if is_number(one.wrong) and is_number(one.right)]
    if numeric:
        allowed = [one.right for one in numeric] + [
            value
            for proposal in history.verified.get(tool, ())
            for value in proposal.call.by_argument.get(argument, ())
            if is_number(value)
        ]
        least, most = min(allowed), max(allowed)
        if over := [one for one in numeric if one.wrong > most]:
            limit = (most + min(one.wrong for one in over)) / 2
            yield Condition(tool, argument, "be_at_most", limit), over
        if under := [one for one in numeric if one.wrong < least]:
            limit = (least + max(one.wrong for one in under)) / 2
            yield Condition(tool, argument, "be_at_least", limit), under
    by_value: dict[Any, list[Repair]] = defaultdict(list)
    for repair in rest:
        if not is_number(repair.wrong):
            by_value[repair.wrong].append(repair)
    for value, evidence in by_value.items():
        yield Condition(tool, argument, "differ_from", value), evidence
