"""The one reader of a message, in any SDK's shape, into what it says, calls and returns."""

import re
from collections import Counter
from functools import lru_cache
from typing import Any

import msgspec

from witnesslab.traces.readers.blocks import CALL, REASONING, RESULT, Result, pieces_of, result_of
from witnesslab.traces.readers.content import (
    arguments_of,
    call_of,
    decoded,
    first_of,
    id_text,
    joined,
    known_role,
    role_of,
    text_of,
)
from witnesslab.traces.sessions import Role, Step, ToolCall

Message = dict[str, Any]

_CONTENT = ("content", "parts", "contents", "blocks", "text")
_CALL_LISTS = ("tool_calls", "toolCalls", "toolInvocations")
_CALL_IDS = ("tool_call_id", "toolCallId", "call_id", "tool_use_id")
_BESIDE_CONTENT = frozenset(_CALL_LISTS).union(
    ["name", "function_call", "invalid_tool_calls", "refusal"],
    ["reasoning", "reasoning_content", "thinking"],
)
# Every field of a message that is read, so that the others can be reported.
READ_FIELDS = _BESIDE_CONTENT.union(
    _CONTENT,
    _CALL_IDS,
    ["tool_name", "tool_call_error"],
    ["role", "type", "additional_kwargs", "is_error", "error", "status"],
)
_ITEM_ENDINGS = ("_call", "_output", "_call_result", "reasoning", "program")
# Items of the Responses API that configure the model, or stand for content kept on the server.
_SILENT_ITEMS = frozenset(
    ["mcp_list_tools", "mcp_approval_request", "mcp_approval_response", "additional_tools"]
).union(
    ["item_reference", "compaction", "compaction_trigger", "configuration_update"],
    ["reasoning_deadline", "current_time_reminder"],
)
_ITEM_RESULTS = ("error", "output", "outputs", "results", "result")
_NOT_ARGUMENTS = ("type", "name", "id", "call_id", "status", "caller", "created_by", *_ITEM_RESULTS)
_EXIT_CODE = re.compile(
    r"(?:(?:Chunk ID|Wall time).*\n)*(?:Exit code:|Process exited with code) (-?\d+)"
)


def is_item(value: Any) -> bool:
    """Whether this is one of the items, other than a message, of OpenAI's Responses API."""
    if not isinstance(value, dict) or not isinstance(kind := value.get("type"), str):
        return False
    return kind in _SILENT_ITEMS or (value.get("role") is None and kind.endswith(_ITEM_ENDINGS))


