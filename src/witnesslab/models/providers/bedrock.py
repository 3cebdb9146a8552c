"""Bedrock's Converse API, on the boto3 client that any-llm sets up.

any-llm's own translation holds a schema only by forcing a tool call, and only on Claude.
"""

import asyncio
import re
import time
from contextlib import closing
from typing import Any

import msgspec

from witnesslab.models.failures import CallError, Cause, timed_out
from witnesslab.models.limits import claude_version
from witnesslab.models.messages import Request, Response, Usage
from witnesslab.models.providers.claude import SharedPrompts, effort_of, thinking_of
from witnesslab.models.providers.http import Body, with_extra
from witnesslab.models.providers.streams import TIMEOUTS_PER_STREAM, Stream
from witnesslab.models.settings import ModelConfig
from witnesslab.records.errors import InputError

_TOOL, _OWN_FIELDS = "reply", "additionalModelRequestFields"


def converse_body(config: ModelConfig) -> Body:
    sampling, structured = config.sampling, config.delivery_controls.structured_output
    if sampling.seed is not None:
        raise InputError("bedrock has no seed. Remove that setting.")
    inference = {
        "maxTokens": sampling.max_tokens,
        "temperature": sampling.temperature,
        "topP": sampling.top_p,
    }
    fields = {
        "modelId": config.name,
        "inferenceConfig": {name: value for name, value in inference.items() if value is not None},
    }
    settings = with_extra(fields, config, {"system", "toolConfig", "outputConfig"})
    output: dict[str, Any] = {}
    if own := _effort_fields(config):
        settings[_OWN_FIELDS] = own | settings.get(_OWN_FIELDS, {})
    elif sampling.reasoning_effort:
        output["effort"] = sampling.reasoning_effort
    claude = claude_version(config.name)
    shared = SharedPrompts() if claude and claude >= (3, 7) else None
    # These have no structured output, but do accept a forced tool call.
    by_tool = claude < (4, 5) if claude else "amazon.nova" in config.name

    def body(request: Request) -> dict[str, Any]:
        said = [(one.role, {"text": one.content}) for one in request.messages]
        turns = [{"role": role, "content": [text]} for role, text in said if role != "system"]
        made, form = {**settings, "messages": turns}, dict(output)
        if system := [text for role, text in said if role == "system"]:
            cached = shared and shared(str(system))
            made["system"] = [*system, {"cachePoint": {"type": "default"}}] if cached else system
        if structured and request.output_schema and by_tool:
            tool = {"name": _TOOL, "inputSchema": {"json": request.output_schema}}
            made["toolConfig"] = {"tools": [{"toolSpec": tool}], "toolChoice": {"any": {}}}
        elif structured and request.output_schema:
            schema = {"name": _TOOL, "schema": msgspec.json.encode(request.output_schema).decode()}
            form["textFormat"] = {"type": "json_schema", "structure": {"jsonSchema": schema}}
        return made | ({"outputConfig": form} if form else {})

    if structured and claude and by_tool and sampling.reasoning_effort not in {None, "none"}:
        raise InputError(
            f"{config.model} can't think while it is held to a schema. Use a config with"
            " structured_output = false under [delivery_controls]."
        )
    return body


def _effort_fields(config: ModelConfig) -> dict[str, Any]:
    """The families that have a field of their own for it. Others get Converse's."""
    name, effort = config.name, config.sampling.reasoning_effort
    if not effort:
        return {}
    if "claude" in name:
        level = effort_of(config)
        return {"thinking": thinking_of(config)} | ({"output_config": level} if level else {})
    if "gpt-oss" in name:
        return {"reasoning_effort": effort}
    if re.search(r"gpt-\d", name):
        return {"reasoning": {"effort": effort}}
    if "amazon.nova" in name:
        on = {"type": "enabled", "maxReasoningEffort": effort}
        return {"reasoningConfig": {"type": "disabled"} if effort == "none" else on}
    return {}


class ConverseStream(Stream):
    def __init__(self, request_id: str, model: str) -> None:
        super().__init__(request_id)
        self.model = model
        self._tool_input: list[str] = []

    def read(self, event: dict[str, Any]) -> None:
        delta = event.get("contentBlockDelta", {}).get("delta", {})
        self.text.append(delta.get("text", ""))
        self.reasoning.append(delta.get("reasoningContent", {}).get("text", ""))
        if "toolUse" in delta:
            self._tool_input.append(delta["toolUse"]["input"])
        if "messageStop" in event:
            self.stop_reason = event["messageStop"]["stopReason"]
            if self.stop_reason == "tool_use" and self._tool_input:  # The only tool is the reply.
                self.reasoning += self.text
                self.text, self.stop_reason = self._tool_input, "end_turn"
        if usage := event.get("metadata", {}).get("usage"):
            read, written = (usage.get(f"cache{way}InputTokens", 0) for way in ("Read", "Write"))
            sent = usage["inputTokens"] + read + written
            self.usage = Usage(sent, usage["outputTokens"], None, read, written)


async def converse(client: Any, fields: dict[str, Any], request_id: str) -> Response:
    answer = await asyncio.to_thread(client.converse, **fields)
    whole = ConverseStream(request_id, fields["modelId"])
    for block in answer.get("output", {}).get("message", {}).get("content", ()):
        if "toolUse" in block:
            block["toolUse"]["input"] = msgspec.json.encode(block["toolUse"]["input"]).decode()
        if "reasoningContent" in block:
            block["reasoningContent"] = block["reasoningContent"].get("reasoningText", {})
        whole.read({"contentBlockDelta": {"delta": block}})
    if "stopReason" in answer:
        whole.read({"messageStop": answer, "metadata": answer})
    if response := whole.response():
        return response
    raise CallError(Cause.TRANSIENT, "Bedrock's answer has no stop reason.", maybe_billed=True)


async def converse_into(
    stream: ConverseStream, client: Any, fields: dict[str, Any], timeout: float
) -> None:
    def receive() -> None:
        end = time.monotonic() + TIMEOUTS_PER_STREAM * timeout
        with closing(client.converse_stream(**fields)["stream"]) as events:
            for event in events:
                stream.add(event)
                if time.monotonic() > end:
                    raise timed_out(timeout)

    await asyncio.to_thread(receive)
