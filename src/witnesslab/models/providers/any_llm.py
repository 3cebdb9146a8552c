"""Azure OpenAI, Bedrock and Vertex AI, through any-llm-sdk and each cloud's own credentials."""

import asyncio
import inspect
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from witnesslab.models.credentials import Redactor, split_url
from witnesslab.models.failures import CallError, Cause, http_failure, timed_out
from witnesslab.models.messages import Request, Response
from witnesslab.models.options import MAX_CONCURRENCY
from witnesslab.models.providers import Call, Connection
from witnesslab.models.providers.bedrock import (
    ConverseStream,
    converse,
    converse_body,
    converse_into,
)
from witnesslab.models.providers.compatible import (
    WITH_USAGE,
    ChatStream,
    chat_body,
    read_completion,
)
from witnesslab.models.providers.http import Body, api_key, full_url
from witnesslab.models.providers.streams import TIMEOUTS_PER_STREAM, streamed_when_long
from witnesslab.models.settings import ModelConfig, keys_in_environment
from witnesslab.records.errors import InputError
from witnesslab.records.plugins import require_extra

T = TypeVar("T")

# Parts of the SDKs' names for the classes of error that another try may not meet.
_BROKEN_ON_THE_WAY = (
    *("Connect", "Timeout", "Transport", "Payload", "HTTPClient", "Protocol", "Stream"),
    *("APIError", "UnknownApiResponse", "JSONDecode"),
)


def _chat_calls(client: Any, body: Body, timeout: float) -> tuple[Call, Call]:
    def fields(request: Request) -> Any:
        return msgspec.json.decode(msgspec.json.encode(body(request)))

    async def plain(request: Request) -> Response:
        completion = await _guarded(client.acompletion(**fields(request)), timeout)
        return read_completion(request.id, completion.model_dump_json().encode())

    async def receive(request: Request, stream: ChatStream) -> None:
        usage = WITH_USAGE if AZURE.name == client.PROVIDER_NAME else {}
        async with asyncio.timeout(timeout) as silence:
            async for chunk in await client.acompletion(**usage | fields(request), stream=True):
                stream.add(chunk.model_dump_json().encode())
                silence.reschedule(asyncio.get_running_loop().time() + timeout)

    async def streamed(request: Request) -> Response:
        stream = ChatStream(request.id)
        return await stream.reply(_guarded(receive(request, stream), timeout, TIMEOUTS_PER_STREAM))

    return plain, streamed


def _converse_calls(client: Any, body: Body, timeout: float) -> tuple[Call, Call]:
    async def plain(request: Request) -> Response:
        return await _guarded(converse(client.client, body(request), request.id), timeout)

    async def streamed(request: Request) -> Response:
        fields = body(request)
        stream = ConverseStream(request.id, fields["modelId"])
        receiving = converse_into(stream, client.client, fields, timeout)
        return await stream.reply(_guarded(receiving, timeout, TIMEOUTS_PER_STREAM))

    return plain, streamed


async def _guarded(calling: Awaitable[T], timeout: float, timeouts: int = 1) -> T:
    """An SDK's call, whose every failure is a `CallError`."""
    try:
        async with asyncio.timeout(timeouts * timeout):
            return await calling
    except TimeoutError:
        raise timed_out(timeout) from None
    except CallError:
        raise
    except Exception as error:
        raise _failure(getattr(error, "original_exception", None) or error) from None


@dataclass(frozen=True)
class CloudProvider:
    name: str  # in any-llm
    sdk: str  # the module that any-llm needs for it
    price_list: str
    url_variable: str
    client_arguments: Callable[[str | None, float], dict[str, Any]]  # from the URL and timeout
    body: Callable[[ModelConfig], Body] = chat_body
    calls: Callable[[Any, Body, float], tuple[Call, Call]] = _chat_calls  # plain, and streamed

    def url_from_environment(self) -> str | None:
        return os.environ.get(self.url_variable) or None

    def connect(self, config: ModelConfig, timeout: float) -> Connection:
        require_extra("any-llm", "any_llm", self.sdk)
        url, key = full_url(config, self.url_from_environment()), api_key(config, ())
        destination, secrets = split_url(url, keys_in_environment()) if url else (self.name, [])
        mask, body = Redactor([*secrets, key or "", *keys_in_environment()]), self.body(config)

        @asynccontextmanager
        async def opened() -> AsyncIterator[Call]:
            # boto3 blocks, and the loop's own pool would allow only a few calls at once.
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MAX_CONCURRENCY))
            try:
                client = self._client(url, key, timeout)
            except Exception as error:
                raise InputError(mask(f"{config.model} can't be reached: {error}")) from None

            try:
                yield streamed_when_long(config, timeout, *self.calls(client, body, timeout))
            finally:
                await _close(client.client)

        return Connection(opened, destination, mask)

    def _client(self, url: str | None, key: str | None, timeout: float) -> Any:
        from any_llm import AnyLLM

        logging.getLogger("any_llm").setLevel(logging.ERROR)  # It warns on every Bedrock call.
        arguments = self.client_arguments(url, timeout)
        return AnyLLM.create(self.name, key, unified_exceptions=True, **arguments)


async def _close(sdk_client: Any) -> None:
    """Its connections belong to this round's event loop."""
    closing = sdk_client.aio.aclose() if hasattr(sdk_client, "aio") else sdk_client.close()
    if inspect.isawaitable(closing):
        await closing


def _failure(error: Exception) -> CallError:
    """Each SDK keeps the HTTP status in a place of its own."""
    message = f"{type(error).__name__}: {error}"
    response = getattr(error, "response", None)
    if isinstance(response, dict):
        metadata = response.get("ResponseMetadata", {})
        status, headers = metadata.get("HTTPStatusCode"), metadata.get("HTTPHeaders")
    else:
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        headers = getattr(response, "headers", None)
    if isinstance(status, int):
        return http_failure(status, message, headers)
    names = " ".join(kind.__name__ for kind in type(error).__mro__)
    if any(word in names for word in _BROKEN_ON_THE_WAY):
        return CallError(Cause.TRANSIENT, message, maybe_billed=True)
    return CallError(Cause.SETUP, message, maybe_billed=True)


# Each turns off its SDK's retries, which would escape the cost cap and the count of attempts.
def _azure(url: str | None, timeout: float) -> dict[str, Any]:
    return {"api_base": url, "timeout": timeout, "max_retries": 0}


def _bedrock(url: str | None, timeout: float) -> dict[str, Any]:
    from botocore.config import Config

    once = {"total_max_attempts": 1}
    config = Config(read_timeout=timeout, max_pool_connections=MAX_CONCURRENCY, retries=once)
    return {"api_base": url, "config": config}


def _vertex(url: str | None, timeout: float) -> dict[str, Any]:
    return {
        # any-llm takes an `api_base` here too, but doesn't use it.
        "http_options": {"base_url": url, "timeout": round(1000 * timeout * TIMEOUTS_PER_STREAM)},
        "project": os.environ.get("GOOGLE_CLOUD_PROJECT"),
        "location": os.environ.get("GOOGLE_CLOUD_LOCATION"),
        "max_retries": 0,
    }


AZURE = CloudProvider("azureopenai", "openai", "azure", "AZURE_OPENAI_ENDPOINT", _azure)
BEDROCK = CloudProvider(
    "bedrock",
    "boto3",
    "aws",
    "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
    _bedrock,
    converse_body,
    _converse_calls,
)
VERTEX = CloudProvider("vertexai", "google", "google", "VERTEXAI_API_BASE", _vertex)
