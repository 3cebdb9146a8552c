"""Builds steps from chat messages in the OpenAI, Anthropic and OpenTelemetry shapes."""

import re
from datetime import datetime
from typing import Any

import msgspec

from witnesslab.traces.readers.content import call_of, decoded, first_of, joined, role_of, text_of
from witnesslab.traces.sessions import Step, ToolCall

_CALLS = {"tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "tool-call"}
_KINDS_BY_KEY = {
    **dict.fromkeys(["function_call", "functionCall", "toolUse"], "tool_use"),
    **dict.fromkeys(["function_response", "functionResponse", "toolResult"], "tool_result"),
    **dict.fromkeys(["inline_data", "inlineData", "image"], "image"),
}
_EXIT_CODE = re.compile(
    r"(?:(?:Chunk ID|Wall time).*\n)*(?:Exit code:|Process exited with code) (-?\d+)"
)
_OPEN_CALLS = 500  # how far back a result looks for its call, which keeps pairing linear
_REASONING = {"thinking", "reasoning", "redacted_thinking"}


class Transcript:
    """A session's steps so far. It pairs each tool result with the call that it answers."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._open: list[tuple[int, int, ToolCall]] = []
        self._after_item = False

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
        position = self._position(call_id, tool)
        step, index, call = (None, None, None) if position is None else self._open.pop(position)
        tool = call.name if call else tool
        self.steps.append(Step("tool", text, None, "", (), tool, step, index, is_error, time))

    def add_message(self, message: dict[str, Any], time: datetime | None = None) -> None:
        """Add a message's tool results, and then whatever else it says."""
        if is_response_item(message):
            self._add_item(message, time)
            return
        role = role_of(message["role"])
        blocks = blocks_of(message)
        results = [block for block in blocks if _is_result(block)]
        if role == "tool" and not results:
            error = message.get("is_error", True if message.get("error") else None)
            cause = None if isinstance(cause := message.get("error"), bool) else cause
            text = joined([text_of(blocks), text_of(cause)])
            tool = message.get("name") or message.get("function")
            self.add_result(text, message.get("tool_call_id"), tool=tool, is_error=error, time=time)
            return
        if role == "assistant" and self._is_thinking():
            self.extend(len(self.steps) - 1, step_of(message))
        elif role == "assistant" or not results:
            self.add(step_of(message, time))
        for block in results:
            self.add_result(
                text_of(first_of(block, "content", "response", "result", "output")),
                first_of(block, "tool_use_id", "toolCallId", "toolUseId", "id"),
                tool=block.get("name"),
                is_error=True if block.get("status") == "error" else block.get("is_error"),
                time=time,
            )
        if results and role != "assistant" and (rest := step_of(message, time)).text:
            self.add(rest)

    def open_call(self, call_id: str | None, tool: str | None) -> ToolCall | None:
        """The unanswered call that a result with this id or tool would answer."""
        position = self._position(call_id, tool)
        return None if position is None else self._open[position][2]

    def add_to_turn(self, step: Step) -> None:
        """Add to the agent's step if it is the latest one, and otherwise start one."""
        if self.steps and self.steps[-1].role == "assistant":
            self.extend(len(self.steps) - 1, step)
        else:
            self.add(step)

    def _add_item(self, item: dict[str, Any], time: datetime | None) -> None:
        """OpenAI's Responses API writes one turn as several items."""
        kind = item["type"]
        self._after_item = True
        if kind.endswith("_output"):
            text, is_error = _shell_output(first_of(item, "output", "tools"))
            self.add_result(text, item.get("call_id"), is_error=is_error, time=time)
        elif kind == "reasoning":
            thought = text_of(item.get("summary") or item.get("content"))
            self.add_to_turn(Step("assistant", reasoning=thought, time=time))
        else:
            named = {"name": kind.removesuffix("_call"), "input": item.get("action")} | item
            self.add_to_turn(Step("assistant", calls=(call_of(named),), time=time))

    def _is_thinking(self) -> bool:
        last = self.steps[-1] if self.steps else None
        return self._after_item and bool(
            last and last.role == "assistant" and not (last.text or last.calls)
        )

    def _await(self, step: int, calls: tuple[ToolCall, ...], offset: int) -> None:
        self._open += [(step, index, call) for index, call in enumerate(calls, offset)]

    def _position(self, call_id: str | None, tool: str | None) -> int | None:
        # Ids get reused, so take the first open call that fits in the latest step that has one.
        found = None
        for position in range(len(self._open))[: -_OPEN_CALLS - 1 : -1]:
            step, _, call = self._open[position]
            if found is not None and step != self._open[found][0]:
                break
            if call.id == call_id if call_id and call.id else tool in (None, call.name):
                found = position
        return found


def blocks_of(message: dict[str, Any]) -> list[dict[str, Any]]:
    content = first_of(message, "content", "parts", "contents", "text")
    items = content if isinstance(content, list) else [] if content is None else [content]
    return [_typed(item) for item in items]


def is_response_item(item: dict[str, Any]) -> bool:
    return "role" not in item and str(item.get("type")).endswith(("_call", "_output", "reasoning"))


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


def _typed(item: Any) -> dict[str, Any]:
    """Gemini and Bedrock name a block's kind by its key."""
    if isinstance(item, dict):
        if "type" in item:
            return item
        for key, kind in _KINDS_BY_KEY.items():
            if isinstance(item.get(key), dict):
                return {**item[key], "type": kind}
        item = item.get("text", item)
    return {"type": "text", "text": item}


def _shell_output(output: Any) -> tuple[str, bool | None]:
    value = decoded(output)
    if isinstance(value, dict) and "output" in value and isinstance(value.get("metadata"), dict):
        code = value["metadata"].get("exit_code")
        return text_of(value["output"]), None if code is None else code != 0
    found = _EXIT_CODE.match(text := text_of(output))
    return text, found[1] != "0" if found else None


def _is_result(block: dict[str, Any]) -> bool:
    return str(block["type"]).endswith(("tool_result", "tool-result", "tool_call_response"))
