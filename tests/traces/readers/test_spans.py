import json

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.traces.stores import imported, said, sessions_in, write_json, write_lines

ASK = {"role": "user", "parts": [{"type": "text", "content": "Weather?"}]}
CALL = {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "weather"}]}
RESULT = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "Rain"}]}
REPLY = {"role": "assistant", "parts": [{"type": "text", "content": "It rains."}]}
EXPECTED = [("user", "Weather?"), ("assistant", ""), ("tool", "Rain"), ("assistant", "It rains.")]


def usage(sent, received):
    return {"gen_ai.usage.input_tokens": sent, "gen_ai.usage.output_tokens": received}


def chat(history, reply, sent, received):
    messages = {
        "gen_ai.input.messages": json.dumps(history),
        "gen_ai.output.messages": json.dumps([reply]),
    }
    return {"gen_ai.operation.name": "chat"} | messages | usage(sent, received)


@pytest.fixture(scope="module")
def spans():
    """One run as the SDK records it. The agent's span repeats its children's usage."""
    exporter = InMemorySpanExporter()
    provider = TracerProvider(resource=Resource({"service.name": "forecaster"}))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    span = provider.get_tracer("test").start_as_current_span
    tool = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "weather",
        "error.type": "x",
    }
    agent = {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "talk"}
    with span("agent", attributes=agent | usage(30, 7)):
        for own in (chat([ASK], CALL, 10, 3), tool, chat([ASK, CALL, RESULT], REPLY, 20, 4)):
            with span("child", attributes=own):
                pass
    return exporter.get_finished_spans()


def otlp(spans):
    return MessageToDict(encode_spans(spans))


@pytest.mark.parametrize("layout", ["document", "lines", "files", "console", "twice"])
def test_the_sdks_exports_give_one_session_with_usage_counted_once(tmp_path, spans, layout):
    folder = tmp_path / "in"
    if layout == "document":
        write_json(folder / "a.json", otlp(spans))
    elif layout == "files":
        for number, span in enumerate(reversed(spans)):
            write_json(folder / f"{number}.json", otlp([span]))
    elif layout == "console":
        folder.mkdir()
        (folder / "a.json").write_text("\n".join(span.to_json() for span in spans))
    else:
        repeats = 2 if layout == "twice" else 1
        write_lines(folder / "a.jsonl", [otlp([span]) for span in spans] * repeats)
    (session,) = sessions_in(tmp_path, folder)
    assert said(session) == EXPECTED
    assert (session.steps[2].call_step, session.steps[2].is_error) == (1, True)
    assert (session.input_tokens, session.output_tokens) == (30, 7)
    assert session.id == f"{spans[0].context.trace_id:032x}"
    assert (session.run, session.harness) == ("talk", "forecaster")


def flat(number, parent, attributes):
    ids = {"trace_id": "t", "span_id": str(number), "parent_span_id": str(parent)}
    return ids | {
        "name": "x",
        "start_time": number,
        "end_time": number + 0.5,
        "attributes": attributes,
    }


def test_a_model_call_inside_a_tool_inside_a_model_span_is_paid_for_separately(tmp_path):
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "weather"}
    spans = [
        flat(1, 0, chat([ASK], CALL, 10, 1)),
        flat(2, 1, tool),
        flat(3, 2, chat([], REPLY, 200, 2)),
    ]
    assert imported(tmp_path, write_json(tmp_path / "a.json", spans))[0].tokens == 213


def test_openinference_history_is_merged_but_a_user_who_says_yes_twice_is_heard_twice(tmp_path):
    def call(number, texts):
        attributes = {
            "openinference.span.kind": "LLM",
            "llm.output_messages.0.message.content": texts.pop(),
        }
        for index, text in enumerate(texts):
            attributes[f"llm.input_messages.{index}.message.role"] = ("user", "assistant")[
                index % 2
            ]
            attributes[f"llm.input_messages.{index}.message.content"] = text
        return flat(number, 0, attributes)

    talk = ["yes", "Sure?", "yes", "Booked."]
    file = write_json(tmp_path / "a.json", [call(2, talk[:]), call(1, talk[:2])])
    assert [step.text for step in sessions_in(tmp_path, file)[0].steps] == talk


def test_a_jaeger_export_with_gemini_requests_is_read(tmp_path):
    request = {"contents": [{"role": "user", "parts": [{"text": "Weather?"}]}]}
    response = {
        "content": {"role": "model", "parts": [{"function_call": {"name": "weather", "args": {}}}]}
    }
    tags = {
        "gen_ai.request.model": "m",
        "gcp.vertex.agent.llm_request": json.dumps(request),
        "gcp.vertex.agent.llm_response": json.dumps(response),
    }
    span = {
        "traceID": "t",
        "spanID": "1",
        "operationName": "call_llm",
        "startTime": 1.7e15,
        "duration": 9,
    }
    span["tags"] = [{"key": key, "value": value} for key, value in tags.items()]
    (session,) = sessions_in(
        tmp_path, write_json(tmp_path / "a.json", {"data": [{"spans": [span]}]})
    )
    assert (session.steps[0].text, session.steps[1].calls[0].name) == ("Weather?", "weather")
    assert session.started.year == 2023


