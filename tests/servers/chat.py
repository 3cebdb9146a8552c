"""A scripted chat server that speaks OpenAI's and Anthropic's APIs.

    with chat_server(lambda call: '{"answer": "4"}') as server:
        cli("eval", "--model", "openai/mock", "--base-url", server.url, ...)
        assert len(server.calls) == 12

A script returns the reply's text, a whole JSON body, or a `web.Response`. It may be async.
"""

import inspect
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field

from aiohttp import web

from tests.servers.serving import serving


@dataclass
class Call:
    request: web.Request
    body: dict
    number: int  # among all calls, from 1
    attempt: int  # among calls with the same messages, from 1

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


@dataclass
class ChatServer:
    script: object
    url: str = ""
    calls: list = field(default_factory=list)
    attempts: Counter = field(default_factory=Counter)
    in_flight: int = 0
    most_in_flight: int = 0

    async def handle(self, request):
        body = await request.json()
        self.attempts[key := str(body.get("messages"))] += 1
        self.calls.append(call := Call(request, body, len(self.calls) + 1, self.attempts[key]))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            reply = self.script(call)
            reply = await reply if inspect.isawaitable(reply) else reply
        finally:
            self.in_flight -= 1
        if isinstance(reply, str):
            reply = message(reply) if request.path.endswith("/messages") else completion(reply)
        return reply if isinstance(reply, web.StreamResponse) else web.json_response(reply)


@contextmanager
def chat_server(script=lambda call: f"Re: {call.prompt}", ssl_context=None):
    server = ChatServer(script)
    with serving([web.post("/{path:.*}", server.handle)], ssl_context) as address:
        server.url = f"{address}/v1"
        yield server


def completion(text, finish_reason="stop", *, refusal=None, **fields):
    said = {"role": "assistant", "content": text, "refusal": refusal}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1_700_000_000,
        "model": "mock-1",
        "choices": [{"index": 0, "message": said, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    } | fields


def message(text, stop_reason="end_turn", **fields):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "mock-1",
        "content": [{"type": "text", "text": text}],
        "stop_reason": stop_reason,
        "stop_sequence": None,
        "usage": {"input_tokens": 100, "output_tokens": 20},
    } | fields


def error(status, text="It went wrong.", headers=None, **fields):
    return web.json_response({"error": {"message": text, **fields}}, status=status, headers=headers)
