"""Writes one conversation as each SDK does, and wraps it as each container does.

A turn is `("user", text)` or `("assistant", text, calls)`, and a call is `(id, name, arguments,
result)`. A shape gives a turn's own messages, and then the messages that carry its results.
"""

import json

import polars as pl

from tests.traces.stores import write_json, write_lines


def texts(text, kind="text", field="text"):
    return [{"type": kind, field: text}] if text else []


def function_calls(calls):
    return [
        {"id": key, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        for key, name, given, _ in calls
    ]


def openai_chat(role, text, calls=()):
    message = {"role": role, "content": text or None, "tool_calls": function_calls(calls)}
    return [message], [{"role": "tool", "tool_call_id": c[0], "content": c[3]} for c in calls]


def openai_responses(role, text, calls=()):
    content = texts(text, "input_text" if role == "user" else "output_text")
    items = [{"type": "message", "role": role, "content": content}] if text else []
    items += [
        {"type": "function_call", "call_id": key, "name": name, "arguments": json.dumps(given)}
        for key, name, given, _ in calls
    ]
    return items, [{"type": "function_call_output", "call_id": c[0], "output": c[3]} for c in calls]


def tool_uses(calls):
    return [{"type": "tool_use", "id": c[0], "name": c[1], "input": c[2]} for c in calls]


def together(role, field, blocks):
    return [{"role": role, field: blocks}] if blocks else []


def anthropic(role, text, calls=()):
    results = [{"type": "tool_result", "tool_use_id": c[0], "content": texts(c[3])} for c in calls]
    own = together(role, "content", texts(text) + tool_uses(calls))
    return own, together("user", "content", results)


def gemini(role, text, calls=()):
    parts = [{"text": text}] if text else []
    parts += [{"functionCall": {"name": c[1], "args": c[2]}} for c in calls]
    results = [{"functionResponse": {"name": c[1], "response": {"output": c[3]}}} for c in calls]
    own = together("user" if role == "user" else "model", "parts", parts)
    return own, together("user", "parts", results)


def gemini_dump(role, text, calls=()):
    """`model_dump` writes every field of a part, nearly all as null."""
    blank = dict.fromkeys(["text", "thought", "inline_data", "function_call", "function_response"])
    names = {"functionCall": "function_call", "functionResponse": "function_response"}
    return [
        [
            one
            | {"parts": [blank | {names.get(k, k): v for k, v in p.items()} for p in one["parts"]]}
            for one in messages
        ]
        for messages in gemini(role, text, calls)
    ]


def bedrock(role, text, calls=()):
    blocks = [{"text": text}] if text else []
    blocks += [{"toolUse": {"toolUseId": c[0], "name": c[1], "input": c[2]}} for c in calls]
    results = [{"toolResult": {"toolUseId": c[0], "content": [{"text": c[3]}]}} for c in calls]
    return together(role, "content", blocks), together("user", "content", results)


def langchain(role, text, calls=()):
    """Over Anthropic's models, a call stands in the content and under `tool_calls` too."""
    listed = [{"type": "tool_call", "id": c[0], "name": c[1], "args": c[2]} for c in calls]
    content = texts(text) + tool_uses(calls) if calls else text
    own = {"type": "human" if role == "user" else "ai", "content": content, "tool_calls": listed}
    return [own], [{"type": "tool", "tool_call_id": c[0], "content": c[3]} for c in calls]


def langchain_dicts(*turn):
    return [[{"type": one["type"], "data": one} for one in part] for part in langchain(*turn)]


def langchain_dumpd(role, text, calls=()):
    def dumped(name, **fields):
        path = ["langchain", "schema", "messages", name]
        return {"lc": 1, "type": "constructor", "id": path, "kwargs": fields}

    name = "HumanMessage" if role == "user" else "AIMessageChunk"
    own = dumped(name, content=text, additional_kwargs={"tool_calls": function_calls(calls)})
    return [own], [dumped("ToolMessage", content=c[3], tool_call_id=c[0]) for c in calls]


def ai_sdk(role, text, calls=()):
    def part(kind, call, **fields):
        return {"type": kind, "toolCallId": call[0], "toolName": call[1], **fields}

    blocks = texts(text) + [part("tool-call", c, input=c[2]) for c in calls]
    results = [part("tool-result", c, output={"type": "text", "value": c[3]}) for c in calls]
    return together(role, "content", blocks), together("tool", "content", results)


def ai_sdk_ui(role, text, calls=()):
    tools = [
        {"type": f"tool-{name}", "toolCallId": key, "state": "output-available"}
        | {"input": given, "output": result}
        for key, name, given, result in calls
    ]
    return together(role, "parts", [{"type": "step-start"}, *texts(text), *tools]), []


def gen_ai(role, text, calls=()):
    parts = [{"type": "tool_call", "id": c[0], "name": c[1], "arguments": c[2]} for c in calls]
    results = [{"type": "tool_call_response", "id": c[0], "response": c[3]} for c in calls]
    own = together(role, "parts", texts(text, field="content") + parts)
    return own, together("tool", "parts", results)


def pydantic_ai(role, text, calls=()):
    def part(kind, call, **fields):
        return {"part_kind": kind, "tool_call_id": call[0], "tool_name": call[1], **fields}

    said = [{"part_kind": "user-prompt" if role == "user" else "text", "content": text}]
    parts = said + [part("tool-call", c, args=json.dumps(c[2])) for c in calls]
    results = [part("tool-return", c, content=c[3]) for c in calls]
    own = {"kind": "request" if role == "user" else "response", "parts": parts}
    return [own], [{"kind": "request", "parts": results}] if results else []


SHAPES = [
    *(openai_chat, openai_responses, anthropic, gemini, gemini_dump, bedrock),
    *(langchain, langchain_dicts, langchain_dumpd, ai_sdk, ai_sdk_ui, gen_ai, pydantic_ai),
]
# The request and the response that hold a shape's messages, where its SDK has its own.
ENVELOPES = {
    openai_chat: ("messages", lambda own: {"choices": [{"index": 0, "message": own[0]}]}),
    openai_responses: ("input", lambda own: {"object": "response", "output": own}),
    anthropic: ("messages", lambda own: own[0] | {"type": "message"}),
    gemini: ("contents", lambda own: {"candidates": [{"content": own[0]}]}),
    bedrock: ("messages", lambda own: {"output": {"message": own[0]}}),
    langchain_dumpd: ("messages", lambda own: {"generations": [[{"text": "", "message": own[0]}]]}),
}


def messages_of(shape, turns):
    return [message for turn in turns for part in shape(*turn) for message in part]


def events_of(shape, turns, tool_spans):
    """What a tracer sees: `(name of the tool or None, call id, input, output)` in time order."""
    field, response = ENVELOPES.get(shape, ("messages", lambda own: own))
    for number, turn in enumerate(turns):
        if turn[0] == "assistant":
            request = {"model": "m", field: messages_of(shape, turns[:number])}
            yield None, None, request, response(shape(*turn)[0])
            for key, name, given, result in turn[2] if tool_spans else ():
                yield name, key if tool_spans == "with ids" else None, given, result


def timed(events):
    for number, event in enumerate(events):
        yield str(number), 1_700_000_000 + 2 * number, 1_700_000_001 + 2 * number, *event


def record(folder, shape, turns, _):
    return write_lines(folder / "a.jsonl", [{"id": "t", "messages": messages_of(shape, turns)}])


def bare_list(folder, shape, turns, _):
    return write_json(folder / "a.json", messages_of(shape, turns))


def parquet(folder, shape, turns, _):
    folder.mkdir(exist_ok=True)
    rows = {"id": ["t"], "messages": [json.dumps(messages_of(shape, turns))]}
    pl.DataFrame(rows).write_parquet(folder / "a.parquet")
    return folder / "a.parquet"


def langfuse(folder, *conversation):
    rows = [
        {"id": key, "traceId": "t", "startTime": start, "endTime": end, "name": tool or "chat"}
        | {"type": "TOOL" if tool else "GENERATION", "input": json.dumps(given), "output": made}
        | {"metadata": {"attributes": {"gen_ai.tool.call.id": call_id}}}
        for key, start, end, tool, call_id, given, made in timed(events_of(*conversation))
    ]
    return write_json(folder / "a.json", {"trace": {"id": "t"}, "observations": rows[::-1]})


def otel(folder, *conversation):
    spans = []
    for key, start, end, tool, call_id, given, made in timed(events_of(*conversation)):
        attributes = {
            "openinference.span.kind": "TOOL" if tool else "LLM",
            "tool_call.id": call_id,
            "input.value": json.dumps(given),
            "output.value": made if tool else json.dumps(made),
        }
        pairs = [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items() if v]
        times = {"startTimeUnixNano": f"{start}000000000", "endTimeUnixNano": f"{end}000000000"}
        name = f"tool.{tool}" if tool else "chat"
        spans.append({"traceId": "t", "spanId": key, "name": name, "attributes": pairs} | times)
    return write_json(folder / "a.json", {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})


def langsmith(folder, *conversation):
    runs = [
        {"id": key, "name": tool or "chat", "run_type": "tool" if tool else "llm"}
        | {"start_time": start, "end_time": end, "inputs": given}
        | {"outputs": made if isinstance(made, dict) else {"output": made}}
        for key, start, end, tool, _, given, made in timed(events_of(*conversation))
    ]
    return write_lines(folder / "a.jsonl", [{"id": "t", "run_type": "chain", "child_runs": runs}])


CONTAINERS = [record, bare_list, parquet, langfuse, otel, langsmith]
