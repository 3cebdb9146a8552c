"""Our requests and our mocks' replies, held against the vendors' own SDKs."""

import anthropic
import openai
import pydantic
import pytest
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

from tests.models.exchanges import SCHEMA, exchange_of, run
from tests.servers.chat import chat_server, completion, message
from witnesslab.models.config import DeliveryControls, ModelConfig, Sampling
from witnesslab.models.messages import Usage
from witnesslab.models.runner import run_exchange
from witnesslab.records.errors import InputError

SYSTEM, USER = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "q0"}


def require_fit(body, kind):
    pydantic.TypeAdapter(kind).validate_python(body)
    assert body.keys() <= kind.__required_keys__ | kind.__optional_keys__


def seen(call, *headers):
    return call.request.path, call.body, [call.request.headers[name] for name in headers]


def test_openai_request_equals_the_one_its_sdk_sends(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "billed-project")
    settings = {"temperature": 0.5, "top_p": 0.9, "seed": 3, "reasoning_effort": "low"}
    form = {"name": "reply", "strict": True, "schema": SCHEMA}
    with chat_server() as server, openai.OpenAI(base_url=server.url) as sdk:
        sampling = Sampling(max_tokens=50, extra={"verbosity": "low"}, **settings)
        run(exchange_of(tmp_path, 1), server.url, "openai/gpt-5", sampling)
        sdk.chat.completions.create(
            model="gpt-5",
            messages=[SYSTEM, USER],
            response_format={"type": "json_schema", "json_schema": form},
            max_completion_tokens=50,
            verbosity="low",
            stream=True,
            stream_options={"include_usage": True},
            **settings,
        )
    ours, theirs = (seen(call, "Authorization", "OpenAI-Project") for call in server.calls)
    assert ours == theirs
    require_fit(server.calls[0].body, CompletionCreateParamsStreaming)


def test_anthropic_request_equals_the_one_its_sdk_sends(tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    with chat_server() as server:
        root, sampling = (
            server.url.removesuffix("/v1"),
            Sampling(max_tokens=50, reasoning_effort="low"),
        )
        run(exchange_of(tmp_path, 1), root, "anthropic/claude", sampling)
        with anthropic.Anthropic(base_url=root) as sdk:
            sdk.messages.create(
                model="claude",
                max_tokens=50,
                system=[
                    {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
                ],
                thinking={"type": "adaptive"},
                stream=True,
                messages=[USER],
                output_config={
                    "effort": "low",
                    "format": {"type": "json_schema", "schema": SCHEMA},
                },
            )
    ours, theirs = (seen(call, "Authorization") for call in server.calls)
    versions = [call.request.headers["anthropic-version"] for call in server.calls]
    assert versions == sorted(versions)  # A later SDK may ask for a later version.
    assert ours == theirs
    require_fit(server.calls[0].body, MessageCreateParamsStreaming)


def response_to(reply, folder, model="openai/mock"):
    exchange = exchange_of(folder, 1)
    with chat_server(lambda call: reply) as server:
        run(exchange, server.url, model)
    return exchange.responses()["r0"]


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (completion("a"), "delivered"),
        (completion("a", "length"), "truncated"),
        (completion(None, "content_filter"), "refused"),
        (completion(None, refusal="No."), "refused"),
        (completion(None, "tool_calls"), "malformed"),
    ],
)
def test_openai_stop_reasons(tmp_path, reply, status):
    ChatCompletion.model_validate(reply)
    assert response_to(reply, tmp_path).status == status


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_a_reply_that_arrives_only_as_reasoning_is_kept(tmp_path, field):
    reply = completion(None)
    reply["choices"][0]["message"][field] = '{"answer": "yes"}'
    response = response_to(reply, tmp_path)
    assert (response.text, response.reasoning) == ("", '{"answer": "yes"}')


