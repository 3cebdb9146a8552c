"""The features of the controls: all that can be known of a step without understanding it."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import accumulate
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike

from witnesslab.traces.labels.activity import failed
from witnesslab.traces.labels.rulepack import Rulepack
from witnesslab.traces.labels.rules import RuleLabel, apply_rules
from witnesslab.traces.ranking.features import BuiltInFeature, Feature
from witnesslab.traces.ranking.versions import declared_digest
from witnesslab.traces.sessions import Session, Step

_ROLES = ("system", "user", "assistant", "tool")
_NAME_BUCKETS = 16
_READ = 2000  # characters at each end of a step


def content(step: Step) -> str:
    """A step's text, reasoning, calls and result, without the middle if they are long."""
    text = step.text
    if step.calls or step.reasoning or step.observation:
        calls = (f"{call.name} {call.arguments}" for call in step.calls)
        text = " ".join([step.reasoning, text, *calls, step.observation or ""])
    return text if len(text) <= 2 * _READ else f"{text[:_READ]} {text[-_READ:]}"


def length(step: Step) -> int:
    return len(step.text) + sum([len(call.arguments) for call in step.calls])


def _step_index(session: Session) -> ArrayLike:
    return list(enumerate(_turns(session)))


def _turn_position(session: Session) -> ArrayLike:
    turns, steps = _turns(session), len(session.steps)
    last = max(turns) or 1
    return [(turn / last, index / steps, steps - index, steps) for index, turn in enumerate(turns)]


def _last_assistant(session: Session) -> ArrayLike:
    turns = _turns(session)
    last = max(turns) or 1
    return [turn == last for turn in turns]


def _lengths(session: Session) -> ArrayLike:
    sizes = np.log1p([0, *map(length, session.steps)])
    return np.array([sizes[1:], sizes[1:] - sizes[:-1]]).T


def _relative_length(session: Session) -> ArrayLike:
    sizes = list(map(length, session.steps))
    longest, mean = max(sizes) or 1, sum(sizes) / len(sizes) or 1
    return [(size / longest, size / mean) for size in sizes]


def _roles(session: Session) -> ArrayLike:
    roles = [_ROLES.index(step.role) for step in session.steps]
    marks = np.zeros((len(roles), 2 * len(_ROLES)))
    marks[range(len(roles)), roles] = 1
    marks[1:, len(_ROLES) :] = marks[:-1, : len(_ROLES)]
    return marks


def _tools(session: Session) -> ArrayLike:
    """The number of calls, and which tools and speakers take part."""
    marks = np.zeros((len(session.steps), _NAME_BUCKETS + 1))
    for index, step in enumerate(session.steps):
        if step.calls:
            marks[index, -1] = len(step.calls)
        for name in (step.tool, step.speaker, *[call.name for call in step.calls]):
            if name:
                marks[index, crc32(name.encode()) % _NAME_BUCKETS] = 1
    return marks


def _errors(session: Session) -> ArrayLike:
    failures = _failures(session)
    return list(zip(failures, [False, *failures], accumulate(map(int, failures)), strict=False))


def _repeats(session: Session) -> ArrayLike:
    return _overlaps(_words(session))


def _later_errors(session: Session) -> ArrayLike:
    failures = _failures(session)
    callers = {step.call_step for step, bad in zip(session.steps, failures, strict=True) if bad}
    total = sum(failures)
    return [(index in callers, total - so_far) for index, so_far in enumerate(accumulate(failures))]


def _later_repeats(session: Session) -> ArrayLike:
    return _overlaps(_words(session)[::-1])[::-1]


def _turns(session: Session) -> list[int]:
    """Each assistant step's turn, from 1; 0 for other steps."""
    own = [step.role == "assistant" for step in session.steps]
    return [turn * is_own for turn, is_own in zip(accumulate(own), own, strict=True)]


def _overlaps(steps: Sequence[frozenset[str]]) -> list[tuple[bool, float, float]]:
    """Whether a step repeats an earlier one, and its shares of words from the last and from any."""
    rows, earlier = [], set()
    vocabulary: set[str] = set()
    previous: frozenset[str] = frozenset()
    for words in steps:
        size = len(words) or 1
        rows.append(
            (words in earlier, len(words & previous) / size, len(words & vocabulary) / size)
        )
        earlier.add(words)
        vocabulary |= words
        previous = words
    return rows


# Several features of one session are computed in a row, and share these three.
@lru_cache(maxsize=1)
def _words(session: Session) -> list[frozenset[str]]:
    return [frozenset(content(step).split()) for step in session.steps]


@lru_cache(maxsize=1)
def _failures(session: Session) -> list[bool]:
    return list(map(failed, session.steps))


@lru_cache(maxsize=1)
def _rule_labels(pack: Rulepack, session: Session) -> list[RuleLabel]:
    return apply_rules(pack, session)


def _rule_marks(pack: Rulepack, session: Session, *, online: bool) -> ArrayLike:
    """Online: the steps that online rules label. Otherwise: the rest, and the steps cited."""
    column = {rule.name: index for index, rule in enumerate(pack.rules)}
    marks = np.zeros((len(session.steps), len(column)))
    for label in _rule_labels(pack, session):
        index = column[label.rule]
        if pack.rules[index].retrospective != online:
            marks[label.step, index] = 1
        if not online:
            marks[list(label.cites), index] = 1
    return marks


def rule_features(pack: Rulepack) -> tuple[Feature, ...]:
    return tuple(
        BuiltInFeature(
            name,
            partial(_rule_marks, pack, online=online),
            needs_finished_trace=not online,
            version=declared_digest("rule_marks", online, pack.digest),
        )
        for name, online in (("rule_labels", True), ("rule_citations", False))
    )


def _declared(
    name: str, compute: Callable[[Session], ArrayLike], *, needs_finished_trace: bool
) -> Feature:
    version = declared_digest(name)
    return BuiltInFeature(name, compute, needs_finished_trace=needs_finished_trace, version=version)


POSITION_AND_LENGTH = (
    _declared("step_index", _step_index, needs_finished_trace=False),
    _declared("turn_position", _turn_position, needs_finished_trace=True),
    _declared("last_assistant", _last_assistant, needs_finished_trace=True),
    _declared("lengths", _lengths, needs_finished_trace=False),
    _declared("relative_length", _relative_length, needs_finished_trace=True),
)
STRUCTURE = (
    *POSITION_AND_LENGTH,
    _declared("roles", _roles, needs_finished_trace=False),
    _declared("tools", _tools, needs_finished_trace=False),
    _declared("errors", _errors, needs_finished_trace=False),
    _declared("repeats", _repeats, needs_finished_trace=False),
    _declared("later_errors", _later_errors, needs_finished_trace=True),
    _declared("later_repeats", _later_repeats, needs_finished_trace=True),
)
