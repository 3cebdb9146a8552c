"""Builds steps from chat messages in the OpenAI, Anthropic and OpenTelemetry shapes."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from witnesslab.records.digests import canonical_json
from witnesslab.traces.readers.json_records import parse
from witnesslab.traces.sessions import Role, Step, ToolCall
from witnesslab.traces.store.parts import in_utc

ROLES: dict[str, Role] = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "agent", "ai", "model", "gpt"], "assistant"),
    **dict.fromkeys(["tool", "function", "observation", "environment"], "tool"),
}
_CALLS = {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call"}
_REASONING = {"thinking", "reasoning", "redacted_thinking"}


class Transcript:
    """A session's steps so far. It pairs each tool result with the call that it answers."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._open: list[tuple[int, int, ToolCall]] = []

    def add(self, step: Step) -> None:
        if step.calls:
            self._await(len(self.steps), step.calls, 0)
        self.steps.append(step)

    def extend(self, index: int, more: Step) -> None:
        """Add to a message that its log wrote in several records."""
        step = self.steps[index]
        self._await(index, more.calls, len(step.calls))
        self.steps[index] = msgspec.structs.replace(
            step,
            text=joined([step.text, more.text]),
            reasoning=joined([step.reasoning, more.reasoning]),
            calls=step.calls + more.calls,
        )

    def add_result(
        self,
        text: str,
        call_id: str | None = None,
        *,
        tool: str | None = None,
        is_error: bool | None = None,
        time: datetime | None = None,
    ) -> None:
        step, index, call = self._answered(call_id, tool) or (None, None, None)
        tool = call.name if call else tool
        self.steps.append(Step("tool", text, None, "", (), tool, step, index, is_error, time))

    def add_message(self, message: dict[str, Any], time: datetime | None = None) -> None:
        """Add a message's tool results, and then whatever else it says."""
        role = role_of(message["role"])
        blocks = blocks_of(message)
        results = [block for block in blocks if _is_result(block)]
        if role == "tool" and not results:
            error = message.get("is_error", True if message.get("error") else None)
            text = joined([text_of(blocks), text_of(message.get("error"))])
            tool = message.get("name") or message.get("function")
            self.add_result(text, message.get("tool_call_id"), tool=tool, is_error=error, time=time)
            return
        if role == "assistant" or not results:
            self.add(step_of(message, time))
        for block in results:
            self.add_result(
                text_of(first_of(block, "content", "response", "result", "output")),
                first_of(block, "tool_use_id", "toolCallId", "id"),
                is_error=block.get("is_error"),
                time=time,
            )
        if results and role != "assistant" and (rest := step_of(message, time)).text:
            self.add(rest)

    def _await(self, step: int, calls: tuple[ToolCall, ...], offset: int) -> None:
        self._open += [(step, index, call) for index, call in enumerate(calls, offset)]

    def _answered(self, call_id: str | None, tool: str | None) -> tuple[int, int, ToolCall] | None:
        # Ids get reused, so take the first open call that fits in the latest step that has one.
        found = None
        for position in range(len(self._open) - 1, -1, -1):
            step, _, call = self._open[position]
            if found is not None and step != self._open[found][0]:
                break
            if call.id == call_id if call_id and call.id else tool in (None, call.name):
                found = position
        return None if found is None else self._open.pop(found)


def role_of(name: str) -> Role:
    if role := ROLES.get(name) or ROLES.get(str(name).strip().lower()):
        return role
    raise ValueError(f"the role {name!r} is not system, user, assistant or tool")


def blocks_of(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = first_of(message, "content", "parts", "text")
    items = content if isinstance(content, list) else [] if content is None else [content]
    return [
        item if isinstance(item, dict) and "type" in item else {"type": "text", "text": item}
        for item in items
    ]


def step_of(message: dict[str, Any], time: datetime | None = None) -> Step:
    """What a message says, thinks and calls, without the tool results in it."""
    blocks = [block for block in blocks_of(message) if not _is_result(block)]
    calls = [block for block in blocks if block["type"] in _CALLS]
    calls += message.get("tool_calls") or []
    calls += [message["function_call"]] if message.get("function_call") else []
    thoughts = [
        first_of(block, "thinking", "summary", "reasoning", "text", "content")
        for block in blocks
        if block["type"] in _REASONING
    ]
    said = [block for block in blocks if block["type"] not in _CALLS | _REASONING]
    return Step(
        role_of(message["role"]),
        joined([text_of(said), text_of(message.get("refusal"))]),
        speaker=message.get("name"),
        reasoning=text_of([*thoughts, first_of(message, "reasoning_content", "reasoning")]),
        calls=tuple(map(call_of, calls)),
        time=time,
    )


def call_of(call: dict[str, Any]) -> ToolCall:
    function = call.get("function")
    inner = function if isinstance(function, dict) else call
    name = first_of(inner, "name", "function", "function_name", "toolName")
    if not isinstance(name, str):
        raise ValueError("a tool call has no name")
    return ToolCall(
        name,
        arguments_of(first_of(inner, "arguments", "input", "args")),
        id_text(first_of(call, "call_id", "tool_call_id", "toolCallId", "id")),
    )


def arguments_of(arguments: Any) -> str:
    value = decoded(arguments)
    return value if isinstance(value, str) else canonical_json(value or {}).decode()


def decoded(value: Any) -> Any:
    """The object or list that a string holds as JSON, and anything else as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return parse(value)
        except ValueError:
            return value
    return value


def text_of(content: Any) -> str:
    """Content as text. An image, sound or file leaves only its kind: `[image]`."""
    if isinstance(content, str) or content is None:
        return content or ""
    if isinstance(content, list) and all(map(_is_block, content)):
        return joined([text_of(item) for item in content])
    if isinstance(content, dict) and isinstance(kind := content.get("type"), str):
        if kind.endswith("text") or kind == "refusal":
            return text_of(first_of(content, "text", "content", "refusal"))
        if any(word in kind for word in ("image", "audio", "video", "file", "document", "blob")):
            return f"[{kind}]"
    return canonical_json(content).decode()


def time_of(value: Any) -> datetime | None:
    """An ISO 8601 time, or Unix time in seconds, milliseconds, microseconds or nanoseconds."""
    if value is None or value == "":
        return None
    if isinstance(value, str) and not (len(value) > 8 and value.replace(".", "", 1).isdigit()):
        try:
            return in_utc(datetime.fromisoformat(value.strip()))
        except ValueError:
            raise ValueError(f"the time {value!r} is not like 2025-04-03T10:00:00Z") from None
    number = float(value)
    per_second = next((unit for unit in (1, 1e3, 1e6) if abs(number) < 1e11 * unit), 1e9)
    return datetime.fromtimestamp(number / per_second, UTC)


def id_text(value: Any) -> str | None:
    if isinstance(value, dict | list | bool):
        raise ValueError(
            f"an id must be text or a number, not {canonical_json(value).decode():.40}"
        )
    return None if value is None else str(value).strip() or None


def first_of(record: dict[str, Any], *names: str) -> Any:
    for name in names:
        if (value := record.get(name)) is not None:
            return value
    return None


def joined(texts: list[str]) -> str:
    return "\n".join(filter(None, texts))


def _is_result(block: dict[str, Any]) -> bool:
    return str(block["type"]).endswith(("tool_result", "tool-result", "tool_call_response"))


def _is_block(item: Any) -> bool:
    return item is None or isinstance(item, str) or (isinstance(item, dict) and "type" in item)
