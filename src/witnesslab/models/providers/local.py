"""`hf/NAME`: a Hugging Face model in this process, with no key and no server."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import TYPE_CHECKING

from witnesslab.models.failures import CallError
from witnesslab.models.messages import Request, Response
from witnesslab.models.providers import Call, Connection
from witnesslab.models.settings import ModelConfig
from witnesslab.records.errors import InputError
from witnesslab.records.plugins import require_extra

if TYPE_CHECKING:
    from witnesslab.models.providers.generation import LocalModel

_Waiting = asyncio.Queue[tuple[Request, asyncio.Future[Response]]]


class LocalProvider:
    price_list = None

    def url_from_environment(self) -> None:
        return None

    def connect(self, config: ModelConfig, timeout: float) -> Connection:
        if config.base_url or config.api_key_env:
            raise InputError("An hf/ model runs in this process, and takes no base URL or API key.")
        require_extra("local", "torch", "transformers", "llguidance")
        from witnesslab.models.providers.generation import LocalModel

        load = cache(partial(LocalModel, config, timeout))

        @asynccontextmanager
        async def opened() -> AsyncIterator[Call]:
            waiting, closing = _Waiting(), threading.Event()
            model = await asyncio.to_thread(load)
            server = asyncio.create_task(_serve(model, waiting, closing))
            try:
                yield partial(_call, waiting)
            finally:
                closing.set()
                server.cancel()

        return Connection(opened, config.model)


async def _call(waiting: _Waiting, request: Request) -> Response:
    reply: asyncio.Future[Response] = asyncio.get_running_loop().create_future()
    waiting.put_nowait((request, reply))
    return await reply


async def _serve(model: "LocalModel", waiting: _Waiting, closing: threading.Event) -> None:
    """Generate for the waiting calls together, which is several times quicker than one by one."""
    while True:
        group = [await waiting.get()]
        while len(group) < model.group_size and not waiting.empty():
            group.append(waiting.get_nowait())
        outcomes = await asyncio.to_thread(model.answer, [one for one, _ in group], closing)
        for (_, reply), outcome in zip(group, outcomes, strict=True):
            if reply.cancelled():
                continue
            if isinstance(outcome, CallError):
                reply.set_exception(outcome)
            else:
                reply.set_result(outcome)


HF = LocalProvider()