@pytest.mark.parametrize("nested", [True, False])
def test_langfuse_observations_are_put_in_time_order_whatever_their_input_is(tmp_path, nested):
    def observation(second, kind, given, made, **fields):
        time = f"2025-04-03T10:00:0{second}Z"
        place = {"id": str(second), "traceId": "t", "startTime": time, "endTime": time}
        return place | {"type": kind, "input": given, "output": made, **fields}

    cached = {"input": 5, "input_cached_tokens": 10, "output": 2, "total": 17}
    rows = [
        observation(3, "GENERATION", json.dumps([ASK, CALL, RESULT]), "It rains."),
        observation(2, "TOOL", {"city": "x"}, '"Rain"', name="weather"),
        observation(0, "SPAN", None, None),
        observation(1, "GENERATION", "Weather?", [CALL], usageDetails=cached),
    ]
    export = {"trace": {"id": "t"}, "observations": rows} if nested else rows
    done, store = imported(tmp_path, write_json(tmp_path / "a.json", export))
    assert [said(session) for session in store.traces.sessions()] == [EXPECTED]
    assert (done.formats, done.tokens) == ({"langfuse": 1}, 17)


def test_a_token_total_that_lacks_a_call_is_reported(tmp_path):
    attributes = [chat([ASK], CALL, 10, 3), {"gen_ai.operation.name": "chat"}]
    rows = [
        {"trace_id": "t", "span_id": f"s{n}", "attributes": own} for n, own in enumerate(attributes)
    ]
    done, _ = imported(tmp_path, write_lines(tmp_path / "a.jsonl", rows))
    assert done.notes["model calls with no recorded usage left out of a token total"] == 1


def observations(tmp_path, *rows, **shared):
    """Langfuse observations in time order, each as its type, input, output and other fields."""
    listed = [
        {"id": str(n), "traceId": "t", "startTime": 1.7e9 + n, "type": kind, "name": "weather"}
        | {"input": given, "output": made, **shared, **(more[0] if more else {})}
        for n, (kind, given, made, *more) in enumerate(rows)
    ]
    done, store = imported(tmp_path, write_json(tmp_path / "a.json", {"data": listed}))
    (session,) = store.traces.sessions()
    return session, done.warnings


def test_a_call_that_only_its_tools_span_and_later_prompts_record_counts_once(tmp_path):
    session, warnings = observations(
        tmp_path,
        ("GENERATION", [ASK], None),
        ("TOOL", {"args": [], "kwargs": {}}, "Rain"),
        ("GENERATION", [ASK, CALL, RESULT], [REPLY]),
    )
    assert (said(session), len(session.steps[1].calls), warnings) == (EXPECTED, 1, {})


def test_tool_definitions_named_roles_and_reprs_are_undone(tmp_path):
    definition = {"role": "tool", "content": {"type": "function", "function": {"name": "weather"}}}
    call = "[AIMessage(content='', tool_calls=[{'name': 'weather', 'args': {}, 'id': 'c1'}])]"
    session, warnings = observations(
        tmp_path,
        ("GENERATION", ["role='user' content='Weather?' timer=<T at 0x1>", definition], call),
        ("GENERATION", [ASK, CALL, {"role": "weather", "content": "Rain"}, definition], [REPLY]),
    )
    assert (said(session), warnings) == (EXPECTED, {})


def test_observations_carry_the_ids_and_an_embedding_is_not_the_model(tmp_path):
    session, _ = observations(
        tmp_path,
        ("GENERATION", "x", [0.1], {"model": "text-embedding-3", "usageDetails": {"input": 2}}),
        ("GENERATION", [ASK], [REPLY], {"model": "m", "usage": {"input": 5, "output": 0}}),
        sessionId="talk",
        userId="u",
        release="1.2",
    )
    assert (session.run, session.version, session.entities[0].value) == ("talk", "1.2", "u")
    assert (session.model, session.input_tokens, session.output_tokens) == ("m", 7, None)
    assert len(session.steps) == 2


def test_parallel_runs_of_one_tool_find_their_calls_by_arguments(tmp_path):
    calls = [{"name": "weather", "args": {"city": city}} for city in "AB"]
    session, _ = observations(
        tmp_path,
        ("GENERATION", [ASK], {"role": "assistant", "tool_calls": calls}),
        ("TOOL", "{'city': 'B'}", "Sun"),
        ("TOOL", {"city": "A"}, "Rain"),
    )
    assert [(step.text, step.call_index) for step in session.steps[2:]] == [("Sun", 1), ("Rain", 0)]


@pytest.mark.parametrize(
    "answer",
    ['{"message": "ok", "score": 3}', '{"type": "document", "pages": 3}', '[{"type": "profile"}]'],
)
def test_a_structured_answer_stays_as_the_model_wrote_it(tmp_path, answer):
    session, warnings = observations(tmp_path, ("GENERATION", "Rate it", answer))
    assert (session.steps[1].text, warnings) == (answer, {})


