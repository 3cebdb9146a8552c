"""Turns a tree of spans into steps, counting each message and each call's usage once."""

from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from witnesslab.traces.readers.content import ROLES, arguments_of, decoded, first_of, text_of, total
from witnesslab.traces.readers.reader import SessionRecords, has
from witnesslab.traces.readers.transcript import Transcript, is_response_item
from witnesslab.traces.sessions import Session, Step, ToolCall

_OPENING = 80
_NEVER = datetime.min.replace(tzinfo=UTC)


class TraceSpan(msgspec.Struct, kw_only=True):
    """A model's input and output are lists of messages. Any other span's are as recorded."""

    id: str
    parent: str | None
    kind: Literal["model", "tool", "other"]
    name: str  # of the tool, for a tool's span
    start: datetime | None
    end: datetime | None
    input: Any = None
    output: Any = None
    failed: bool | None = None
    call_id: str | None = None
    response_id: str | None = None
    model: str | None = None
    agent: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


def messages_in(value: Any, role: str) -> list[dict[str, Any]]:
    """The messages in a request or response of any shape. Bare content is given this role."""
    value = decoded(value)
    if value is None or value in ("", [], {}):
        return []
    if isinstance(value, list) and all(map(_is_message, value)):
        return value
    if _is_message(value):
        return [value]
    if has(value, "choices"):
        return messages_in(first_of(value["choices"][0], "message", "text"), role)
    for name in ("messages", "contents", "output", "content"):
        if has(value, name) and isinstance(value[name], list | dict):
            return messages_in(value.get("system"), "system") + messages_in(value[name], role)
    return [{"role": role, "content": value}]


def session_from(name: str, found: list[TraceSpan], source: SessionRecords) -> Session:
    by_id = {span.id: span for span in found}
    source.note("spans exported twice, merged", len(found) - len(by_id))
    spans = sorted(by_id.values(), key=lambda span: span.start or _NEVER)
    used = _innermost(spans, lambda span: bool(span.input_tokens or span.output_tokens))
    if used and all(span.kind == "model" for span in used):
        calls = _innermost(spans, lambda span: span.kind == "model")
        silent = max(0, len(calls) - len(used))
        source.note("model calls with no recorded usage left out of a token total", silent)
    used = list({span.response_id or span.id: span for span in used}.values())
    repeats = sum(bool(span.input_tokens or span.output_tokens) for span in spans) - len(used)
    source.note("spans that repeat another's token usage, merged", repeats)
    return Session(
        id=name,
        steps=tuple(_Conversation(spans, source).transcript.steps),
        model=next((span.model for span in used + spans if span.model), None),
        started=spans[0].start if spans else None,
        ended=max((span.end for span in spans if span.end), default=None),
        input_tokens=total(span.input_tokens or 0 for span in used),
        output_tokens=total(span.output_tokens or 0 for span in used),
        cost=total(span.cost for span in _innermost(spans, lambda span: bool(span.cost))),
    )


def _is_message(value: Any) -> bool:
    return has(value, "role") or (isinstance(value, dict) and is_response_item(value))


def _innermost(spans: list[TraceSpan], wanted: Callable[[TraceSpan], bool]) -> list[TraceSpan]:
    """The wanted spans that don't just wrap another. A model call inside a tool is a new call."""
    by_id = {span.id: span for span in spans}
    wrappers: set[str] = set()
    walked: set[tuple[str, bool]] = set()
    for span in filter(wanted, spans):
        in_tool = False
        while (above := by_id.get(span.parent or "")) and (above.id, in_tool) not in walked:
            walked.add((above.id, in_tool))
            if not (in_tool and above.kind == "model"):
                wrappers.add(above.id)
            in_tool |= above.kind == "tool"
            span = above
    return [span for span in spans if wanted(span) and span.id not in wrappers]


def _steps_of(messages: list[dict[str, Any]]) -> list[tuple[Step, str | None]]:
    """A span's messages as steps, with the id of the call that each result answers."""
    transcript = Transcript()
    for message in messages:
        role = str(message.get("role", "assistant")).lower()
        if role != "tool-call":  # smolagents' paraphrase of the reply before it
            known = role if role in ROLES else "tool" if role.startswith("tool") else "user"
            transcript.add_message(message | {"role": known} if "role" in message else message)
    steps = transcript.steps
    return [
        (
            step,
            None
            if step.call_step is None
            else steps[step.call_step].calls[step.call_index or 0].id,
        )
        for step in steps
    ]


