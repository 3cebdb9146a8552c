"""The blocks of a message's content: text, reasoning, calls and results, as each SDK names them."""

from collections import Counter
from typing import Any

import msgspec

from witnesslab.traces.readers.content import call_of, first_of, id_text, is_plain, text_of

CALL, RESULT, REASONING = "call", "result", "reasoning"
Block = dict[str, Any]

_KINDS = {
    **dict.fromkeys(["tool_use", "server_tool_use", "mcp_tool_use", "function_call"], CALL),
    **dict.fromkeys(["tool_call", "server_tool_call", "invalid_tool_call", "function"], CALL),
    **dict.fromkeys(["tool-call", "builtin-tool-call", "toolCall", "web_search_call"], CALL),
    **dict.fromkeys(["thinking", "reasoning", "redacted_thinking"], REASONING),
    **dict.fromkeys(["reasoning_content", "redacted-reasoning"], REASONING),
    "system-prompt": "system",
}
_RESULT_ENDINGS = (
    *("tool_result", "tool-result", "tool_call_response", "function_result"),
    *("tool-return", "tool-error", "retry-prompt"),
)
# Markers and citations, which say nothing of their own.
_SILENT = (
    *("step-start", "source", "tool-approval", "data-", "fallback", "container_upload"),
    *("tool_addition", "tool_removal", "mcp_tool_listing", "cache-point"),
)
# Gemini and Bedrock name a block's kind by its key.
_TYPES_BY_KEY = {
    **dict.fromkeys(["function_call", "functionCall", "toolUse"], "tool_use"),
    **dict.fromkeys(["function_response", "functionResponse", "toolResult"], "tool_result"),
    **dict.fromkeys(["inline_data", "inlineData", "image"], "image"),
    **dict.fromkeys(["file_data", "fileData", "document"], "file"),
    "reasoningContent": "reasoning",
    "cachePoint": "step-start",
}
_CALL_IDS = ("tool_use_id", "toolCallId", "toolUseId", "tool_call_id", "call_id", "id")
_OUTPUTS = ("content", "response", "result", "output", "server_tool_call_response", "errorText")
_AI_SDK_OUTPUTS = ("text", "json", "content", "error-text", "error-json", "execution-denied")


class Result(msgspec.Struct, frozen=True, gc=False):
    """What a tool gave, before it is paired with its call."""

    text: str
    call_id: str | None = None
    tool: str | None = None
    is_error: bool | None = None


def pieces_of(content: Any, unread: Counter[str]) -> list[tuple[str, Any]]:
    """Each block's kind and value. One of no known kind stays as JSON, and is counted."""
    if isinstance(content, str) or content is None:
        return [("text", content)] if content else []
    pieces: list[tuple[str, Any]] = []
    for item in content if isinstance(content, list) else [content]:
        block = typed(item)
        name = block["type"]
        kind = kind_of(block)
        if name == "text":
            pieces.append(("text", text_of(first_of(block, "text", "content"))))
        elif kind == CALL:
            pieces.append((CALL, call_of(block)))
            if first_of(block, "result", "output", "errorText") is not None:
                pieces.append((RESULT, result_of(block)))
        elif kind == RESULT:
            pieces.append((RESULT, result_of(block)))
        elif kind:
            thought = first_of(block, "thinking", "summary", "reasoning", "text", "content")
            inner = thought or first_of(block, "reasoningText", "reasoning_content")
            pieces.append((kind, text_of(inner.get("text") if isinstance(inner, dict) else inner)))
        elif name.startswith(_SILENT):
            pieces.append(("text", ""))
        elif name in ("user-prompt", "compaction"):
            pieces += pieces_of(block.get("content"), unread)
        else:
            if not is_plain(block):
                unread[name] += 1
            pieces.append(("text", text_of(block if name else item)))
    return pieces


def kind_of(block: Block) -> str | None:
    name = block["type"]
    if name in _KINDS:
        return _KINDS[name]
    return RESULT if name.endswith(_RESULT_ENDINGS) else None


def typed(item: Any) -> Block:
    """The block with its kind under `type`, which is empty if nothing tells it."""
    if not isinstance(item, dict):
        return {"type": "text", "text": item}
    name = item.get("type") or first_of(item, "part_kind", "block_type")
    if not isinstance(name, str):
        return _typed_by_keys(item)
    if name == "tool-invocation":
        return {**item["toolInvocation"], "type": "tool-call"}
    if "state" in item and "toolCallId" in item:  # the AI SDK's `tool-NAME` and `dynamic-tool`
        return {"toolName": name.removeprefix("tool-")} | item | {"type": "tool-call"}
    if name == "retry-prompt" and not item.get("tool_name"):
        return {"type": "text", "text": item.get("content")}
    return item if item.get("type") else item | {"type": name}


def _typed_by_keys(item: Block) -> Block:
    for key, value in item.items():
        if not isinstance(value, dict):
            continue
        if key in _TYPES_BY_KEY:
            return {**value, "type": _TYPES_BY_KEY[key]}
        if key in ("executable_code", "executableCode"):
            return {"type": "tool_use", "name": "code_execution", "input": value}
        if key in ("code_execution_result", "codeExecutionResult"):
            failed = value.get("outcome") not in (None, "OUTCOME_OK")
            return {"type": "tool_result", "name": "code_execution", "is_error": failed} | value
        if key in ("tool_call", "toolCall", "tool_response", "toolResponse"):
            kind = "tool_use" if key.endswith("all") else "tool_result"
            return {"name": first_of(value, "tool_type", "toolType")} | value | {"type": kind}
    if item.get("text") is not None:
        return {"type": "reasoning" if item.get("thought") else "text", "text": item["text"]}
    if first_of(item, *_CALL_IDS) is not None:
        if first_of(item, "toolName", "function") or {"name", "arguments"} <= item.keys():
            is_result = first_of(item, "input", "args", "arguments", "function") is None
            return item | {"type": "tool-result" if is_result else "tool-call"}
        if "call_id" in item and "content" in item:
            return item | {"type": "tool_result"}
    if first_of(item, "thought_signature", "thoughtSignature"):
        return {"type": "reasoning"}
    return item | {"type": ""}


def result_of(block: Block) -> Result:
    value = first_of(block, *_OUTPUTS)
    failed = first_of(block, "is_error", "isError")
    flagged = block.get("status") == "error" or first_of(block, "errorText", "error")
    if flagged or block.get("type") == "retry-prompt":
        failed, value = True, value or block.get("error")
    if isinstance(value, dict):
        kind = str(value.get("type"))
        if kind in _AI_SDK_OUTPUTS and ("value" in value or kind == "execution-denied"):
            failed = True if kind.startswith(("error", "execution")) else failed
            value = first_of(value, "value", "reason")
        elif "response" in block and len(value) == 1:  # Gemini needs an object, so text is wrapped
            failed = True if "error" in value else failed
            inner = first_of(value, "output", "result", "content", "error")
            value = value if inner is None else inner
        elif kind.endswith("_error"):
            failed = True
    if isinstance(value, list):
        value = [_without_ciphertext(one) for one in value]
    tool = first_of(block, "name", "toolName", "tool_name")
    return Result(text_of(value), id_text(first_of(block, *_CALL_IDS)), tool, failed)


def _without_ciphertext(item: Any) -> Any:
    if not isinstance(item, dict):
        return item
    if item.keys() == {"json"}:
        return text_of(item["json"])
    return {name: value for name, value in item.items() if name != "encrypted_content"}
