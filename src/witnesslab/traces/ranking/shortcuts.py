"""The features of the controls: all that can be known of a step without understanding it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from witnesslab.traces.labels.activity import failed
from witnesslab.traces.labels.rulepack import Rulepack
from witnesslab.traces.labels.rules import apply_rules
from witnesslab.traces.ranking.features import BuiltInFeature, Columns, Feature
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


_Values = NDArray[Any]


class StepColumns:
    """The steps of some sessions end to end, with what several features need of them."""

    def __init__(self, sessions: Sequence[Session]) -> None:
        self.sessions = sessions
        self.steps = [step for session in sessions for step in session.steps]
        self.sizes = np.array([len(session.steps) for session in sessions])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.index = np.arange(len(self.steps)) - self.spread(self.starts)
        self.rule_labels = cache(lambda pack: [apply_rules(pack, each) for each in sessions])

    def spread(self, by_session: _Values) -> _Values:
        return np.repeat(by_session, self.sizes)

    def total(self, values: _Values, how: np.ufunc = np.add) -> _Values:
        """Over each step's session."""
        return self.spread(how.reduceat(values, self.starts))

    def so_far(self, values: _Values) -> _Values:
        sums = np.cumsum(values)
        within: _Values = sums - self.spread((sums - values)[self.starts])
        return within

    def previous(self, values: _Values) -> _Values:
        """Each step gets the value of the one before it, and a session's first gets 0."""
        shifted = np.roll(values, 1, axis=0)
        shifted[self.starts] = 0
        return shifted

    @cached_property
    def roles(self) -> _Values:
        return np.array([_ROLES.index(step.role) for step in self.steps])

    @cached_property
    def turns(self) -> _Values:
        """Each assistant step's turn, from 1; 0 for other steps."""
        own = self.roles == _ROLES.index("assistant")
        return np.where(own, self.so_far(own), 0)

    @cached_property
    def last_turn(self) -> _Values:
        return np.clip(self.total(self.turns, np.maximum), 1, None)

    @cached_property
    def lengths(self) -> _Values:
        return np.array([length(step) if step.calls else len(step.text) for step in self.steps])

    @cached_property
    def failures(self) -> _Values:
        return np.array(list(map(failed, self.steps)), dtype=int)

    @cached_property
    def overlaps(self) -> _Values:
        """Rows of: a step's distinct words, those in the step before, then `_seen` both ways."""
        rows: list[list[int]] = [[], [], [], [], [], []]
        for session in self.sessions:
            words = [frozenset(content(step).split()) for step in session.steps]
            shared = [0, *map(len, map(frozenset.intersection, words, words[1:]))]
            later = (each[::-1] for each in _seen(words[::-1]))
            for row, own in zip(
                rows, (map(len, words), shared, *_seen(words), *later), strict=True
            ):
                row += own
        return np.array(rows)


def _seen(steps: Sequence[frozenset[str]]) -> tuple[list[int], list[int]]:
    """Whether each step repeats an earlier one, and how many of its words came earlier."""
    repeats: list[int] = []
    known, earlier, vocabulary = [], set[frozenset[str]](), set[str]()
    for words in steps:
        repeats.append(words in earlier)
        earlier.add(words)
        apart = len(vocabulary) + len(words)
        vocabulary |= words
        known.append(apart - len(vocabulary))
    return repeats, known


_Compute = Callable[[StepColumns], Sequence[_Values]]  # each value is a column, or several


@dataclass(frozen=True)
class Shortcut(BuiltInFeature):
    """A feature that is computed for many sessions at once."""

    of_steps: Callable[[StepColumns], Columns] = field(kw_only=True)


def _step_index(steps: StepColumns) -> Sequence[_Values]:
    return steps.index, steps.turns


def _turn_position(steps: StepColumns) -> Sequence[_Values]:
    count = steps.spread(steps.sizes)
    return steps.turns / steps.last_turn, steps.index / count, count - steps.index, count


