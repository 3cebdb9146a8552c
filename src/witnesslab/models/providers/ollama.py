"""Ollama's own chat API. Its OpenAI-compatible route silently cuts a prompt to fit the context."""

import re
from typing import Any
from urllib.parse import urlsplit

import msgspec

from witnesslab.models.failures import CallError, Cause, error_inside_success
from witnesslab.models.messages import Request, Response, Usage
from witnesslab.models.providers.http import Body, HttpProvider, WireFormat, bearer, with_extra
from witnesslab.models.providers.streams import Stream
from witnesslab.models.settings import ModelConfig
from witnesslab.records.errors import InputError


class _Message(msgspec.Struct, gc=False):
    content: str = ""
    thinking: str = ""


class _Chat(msgspec.Struct, gc=False):
    message: _Message | None = None
    error: Any = None
    done: bool = False
    done_reason: str | None = None
    model: str | None = None
    prompt_eval_count: int | None = None
    eval_count: int | None = None


def _body(config: ModelConfig) -> Body:
    sampling, structured = config.sampling, config.delivery_controls.structured_output
    in_cloud = re.search(r"[:-]cloud$", config.name)
    if structured and (in_cloud or urlsplit(config.base_url or "").hostname == "ollama.com"):
        raise InputError(
            "Ollama's cloud ignores output schemas. Use a config with structured_output = false"
            " under [delivery_controls]."
        )
    think = False if sampling.reasoning_effort == "none" else sampling.reasoning_effort
    fields = {"model": config.name, "think": think, "truncate": False, "shift": False}
    settings = with_extra(fields, config, {"format"}) | {"stream": False}
    options = {
        "temperature": sampling.temperature,
        "top_p": sampling.top_p,
        "seed": sampling.seed,
        "num_predict": sampling.max_tokens,
    }
    given = {name: value for name, value in options.items() if value is not None}
    further = settings.get("options", {})
    if not isinstance(further, dict) or further.keys() & options.keys():
        raise InputError(f"sampling.extra.options must be a table without {', '.join(options)}.")
    settings["options"] = given | further

    def body(request: Request) -> dict[str, Any]:
        schema = {"format": request.output_schema} if structured and request.output_schema else {}
        return {**settings, "messages": request.messages, **schema}

    return body


class _ChatStream(Stream):
    def read(self, event: bytes) -> None:
        chat = msgspec.json.decode(event, type=_Chat)
        if chat.message is None:
            raise error_inside_success(chat.error)
        self.text.append(chat.message.content)
        self.reasoning.append(chat.message.thinking)
        if chat.done:
            self.stop_reason, self.model = chat.done_reason or "stop", chat.model
            sent, received = chat.prompt_eval_count, chat.eval_count
            self.usage = None if sent is None or received is None else Usage(sent, received)


def _read(request_id: str, content: bytes) -> Response:
    whole = _ChatStream(request_id)
    whole.read(content)
    if response := whole.response():
        return response
    raise CallError(Cause.TRANSIENT, "Ollama ended the reply before it was done.")


def _complete_url(host: str) -> str:
    """OLLAMA_HOST may leave out the scheme and the port."""
    if "://" in host:
        return host
    return f"http://{host}" if re.search(r":\d+", host) else f"http://{host}:11434"


OLLAMA = HttpProvider(
    WireFormat("/api/chat", bearer, _body, _read, _ChatStream),
    "http://127.0.0.1:11434",
    ("OLLAMA_BASE_URL", "OLLAMA_HOST"),
    ("OLLAMA_API_KEY",),
    complete_url=_complete_url,
)
