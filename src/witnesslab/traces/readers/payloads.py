"""The messages inside what a span recorded: a request, a response, or a tool's output."""

import re
from typing import Any

from witnesslab.traces.readers.blocks import CALL, Result, kind_of, typed
from witnesslab.traces.readers.content import (
    ROLES,
    decoded,
    first_of,
    is_plain,
    known_role,
    text_of,
)
from witnesslab.traces.readers.json_records import parse
from witnesslab.traces.readers.reprs import from_repr
from witnesslab.traces.readers.shapes import Message, chat_form, content_of, is_item, is_message

SYSTEM_FIELDS = (
    "system",
    "system_instruction",
    "systemInstruction",
    "instructions",
    "system_prompt",
)
_ALTERNATIVES = ("choices", "candidates", "generations")
_PROMPTS = ("messages", "contents", "input", "prompt", "prompts")
_HOLDERS = (*_PROMPTS, "message", "output", "content", "text", "completion")
_WRAPPERS = ("kwargs", "args", "request", "response", "result", "value", "body", "raw")
# Only a response has these, so the text beside them is no field of a structured answer.
_RESPONSE_MARKS = frozenset(
    ["finish_reason", "finishReason", "stop_reason", "usage", "usage_metadata", "generation_info"]
).union(["additional_kwargs", "response_metadata"])
_REPLY_MARKS = _RESPONSE_MARKS.union(["tool_calls", "toolCalls", "function_call"])
_TOOL_MESSAGE = re.compile(r"""\btool_call_id['"]?[=:]""")


def unpacked(value: Any) -> Any:
    """The data in a string of JSON, encoded once or more."""
    while isinstance(value, str) and len(value) > 1 and value[0] == value[-1] == '"':
        try:
            value = parse(value)
        except ValueError:
            break
    return decoded(value)


def data_in(value: Any) -> Any:
    """The data in a string of JSON or in a Python repr."""
    value = unpacked(value)
    return from_repr(value) if isinstance(value, str) else value


def messages_in(value: Any, role: str, *, strictly: bool = False) -> list[Message]:
    """The messages in a payload of any shape, in chat form. Bare content is given this role.

    A payload of no known shape is kept whole as content, unless it is read `strictly`.
    """
    data = data_in(value)
    if data is None or data in ("", [], {}):
        return []
    if (found := _found(data, role)) is not None or strictly:
        return found or []
    if isinstance(data, str) or (role == "user" and not isinstance(value, str)):
        return [{"role": role, "content": data}]
    return [{"role": role, "content": _as_written(value, data)}]


def _as_written(value: Any, data: Any) -> str:
    return value if isinstance(value, str) and not value.startswith('"') else text_of(data)


def reply_in(response: Any, prompt: list[Message]) -> list[Message]:
    """A model's messages. A structured answer that only looks like messages is its text."""
    messages = messages_in(response, "assistant")
    others = [one for one in messages if not _is_models(one)]
    # A tracer can put the history before the reply, but only the one that the model was sent.
    asked = _asked(others)
    is_invented = asked and prompt and asked.isdisjoint(_asked(prompt))
    if others and (len(others) == len(messages) or is_invented):
        return [{"role": "assistant", "content": _as_written(response, data_in(response))}]
    return messages


def _role(message: Message) -> str | None:
    return known_role(str(message.get("role")).rpartition(".")[2])  # as in `MessageRole.USER`


def _is_models(message: Message) -> bool:
    """LangChain.js puts an agent's name in place of the role, beside fields that tell a reply."""
    if message.get("role") in ("assistant", None):
        return True
    role = _role(message)
    return role == "assistant" if role else not _REPLY_MARKS.isdisjoint(message)


def _asked(messages: list[Message]) -> set[str]:
    return {text_of(content_of(one)).strip() for one in messages if _role(one) == "user"}


def prompt_in(request: Any, response: Any = None) -> list[Message]:
    """A request's messages. OpenAI's Responses API echoes the system prompt in its response."""
    messages = messages_in(request, "user")
    if isinstance(response, dict) and response.get("object") == "response":
        return with_system(response.get("instructions"), messages)
    return messages


def with_system(system: Any, messages: list[Message]) -> list[Message]:
    if not system or any(ROLES.get(str(one.get("role"))) == "system" for one in messages):
        return messages
    return [one | {"role": "system"} for one in messages_in(system, "system")] + messages


