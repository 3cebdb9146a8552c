"""Applies a rulepack to a session. A rule label describes process, and is never an outcome."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

import msgspec

from witnesslab.traces.labels.activity import Action, actions_of, failed, is_result
from witnesslab.traces.labels.rulepack import (
    ProcessRule,
    RuleCheck,
    Rulepack,
    RuleVocabulary,
    compiled,
)
from witnesslab.traces.sessions import Session

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")

_Hits = Iterator[tuple[int, tuple[int, ...]]]


class RuleLabel(msgspec.Struct, frozen=True, gc=False):
    session: str
    step: int
    rule: str
    cites: tuple[int, ...]  # the earlier steps that the rule relied on


def apply_rules(pack: Rulepack, session: Session) -> list[RuleLabel]:
    """At most one label for each step and rule, in step order."""
    actions = actions_of(session, pack.vocabulary)
    labels = [
        RuleLabel(session.id, step, rule.name, cites)
        for rule in pack.rules
        for step, cites in dict(
            _CHECKS[rule.check](rule, session, actions, pack.vocabulary)
        ).items()
    ]
    return sorted(labels, key=lambda label: label.step)


def abstention(rule: ProcessRule, session: Session) -> str | None:
    """Why the session lacks the evidence that a rule needs, if it does."""
    steps = session.steps
    if rule.check == "tool_error":
        seen = any(is_result(step) or step.is_error for step in steps)
        return None if seen else "no tool results recorded"
    if rule.check == "repeated_call":
        return None if any(step.calls for step in steps) else "no tool calls recorded"
    if rule.check == "contradicted_claim":
        return None if any(map(is_result, steps)) else "no tool results recorded"
    if rule.check == "untested_claim":
        return (
            None if any(step.role == "assistant" for step in steps) else "no agent steps recorded"
        )
    return None


def _tool_errors(
    _: ProcessRule, session: Session, actions: list[Action], words: RuleVocabulary
) -> _Hits:
    for index, step in enumerate(session.steps):
        if failed(step, words):
            yield index, () if step.call_step is None else (step.call_step,)


def _repeated_calls(
    _: ProcessRule, session: Session, actions: list[Action], words: RuleVocabulary
) -> _Hits:
    seen: dict[str, int] = {}
    previous = None
    for action in actions:
        # A call's failure is known only once its result has come, which keeps this rule online.
        if previous and not (previous.read_only or (previous.tests and not previous.edits)):
            known = previous.result is not None and previous.result <= action.step
            if not (known and previous.failed):
                seen = {previous.signature: previous.step}
        if action.signature in seen and not compiled(words.repeatable).search(action.name):
            yield action.step, (seen[action.signature],)
        seen[action.signature] = action.step
        previous = action


def _untested_claims(
    _: ProcessRule, session: Session, actions: list[Action], words: RuleVocabulary
) -> _Hits:
    for step, edit, test in _claims(session, actions, words):
        if test is None:
            yield step, (edit.step,) if edit else ()


def _contradicted(
    _: ProcessRule, session: Session, actions: list[Action], words: RuleVocabulary
) -> _Hits:
    for step, _edit, test in _claims(session, actions, words):
        if test and test.failed and test.steps[-1] < step:
            yield step, test.steps


def _claims(
    session: Session, actions: list[Action], words: RuleVocabulary
) -> Iterator[tuple[int, Action | None, Action | None]]:
    """Each step that claims success, with the last edit before it and the last test since then."""
    edit = test = None
    done = 0
    for index, step in enumerate(session.steps):
        while done < len(actions) and (action := actions[done]).step < index:
            refused = action.failed and not action.tests and action.steps[-1] < index
            if action.edits and not refused:
                edit, test = action, None
            test = action if action.tests else test
            done += 1
        if step.role == "assistant" and _is_claim(step.text, edit is not None, words):
            yield index, edit, test


@lru_cache(maxsize=1024)  # both rules about claims read every step
def _is_claim(text: str, edited: bool, words: RuleVocabulary) -> bool:
    if not (edited or compiled(words.fix_claim).search(text)):
        return False
    return any(
        (
            compiled(words.fix_claim).search(part)
            or (edited and compiled(words.done_claim).search(part))
        )
        and not compiled(words.hedge).search(part)
        for part in _SENTENCE_END.split(text)
    )


def _matches(
    rule: ProcessRule, session: Session, actions: list[Action], words: RuleVocabulary
) -> _Hits:
    for index, step in enumerate(session.steps):
        texts = [call.arguments for call in step.calls if rule.tool in (None, call.name)]
        texts += [step.text, step.observation or ""] if rule.tool in (None, step.tool) else []
        if rule.role in (None, step.role) and any(map(compiled(rule.pattern or "").search, texts)):
            yield index, ()


_CHECKS: dict[RuleCheck, Callable[[ProcessRule, Session, list[Action], RuleVocabulary], _Hits]] = {
    "tool_error": _tool_errors,
    "repeated_call": _repeated_calls,
    "untested_claim": _untested_claims,
    "contradicted_claim": _contradicted,
    "pattern": _matches,
}
