"""What goes to a model, and what comes back."""

from typing import Any, Literal

import msgspec

Delivery = Literal["delivered", "malformed", "truncated", "refused", "failed", "missing"]


class Message(msgspec.Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    role: Literal["system", "user", "assistant"]
    content: str


class Request(msgspec.Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    """All that reaches a model. No field could hold an answer key."""

    id: str
    messages: tuple[Message, ...]
    output_schema: dict[str, Any]


class Usage(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Token counts; input includes cached tokens, and output includes reasoning."""

    input_tokens: int
    output_tokens: int
    reasoning_tokens: int | None = None


class Response(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One journalled result of a request. Whether its text is well formed is decided later."""

    id: str
    status: Literal["delivered", "truncated", "refused", "failed"]
    text: str = ""
    finish_reason: str | None = None
    error: str | None = None
    model: str | None = None
    usage: Usage | None = None
    cost: float | None = None  # US dollars
    latency: float | None = None  # seconds
    attempts: int = 1