def _last_assistant(steps: StepColumns) -> Sequence[_Values]:
    return [steps.turns == steps.last_turn]


def _lengths(steps: StepColumns) -> Sequence[_Values]:
    sizes = np.log1p(steps.lengths)
    return sizes, sizes - steps.previous(sizes)


def _relative_length(steps: StepColumns) -> Sequence[_Values]:
    sizes = steps.lengths
    wholes = steps.total(sizes, np.maximum), steps.total(sizes) / steps.spread(steps.sizes)
    return [sizes / np.where(whole > 0, whole, 1) for whole in wholes]


def _roles(steps: StepColumns) -> Sequence[_Values]:
    marks = np.eye(len(_ROLES))[steps.roles]
    return marks, steps.previous(marks)


def _tools(steps: StepColumns) -> Sequence[_Values]:
    """Which tools and speakers take part, and the number of calls."""
    marks = np.zeros((len(steps.steps), _NAME_BUCKETS + 1))
    for index, step in enumerate(steps.steps):
        for call in step.calls:
            marks[index, -1] += 1
            if call.name:
                marks[index, crc32(call.name.encode()) % _NAME_BUCKETS] = 1
        for name in (step.tool, step.speaker):
            if name:
                marks[index, crc32(name.encode()) % _NAME_BUCKETS] = 1
    return [marks]


def _errors(steps: StepColumns) -> Sequence[_Values]:
    return steps.failures, steps.previous(steps.failures), steps.so_far(steps.failures)


def _later_errors(steps: StepColumns) -> Sequence[_Values]:
    callers = np.zeros(len(steps.steps))
    for at in np.flatnonzero(steps.failures):
        if (call := steps.steps[at].call_step) is not None:
            callers[at - steps.index[at] + call] = 1
    return callers, steps.total(steps.failures) - steps.so_far(steps.failures)


def _repeats(steps: StepColumns) -> Sequence[_Values]:
    """Whether a step repeats an earlier one, and its shares of words from the last and from any."""
    words, shared, repeats, known = steps.overlaps[:4]
    return repeats, *(np.array([shared, known]) / np.maximum(words, 1))


def _later_repeats(steps: StepColumns) -> Sequence[_Values]:
    words, shared, _, _, repeats, known = steps.overlaps
    return repeats, *(np.array([np.roll(shared, -1), known]) / np.maximum(words, 1))


def _rule_marks(pack: Rulepack, steps: StepColumns, *, online: bool) -> Sequence[_Values]:
    """Online: the steps that online rules label. Otherwise: the rest, and the steps cited."""
    column = {rule.name: index for index, rule in enumerate(pack.rules)}
    marks = np.zeros((len(steps.steps), len(column)))
    for start, labels in zip(steps.starts.tolist(), steps.rule_labels(pack), strict=True):
        for label in labels:
            index = column[label.rule]
            if pack.rules[index].retrospective != online:
                marks[start + label.step, index] = 1
            if not online:
                marks[[start + step for step in label.cites], index] = 1
    return [marks]


def rule_features(pack: Rulepack) -> tuple[Feature, ...]:
    return tuple(
        _declared(
            name,
            partial(_rule_marks, pack, online=online),
            needs_finished_trace=not online,
            version=declared_digest("rule_marks", online, pack.digest),
        )
        for name, online in (("rule_labels", True), ("rule_citations", False))
    )


def _declared(
    name: str, compute: _Compute, *, needs_finished_trace: bool, version: str = ""
) -> Feature:
    return Shortcut(
        name,
        partial(_of_session, compute),
        needs_finished_trace=needs_finished_trace,
        version=version or declared_digest(name),
        of_steps=partial(_of_steps, compute),
    )


def _of_steps(compute: _Compute, steps: StepColumns) -> Columns:
    return np.column_stack(compute(steps)).astype(np.float32)


def _of_session(compute: _Compute, session: Session) -> Columns:
    return _of_steps(compute, StepColumns([session]))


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
