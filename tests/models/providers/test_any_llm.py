"""Each cloud's SDK, pointed at our mock, with metadata look-ups off."""

import json

import pytest

from tests.models.exchanges import SCHEMA, all_text, exchange_of, run
from tests.servers.chat import chat_server, completion, error
from tests.servers.streams import AWS_EVENTS, EVENTS, chat_events, streamed
from witnesslab.models.config import Sampling
from witnesslab.models.messages import Usage
from witnesslab.records.errors import InputError

pytest.importorskip("any_llm")
pytestmark = pytest.mark.usefixtures("no_waiting")

KEY = "planted-cloud-key-123"
REPLIES = {
    "azure/deployment": completion("a", "length"),
    "bedrock/anthropic.claude-3-5-haiku": {
        "output": {"message": {"role": "assistant", "content": [{"text": "a"}]}},
        "stopReason": "max_tokens",
        "usage": {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120},
    },
    "vertex/gemini-test": {
        "candidates": [{"content": {"parts": [{"text": "a"}]}, "finishReason": "MAX_TOKENS"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20},
    },
}


@pytest.fixture(autouse=True)
def clouds(only_our_servers, monkeypatch, tmp_path):
    from google.oauth2.credentials import Credentials

    monkeypatch.setattr("google.auth.default", lambda **_: (Credentials(KEY), "project"))
    variables = {
        "AZURE_OPENAI_API_KEY": KEY,
        "AWS_SESSION_TOKEN": KEY,
        "AWS_ACCESS_KEY_ID": "test-id",
        "AWS_SECRET_ACCESS_KEY": "test-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": tmp_path / "absent",
        "AWS_SHARED_CREDENTIALS_FILE": tmp_path / "absent",
        "GOOGLE_CLOUD_PROJECT": "project",
        "GOOGLE_CLOUD_LOCATION": "us-central1",
        "NO_GCE_CHECK": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, str(value))


@pytest.mark.parametrize("model", REPLIES)
def test_settings_go_out_and_the_stop_reason_and_usage_come_back(tmp_path, model):
    exchange, sampling = exchange_of(tmp_path, 1), Sampling(temperature=0.25, max_tokens=777)
    with chat_server(lambda call: error(503) if call.number == 1 else REPLIES[model]) as server:
        run(exchange, server.url.removesuffix("/v1"), model, sampling)
    response, sent = exchange.responses()["r0"], str(server.calls[-1].body)
    assert (response.status, response.text, response.usage) == ("truncated", "a", Usage(100, 20))
    assert response.attempts == len(server.calls) == 2
    assert all(part in sent for part in ("0.25", "777", "Be brief.", str(SCHEMA["properties"])))


@pytest.mark.parametrize("model", REPLIES)
def test_a_bad_key_stops_the_run(tmp_path, model):
    with (
        chat_server(lambda call: error(401)) as server,
        pytest.raises(InputError, match="refused the API key"),
    ):
        run(exchange_of(tmp_path, 1), server.url.removesuffix("/v1"), model)
    assert len(server.calls) == 1


@pytest.mark.parametrize("model", REPLIES)
def test_an_echoed_credential_is_not_stored(tmp_path, model):
    def echo(call):
        return error(500, f"You sent {dict(call.request.headers)}")

    with chat_server(echo) as server:
        url = server.url.removesuffix("/v1")
        assert run(exchange_of(tmp_path, 1), url, model, max_attempts=1).failed
    assert KEY in str(server.calls[0].request.headers)
    assert KEY not in all_text(tmp_path)


def test_a_seed_that_bedrock_would_drop_is_refused(tmp_path):
    with chat_server() as server, pytest.raises(InputError, match="no seed"):
        run(exchange_of(tmp_path, 1), server.url, "bedrock/m", Sampling(seed=1))


def _delta(**delta):
    return {"contentBlockDelta": {"contentBlockIndex": 0, "delta": delta}}


def _gemini(text, **more):
    return {"candidates": [{"content": {"parts": [{"text": text}]}, **more}]}


CONVERSE = [
    _delta(reasoningContent={"text": "Hm."}),
    _delta(text="a"),
    _delta(text="b"),
    {"messageStop": {"stopReason": "end_turn"}},
    {"metadata": {"usage": {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120}}},
]
COUNTS = {"usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 20}}
STREAMS = {
    "azure/deployment": (chat_events("ab"), EVENTS),
    "bedrock/anthropic.claude-opus-5-6": (CONVERSE, AWS_EVENTS),
    "vertex/gemini-3.8-flash": (
        [_gemini("a"), _gemini(""), _gemini("b", finishReason="STOP") | COUNTS],
        EVENTS,
    ),
}
HIGH = Sampling(reasoning_effort="high")


@pytest.mark.parametrize("cut", ["drop", "close"])
@pytest.mark.parametrize("model", STREAMS)
def test_a_long_call_is_streamed_and_a_cut_stream_is_counted(tmp_path, model, cut):
    def script(call):
        if call.number == 1:
            return streamed(call, events[:2], kind=kind, cut=cut)
        return streamed(call, events, kind=kind)

    exchange, (events, kind) = exchange_of(tmp_path, 1), STREAMS[model]
    with chat_server(script) as server:
        summary = run(exchange, server.url.removesuffix("/v1"), model, HIGH)
    response = exchange.responses()["r0"]
    assert (response.status, response.text, response.usage) == ("delivered", "ab", Usage(100, 20))
    assert (summary.lost_calls, len(server.calls)) == (1, 2)


@pytest.mark.parametrize("fault", ["throttlingException", "modelStreamErrorException"])
def test_an_exception_inside_bedrocks_stream_is_retried(tmp_path, fault):
    def script(call):
        broken = [*CONVERSE[:2], {fault: {"message": "Try again."}}]
        return streamed(call, broken if call.number == 1 else CONVERSE, kind=AWS_EVENTS)

    with chat_server(script) as server:
        summary = run(exchange_of(tmp_path, 1), server.url, "bedrock/qwen.qwen3-32b-v1:0", HIGH)
    assert (summary.delivered, summary.lost_calls) == (1, 1)


@pytest.mark.parametrize(
    ("name", "own", "effort"),
    [
        (
            "global.anthropic.claude-opus-5-6",
            {"thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}},
            None,
        ),
        (
            "us.anthropic.claude-haiku-4-5-20251001-v1:0",
            {"thinking": {"type": "enabled", "budget_tokens": 32_000}},
            None,
        ),
        ("openai.gpt-oss-120b-1:0", {"reasoning_effort": "high"}, None),
        ("qwen.qwen3-32b-v1:0", None, "high"),
    ],
)
def test_bedrock_gets_the_schema_and_the_effort_without_a_tool(tmp_path, name, own, effort):
    with chat_server(lambda call: streamed(call, CONVERSE, kind=AWS_EVENTS)) as server:
        assert run(exchange_of(tmp_path, 1), server.url, f"bedrock/{name}", HIGH).delivered
    body = server.calls[0].body
    form = body["outputConfig"]
    assert json.loads(form["textFormat"]["structure"]["jsonSchema"]["schema"]) == SCHEMA
    assert (body.get("additionalModelRequestFields"), form.get("effort")) == (own, effort)
    assert "toolConfig" not in body
    assert ("cachePoint" in body["system"][-1]) == ("claude" in name)


def test_a_bedrock_model_without_structured_output_answers_through_a_tool(tmp_path):
    used = {"toolUse": {"toolUseId": "1", "name": "reply", "input": {"answer": "yes"}}}
    reply = {
        "output": {"message": {"role": "assistant", "content": [used]}},
        "stopReason": "tool_use",
        "usage": {"inputTokens": 5, "outputTokens": 20, "cacheReadInputTokens": 95},
    }
    exchange = exchange_of(tmp_path, 1)
    with chat_server(lambda call: reply) as server:
        run(exchange, server.url, "bedrock/amazon.nova-pro-v1:0")
    response = exchange.responses()["r0"]
    assert (response.status, response.text) == ("delivered", '{"answer":"yes"}')
    assert response.usage == Usage(100, 20, None, 95)
