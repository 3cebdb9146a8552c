"""Each API's events for a reply, a way to send them, and a stateful stand-in for Claude."""

import asyncio
import json
import struct
import zlib

from aiohttp import web

from tests.servers.chat import completion, error, message

EVENTS, LINES = "text/event-stream", "application/x-ndjson"
AWS_EVENTS = "application/vnd.amazon.eventstream"


async def streamed(call, events, *, kind=EVENTS, gap=0.0, cut=None):
    """Send the events in pieces that split them. `cut` is "drop", "close" or "stall"."""
    answer = web.StreamResponse(headers={"Content-Type": kind})
    await answer.prepare(call.request)
    for event in events:
        framed = _FRAMES[kind](event)
        for piece in (framed[: len(framed) // 2], framed[len(framed) // 2 :]):
            await answer.write(piece)
            await asyncio.sleep(gap / 2)
    if cut in {"drop", "stall"}:
        await asyncio.sleep(0.05 if cut == "drop" else 30)
        call.request.transport.abort()
    return answer


def _server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\r\n" if "type" in event else ""
    ping = "" if "candidates" in event else ": still here\r\n\r\n"  # Gemini sends no comments.
    return f"{ping}{name}data: {json.dumps(event, ensure_ascii=False)}\r\n\r\n".encode()


def _aws_frame(event):
    ((name, content),) = event.items()
    kind = "exception" if name.endswith("Exception") else "event"
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = json.dumps(content).encode()
    prelude = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + headers + body
    return frame + struct.pack(">I", zlib.crc32(frame))


_FRAMES = {
    EVENTS: _server_sent,
    LINES: lambda event: json.dumps(event).encode() + b"\n",
    AWS_EVENTS: _aws_frame,
}


def chat_events(text, thought="", finish_reason="stop", **usage):
    whole = completion("")
    head = whole | {"object": "chat.completion.chunk", "usage": None}
    deltas = [
        {"role": "assistant"},
        {"reasoning_content": thought},
        *({"content": c} for c in text),
    ]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": finish_reason})
    counts = head | {"choices": [], "usage": whole["usage"] | usage}
    return [*(head | {"choices": [choice]} for choice in choices), counts, "[DONE]"]


def message_events(text, thought="", stop_reason="end_turn", **usage):
    begun = message("", None, content=[], usage={"input_tokens": 100, "output_tokens": 1} | usage)
    events = [{"type": "message_start", "message": begun}]
    blocks = [("thinking", thought, {"signature": ""})] if thought else []
    for index, (kind, words, more) in enumerate([*blocks, ("text", text, {})]):
        block = {"type": kind, kind: "", **more}
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        for letter in words:
            delta = {"type": f"{kind}_delta", kind: letter}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    ended = {
        "delta": {"stop_reason": stop_reason},
        "usage": {"output_tokens": 20, "input_tokens": None},
    }
    return [*events, {"type": "message_delta"} | ended, {"type": "message_stop"}]


def response(text, thought="", status="completed", *, part=None, **fields):
    part = part or {"type": "output_text", "text": text, "annotations": []}
    said = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed"}
    summary = [{"type": "summary_text", "text": thought}] if thought else []
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1_700_000_000,
        "model": "mock-1",
        "status": status,
        "output": [
            {"id": "rs_1", "type": "reasoning", "summary": summary},
            said | {"content": [part]},
        ],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": 100,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": 20,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": 120,
        },
    } | fields


def response_events(text, thought="", status="completed", **fields):
    place = {"item_id": "msg_1", "output_index": 1, "content_index": 0, "logprobs": []}
    events = [
        {
            "type": "response.created",
            "response": response("", "", "in_progress", output=[], usage=None),
        },
        *({"type": "response.output_text.delta", "delta": letter} | place for letter in text),
        {"type": f"response.{status}", "response": response(text, thought, status, **fields)},
    ]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def ollama_events(text, thought=""):
    pieces = [{"thinking": thought}, *({"content": letter} for letter in text)]
    counts = {"done_reason": "stop", "prompt_eval_count": 100, "eval_count": 20}
    last = {"model": "mock-1", "message": {"content": ""}, "done": True} | counts
    return [*({"model": "mock-1", "message": piece, "done": False} for piece in pieces), last]


class Claude:
    """A script with a prompt cache, and one model's documented rules for thinking and effort."""

    def __init__(self, thinking=("adaptive",), efforts=("low", "high", "max"), most=128_000):
        self.thinking, self.efforts, self.most = thinking, efforts, most
        self.cache = set()

    def __call__(self, call):
        body = call.body
        thinking, effort = body.get("thinking"), body.get("output_config", {}).get("effort")
        if effort and effort not in self.efforts:
            return error(400, "This model does not support the effort parameter.")
        if thinking and thinking["type"] not in self.thinking:
            return error(400, f"thinking.type.{thinking['type']} is not supported for this model.")
        budget = (thinking or {}).get("budget_tokens")
        if body["max_tokens"] > self.most or (budget and not 1024 <= budget < body["max_tokens"]):
            return error(400, "max_tokens or budget_tokens is out of range.")
        usage = self._usage(body["system"])
        if not body.get("stream"):
            return message("ok", usage={"output_tokens": 20} | usage)
        thought = "Hm." if thinking and thinking["type"] != "disabled" else ""
        return streamed(call, message_events("ok", thought, **usage))

    def _usage(self, system):
        """A system message has 2,000 tokens, and the rest 100."""
        if isinstance(system, str) or "cache_control" not in system[-1]:
            return {"input_tokens": 2100}
        way = "read" if str(system) in self.cache else "creation"
        self.cache.add(str(system))
        return {"input_tokens": 100, f"cache_{way}_input_tokens": 2000}
