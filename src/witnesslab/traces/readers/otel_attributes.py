"""What a span's attributes mean under the GenAI and OpenInference conventions."""

import re
from typing import Any, Literal

from witnesslab.traces.readers.content import decoded, first_of
from witnesslab.traces.readers.spans import messages_in

Attributes = dict[str, Any]

_MODEL_OPERATIONS = ("chat", "text_completion", "generate_content", "completion")
# OpenInference wraps each item in a key that names its type.
_WRAPPERS = re.compile(r"\.(?:message|message_content|tool_call)(?=\.)")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")


def kind_of(attributes: Attributes) -> Literal["model", "tool", "other"]:
    names = (
        "openinference.span.kind",
        "gen_ai.operation.name",
        "llm.request.type",
        "traceloop.span.kind",
    )
    declared = str(first_of(attributes, *names) or "").lower()
    if declared in ("tool", "execute_tool"):
        return "tool"
    if declared == "llm" or declared in _MODEL_OPERATIONS:
        return "model"
    if not declared and (
        "gen_ai.request.model" in attributes or "gen_ai.prompt.0.role" in attributes
    ):
        return "model"
    return "other"


def tokens_of(attributes: Attributes, side: Literal["input", "output"]) -> int | None:
    """Both conventions count cached tokens within the input."""
    older = "prompt" if side == "input" else "completion"
    names = (
        f"gen_ai.usage.{side}_tokens",
        f"gen_ai.usage.{older}_tokens",
        f"llm.token_count.{older}",
    )
    count = first_of(attributes, *names)
    return None if count is None else int(count)


def prompt_of(attributes: Attributes, events: list[tuple[str, Attributes]]) -> list[Attributes]:
    request = decoded(attributes.get("gcp.vertex.agent.llm_request")) or {}
    config = request.get("config") if isinstance(request, dict) else None
    system = attributes.get("gen_ai.system_instructions") or (config or {}).get(
        "system_instruction"
    )
    sent = [
        {"role": found[1], "tool_call_id": body.get("id"), "content": decoded(body.get("content"))}
        for name, body in events
        if (found := _MESSAGE_EVENT.fullmatch(name))
    ]
    messages = (
        messages_in(attributes.get("gen_ai.input.messages"), "user")
        or _indexed(attributes, "llm.input_messages", "user")
        or _indexed(attributes, "gen_ai.prompt", "user")
        or sent
        or messages_in(request or first_of(attributes, "gen_ai.prompt", "input.value"), "user")
    )
    has_system = any(message.get("role") == "system" for message in messages)
    return messages if has_system else messages_in(system, "system") + messages


def reply_of(attributes: Attributes, events: list[tuple[str, Attributes]]) -> list[Attributes]:
    chosen = next((body.get("message") for name, body in events if name == "gen_ai.choice"), None)
    names = ("gcp.vertex.agent.llm_response", "gen_ai.completion", "output.value")
    return (
        messages_in(attributes.get("gen_ai.output.messages"), "assistant")
        or _indexed(attributes, "llm.output_messages", "assistant")
        or _indexed(attributes, "gen_ai.completion", "assistant")
        or messages_in(chosen or first_of(attributes, *names), "assistant")
    )


def input_of(attributes: Attributes, events: list[tuple[str, Attributes]]) -> Any:
    """What a tool or an agent was given."""
    names = (
        "gen_ai.tool.call.arguments",
        "gcp.vertex.agent.tool_call_args",
        "traceloop.entity.input",
    )
    given = first_of(attributes, *names, "input.value", "gen_ai.input.messages")
    return given or next(
        (body.get("content") for name, body in events if _MESSAGE_EVENT.match(name)), None
    )


def output_of(attributes: Attributes, events: list[tuple[str, Attributes]]) -> Any:
    names = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "traceloop.entity.output")
    given = first_of(attributes, *names, "output.value", "gen_ai.output.messages")
    chosen = (decoded(body.get("message")) for name, body in events if name == "gen_ai.choice")
    return next(chosen, None) if given is None else given


def _indexed(attributes: Attributes, prefix: str, role: str) -> list[Attributes]:
    """Rebuild messages from flattened keys such as `gen_ai.prompt.2.tool_calls.0.name`."""
    tree: Attributes = {}
    for key, value in attributes.items():
        if key.startswith(prefix + ".") and key[len(prefix) + 1 :][:1].isdigit():
            *path, last = _WRAPPERS.sub("", key[len(prefix) :])[1:].split(".")
            node = tree
            for name in path:
                node = node.setdefault(name, {})
            node[last] = value
    return [{"role": role} | message for message in _listed(tree)] if tree else []


def _listed(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(name.isdigit() for name in node):
        return [_listed(node[name]) for name in sorted(node, key=int)]
    return {name: _listed(value) for name, value in node.items()}
