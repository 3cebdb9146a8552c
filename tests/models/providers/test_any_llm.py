"""Each cloud's SDK, pointed at our mock, with metadata look-ups off."""

import pytest

from tests.models.exchanges import SCHEMA, all_text, exchange_of, run
from tests.servers.chat import chat_server, completion, error
from witnesslab.models.config import Sampling
from witnesslab.models.messages import Usage
from witnesslab.records.errors import InputError

pytest.importorskip("any_llm")
pytestmark = pytest.mark.usefixtures("no_waiting")

KEY = "planted-cloud-key-123"
REPLIES = {
    "azure/deployment": completion("a", "length"),
    "bedrock/anthropic.claude-test": {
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
