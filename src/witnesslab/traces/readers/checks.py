"""What an import checks in each session that it read, since a misreading raises no error."""

import re
from collections import Counter

import msgspec

from witnesslab.traces.sessions import Session

NO_CALL = "tool results with no call"
NO_RESULT = "calls with no result"
EMPTY = "empty steps"
UNREAD = "unread payloads, kept as raw text"
LAST_CALLS = "calls with no result that end their session or ran on the provider's server"

_EXAMPLES = 3
_HOSTED = ("web_search", "file_search", "code_interpreter", "image_generation")
_RAW_MESSAGE = re.compile(
    r"""(?:[\[{]+["']|\[?[A-Z]\w+\(\w+=|(?:role|content|parts)=['"\[]).{0,2000}?"""
    r"""\b(?:role|tool_calls|toolCallId|tool_call_id|function_call|additional_kwargs|choices)"""
    r"""["']?[:=]""",
    re.DOTALL,
)


class TraceWarning(msgspec.Struct):
    """A sign that sessions were misread or are incomplete."""

    count: int = 0
    examples: list[str] = []  # the first few places


class Warnings(dict[str, TraceWarning]):
    def add(self, what: str, count: int, *examples: str) -> None:
        warning = self.setdefault(what, TraceWarning())
        warning.count += count
        warning.examples = list(dict.fromkeys([*warning.examples, *examples]))[:_EXAMPLES]

    def merge(self, other: "Warnings") -> None:
        for what, warning in other.items():
            self.add(what, warning.count, *warning.examples)


def check_session(session: Session, warnings: Warnings, notes: Counter[str]) -> None:
    for what, number in _faults(session, notes):
        warning = warnings.get(what)
        if warning and len(warning.examples) == _EXAMPLES:
            warning.count += 1
        else:
            warnings.add(what, 1, f"{session.id} step {number}")


def _faults(session: Session, notes: Counter[str]) -> list[tuple[str, int]]:
    found: list[tuple[str, int]] = []
    waiting: dict[tuple[int | None, int | None], tuple[int, str]] = {}
    for number, step in enumerate(session.steps):
        if step.role == "tool":
            if waiting.pop((step.call_step, step.call_index), None) is None:
                found.append((NO_CALL, number))
            continue
        if step.calls and step.observation is None:
            for index, call in enumerate(step.calls):
                waiting[number, index] = number, call.name
        if text := step.text:
            if (text[0] in "[{" or "=" in text[:32]) and _RAW_MESSAGE.match(text):
                found.append((UNREAD, number))
        elif not (step.calls or step.reasoning or step.observation):
            found.append((EMPTY, number))
    for number, name in waiting.values():
        if number == len(session.steps) - 1 or name in _HOSTED:
            notes[LAST_CALLS] += 1
        else:
            found.append((NO_RESULT, number))
    return found
