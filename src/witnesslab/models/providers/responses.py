"""OpenAI's Responses API."""

from typing import Any

import msgspec

from witnesslab.models.failures import CallError, Cause, error_inside_success
from witnesslab.models.messages import Request, Response, Usage
from witnesslab.models.providers.http import Body, WireFormat, bearer, with_extra
from witnesslab.models.providers.streams import Stream
from witnesslab.models.settings import ModelConfig
from witnesslab.models.stop_reasons import response_of
from witnesslab.records.errors import InputError

# The last two would let one request see another.
_RESERVED = {"input", "max_output_tokens", "background", "previous_response_id", "conversation"}


class _Part(msgspec.Struct, gc=False):
    text: str = ""
    refusal: str = ""


class _Item(msgspec.Struct, gc=False):
    type: str
    phase: str | None = None
    content: list[_Part] | None = None
    summary: list[_Part] | None = None


class _Details(msgspec.Struct, gc=False):
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reason: str | None = None


class _Usage(msgspec.Struct, gc=False):
    input_tokens: int
    output_tokens: int
    input_tokens_details: _Details | None = None
    output_tokens_details: _Details | None = None


class _Result(msgspec.Struct, gc=False):
    status: str | None = None
    output: list[_Item] | None = None
    incomplete_details: _Details | None = None
    model: str | None = None
    usage: _Usage | None = None
    error: Any = None


class _Event(msgspec.Struct, gc=False):
    type: str = "error"
    response: _Result | None = None
    error: Any = None


_decode = msgspec.json.Decoder(_Result).decode
_decode_event = msgspec.json.Decoder(_Event).decode
_NO_DETAILS = _Details()


def responses_body(config: ModelConfig) -> Body:
    sampling, structured = config.sampling, config.delivery_controls.structured_output
    if sampling.seed is not None:
        raise InputError(
            "OpenAI's Responses API has no seed. Remove it from the sampling settings."
        )
    fields = {
        "model": config.name,
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "max_output_tokens": sampling.max_tokens,
    }
    # Unlike chat completions, these are kept on OpenAI's servers unless we say otherwise.
    settings = {"store": False} | with_extra(fields, config, _RESERVED)
    text, reasoning = _table(settings, "text", "format"), _table(settings, "reasoning", "effort")
    if sampling.reasoning_effort:
        settings["reasoning"] = reasoning | {"effort": sampling.reasoning_effort}

    def body(request: Request) -> dict[str, Any]:
        made = {**settings, "input": request.messages}
        if structured and request.output_schema:
            schema = {"name": "reply", "strict": True, "schema": request.output_schema}
            made["text"] = text | {"format": {"type": "json_schema", **schema}}
        return made

    return body


def _table(settings: dict[str, Any], name: str, ours: str) -> dict[str, Any]:
    table = settings.get(name, {})
    if not isinstance(table, dict) or ours in table:
        raise InputError(f"sampling.extra.{name} must be a table without {ours}.")
    return table


def read_response(request_id: str, content: bytes) -> Response:
    return _response_of(request_id, _decode(content))


def _response_of(request_id: str, result: _Result) -> Response:
    if result.error or result.output is None:
        raise error_inside_success(result.error)
    if result.status in {"queued", "in_progress", "cancelled"}:
        raise CallError(Cause.TRANSIENT, f"The response is {result.status}.", maybe_billed=True)
    answer: list[_Part] = []
    thoughts: list[_Part] = []
    for item in result.output:
        is_answer = item.type == "message" and item.phase != "commentary"
        (answer if is_answer else thoughts).extend(item.content or item.summary or ())
    refusal = "".join(part.refusal for part in answer)
    text = refusal or "".join(part.text for part in answer)
    stopped = (result.incomplete_details or _NO_DETAILS).reason or result.status
    usage = _usage_of(result.usage) if result.usage else None
    reason, reasoning = "refusal" if refusal else stopped, "\n\n".join(p.text for p in thoughts)
    return response_of(request_id, text, reason, result.model, usage, reasoning)


def _usage_of(usage: _Usage) -> Usage:
    prompt = usage.input_tokens_details or _NO_DETAILS
    reasoning = (usage.output_tokens_details or _NO_DETAILS).reasoning_tokens
    read, written = prompt.cached_tokens or 0, prompt.cache_write_tokens or 0
    return Usage(usage.input_tokens, usage.output_tokens, reasoning, read, written)


class _ResponseStream(Stream):
    """The last event repeats the whole response, so the pieces are passed over."""

    _whole: Response | None = None

    def read(self, event: bytes) -> None:
        if event == b"[DONE]":
            return
        told = _decode_event(event)
        if told.type == "error":
            raise error_inside_success(told.error or msgspec.json.decode(event))
        if told.type in {"response.completed", "response.incomplete", "response.failed"}:
            self._whole = _response_of(self.request_id, told.response or _Result())

    def response(self) -> Response | None:
        return self._whole


RESPONSES = WireFormat("/responses", bearer, responses_body, read_response, _ResponseStream)
