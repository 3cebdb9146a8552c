"""Batch request files within each provider's limits, and the lines of their result files."""

import hashlib
import io
import re
from collections.abc import Callable
from typing import Any, Literal

import msgspec

from witnesslab.models.failures import CallError, Cause, http_failure
from witnesslab.models.messages import Response
from witnesslab.models.providers.anthropic import read_message
from witnesslab.models.providers.compatible import read_completion
from witnesslab.models.providers.responses import read_response

FormatName = Literal["openai", "anthropic"]

_USABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


class BatchFormat(msgspec.Struct, frozen=True):
    entry: Callable[[str, dict[str, Any]], object]  # from a custom id and a request body
    max_requests: int
    max_bytes: int
    suffix: str
    opening: bytes
    separator: bytes
    closing: bytes


def _openai_entry(name: str, body: dict[str, Any]) -> object:
    url = "/v1/responses" if "input" in body else "/v1/chat/completions"
    return {"custom_id": name, "method": "POST", "url": url, "body": body}


def _anthropic_entry(name: str, body: dict[str, Any]) -> object:
    return {"custom_id": name, "params": body}


FORMATS = {
    "openai": BatchFormat(_openai_entry, 50_000, 200_000_000, ".jsonl", b"", b"\n", b"\n"),
    "anthropic": BatchFormat(
        _anthropic_entry, 100_000, 256_000_000, ".json", b'{"requests":[\n', b",\n", b"\n]}\n"
    ),
}


def custom_id(request_id: str) -> str:
    """The request's id or, if Anthropic wouldn't accept that, its digest."""
    if _USABLE_ID.fullmatch(request_id):
        return request_id
    return hashlib.sha256(request_id.encode()).hexdigest()


class BatchFile:
    """One file, filled until it reaches a limit."""

    def __init__(self, form: BatchFormat) -> None:
        self._form, self._content, self.requests = form, io.BytesIO(), 0
        self._content.write(form.opening)

    def add(self, name: str, body: dict[str, Any]) -> bool:
        """Add a request unless the file is full. An empty file takes any request."""
        form = self._form
        line = msgspec.json.encode(form.entry(name, body))
        if self.requests:
            line = form.separator + line
            size = self._content.tell() + len(line) + len(form.closing)
            if self.requests == form.max_requests or size > form.max_bytes:
                return False
        self._content.write(line)
        self.requests += 1
        return True

    def finish(self) -> bytes:
        self._content.write(self._form.closing)
        return self._content.getvalue()


class _Answer(msgspec.Struct):
    status_code: int
    body: Any = None


class _Result(msgspec.Struct):
    type: Literal["succeeded", "errored", "canceled", "expired"]
    message: Any = None
    error: Any = None


class ResultLine(msgspec.Struct):
    """A line of OpenAI's output or error file, or of Anthropic's results."""

    custom_id: str
    response: _Answer | None = None
    error: Any = None
    result: _Result | None = None

    def __post_init__(self) -> None:
        if not (self.response or self.error or self.result):
            raise ValueError('A batch result needs "response", "error" or "result"')

    def outcome(self, request_id: str) -> Response | CallError:
        encode = msgspec.json.encode
        try:
            if self.result and self.result.type in {"canceled", "expired"}:
                return CallError(Cause.TRANSIENT, f"The batch request was {self.result.type}.")
            if self.result:
                return read_message(request_id, encode(self.result.message or self.result.error))
            if self.response is None:
                return CallError(Cause.TRANSIENT, encode(self.error).decode())
            if self.response.status_code != 200:
                return http_failure(self.response.status_code, encode(self.response.body).decode())
            body = self.response.body
            is_response = isinstance(body, dict) and body.get("object") == "response"
            return (read_response if is_response else read_completion)(request_id, encode(body))
        except CallError as error:
            return error
