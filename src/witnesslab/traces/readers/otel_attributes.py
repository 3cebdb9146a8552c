"""What a span's attributes mean under the GenAI, OpenInference and AI SDK conventions."""

import re
from typing import Any

from witnesslab.traces.readers.content import decoded, first_of
from witnesslab.traces.readers.payloads import messages_in, prompt_in, reply_in, with_system
from witnesslab.traces.readers.span_tree import SpanKind, model_kind
from witnesslab.traces.readers.usage import Tokens, tokens_of

Attributes = dict[str, Any]

_MODEL_OPERATIONS = (
    "llm",
    "generation",
    "chat",
    "text_completion",
    "generate_content",
    "completion",
)
# OpenInference wraps each item in a key that names its type.
_WRAPPERS = re.compile(r"\.(?:message|message_content|tool_call)(?=\.)")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_KIND_NAMES = (
    *("openinference.span.kind", "gen_ai.operation.name", "llm.request.type"),
    *("traceloop.span.kind", "langfuse.observation.type", "ai.operationId"),
)
_USAGE = ("gen_ai.usage.", "llm.token_count.", "llm.usage.", "ai.usage.")
_NAMESPACES = ("llm", "input", "output", "tool", "openinference", "session", "user", "gen_ai")
_PAYLOADS = ("value", "messages", "arguments", "result", "parameters", "system_instructions")


def flattened(attributes: Attributes) -> Attributes:
    """Phoenix exports `llm.token_count.prompt` as objects inside one another."""
    nested = [
        name
        for name, value in attributes.items()
        if isinstance(value, dict | list) and name.partition(".")[0] in _NAMESPACES
    ]
    flat = dict(attributes) if nested else attributes
    while nested:
        value = flat[name := nested.pop()]
        is_list = isinstance(value, list) and ("_messages" in name or ".prompt" in name)
        if name.rpartition(".")[2] not in _PAYLOADS and (is_list or isinstance(value, dict)):
            del flat[name]
            for key, inner in enumerate(value) if is_list else value.items():
                flat[f"{name}.{key}"] = inner
                nested.append(f"{name}.{key}")
    return flat


def kind_of(attributes: Attributes) -> SpanKind:
    declared = str(first_of(attributes, *_KIND_NAMES) or "").lower()
    if declared in ("tool", "execute_tool", "ai.toolcall"):
        return "tool"
    if "embed" in declared:
        return "embedding"
    if declared in _MODEL_OPERATIONS or declared.startswith(("ai.generate", "ai.stream")):
        return model_kind(model_of(attributes))
    if declared in ("", "unknown"):
        if "gen_ai.request.model" in attributes or "gen_ai.prompt.0.role" in attributes:
            return model_kind(model_of(attributes))
        if tool_of(attributes):
            return "tool"
    return "other"


def model_of(attributes: Attributes) -> Any:
    names = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name", "ai.model.id")
    return first_of(attributes, *names)


def tool_of(attributes: Attributes) -> Any:
    return first_of(attributes, "gen_ai.tool.name", "tool.name", "ai.toolCall.name")


def call_id_of(attributes: Attributes) -> Any:
    return first_of(attributes, "gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")


def usage_of(attributes: Attributes) -> Tokens:
    """The conventions count cached tokens within the input, unless the numbers say otherwise."""
    counts = {
        name.split(".", 2)[2]: count
        for name, count in attributes.items()
        if name.startswith(_USAGE)
    }
    return tokens_of(counts, inclusive=True) if counts else (None, None)


def prompt_of(attributes: Attributes, events: list[tuple[str, Attributes]]) -> list[Attributes]:
    sent = [
        {"role": found[1], "tool_call_id": body.get("id"), "tool_calls": body.get("tool_calls")}
        | {"content": decoded(body.get("content"))}
        for name, body in events
        if (found := _MESSAGE_EVENT.fullmatch(name))
    ]
    names = (
        *("gcp.vertex.agent.llm_request", "ai.prompt.messages", "ai.prompt", "gen_ai.prompt"),
        *("input.value", "langfuse.observation.input"),
    )
    messages = (
        messages_in(attributes.get("gen_ai.input.messages"), "user")
        or _indexed(attributes, "llm.input_messages", "user")
        or _indexed(attributes, "gen_ai.prompt", "user")
        or messages_in(sent, "user")
        or prompt_in(first_of(attributes, *names) or _logged(attributes)[:-1])
    )
    return with_system(attributes.get("gen_ai.system_instructions"), messages)


def _logged(attributes: Attributes) -> list[Any]:
    """Pydantic AI once wrote a call's messages, and then its reply, into one attribute."""
    return listed if isinstance(listed := decoded(attributes.get("events")), list) else []


def reply_of(
    attributes: Attributes, events: list[tuple[str, Attributes]], prompt: list[Attributes]
) -> list[Attributes]:
    chosen = next((body.get("message") for name, body in events if name == "gen_ai.choice"), None)
    names = (
        *("gcp.vertex.agent.llm_response", "gen_ai.completion"),
        *("output.value", "langfuse.observation.output"),
    )
    ai_sdk = {
        "content": first_of(attributes, "ai.response.text", "ai.response.object"),
        "reasoning": attributes.get("ai.response.reasoning"),
        "tool_calls": attributes.get("ai.response.toolCalls"),
    }
    return (
        messages_in(attributes.get("gen_ai.output.messages"), "assistant")
        or _indexed(attributes, "llm.output_messages", "assistant")
        or _indexed(attributes, "gen_ai.completion", "assistant")
        or ([ai_sdk | {"role": "assistant"}] if any(ai_sdk.values()) else [])
        or reply_in(chosen or first_of(attributes, *names) or _logged(attributes)[-1:], prompt)
    )


def input_of(attributes: Attributes, events: list[tuple[str, Attributes]]) -> Any:
    """What a tool or an agent was given."""
    names = (
        "gen_ai.tool.call.arguments",
        "gcp.vertex.agent.tool_call_args",
        "traceloop.entity.input",
        "ai.toolCall.args",
        "tool_arguments",
        "langfuse.observation.input",
    )
    given = first_of(attributes, *names, "input.value", "gen_ai.input.messages")
    return given or next(
        (body.get("content") for name, body in events if _MESSAGE_EVENT.match(name)), None
    )


def output_of(attributes: Attributes, events: list[tuple[str, Attributes]]) -> Any:
    names = (
        "gen_ai.tool.call.result",
        "gcp.vertex.agent.tool_response",
        "traceloop.entity.output",
        "ai.toolCall.result",
        "tool_response",
        "langfuse.observation.output",
    )
    given = first_of(attributes, *names, "output.value", "gen_ai.output.messages")
    chosen = (decoded(body.get("message")) for name, body in events if name == "gen_ai.choice")
    return next(chosen, None) if given is None else given


def _indexed(attributes: Attributes, prefix: str, role: str) -> list[Attributes]:
    """Rebuild messages from flattened keys such as `gen_ai.prompt.2.tool_calls.0.name`."""
    tree: Attributes = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and key[len(prefix) + 1 :][:1].isdigit() and value is not None:
            *path, last = _WRAPPERS.sub("", key[len(prefix) :])[1:].split(".")
            node = tree
            for name in path:
                node = node.setdefault(name, {})
            node[last] = value
    listed = [{"role": role, "content": None} | message for message in _listed(tree or [])]
    return messages_in(listed, role)


def _listed(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node and all(name.isdigit() for name in node):
        return [_listed(node[name]) for name in sorted(node, key=int)]
    return {name: _listed(value) for name, value in node.items()}
