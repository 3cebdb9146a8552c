"""A trace's spans, and which of them stand for a model call or a tool's run of their own."""

from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from witnesslab.traces.readers.shapes import Message

NEVER = datetime.min.replace(tzinfo=UTC)

SpanKind = Literal["model", "tool", "embedding", "other"]


class TraceSpan(msgspec.Struct, kw_only=True):
    """A model's input and output are lists of messages. Any other span's are as recorded."""

    id: str
    parent: str | None
    kind: SpanKind
    name: str  # of the tool, for a tool's span
    start: datetime | None
    end: datetime | None
    input: Any = None
    output: Any = None
    failed: bool | None = None
    error: str | None = None
    call_id: str | None = None
    response_id: str | None = None
    model: str | None = None
    agent: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


def model_kind(model: Any) -> SpanKind:
    """Older tracers record an embedding as they do any model call."""
    return "embedding" if "embed" in str(model).lower() else "model"


def innermost(spans: list[TraceSpan], wanted: Callable[[TraceSpan], bool]) -> list[TraceSpan]:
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


def model_calls(spans: list[TraceSpan]) -> list[TraceSpan]:
    """One span for each call. Of two tracers that recorded it, the fuller record is taken."""
    calls = innermost(spans, lambda span: span.kind == "model" and bool(span.input or span.output))
    wrappers = {span.id: span for span in spans if span.kind == "model"}
    inside = defaultdict(list)
    for span in calls:
        inside[span.parent].append(span)
    return [
        msgspec.structs.replace(
            span,
            input=max(span.input, outer.input, key=len),
            output=max(span.output, outer.output, key=_fullness),
        )
        if (outer := wrappers.get(span.parent or "")) and len(inside[span.parent]) == 1
        else span
        for span in calls
    ] or innermost(spans, lambda span: span.kind == "model")


def is_text_only(message: Message) -> bool:
    return isinstance(message.get("content"), str) and not message.get("tool_calls")


def _fullness(reply: list[Message]) -> tuple[bool, bool]:
    return bool(reply), not all(map(is_text_only, reply))


def tool_runs(spans: list[TraceSpan], called: Collection[str]) -> list[TraceSpan]:
    """One span for each run. Older tracers mark a tool's span only by the tool's name."""
    marked = {span.name for span in spans if span.kind == "tool"}
    runs = {
        span.id: span
        for span in spans
        if span.kind == "tool"
        or (
            span.kind == "other" and span.output and span.name in called and span.name not in marked
        )
    }
    repeats = set()
    for span in runs.values():
        if (outer := runs.get(span.parent or "")) and outer.name == span.name:
            repeats.add(span.id if span.output is None else outer.id)
    return [span for span in runs.values() if span.id not in repeats]