def model_span(container, prompt, answer):
    if container == "otel":
        own = {"openinference.span.kind": "LLM", "input.value": json.dumps(prompt)}
        ids = {"context": {"trace_id": "t", "span_id": "s"}, "name": "llm", "start_time": 1.7e9}
        return ids | {"attributes": own | {"output.value": json.dumps(answer)}}
    if container == "langsmith":
        given = {"inputs": {"messages": prompt}, "outputs": {"output": answer}}
        return {"id": "t", "run_type": "llm"} | given
    ids = {"id": "s", "traceId": "t", "type": "GENERATION", "startTime": 1.7e9}
    return ids | {"input": prompt, "output": answer}


@pytest.mark.parametrize("container", ["otel", "langsmith", "langfuse"])
@pytest.mark.parametrize(
    "answer",
    [
        {"role": "user", "content": "Hi"},
        {"role": "Engineer", "content": "Builds things", "salary": 5},
        {"messages": [{"role": "system", "content": "Be brief."}]},
        [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}],
    ],
)
def test_an_answer_that_looks_like_messages_stays_whole(tmp_path, container, answer):
    span = model_span(container, [{"role": "user", "content": "Write JSON"}], answer)
    done, store = imported(tmp_path, write_lines(tmp_path / "a.jsonl", [span]))
    (session,) = store.traces.sessions()
    assert [step.role for step in session.steps] == ["user", "assistant"]
    assert json.loads(session.steps[1].text) == answer
    assert list(done.warnings) == ["unread payloads, kept as raw text"]


@pytest.mark.parametrize("container", ["otel", "langsmith", "langfuse"])
def test_a_history_before_the_reply_is_no_part_of_it(tmp_path, container):
    span = model_span(container, [{"role": "user", "content": "Weather?"}], [ASK, REPLY])
    done, store = imported(tmp_path, write_lines(tmp_path / "a.jsonl", [span]))
    (session,) = store.traces.sessions()
    assert (said(session), done.warnings) == ([EXPECTED[0], EXPECTED[-1]], {})


@pytest.mark.parametrize("prompt", [{"turns": [{"by": "me"}]}, {"prompts": ["Human: a\nAI: b"]}])
def test_a_payload_of_no_known_shape_is_reported(tmp_path, prompt):
    _, warnings = observations(tmp_path, ("GENERATION", prompt, "Hi"))
    assert list(warnings) == ["unread payloads, kept as raw text"]


@pytest.mark.parametrize("layout", ["flat", "nested", "columns"])
def test_phoenix_keeps_the_kind_beside_the_attributes(tmp_path, layout):
    asked, answered = [{"message.role": "user", "message.content": "Q"}], [{"message.content": "A"}]
    span = {"context": {"trace_id": "t", "span_id": "s"}, "span_kind": "LLM"}
    if layout == "flat":
        names = {"llm.input_messages.0.message.content": "Q", "llm.token_count.prompt": 9}
        span["attributes"] = names | {"llm.output_messages.0.message.content": "A"}
    elif layout == "nested":
        inner = {"input_messages": asked, "output_messages": [{"message": {"content": "A"}}]}
        span["attributes"] = {"llm": inner | {"token_count": {"prompt": 9}}}
    else:
        span = {"context.trace_id": "t", "context.span_id": "s", "span_kind": "LLM"}
        names = {"input_messages": asked, "output_messages": answered, "token_count.prompt": 9}
        span |= {f"attributes.llm.{name}": value for name, value in names.items()}
    (session,) = sessions_in(tmp_path, write_lines(tmp_path / "a.jsonl", [span]))
    assert said(session) == [("user", "Q"), ("assistant", "A")]
    assert (session.input_tokens, session.output_tokens) == (9, None)


def test_the_ai_sdks_own_attributes_are_read(tmp_path):
    model = {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.prompt.messages": json.dumps([{"role": "user", "content": "Weather?"}]),
        "ai.response.toolCalls": json.dumps([{"toolCallId": "c", "toolName": "weather"}]),
        "ai.usage.promptTokens": 4,
        "ai.telemetry.metadata.sessionId": "talk",
    }
    tool = {"ai.operationId": "ai.toolCall", "ai.toolCall.id": "c", "ai.toolCall.result": '"Rain"'}
    file = write_json(tmp_path / "a.json", [flat(1, 0, model), flat(2, 0, tool)])
    (session,) = sessions_in(tmp_path, file)
    assert (said(session), session.input_tokens, session.run) == (EXPECTED[:3], 4, "talk")


def test_a_run_type_that_was_typed_in_capitals_is_still_a_model_call(tmp_path):
    span = model_span("langsmith", [{"role": "user", "content": "Hi"}], "Hello")
    span |= {"run_type": "LLM", "extra": {"metadata": {"ls_model_name": "m-1"}}}
    _, store = imported(tmp_path, write_lines(tmp_path / "a.jsonl", [span]))
    assert [session.model for session in store.traces.sessions()] == ["m-1"]
