"""Anthropic's Messages API."""

from typing import Any

import msgspec

from witnesslab.models.failures import http_failure
from witnesslab.models.messages import Request, Response, Usage
from witnesslab.models.providers import DEFAULT_MAX_TOKENS
from witnesslab.models.providers.http import Body, HttpProvider, WireFormat, bearer, with_extra
from witnesslab.models.settings import ModelConfig
from witnesslab.models.stop_reasons import response_of
from witnesslab.records.errors import InputError

API_VERSION = "2026-10-21"

_STATUS_OF_ERROR = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}


class _Block(msgspec.Struct, gc=False):
    type: str
    text: str = ""
    thinking: str = ""


class _OutputDetails(msgspec.Struct, gc=False):
    thinking_tokens: int | None = None


class _Usage(msgspec.Struct, gc=False):
    input_tokens: int
    output_tokens: int
    cache_creation_input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    output_tokens_details: _OutputDetails | None = None


class _Message(msgspec.Struct, gc=False):
    content: list[_Block] | None = None
    stop_reason: str | None = None
    model: str | None = None
    usage: _Usage | None = None
    error: dict[str, Any] = {}


_decode = msgspec.json.Decoder(_Message).decode


def message_body(config: ModelConfig) -> Body:
    sampling, structured = config.sampling, config.delivery_controls.structured_output
    if sampling.seed is not None:
        raise InputError("Anthropic's API has no seed. Remove it from the sampling settings.")
    fields = {
        "model": config.name,
        "max_tokens": sampling.max_tokens or DEFAULT_MAX_TOKENS,
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
    }
    settings = with_extra(fields, config, {"system", "output_config"})
    effort = {"effort": sampling.reasoning_effort} if sampling.reasoning_effort else {}

    def body(request: Request) -> dict[str, Any]:
        made = {**settings, "messages": [m for m in request.messages if m.role != "system"]}
        if system := [m.content for m in request.messages if m.role == "system"]:
            made["system"] = "\n\n".join(system)
        output: dict[str, Any] = dict(effort)
        if structured and request.output_schema:
            output["format"] = {"type": "json_schema", "schema": request.output_schema}
        if output:
            made["output_config"] = output
        return made

    return body


def read_message(request_id: str, content: bytes) -> Response:
    message = _decode(content)
    if message.content is None:
        status = _STATUS_OF_ERROR.get(str(message.error.get("type")), 500)
        raise http_failure(status, content.decode())
    text = "".join(block.text for block in message.content if block.type == "text")
    usage = _usage_of(message.usage) if message.usage else None
    thought = "".join(block.thinking for block in message.content)
    return response_of(request_id, text, message.stop_reason, message.model, usage, thought)


def _usage_of(usage: _Usage) -> Usage:
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    thinking = (usage.output_tokens_details or _OutputDetails()).thinking_tokens
    return Usage(usage.input_tokens + read + written, usage.output_tokens, thinking, read, written)


def _headers(key: str | None, hosted: bool) -> dict[str, str]:
    """Anthropic's SDK sends a bearer token, but gateways may know only the older header."""
    older = {"x-api-key": key} if key and not hosted else {}
    return {"anthropic-version": API_VERSION} | bearer(key, hosted) | older


ANTHROPIC = HttpProvider(
    WireFormat("/v1/messages", _headers, message_body, read_message),
    "https://api.anthropic.com",
    ("ANTHROPIC_BASE_URL",),
    ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    price_list="anthropic",
    batch_format="anthropic",
)
