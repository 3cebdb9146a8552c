"""OpenAI's chat completions API, and the providers that speak it."""

import re
from dataclasses import replace as changed
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from witnesslab.models.failures import error_inside_success
from witnesslab.models.messages import Request, Response, Usage
from witnesslab.models.providers.claude import SharedPrompts, cached_text
from witnesslab.models.providers.http import Body, HttpProvider, WireFormat, bearer, with_extra
from witnesslab.models.providers.responses import RESPONSES
from witnesslab.models.providers.streams import Stream
from witnesslab.models.settings import ModelConfig

_OPENAI_MODEL = re.compile(r"(ft:)?(gpt-\d|o\d)")
_RESPONSES_ONLY = re.compile(
    r"(gpt-\d|o\d).*-(pro|codex|deep-research|cyber|rosalind|law|healthcare)\b"
    r"|gpt-(daybreak|rosalind)|codex-|computer-use-"
)


class _Part(msgspec.Struct, gc=False):
    type: str = "text"
    text: str = ""


class _Message(msgspec.Struct, gc=False):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: Any = None  # text, or any-llm's {"content": text}


class _Choice(msgspec.Struct, gc=False):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None
    native_finish_reason: str | None = None
    error: Any = None


class _Details(msgspec.Struct, gc=False):
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _Usage(msgspec.Struct, gc=False):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None
    cost: Any = None
    is_byok: bool | None = None
    cost_details: Any = None


class _Completion(msgspec.Struct, gc=False):
    choices: list[_Choice] | None = None
    model: str | None = None
    usage: _Usage | None = None
    error: Any = None


_decode = msgspec.json.Decoder(_Completion).decode
_NO_DETAILS = _Details()


def chat_body(config: ModelConfig) -> Body:
    sampling, structured = config.sampling, config.delivery_controls.structured_output
    fields = {
        "model": config.name,
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "seed": sampling.seed,
        "reasoning_effort": sampling.reasoning_effort,
        _limit_field(config): sampling.max_tokens,
    }
    # Several choices would multiply the cost, and fallback models would change who answers.
    settings = with_extra(fields, config, {"response_format", "n", "models"})
    if config.provider == "openrouter":
        # Otherwise it routes to hosts that ignore some settings.
        settings["provider"] = {"require_parameters": True} | settings.get("provider", {})
        # Otherwise it drops the middle of a prompt that doesn't fit a small context.
        settings.setdefault("plugins", [{"id": "context-compression", "enabled": False}])
    routed_claude = config.provider == "openrouter" and config.name.startswith("anthropic/")
    shared = SharedPrompts() if routed_claude and "cache_control" not in settings else None

    def body(request: Request) -> dict[str, Any]:
        made = {**settings, "messages": request.messages}
        if shared and (first := request.messages[0]).role == "system" and shared(first.content):
            system = {"role": "system", "content": [cached_text(first.content)]}
            made["messages"] = [system, *request.messages[1:]]
        if structured and request.output_schema:
            schema = {"name": "reply", "strict": True, "schema": request.output_schema}
            made["response_format"] = {"type": "json_schema", "json_schema": schema}
        return made

    return body


def _host(config: ModelConfig) -> str:
    return urlsplit(config.base_url or OPENAI.default_url).hostname or ""


def _limit_field(config: ModelConfig) -> str:
    """OpenAI's reasoning models reject `max_tokens`, while Ollama ignores the newer name."""
    host = _host(config)
    from_openai = host.endswith((".openai.com", ".azure.com")) or _OPENAI_MODEL.match(config.name)
    return "max_completion_tokens" if config.provider == "openai" and from_openai else "max_tokens"


class ChatStream(Stream):
    """`billed` is for OpenRouter. Others' `cost` may be in another unit, or only an estimate."""

    def __init__(self, request_id: str, *, billed: bool = False) -> None:
        super().__init__(request_id)
        self._billed = billed
        self._refusal = ""
        self._native_reason: str | None = None
        self._cost: float | None = None

    def read(self, event: bytes) -> None:
        if event != b"[DONE]":
            self.take(_decode(event))
        elif self.text and self.usage:  # A gateway may send the end mark after a cut, too.
            self.stop_reason = self.stop_reason or ""

    def take(self, completion: _Completion) -> None:
        choice = completion.choices[0] if completion.choices else None
        if error := choice.error if choice and choice.error else completion.error:
            raise error_inside_success(error)
        self.model = completion.model or self.model
        if completion.usage:
            self.usage = _usage_of(completion.usage)
            self._cost = _cost_of(completion.usage) if self._billed else None
        if choice is None:
            return
        if said := choice.delta or choice.message:
            self.text.append(_text_of(said))
            if said.reasoning_content or said.reasoning:
                self.reasoning.append(_reasoning_of(said))
            self._refusal += said.refusal or ""
        self.stop_reason = choice.finish_reason or self.stop_reason
        self._native_reason = choice.native_finish_reason or self._native_reason

    def response(self) -> Response | None:
        if self._refusal and self.stop_reason is not None:
            self.text, self.stop_reason = [self._refusal], "refusal"
        response = super().response()
        if response and self._native_reason not in {None, self.stop_reason}:
            response = replace(response, finish_reason=f"{self.stop_reason}: {self._native_reason}")
        return replace(response, cost=self._cost) if response and self._billed else response