ANTHROPIC_STOPS = {
    "end_turn": "delivered",
    "stop_sequence": "delivered",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
    "refusal": "refused",
    "schema_enforcement_failed": "malformed",
    "tool_use": "malformed",
    "pause_turn": "malformed",
}


@pytest.mark.parametrize("reason", anthropic.types.StopReason.__args__)
def test_every_stop_reason_in_anthropics_sdk(tmp_path, reason):
    reply = message("a", reason)
    anthropic.types.Message.model_validate(reply)
    response = response_to(reply, tmp_path, "anthropic/mock")
    assert response.status == ANTHROPIC_STOPS.get(reason, "malformed")


def test_anthropic_thinking_is_not_the_reply_and_cached_tokens_are_input(tmp_path):
    blocks = [
        {"type": "thinking", "thinking": "{}", "signature": ""},
        {"type": "text", "text": "a"},
    ]
    usage = {
        "input_tokens": 1,
        "cache_read_input_tokens": 20,
        "cache_creation_input_tokens": 300,
        "output_tokens": 50,
        "output_tokens_details": {"thinking_tokens": 40},
    }
    reply = message("", content=blocks, usage=usage)
    anthropic.types.Message.model_validate(reply)
    response = response_to(reply, tmp_path, "anthropic/mock")
    assert (response.text, response.usage) == ("a", Usage(321, 50, 40, 20, 300))


@pytest.mark.parametrize(
    "counts",
    [
        {"completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 40}},
        {"completion_tokens": 10},
    ],
)
def test_reasoning_counts_as_output_even_if_only_the_total_shows_it(tmp_path, counts):
    reply = completion("a", usage={"prompt_tokens": 5, "total_tokens": 55} | counts)
    ChatCompletion.model_validate(reply)
    assert response_to(reply, tmp_path).usage == Usage(5, 50, 40)


@pytest.mark.parametrize(
    ("provider", "variable"),
    [
        ("google", "GEMINI_API_KEY"),
        ("openrouter", "OPENROUTER_API_KEY"),
        ("vllm", "VLLM_API_KEY"),
        ("llama.cpp", "LLAMA_API_KEY"),
    ],
)
def test_compatible_providers_get_their_own_key_and_the_older_limit_field(
    tmp_path, monkeypatch, provider, variable
):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-them")
    monkeypatch.setenv(variable, "their-key")
    with chat_server() as server:
        run(exchange_of(tmp_path, 1), server.url, f"{provider}/org/m", Sampling(max_tokens=9))
    body, headers = server.calls[0].body, server.calls[0].request.headers
    assert (body["model"], body["max_tokens"]) == ("org/m", 9)
    assert headers["Authorization"] == "Bearer their-key"
    assert body.get("provider") == (
        {"require_parameters": True} if provider == "openrouter" else None
    )
    uncompressed = [{"id": "context-compression", "enabled": False}]
    assert body.get("plugins") == (uncompressed if provider == "openrouter" else None)


@pytest.mark.parametrize(
    ("model", "sampling", "cause"),
    [
        ("anthropic/m", Sampling(seed=1), "no seed"),
        ("openai/m", Sampling(extra={"n": 5}), "can't set n"),
        ("openai/m", Sampling(temperature=1, extra={"temperature": 0}), "can't set temperature"),
    ],
)
def test_a_setting_that_cannot_be_sent_is_refused(tmp_path, model, sampling, cause):
    with chat_server() as server, pytest.raises(InputError, match=cause):
        run(exchange_of(tmp_path, 1), server.url, model, sampling)


def test_no_schema_is_sent_to_a_server_declared_without_structured_output(tmp_path):
    with chat_server() as server:
        controls = DeliveryControls(structured_output=False)
        config = ModelConfig("vllm/m", "m", "witnesslab", server.url, delivery_controls=controls)
        run_exchange(exchange_of(tmp_path, 1), config)
    assert server.calls[0].body == {"model": "m", "messages": [SYSTEM, USER]}
