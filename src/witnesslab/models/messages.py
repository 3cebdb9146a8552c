"""What goes to a model, and what comes back."""

from typing import Any, Literal

import msgspec

Delivery = Literal["delivered", "malformed", "truncated", "refused", "failed", "missing"]
ResponseStatus = Literal["delivered", "malformed", "truncated", "refused", "failed"]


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
    cached_tokens: int = 0
    cache_write_tokens: int = 0


class Response(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One journalled result of a request. Whether its text is well formed is decided later.

    `malformed` here means that the model stopped for a reason that makes its text unusable.
    `failed` means that no reply arrived, and is the only status that is ever sent again.
    """

    id: str
    status: ResponseStatus
    text: str = ""
    finish_reason: str | None = None
    error: str | None = None
    model: str | None = None
    usage: Usage | None = None
    cost: float | None = None  # US dollars
    latency: float | None = None  # seconds
    attempts: int = 1
    reasoning: str = ""  # what the server sent apart from the text, which may be all that it sent
    lost_calls: int = 0  # attempts that brought no reply, but may have been billed
    lost_cost: float | None = None  # the most that those can have cost
