"""Azure OpenAI, Bedrock and Vertex AI, through any-llm-sdk and each cloud's own credentials."""

import asyncio
import inspect
import logging
import os
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import msgspec

from witnesslab.models.credentials import Redactor, split_url
from witnesslab.models.failures import CallError, Cause, http_failure, timed_out
from witnesslab.models.messages import Request, Response
from witnesslab.models.options import MAX_CONCURRENCY
from witnesslab.models.providers import Call, Connection
from witnesslab.models.providers.compatible import chat_body, read_completion
from witnesslab.models.providers.http import api_key, full_url
from witnesslab.models.settings import ModelConfig, keys_in_environment
from witnesslab.records.errors import InputError
from witnesslab.records.plugins import require_extra


@dataclass(frozen=True)
class CloudProvider:
    name: str  # in any-llm
    sdk: str  # the module that any-llm needs for it
    price_list: str
    url_variable: str
    client_arguments: Callable[[str | None, float], dict[str, Any]]  # from the URL and timeout
    dropped: tuple[str, ...] = ()  # settings that any-llm would accept, and then not send

    def url_from_environment(self) -> str | None:
        return os.environ.get(self.url_variable) or None

    def connect(self, config: ModelConfig, timeout: float) -> Connection:
        require_extra("any-llm", "any_llm", self.sdk)
        if dropped := [name for name in self.dropped if getattr(config.sampling, name) is not None]:
            raise InputError(f"{config.provider} has no {dropped[0]}. Remove that setting.")
        url, key = full_url(config, self.url_from_environment()), api_key(config, ())
        destination, secrets = split_url(url, keys_in_environment()) if url else (self.name, [])
        mask, body = Redactor([*secrets, key or "", *keys_in_environment()]), chat_body(config)

        @asynccontextmanager
        async def opened() -> AsyncIterator[Call]:
            # boto3 blocks, and the loop's own pool would allow only a few calls at once.
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(MAX_CONCURRENCY))
            try:
                client = self._client(url, key, timeout)
            except Exception as error:
                raise InputError(mask(f"{config.model} can't be reached: {error}")) from None

            async def call(request: Request) -> Response:
                try:
                    async with asyncio.timeout(timeout):
                        fields = msgspec.json.decode(msgspec.json.encode(body(request)))
                        completion = await client.acompletion(**fields)
                except TimeoutError:
                    raise timed_out(timeout) from None
                except Exception as error:
                    raise _failure(getattr(error, "original_exception", None) or error) from None
                return read_completion(request.id, completion.model_dump_json().encode())

            try:
                yield call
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
    if any(word in names for word in ("Connect", "Timeout", "Transport", "Payload", "HTTPClient")):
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
        "http_options": {"base_url": url, "timeout": round(1000 * timeout)},
        "project": os.environ.get("GOOGLE_CLOUD_PROJECT"),
        "location": os.environ.get("GOOGLE_CLOUD_LOCATION"),
        "max_retries": 0,
    }


AZURE = CloudProvider("azureopenai", "openai", "azure", "AZURE_OPENAI_ENDPOINT", _azure)
BEDROCK = CloudProvider(
    "bedrock", "boto3", "aws", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", _bedrock, dropped=("seed",)
)
VERTEX = CloudProvider("vertexai", "google", "google", "VERTEXAI_API_BASE", _vertex)
