"""The calls of each provider's batch API."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any, Generic, Protocol, TypeVar
from urllib.parse import quote

import msgspec

from witnesslab.models.batches.submissions import Submission
from witnesslab.models.failures import CallError, Cause
from witnesslab.models.providers.client import Client
from witnesslab.models.providers.transfers import Upload

T = TypeVar("T")

# Listings are read back to this long before a submission, in case our clock is ahead.
_CLOCK_ALLOWANCE = 24 * 3600


class FinishedBatch(msgspec.Struct, frozen=True):
    result_paths: list[str]
    problem: str | None = None  # why the batch as a whole was not run


class Service(Protocol):
    async def stage(self, content: bytes, token: str, path: str) -> bytes:
        """The body that creates the batch. Nothing is billed yet, so this may be repeated."""

    async def create(self, body: bytes) -> str: ...

    async def candidates(self, submission: Submission) -> list[str]:
        """The batches that may be this submission, whose answer we never saw."""

    async def ended(self, batch_id: str) -> FinishedBatch | None:
        """None while the batch is still running."""


class _Created(msgspec.Struct):
    id: str


class _Page(msgspec.Struct, Generic[T]):
    data: list[T]
    has_more: bool = False


class _OpenAIBatch(msgspec.Struct):
    id: str
    status: str
    created_at: float
    metadata: dict[str, str] | None = None
    output_file_id: str | None = None
    error_file_id: str | None = None
    errors: Any = None


class OpenAIService:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def stage(self, content: bytes, token: str, path: str) -> bytes:
        form = Upload({"purpose": "batch"}, f"witnesslab-{token}.jsonl", content)
        file = _read(await self._client.send("/files", form), _Created)
        window = {"endpoint": f"/v1{path}", "completion_window": "24h"}
        marked = {"input_file_id": file.id, "metadata": {"witnesslab": token}}
        return msgspec.json.encode(window | marked)

    async def create(self, body: bytes) -> str:
        return _read(await self._client.send("/batches", body), _Created).id

    async def candidates(self, submission: Submission) -> list[str]:
        async for batch in _listed(self._client, "/batches", "after", _Page[_OpenAIBatch]):
            if (batch.metadata or {}).get("witnesslab") == submission.token:
                return [batch.id]
            if batch.created_at < submission.planned_at - _CLOCK_ALLOWANCE:
                break
        return []

    async def ended(self, batch_id: str) -> FinishedBatch | None:
        batch = _read(await self._client.send(f"/batches/{_part(batch_id)}"), _OpenAIBatch)
        if batch.status not in {"completed", "failed", "expired", "cancelled"}:
            return None
        files = filter(None, (batch.output_file_id, batch.error_file_id))
        problem = msgspec.json.encode(batch.errors).decode() if batch.status == "failed" else None
        return FinishedBatch([f"/files/{_part(file)}/content" for file in files], problem)


class _AnthropicBatch(msgspec.Struct):
    id: str
    processing_status: str
    created_at: datetime
    request_counts: dict[str, int]


class AnthropicService:
    _PATH = "/v1/messages/batches"

    def __init__(self, client: Client) -> None:
        self._client = client

    async def stage(self, content: bytes, token: str, path: str) -> bytes:
        return content

    async def create(self, body: bytes) -> str:
        return _read(await self._client.send(self._PATH, body), _Created).id

    async def candidates(self, submission: Submission) -> list[str]:
        """These batches carry no metadata, so only their results can show which one is ours."""
        found = []
        async for batch in _listed(self._client, self._PATH, "after_id", _Page[_AnthropicBatch]):
            if batch.created_at.timestamp() < submission.planned_at - _CLOCK_ALLOWANCE:
                break
            if sum(batch.request_counts.values()) == len(submission.request_ids):
                found.append(batch.id)
        return found

    async def ended(self, batch_id: str) -> FinishedBatch | None:
        # Not its `results_url`: the key goes only to the address that the user named.
        path = f"{self._PATH}/{_part(batch_id)}"
        batch = _read(await self._client.send(path), _AnthropicBatch)
        return FinishedBatch([f"{path}/results"]) if batch.processing_status == "ended" else None


SERVICES: dict[str, type[OpenAIService] | type[AnthropicService]] = {
    "openai": OpenAIService,
    "anthropic": AnthropicService,
}

_Batch = TypeVar("_Batch", _OpenAIBatch, _AnthropicBatch)


async def _listed(
    client: Client, path: str, cursor: str, kind: type[_Page[_Batch]]
) -> AsyncIterator[_Batch]:
    """The account's batches, newest first."""
    after = ""
    while True:
        page = _read(await client.send(f"{path}?limit=100{after}"), kind)
        for batch in page.data:
            yield batch
        if not (page.has_more and page.data):
            return
        after = f"&{cursor}={_part(page.data[-1].id)}"


def _part(identifier: str) -> str:
    return quote(identifier, safe="")


def _read(content: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        message = f"The batch API's answer can't be read: {error}."
        raise CallError(Cause.TRANSIENT, message, maybe_billed=True) from None