def is_message(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    value = chat_form(value)
    return isinstance(value.get("role"), str) and any(
        name in value for name in (*_CONTENT[:-1], *_CALL_LISTS, "function_call")
    )


def chat_form(message: Message) -> Message:
    """The message with its role under `role`, and out of any wrapper."""
    if message.get("role") is None:
        message = _with_role(message)
    if isinstance(extra := message.get("additional_kwargs"), dict):
        own = {name: value for name, value in message.items() if value or name not in extra}
        message = extra | own | {"additional_kwargs": None}
    return message


def _with_role(message: Message) -> Message:
    kind = message.get("type")
    if kind == "constructor" and isinstance(path := message.get("id"), list) and path:
        kind, body = path[-1], message.get("kwargs") or {}  # LangChain's `dumpd`
    elif isinstance(message.get("data"), dict):
        body = message["data"]  # LangChain's `messages_to_dict`
    else:
        body = message
    role = body.get("role") or (isinstance(kind, str) and _role_of_class(kind))
    if role and any(name in body for name in ("content", "tool_calls")):
        return body | {"role": role}
    if isinstance(message.get("parts"), list):  # Gemini's user, or Pydantic AI
        return message | {"role": "assistant" if message.get("kind") == "response" else "user"}
    if "from" in message and "value" in message:  # ShareGPT
        if message["from"] == "function_call":
            return {"role": "assistant", "tool_calls": message["value"]}
        return {"role": message["from"], "content": message["value"]}
    return message


@lru_cache(maxsize=256)
def _role_of_class(name: str) -> Role | None:
    name = name.removesuffix("Chunk").removesuffix("Message")
    return "tool" if name == "FunctionExecutionResult" else known_role(name)


def content_of(message: Message) -> Any:
    content = first_of(message, *_CONTENT)
    # The AI SDK's stored messages repeat only their text under `content`.
    return message.get("parts") or content


def parts_of(message: Message, unread: Counter[str]) -> list[Step | Result]:
    """A message in chat form as steps and results, in order. Unknown blocks go into `unread`."""
    role, content = role_of(message["role"]), content_of(message)
    is_bare = _BESIDE_CONTENT.isdisjoint(message)
    if is_bare and role != "tool" and isinstance(content, str):
        return [Step(role, content)]
    pieces = pieces_of(content, Counter() if role == "tool" else unread)
    if is_bare and len(pieces) == 1 and role != "tool":  # as most are, in logs of one block a row
        kind, value = pieces[0]
        if kind in ("text", RESULT):
            return [value if kind == RESULT else Step(role, value)]
    if role == "tool" and not any(kind == RESULT for kind, _ in pieces):
        return [_own_result(message, content)]
    if role != "assistant" and (results := [one for kind, one in pieces if kind == RESULT]):
        rest = _steps(role, [piece for piece in pieces if piece[0] != RESULT], message)
        if role == "tool":
            return results + [Result(step.text) for step in rest if isinstance(step, Step)]
        return results + rest
    return _steps(role, pieces if is_bare else _with_own_fields(pieces, message), message) or [
        Step(role, speaker=message.get("name"))
    ]


def _own_result(message: Message, content: Any) -> Result:
    cause = message.get("error")
    failed = first_of(message, "is_error", "tool_call_error")
    if failed is None and (cause or message.get("status") == "error"):
        failed = True
    return Result(
        joined([text_of(content), "" if isinstance(cause, bool) else text_of(cause)]),
        id_text(first_of(message, *_CALL_IDS)),
        first_of(message, "name", "function", "tool_name") or None,
        failed,
    )


def _with_own_fields(pieces: list[tuple[str, Any]], message: Message) -> list[tuple[str, Any]]:
    """Add what stands beside the content. LangChain writes a call in both places."""
    get = message.get
    listed = decoded(first_of(message, *_CALL_LISTS)) or get("function_call") or []
    listed = [
        *(listed if isinstance(listed, list) else [listed]),
        *(get("invalid_tool_calls") or ()),
    ]
    if listed:
        calls = [call_of(one) for one in listed]
        if any(kind == CALL for kind, _ in pieces):
            by_key = {call.id or call.name: call for call in calls}
            inside = {one.id or one.name for kind, one in pieces if kind == CALL}
            pieces = [
                (kind, by_key.get(one.id, one) if kind == CALL else one) for kind, one in pieces
            ]
            listed = [
                one
                for one, call in zip(listed, calls, strict=True)
                if inside.isdisjoint((call.id, call.name))
            ]
            calls = [call_of(one) for one in listed]
        pieces += [(CALL, call) for call in calls]
        pieces += [(RESULT, result_of(one)) for one in listed if one.get("state") == "result"]
    thought = first_of(message, "reasoning_content", "reasoning", "thinking")
    if isinstance(thought, dict):
        thought = thought.get("summary")
    if thought and (REASONING, thought) not in pieces:
        pieces.insert(0, (REASONING, text_of(thought)))
    if get("refusal"):
        pieces.append(("text", text_of(get("refusal"))))
    return pieces


def _steps(role: Role, pieces: list[tuple[str, Any]], message: Message) -> list[Step | Result]:
    """A tool that ran on the server divides its message: the call, the result, and the rest."""
    parts: list[Step | Result] = []
    held: dict[str, list[Any]] = {}

    def close() -> None:
        text, thought = joined(held.get("text", [])), joined(held.get(REASONING, []))
        if text or thought or CALL in held:
            calls: tuple[ToolCall, ...] = tuple(held.get(CALL, ()))
            parts.append(Step(role, text, message.get("name"), thought, calls))
        parts.extend(held.get(RESULT, ()))
        held.clear()

    for kind, value in pieces:
        if kind == "system":
            parts.append(Step("system", value))
            continue
        if RESULT in held and kind not in (CALL, RESULT):
            close()
        held.setdefault(kind, []).append(value)
    close()
    return parts


def item_parts(item: Message) -> list[Step | Result]:
    """A Responses item. One for a tool that the server ran can hold the call and its result."""
    kind = item["type"]
    call_id = id_text(first_of(item, "call_id", "callId", "id"))
    if kind in _SILENT_ITEMS:
        return []
    if kind == "reasoning":
        thought = item.get("summary") or first_of(item, "content", "text", "reasoning")
        return [Step("assistant", reasoning=text_of(thought))]
    if kind.endswith(("_output", "_result")):
        text, failed = _shell_output(first_of(item, "output", "tools", "result"))
        return [Result(text, id_text(first_of(item, "call_id", "callId")), None, failed)]
    given = first_of(item, "arguments", "input", "args", "action", "operation")
    if given is None:
        given = {name: x for name, x in item.items() if x and name not in _NOT_ARGUMENTS}
    call = ToolCall(item.get("name") or kind.removesuffix("_call"), arguments_of(given), call_id)
    parts: list[Step | Result] = [Step("assistant", calls=(call,))]
    made = first_of(item, *_ITEM_RESULTS)
    if made is not None:
        result = Result(text_of(made), call.id, call.name, True if item.get("error") else None)
        is_image = kind == "image_generation_call"
        parts.append(msgspec.structs.replace(result, text="[image]") if is_image else result)
    return parts


def _shell_output(output: Any) -> tuple[str, bool | None]:
    value = decoded(output)
    if isinstance(value, dict) and "output" in value and isinstance(value.get("metadata"), dict):
        code = value["metadata"].get("exit_code")
        return text_of(value["output"]), None if code is None else code != 0
    found = _EXIT_CODE.match(text := text_of(output))
    return text, found[1] != "0" if found else None
