"""Anthropic's Messages API."""

from typing import Any

import msgspec

from witnesslab.models.failures import CallError, http_failure
from witnesslab.models.limits import output_limit
from witnesslab.models.messages import Request, Response, Usage
from witnesslab.models.providers.claude import SharedPrompts, cached_text, effort_of
from witnesslab.models.providers.http import Body, HttpProvider, WireFormat, bearer, with_extra
from witnesslab.models.providers.streams import Stream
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


class _Delta(msgspec.Struct, gc=False):
    text: str = ""
    thinking: str = ""
    stop_reason: str | None = None


class _Event(msgspec.Struct, gc=False):
    type: str = ""
    message: _Message | None = None
    content_block: _Delta | None = None
    delta: _Delta | None = None
    usage: dict[str, Any] | None = None
    error: dict[str, Any] = {}


_decode = msgspec.json.Decoder(_Message).decode
_decode_event = msgspec.json.Decoder(_Event).decode


def message_body(config: ModelConfig) -> Body:
    sampling, structured = config.sampling, config.delivery_controls.structured_output
    if sampling.seed is not None:
        raise InputError("Anthropic's API has no seed. Remove it from the sampling settings.")
    fields = {
        "model": config.name,
        "max_tokens": output_limit(config),
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
    }
    settings = with_extra(fields, config, {"system", "output_config"})
    effort = effort_of(config)
    shared = None if "cache_control" in settings else SharedPrompts()

    def body(request: Request) -> dict[str, Any]:
        made = {**settings, "messages": [m for m in request.messages if m.role != "system"]}
        if system := "\n\n".join(m.content for m in request.messages if m.role == "system"):
            made["system"] = [cached_text(system)] if shared and shared(system) else system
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
        raise _failure(message.error, content)
    text = "".join(block.text for block in message.content if block.type == "text")
    usage = _usage_of(message.usage) if message.usage else None
    thought = "".join(block.thinking for block in message.content)
    return response_of(request_id, text, message.stop_reason, message.model, usage, thought)


class _MessageStream(Stream):
    _counts: _Usage | None = None

    def read(self, event: bytes) -> None:
        told = _decode_event(event)
        if told.error:
            raise _failure(told.error, event)
        if told.message:
            self.model, self._counts = told.message.model, told.message.usage
        if piece := told.delta or told.content_block:
            self.text.append(piece.text)
            self.reasoning.append(piece.thinking)
            self.stop_reason = piece.stop_reason or self.stop_reason
        if told.usage and self._counts:  # These counts are totals, and replace the first ones.
            later = {name: count for name, count in told.usage.items() if count is not None}
            self._counts = msgspec.convert(msgspec.to_builtins(self._counts) | later, _Usage)
            self.usage = _usage_of(self._counts)


def _failure(error: dict[str, Any], content: bytes) -> CallError:
    return http_failure(_STATUS_OF_ERROR.get(str(error.get("type")), 500), content.decode())


def _usage_of(usage: _Usage) -> Usage:
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    thinking = (usage.output_tokens_details or _OutputDetails()).thinking_tokens
    return Usage(usage.input_tokens + read + written, usage.output_tokens, thinking, read, written)


def _headers(key: str | None, hosted: bool) -> dict[str, str]:
    """Anthropic's SDK sends a bearer token, but gateways may know only the older header."""
    older = {"x-api-key": key} if key and not hosted else {}
    return {"anthropic-version": API_VERSION} | bearer(key, hosted) | older


ANTHROPIC = HttpProvider(
    WireFormat("/v1/messages", _headers, message_body, read_message, _MessageStream),
    "https://api.anthropic.com",
    ("ANTHROPIC_BASE_URL",),
    ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    price_list="anthropic",
    batch_format="anthropic",
)