def read_completion(request_id: str, content: bytes, *, billed: bool = False) -> Response:
    completion, whole = _decode(content), ChatStream(request_id, billed=billed)
    whole.take(completion)
    if completion.choices:
        whole.stop_reason = whole.stop_reason or ""
    if response := whole.response():
        return response
    raise error_inside_success(None)


def _text_of(message: _Message) -> str:
    if isinstance(message.content, list):
        return "".join(part.text for part in message.content if part.type == "text")
    return message.content or ""


def _reasoning_of(message: _Message) -> str:
    found = message.reasoning_content or message.reasoning
    found = found.get("content") if isinstance(found, dict) else found
    return found if isinstance(found, str) else ""


def _cost_of(usage: _Usage) -> float | None:
    """With the user's own key for the host, `cost` is only OpenRouter's fee."""
    parts = [usage.cost]
    if usage.is_byok:
        details = usage.cost_details if isinstance(usage.cost_details, dict) else {}
        parts.append(details.get("upstream_inference_cost"))
    known = all(isinstance(part, int | float) and part >= 0 for part in parts)
    return float(sum(parts)) if known else None


def _usage_of(usage: _Usage) -> Usage | None:
    if usage.prompt_tokens is None or usage.completion_tokens is None:
        return None
    # Some gateways count thinking only in the total.
    output = max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens)
    reasoning = (usage.completion_tokens_details or _NO_DETAILS).reasoning_tokens
    prompt = usage.prompt_tokens_details or _NO_DETAILS
    return Usage(
        usage.prompt_tokens,
        output,
        (output - usage.completion_tokens) or reasoning,
        prompt.cached_tokens or 0,
        prompt.cache_write_tokens or 0,
    )


def _other_wire(config: ModelConfig) -> WireFormat | None:
    if _host(config) == "openrouter.ai":
        return _BILLED_CHAT
    # A model may take the highest effort only on the Responses API.
    at_most = config.sampling.reasoning_effort == "max" and _OPENAI_MODEL.match(config.name)
    return RESPONSES if at_most or _RESPONSES_ONLY.match(config.name) else None


WITH_USAGE = {"stream_options": {"include_usage": True}}
CHAT = WireFormat("/chat/completions", bearer, chat_body, read_completion, ChatStream, WITH_USAGE)
_BILLED_CHAT = changed(
    CHAT, read=partial(read_completion, billed=True), stream=partial(ChatStream, billed=True)
)

OPENAI = HttpProvider(
    CHAT,
    "https://api.openai.com/v1",
    ("OPENAI_BASE_URL",),
    ("OPENAI_API_KEY",),
    price_list="openai",
    batch_format="openai",
    header_variables=(
        ("OpenAI-Organization", "OPENAI_ORG_ID"),
        ("OpenAI-Project", "OPENAI_PROJECT_ID"),
    ),
    other_wire=_other_wire,
)
OPENAI_RESPONSES = changed(OPENAI, other_wire=lambda config: RESPONSES)
GOOGLE = HttpProvider(
    CHAT,
    "https://generativelanguage.googleapis.com/v1beta/openai",
    (),
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    price_list="google",
)
OPENROUTER = HttpProvider(
    _BILLED_CHAT,
    "https://openrouter.ai/api/v1",
    ("OPENROUTER_BASE_URL",),
    ("OPENROUTER_API_KEY",),
    price_list="openrouter",
)
VLLM = HttpProvider(CHAT, "http://127.0.0.1:8000/v1", ("VLLM_BASE_URL",), ("VLLM_API_KEY",))
LLAMA_CPP = HttpProvider(
    CHAT, "http://127.0.0.1:8080/v1", ("LLAMA_CPP_BASE_URL",), ("LLAMA_API_KEY",)
)