def system_in(request: dict[str, Any]) -> Any:
    config = request.get("config")
    return first_of(request, *SYSTEM_FIELDS) or (
        isinstance(config, dict) and first_of(config, *SYSTEM_FIELDS)
    )


def _found(value: Any, role: str) -> list[Message] | None:
    """None if the value holds nothing that is known to be a message or its content."""
    if isinstance(value, list):
        return _found_in_list(value, role)
    if not isinstance(value, dict):
        return None
    if is_item(value):
        return [value]
    if role == "assistant" and "parts" in value:
        value = {"role": role} | value
    if is_message(value) or (isinstance(value.get("role"), str) and "text" in value):
        return _repaired(chat_form(value))
    if first_of(value, "tool_calls", "toolCalls", "function_call"):
        return _repaired(value | {"role": "assistant"})
    for name in _ALTERNATIVES:
        if isinstance(first := value.get(name), list) and first:
            while isinstance(first, list) and first:
                first = first[0]
            if (found := _found(first, role)) is not None:
                return found
    found = _held(value, role)
    if found is None:
        return [{"role": role, "content": [value]}] if _is_block(value) else None
    return with_system(system_in(value), found) if role == "user" else found


def _held(value: dict[str, Any], role: str) -> list[Message] | None:
    for name in _HOLDERS + _WRAPPERS:
        if value.get(name) and (found := _found(data_in(value[name]), role)) is not None:
            return found
    is_bare = len(value) == 1 or not _RESPONSE_MARKS.isdisjoint(value)
    for name in _HOLDERS if is_bare else _PROMPTS if role == "user" else ():
        inner = value.get(name)
        texts = inner if isinstance(inner, list) else [inner]
        if all(isinstance(text, str) for text in texts):
            return [{"role": role, "content": inner}]
    return None


def _found_in_list(items: list[Any], role: str) -> list[Message] | None:
    if len(items) == 2 and isinstance(items[0], str) and items[0] in ROLES:
        return [{"role": items[0], "content": items[1]}]
    if any(map(_is_block, items)) and not any(is_message(x) or is_item(x) for x in items):
        return [{"role": role, "content": items}]
    each = [_found(data_in(item), role) for item in items]
    if all(found is None for found in each):
        return None
    return [
        message
        for item, found in zip(items, each, strict=True)
        for message in ([{"role": role, "content": item}] if found is None else found)
    ]


def _is_block(item: Any) -> bool:
    if not isinstance(item, dict) or "role" in item or is_item(item):
        return False
    block = typed(item)
    if block["type"] == "text" and "type" not in item:  # a structured answer can have a `text`
        return all(
            value is None or name.startswith(("text", "thought")) for name, value in item.items()
        )
    return bool(kind_of(block) or is_plain(block))


def _repaired(message: Message) -> list[Message]:
    """Undo what tracers do: blocks written as a string, and tool definitions sent as messages."""
    content, is_tool = message.get("content"), message["role"] == "tool"
    if not is_tool and not (isinstance(content, str) and content.startswith("[{")):
        return [message]
    if is_tool and message.get("tool_call_id"):
        return [message]
    data = decoded(content)
    if is_tool and _is_definition(data):
        return []
    if isinstance(data, list) and data and all(is_item(x) or _is_block(x) for x in data):
        if all(kind_of(typed(block)) == CALL for block in data):
            return [message | {"role": "assistant", "content": data}]
        return [message | {"content": data}]
    return [message]


def _is_definition(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    inner = value["function"] if isinstance(value.get("function"), dict) else value
    schemas = ("parameters", "input_schema", "inputSchema")
    return first_of(value, "function_declarations", "functionDeclarations") is not None or (
        "name" in inner
        and (any(name in inner for name in schemas) or value.get("type") == "function")
    )


def tool_result_in(output: Any) -> Result:
    """A tool's output. LangChain's tools return the message that the model will be sent."""
    data = unpacked(output)
    if isinstance(data, str) and _TOOL_MESSAGE.search(data):
        data = from_repr(data)
    if is_message(data) and (message := chat_form(data))["role"] == "tool":
        failed = message.get("status") == "error" or None
        return Result(text_of(message.get("content")), message.get("tool_call_id"), None, failed)
    return Result(_as_written(output, data))
