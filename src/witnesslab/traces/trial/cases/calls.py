"""Tool calls as cases and corrections hold them, and conditions on their arguments."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

import msgspec

from witnesslab.records.digests import canonical_json
from witnesslab.traces.sessions import Step, ToolCall

Place = tuple[str | int, ...]
Must = Literal["be_stated", "be_at_most", "be_at_least", "differ_from"]

MOST_NESTING = 50
_MOST_CONVERSATION_CHARACTERS = 40_000
_LONGEST_VALUE = 60


class CaseCall(msgspec.Struct, frozen=True, dict=True):
    name: str
    arguments: dict[str, Any]

    @property
    def text(self) -> str:
        return f"{self.name}({canonical_json(self.arguments).decode()})"

    def values(self) -> dict[Place, Any]:
        """Every single value in the arguments, however deeply it is nested."""
        return dict(values_in(self.arguments))

    @cached_property
    def by_argument(self) -> dict[str, list[Any]]:
        found: dict[str, list[Any]] = {}
        for place, value in values_in(self.arguments):
            found.setdefault(argument_at(place), []).append(value)
        return found


class Turn(msgspec.Struct, frozen=True, gc=False):
    role: str
    text: str


class Proposal(msgspec.Struct, frozen=True):
    """The input of a tool-calling case: should this call go ahead?"""

    conversation: tuple[Turn, ...]
    call: CaseCall

    @property
    def said(self) -> str:
        return "\n".join(f"{turn.role}: {turn.text}" for turn in self.conversation)


class Condition(msgspec.Struct, frozen=True):
    """What one argument of one tool must do. List positions are left out: `flights.date`."""

    tool: str
    argument: str
    must: Must
    value: Any = None

    @property
    def text(self) -> str:
        what = "in the conversation" if self.must == "be_stated" else as_text(self.value)
        return f"In {self.tool}, {self.argument} must {self.must.replace('_', ' ')} {what}."

    def broken_by(self, proposal: Proposal) -> bool:
        return proposal.call.name == self.tool and any(
            self._excludes(value, proposal)
            for value in proposal.call.by_argument.get(self.argument, ())
        )

    def _excludes(self, value: Any, proposal: Proposal) -> bool:
        if self.must == "be_stated":
            return not is_stated(value, proposal.conversation)
        if self.must == "differ_from":
            return as_text(value) == as_text(self.value)
        if not is_number(value):
            return False
        return bool(value > self.value if self.must == "be_at_most" else value < self.value)


def as_text(value: Any) -> str:
    """Text as it is, and any other JSON value in its canonical spelling."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else canonical_json(value).decode()


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def is_short(value: Any) -> bool:
    """A number, or text so short that other words would mean something else."""
    return is_number(value) or (isinstance(value, str) and 0 < len(value.strip()) <= _LONGEST_VALUE)


def is_stated(value: Any, conversation: Sequence[Turn]) -> bool:
    """Whether some turn holds the value, in any letter case, and not inside a longer word."""
    wanted = as_text(value).lower()
    return any(mentions(turn.text.lower(), wanted) for turn in reversed(conversation))


_WORD_CHARACTER = re.compile(r"\w", re.ASCII)


def mentions(text: str, phrase: str) -> bool:
    start = text.find(phrase) if phrase else -1
    while start >= 0:
        end = start + len(phrase)
        if not _WORD_CHARACTER.search(text[max(start - 1, 0) : start] + text[end : end + 1]):
            return True
        start = text.find(phrase, start + 1)
    return False


def argument_at(place: Place) -> str:
    return ".".join(part for part in place if isinstance(part, str))


def differences(first: CaseCall, second: CaseCall) -> list[Place]:
    ours, theirs = first.values(), second.values()
    return [place for place in ours | theirs if ours.get(place, ...) != theirs.get(place, ...)]


def call_of(recorded: ToolCall) -> CaseCall | None:
    """None if the recorded arguments are not a JSON object, or are nested too deeply."""
    try:
        arguments = msgspec.json.decode(recorded.arguments, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return None
    return None if is_too_deep(arguments) else CaseCall(recorded.name, arguments)


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MOST_NESTING):
        nested = (one for one in level if isinstance(one, dict | list))
        level = [x for one in nested for x in (one.values() if isinstance(one, dict) else one)]
        if not level:
            return False
    return True


def call_in(value: Any) -> CaseCall | None:
    """The call that a JSON value spells, with tau-bench's `kwargs` for `arguments` if need be."""
    if isinstance(value, CaseCall):
        return value
    if not isinstance(value, dict) or not isinstance(value.get("name"), str):
        return None
    arguments = value.get("arguments", value.get("kwargs"))
    return CaseCall(value["name"], arguments) if isinstance(arguments, dict) else None


def listed_calls(key: Any) -> list[CaseCall]:
    """The `actions` of an answer key, which tau-bench keeps under `task`."""
    holder = key.get("task", key) if isinstance(key, dict) else None
    actions = holder.get("actions") if isinstance(holder, dict) else None
    return list(filter(None, map(call_in, actions))) if isinstance(actions, list) else []


def proposal_in(value: Any) -> Proposal | None:
    if not isinstance(value, dict):
        return value if isinstance(value, Proposal) else None
    try:
        return msgspec.convert(value, Proposal)
    except msgspec.ValidationError:
        return None


def step_text(step: Step) -> str:
    calls = (f"{call.name}({call.arguments})" for call in step.calls)
    return "\n".join(filter(None, [step.text, *calls, step.observation]))


def conversations(steps: Sequence[Step]) -> list[tuple[Turn, ...]]:
    """For each step, the turns before it. A very long conversation keeps only its end."""
    turns: list[Turn] = []
    before: list[tuple[Turn, ...]] = []
    size = 0
    for step in steps:
        before.append(tuple(turns))
        if step.role != "system":
            turns.append(Turn(step.role, step_text(step)))
            size += len(turns[-1].text)
            while size > _MOST_CONVERSATION_CHARACTERS and len(turns) > 1:
                size -= len(turns.pop(0).text)
    return before


def values_in(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from values_in(inner, (*place, key))
    else:
        yield place, value
