"""What a provider hands the runner to make calls with."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager

import msgspec

from witnesslab.models.credentials import Redactor
from witnesslab.models.messages import Request, Response

# Makes one attempt, and raises `CallError` if no reply arrives. Retries are the runner's work.
Call = Callable[[Request], Awaitable[Response]]


class Connection(msgspec.Struct, frozen=True):
    open: Callable[[], AbstractAsyncContextManager[Call]]  # entered once for each round
    destination: str  # where calls go, without credentials
    mask: Redactor = Redactor()  # knows this connection's credentials
