"""A stateful server for OpenAI's and Anthropic's batch APIs."""

import inspect
import json
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from tests.servers.chat import completion, message
from tests.servers.serving import serving

PAGE = 2  # so that listings have several pages


@dataclass
class Batch:
    id: str
    entries: list
    metadata: dict | None = None
    created: float = field(default_factory=time.time)
    polls: int = 0
    rejected: bool = False


@dataclass
class BatchServer:
    """`script(body)` gives a reply's text, an HTTP status, "expired", or None for no result."""

    script: object
    url: str = ""
    polls_needed: int = 2
    queue_limit: int = 10**9
    after_creating: object = lambda batch: None  # may return a response to send instead
    files: dict = field(default_factory=dict)
    batches: list = field(default_factory=list)

    def add(self, entries, metadata=None):
        self.batches.append(batch := Batch(f"batch_{len(self.batches)}", entries, metadata))
        batch.rejected = len(entries) > self.queue_limit
        return batch

    def routes(self):
        return [
            web.post("/v1/files", self.upload),
            web.get("/v1/files/{batch}.{part}/content", self.download),
            web.get("/v1/messages/batches/{batch}/results", self.results),
            *(
                route
                for path in ("/v1/batches", "/v1/messages/batches")
                for route in (
                    web.post(path, self.create),
                    web.get(path, self.listing),
                    web.get(path + "/{batch}", self.poll),
                )
            ),
        ]

    async def upload(self, request):
        form = await request.post()
        assert form["purpose"] == "batch"
        assert form["file"].filename.endswith(".jsonl")
        with form["file"].file as file:
            self.files[name := f"file-{len(self.files)}"] = [json.loads(line) for line in file]
        about = {"bytes": 1, "created_at": 1, "filename": "f", "status": "processed"}
        return web.json_response({"id": name, "object": "file", "purpose": "batch"} | about)

    async def create(self, request):
        body = await request.json()
        entries = body.get("requests") or self.files[body["input_file_id"]]
        batch = self.add(entries, body.get("metadata"))
        instead = self.after_creating(batch)
        instead = await instead if inspect.isawaitable(instead) else instead
        return web.json_response(self._view(request, batch)) if instead is None else instead

    async def listing(self, request):
        views = [self._view(request, batch) for batch in reversed(self.batches)]
        after = request.query.get("after_id" if "messages" in request.path else "after")
        if after:
            views = views[[view["id"] for view in views].index(after) + 1 :]
        ends = {"first_id": None, "last_id": views[:PAGE][-1]["id"] if views else None}
        return web.json_response({"data": views[:PAGE], "has_more": len(views) > PAGE} | ends)

    async def poll(self, request):
        batch = self._named(request)
        batch.polls += 1
        return web.json_response(self._view(request, batch))

    async def download(self, request):
        entries = self._named(request).entries
        lines = [openai_result(e["custom_id"], self.script(e["body"])) for e in entries]
        wanted = request.match_info["part"] == "output"
        return _lines(line for line in lines if line and _succeeded(line) == wanted)

    async def results(self, request):
        entries = self._named(request).entries
        return _lines(anthropic_result(e["custom_id"], self.script(e["params"])) for e in entries)

    def _named(self, request):
        return next(batch for batch in self.batches if batch.id == request.match_info["batch"])

    def _view(self, request, batch):
        ended = batch.polls >= self.polls_needed
        if "messages" in request.path:
            moment = datetime.fromtimestamp(batch.created, UTC).isoformat()
            counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
            return {
                "id": batch.id,
                "type": "message_batch",
                "processing_status": "ended" if ended else "in_progress",
                "created_at": moment,
                "expires_at": moment,
                "request_counts": counts
                | {"succeeded" if ended else "processing": len(batch.entries)},
                "results_url": f"{self.url}/messages/batches/{batch.id}/results" if ended else None,
            }
        view = {
            "id": batch.id,
            "object": "batch",
            "endpoint": "/v1/chat/completions",
            "input_file_id": "file-0",
            "completion_window": "24h",
            "created_at": int(batch.created),
            "metadata": batch.metadata,
            "status": "in_progress",
        }
        if batch.rejected:
            problem = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached."}
            return view | {"status": "failed", "errors": {"object": "list", "data": [problem]}}
        files = {"output_file_id": f"{batch.id}.output", "error_file_id": f"{batch.id}.error"}
        return view | files | {"status": "completed"} if ended else view


def openai_result(custom_id, outcome):
    line = {"id": "batch_req_1", "custom_id": custom_id, "response": None, "error": None}
    if outcome is None:
        return None
    if outcome == "expired":
        return line | {"error": {"code": "batch_expired", "message": "It was not run in time."}}
    if isinstance(outcome, int):
        return line | {"response": {"status_code": outcome, "body": {"error": {"message": "No."}}}}
    return line | {"response": {"status_code": 200, "body": completion(outcome)}}


def anthropic_result(custom_id, outcome):
    if outcome is None:
        return None
    if outcome == "expired":
        result = {"type": "expired"}
    elif isinstance(outcome, int):
        error = {"type": "error", "error": {"type": "api_error", "message": "No."}}
        result = {"type": "errored", "error": error}
    else:
        result = {"type": "succeeded", "message": message(outcome)}
    return {"custom_id": custom_id, "result": result}


def _succeeded(line):
    return bool(line["response"]) and line["response"]["status_code"] == 200


def _lines(lines):
    """In reverse, since providers promise no order."""
    return web.Response(text="".join(json.dumps(line) + "\n" for line in [*lines][::-1] if line))


@contextmanager
def batch_server(script=lambda body: f"Re: {body['messages'][-1]['content']}", **settings):
    server = BatchServer(script, **settings)
    with serving(server.routes()) as address:
        server.url = f"{address}/v1"
        yield server
