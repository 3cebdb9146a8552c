"""A Python function as a model."""

import asyncio
import inspect
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import copy_context
from functools import partial

import msgspec

from witnesslab.models.credentials import Redactor
from witnesslab.models.failures import CallError, Cause
from witnesslab.models.functions import function_config, imported_function, resuming_advice
from witnesslab.models.messages import Request, Response
from witnesslab.models.options import MAX_CONCURRENCY
from witnesslab.models.providers.connection import Call, Connection
from witnesslab.models.settings import (
    ModelConfig,
    ModelFunction,
    Sampling,
    keys_in_environment,
)
from witnesslab.records.errors import InputError
from witnesslab.records.identity import running


class FunctionProvider:
    price_list = None

    def url_from_environment(self) -> None:
        return None

    def connect(self, config: ModelConfig, timeout: float) -> Connection:
        if config.base_url or config.sampling != Sampling():
            raise InputError("A Python function takes no base URL or sampling settings.")
        function = config.unstored.function or _imported(config)

        @asynccontextmanager
        async def opened() -> AsyncIterator[Call]:
            threads = ThreadPoolExecutor(MAX_CONCURRENCY)  # Threads start only when needed.
            try:
                with running(function):
                    yield partial(_call, function, threads, timeout)
            finally:
                threads.shutdown(wait=False)

        return Connection(opened, config.model, Redactor(keys_in_environment()))


async def _call(
    function: ModelFunction, threads: ThreadPoolExecutor, timeout: float, request: Request
) -> Response:
    messages = [msgspec.structs.asdict(message) for message in request.messages]
    try:
        async with asyncio.timeout(timeout):
            loop = asyncio.get_running_loop()
            call = partial(copy_context().run, function, messages, request.output_schema)
            reply = await loop.run_in_executor(threads, call)
            if inspect.isawaitable(reply):
                reply = await reply
        if isinstance(reply, Response):
            reply = msgspec.structs.replace(reply, id=request.id)
        else:
            text = reply if isinstance(reply, str) else msgspec.json.encode(reply).decode()
            reply = Response(request.id, "delivered", text)
        return msgspec.json.decode(msgspec.json.encode(reply), type=Response)
    except Exception as error:
        message = f"The function failed with {type(error).__name__}: {error}"
        raise CallError(Cause.REQUEST, message) from None


def _imported(config: ModelConfig) -> ModelFunction:
    function = imported_function(config.name)
    found = function_config(function).checkpoint
    if config.checkpoint.startswith(f"{config.name}@") and found != config.checkpoint:
        cause = f"The code of {config.name} has changed, or what it uses. Start a new run for it."
        raise InputError(cause + resuming_advice(config))
    return function


PYTHON = FunctionProvider()
