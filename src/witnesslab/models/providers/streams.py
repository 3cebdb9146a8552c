"""Replies that arrive in pieces: when to ask for that, and what a cut stream means."""

import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable
from typing import Any

import msgspec

from witnesslab.models.failures import CallError, Cause
from witnesslab.models.limits import may_run_long
from witnesslab.models.messages import Request, Response, Usage
from witnesslab.models.providers.connection import Call
from witnesslab.models.settings import ModelConfig
from witnesslab.models.stop_reasons import response_of

UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)
# A stream's timeout is for silence. One that never falls silent ends after this many timeouts.
TIMEOUTS_PER_STREAM = 12

_SLOW_SECONDS = 30
_REJECTIONS = {400, 403, 422}


class Stream(ABC):
    """Gathers one reply from its events."""

    def __init__(self, request_id: str) -> None:
        self.request_id = request_id
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.stop_reason: str | None = None  # empty if the model stopped without giving one
        self.model: str | None = None
        self.usage: Usage | None = None
        self._began = False

    @abstractmethod
    def read(self, event: Any) -> None:
        """Take in one event, raising `CallError` if it reports an error."""

    def response(self) -> Response | None:
        """None until the model has stopped."""
        if self.stop_reason is None:
            return None
        text, reasoning = "".join(self.text), "".join(self.reasoning)
        return response_of(
            self.request_id, text, self.stop_reason or None, self.model, self.usage, reasoning
        )

    def add(self, event: Any) -> None:
        self._began = True
        self.read(event)

    async def reply(self, receiving: Awaitable[Response | None]) -> Response:
        """`receiving` adds the events, or gives the reply of a server that sent it whole."""
        failure = CallError(Cause.TRANSIENT, "The server ended it.", maybe_billed=True)
        try:
            if whole := await receiving:
                return whole
        except CallError as error:
            failure = error
        except UNREADABLE as error:
            failure = unreadable(error)
        # A reply that the model finished is kept, even if its token counts never came.
        if response := self.response():
            return response
        if not self._began:
            raise failure
        cause = Cause.CUT if failure.cause is Cause.TRANSIENT else failure.cause
        raise CallError(cause, f"The reply's stream was cut. {failure}", maybe_billed=True)


def unreadable(error: Exception) -> CallError:
    message = f"The server's answer is not a chat reply: {error}."
    return CallError(Cause.TRANSIENT, message, maybe_billed=True)


def streamed_when_long(config: ModelConfig, timeout: float, plain: Call, streamed: Call) -> Call:
    """A silent call times out, here or at a gateway, while a stream costs CPU for every token.

    So calls are streamed if the model may take long, or once one has.
    """
    wanted, accepted, rejected = may_run_long(config), False, False
    slow = min(_SLOW_SECONDS, timeout / 2)

    async def call(request: Request) -> Response:
        nonlocal wanted, accepted, rejected
        if rejected or not wanted:
            started = time.monotonic()
            try:
                return await plain(request)
            finally:
                wanted = wanted or time.monotonic() - started > slow
        try:
            response = await streamed(request)
        except CallError as error:
            about_the_call = error.cause in {Cause.SETUP, Cause.REQUEST}
            if accepted or not about_the_call or error.status not in _REJECTIONS:
                raise
            # Some servers and accounts can't stream. If the fault is another, this raises it.
            response, rejected = await plain(request), True
        accepted = True
        return response

    return call