def _gist(step: Step) -> tuple[str, str]:
    """Harnesses touch up the end of a reply before they send it back, so its opening names it."""
    text = step.text.strip()
    return step.role, text[:_OPENING] if step.role == "assistant" else text


class _Conversation:
    """Each model call repeats the history, so only what is new in it becomes a step."""

    def __init__(self, spans: list[TraceSpan], source: SessionRecords) -> None:
        self.source, self.transcript = source, Transcript()
        self.said: Counter[tuple[str, str]] = Counter()
        self.calls: set[tuple[str | None, str]] = set()
        self.answered_early: Counter[str | None] = Counter()
        self.tools = [span for span in spans if span.kind == "tool"]
        models = _innermost(
            spans, lambda span: span.kind == "model" and bool(span.input or span.output)
        )
        models = models or _innermost(spans, lambda span: span.kind == "model")
        self.inputs = {span.id: _steps_of(span.input or []) for span in models}
        self.results = {
            call: step.text for steps in self.inputs.values() for step, call in steps if call
        }
        events = [(span.start or _NEVER, 1, span) for span in models]
        events += [(span.end or span.start or _NEVER, 0, span) for span in self.tools]
        outer = next((span for span in spans if span.kind == "other" and span.input), None)
        outer = None if any(span.input or span.output for span in models) else outer
        if outer:
            self._add_outer(outer.input, "user", outer.start)
        for _, is_model, span in sorted(events, key=lambda event: event[:2]):
            (self._add_model if is_model else self._add_tool)(span)
        if outer:
            self._add_outer(outer.output, "assistant", outer.end)

    def _add_outer(self, content: Any, role: str, time: datetime | None) -> None:
        """Without a model call's content, the outermost span is all that tells what was said."""
        for step, _ in _steps_of(messages_in(content, role)):
            self.transcript.add(
                msgspec.structs.replace(step, time=time, call_step=None, call_index=None)
            )

    def _add_model(self, span: TraceSpan) -> None:
        here: Counter[tuple[str, str]] = Counter()
        for step, call_id in self.inputs[span.id]:
            here[key := _gist(step)] += 1
            if step.role == "tool":
                is_new = self._add_sent_result(step, call_id, span, here[key] > self.said[key])
            else:
                calls = {(call.id, call.name) for call in step.calls}
                is_new = calls.isdisjoint(self.calls) if calls else here[key] > self.said[key]
                if is_new:
                    self._add(step, span.start, None)
            self.source.note("history repeated by later model calls, merged", not is_new)
        replies = [step for step, _ in _steps_of(span.output or [])] or [Step("assistant")]
        for position, step in enumerate(replies):
            if position and step.role == replies[position - 1].role == "assistant":
                self.transcript.add_to_turn(step)
                self._remember(step)
            elif step.role == "tool":
                self.transcript.add_result(step.text, tool=step.tool, time=span.end)
            else:
                self._add(step, span.end, span.agent)

    def _add_sent_result(
        self, step: Step, call_id: str | None, span: TraceSpan, unseen: bool
    ) -> bool:
        call = self.transcript.open_call(call_id, step.tool)
        if not (call if call_id or self.tools else unseen):
            return False
        self.transcript.add_result(
            step.text, call_id, tool=step.tool, is_error=step.is_error, time=span.start
        )
        self.answered_early[call.name if call else None] += 1
        self._remember(step)
        return True

    def _add_tool(self, span: TraceSpan) -> None:
        call = self.transcript.open_call(span.call_id, span.name)
        if call is None and self.answered_early[span.name]:
            self.answered_early[span.name] -= 1
            return
        if call is None:
            call = ToolCall(span.name, arguments_of(span.input), span.call_id)
            self.transcript.add_to_turn(Step("assistant", calls=(call,), time=span.start))
            self.calls.add((call.id, call.name))
        text = self.results.get(call.id or "") or text_of(span.output)
        self.transcript.add_result(
            text, call.id, tool=call.name, is_error=span.failed, time=span.end
        )

    def _add(self, step: Step, time: datetime | None, agent: str | None) -> None:
        self.transcript.add(msgspec.structs.replace(step, time=time, speaker=step.speaker or agent))
        self._remember(step)

    def _remember(self, step: Step) -> None:
        self.said[_gist(step)] += 1
        self.calls.update((call.id, call.name) for call in step.calls)
