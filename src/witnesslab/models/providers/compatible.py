"""OpenAI's chat completions API, and the providers that speak it."""

import re
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec.structs import replace

from witnesslab.models.failures import CallError, http_failure
from witnesslab.models.messages import Request, Response, Usage
from witnesslab.models.providers.http import Body, HttpProvider, WireFormat, bearer, with_extra
from witnesslab.models.settings import ModelConfig
from witnesslab.models.stop_reasons import response_of

_OPENAI_MODEL = re.compile(r"(ft:)?(gpt-\d|o\d)")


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

    def body(request: Request) -> dict[str, Any]:
        made = {**settings, "messages": request.messages}
        if structured and request.output_schema:
            schema = {"name": "reply", "strict": True, "schema": request.output_schema}
            made["response_format"] = {"type": "json_schema", "json_schema": schema}
        return made

    return body


def _limit_field(config: ModelConfig) -> str:
    """OpenAI's reasoning models reject `max_tokens`, while Ollama ignores the newer name."""
    host = urlsplit(config.base_url or OPENAI.default_url).hostname or ""
    from_openai = host.endswith((".openai.com", ".azure.com")) or _OPENAI_MODEL.match(config.name)
    return "max_completion_tokens" if config.provider == "openai" and from_openai else "max_tokens"


def read_completion(request_id: str, content: bytes) -> Response:
    completion = _decode(content)
    if not completion.choices or completion.choices[0].error:
        error = completion.choices[0].error if completion.choices else completion.error
        raise _error_inside_success(error)
    choice = completion.choices[0]
    message = choice.message or _Message()
    text = message.content or ""
    if isinstance(text, list):
        text = "".join(part.text for part in text if part.type == "text")
    reason = "refusal" if message.refusal else choice.finish_reason
    usage = _usage_of(completion.usage) if completion.usage else None
    text, thought = message.refusal or text, _reasoning_of(message)
    response = response_of(request_id, text, reason, completion.model, usage, thought)
    if choice.native_finish_reason not in {None, reason}:
        return replace(response, finish_reason=f"{reason}: {choice.native_finish_reason}")
    return response


def _reasoning_of(message: _Message) -> str:
    found = message.reasoning_content or message.reasoning
    found = found.get("content") if isinstance(found, dict) else found
    return found if isinstance(found, str) else ""


def _error_inside_success(error: Any) -> CallError:
    code = str(error.get("code")) if isinstance(error, dict) else ""
    status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
    failure = http_failure(status, msgspec.json.encode(error or "It has no choices.").decode())
    return CallError(failure.cause, f"An error came inside HTTP 200. {failure}", maybe_billed=True)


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


CHAT = WireFormat("/chat/completions", bearer, chat_body, read_completion)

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
)
GOOGLE = HttpProvider(
    CHAT,
    "https://generativelanguage.googleapis.com/v1beta/openai",
    (),
    ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
    price_list="google",
)
OPENROUTER = HttpProvider(
    CHAT,
    "https://openrouter.ai/api/v1",
    ("OPENROUTER_BASE_URL",),
    ("OPENROUTER_API_KEY",),
    price_list="openrouter",
)
VLLM = HttpProvider(CHAT, "http://127.0.0.1:8000/v1", ("VLLM_BASE_URL",), ("VLLM_API_KEY",))
LLAMA_CPP = HttpProvider(
    CHAT, "http://127.0.0.1:8080/v1", ("LLAMA_CPP_BASE_URL",), ("LLAMA_API_KEY",)
)
