import asyncio

import anthropic
import openai
import pydantic
import pytest
from anthropic.types import RawMessageStreamEvent
from msgspec.structs import replace
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import ResponseStreamEvent

from tests.models.exchanges import exchange_of, priced, run
from tests.servers import streams
from tests.servers.chat import chat_server, error
from tests.servers.streams import chat_events, message_events, response_events, streamed
from witnesslab.models.config import Sampling
from witnesslab.models.runner import RunOptions, run_exchange, summarise

pytestmark = pytest.mark.usefixtures("no_waiting")

TEXT, THINKING = '{"a": "é東\u2028"}', Sampling(reasoning_effort="high")
EVENTS = {
    "openai/m": chat_events,
    "openai-responses/m": response_events,
    "anthropic/m": message_events,
    "ollama/m": streams.ollama_events,
}
every_api = pytest.mark.parametrize("model", EVENTS)


def send(call, model, upto=None, **how):
    kind = streams.LINES if model == "ollama/m" else streams.EVENTS
    assert call.body["stream"] is True
    return streamed(call, EVENTS[model](TEXT, "Hm.")[:upto], kind=kind, **how)


def thinking_and_priced(url, model):
    config = priced(url, model)
    return replace(config, sampling=replace(config.sampling, reasoning_effort="high"))


@pytest.mark.parametrize(
    ("events", "kind"),
    [
        (chat_events(TEXT, "Hm.")[:-1], ChatCompletionChunk),
        (message_events(TEXT, "Hm."), RawMessageStreamEvent),
        (response_events(TEXT, "Hm."), ResponseStreamEvent),
    ],
)
def test_the_mocks_events_have_the_sdks_types(events, kind):
    assert len(pydantic.TypeAdapter(list[kind]).validate_python(events)) > len(TEXT)


def test_the_sdks_read_the_same_reply_from_the_mocks_streams():
    def script(call):
        return send(call, "anthropic/m" if "messages" in call.request.path else "openai/m")

    asked = {"model": "m", "messages": [{"role": "user", "content": "q"}], "max_tokens": 9}
    with (
        chat_server(script) as server,
        anthropic.Anthropic(base_url=server.url.removesuffix("/v1"), api_key="k") as claude,
        openai.OpenAI(base_url=server.url, api_key="k") as gpt,
        claude.messages.stream(**asked) as first,
        gpt.chat.completions.stream(**asked) as second,
    ):
        message, completion = first.get_final_message(), second.get_final_completion()
    assert message.content[1].text == completion.choices[0].message.content == TEXT
    assert (message.usage.input_tokens, message.usage.output_tokens) == (100, 20)


@every_api
def test_a_stream_that_outlasts_the_timeout_is_one_call(tmp_path, model):
    exchange = exchange_of(tmp_path, 1)
    with chat_server(lambda call: send(call, model, gap=0.06)) as server:
        summary = run(exchange, server.url, model, THINKING, timeout=0.6)
    reply = exchange.responses()["r0"]
    assert (reply.status, reply.text, reply.reasoning) == ("delivered", TEXT, "Hm.")
    assert (summary.input_tokens, summary.output_tokens, summary.models) == (100, 20, {"mock-1": 1})
    assert (len(server.calls), summary.lost_calls, reply.latency > 0.6) == (1, 0, True)


@every_api
@pytest.mark.parametrize("cut", ["drop", "close", "stall"])
def test_a_stream_cut_midway_is_sent_again_reported_and_held_against_the_cap(tmp_path, model, cut):
    def script(call):
        return send(call, model, 8, cut=cut) if call.number == 1 else send(call, model)

    exchange, options = exchange_of(tmp_path, 1), RunOptions(max_cost=1, timeout=0.5)
    with chat_server(script) as server:
        summary = run_exchange(exchange, thinking_and_priced(server.url, model), options)
    assert (exchange.responses()["r0"].text, exchange.responses()["r0"].attempts) == (TEXT, 2)
    assert (summary.cost, summary.lost_cost, summary.committed) == pytest.approx((0.02, 0.1, 0.12))
    assert "may have been billed: 1. They may add up to $0.1000" in summarise(exchange).notices[0]


def test_streams_cut_before_there_was_a_cap_count_against_a_later_one(tmp_path):
    exchange = exchange_of(tmp_path, 1)
    with chat_server(lambda call: send(call, "openai/m", 8)) as server:
        config = thinking_and_priced(server.url, "openai/m")
        first = run_exchange(exchange, config)
        second = run_exchange(exchange, config, RunOptions(max_cost=0.35))
    assert (first.failed, first.lost_calls, first.lost_cost) == (1, 3, pytest.approx(0.3))
    assert "stream was cut" in first.last_error
    assert (second.stopped_at_cap, len(server.calls)) == (True, 3)


@pytest.mark.parametrize(
    ("model", "event"),
    [
        ("openai/m", {"error": {"code": 502, "message": "Gone."}}),
        ("openai/m", '{"choices": [{"del'),
        ("openai/m", "[DONE]"),
        ("anthropic/m", {"type": "error", "error": {"type": "overloaded_error", "message": "No."}}),
        ("openai-responses/m", {"type": "error", "code": "server_error", "message": "Gone."}),
    ],
)
def test_half_a_reply_before_an_error_is_never_taken_for_the_reply(tmp_path, model, event):
    with chat_server(lambda call: streamed(call, [*EVENTS[model](TEXT)[:6], event])) as server:
        summary = run(exchange_of(tmp_path, 1), server.url, model, THINKING, max_attempts=1)
    assert (summary.failed, summary.lost_calls, summary.lost_cost) == (1, 1, None)


def test_a_finished_reply_is_kept_when_only_its_counts_are_cut_off(tmp_path):
    exchange = exchange_of(tmp_path, 1)
    with chat_server(lambda call: send(call, "openai/m", -2, cut="drop")) as server:
        config = thinking_and_priced(server.url, "openai/m")
        summary = run_exchange(exchange, config, RunOptions(max_cost=1))
    assert (exchange.responses()["r0"].text, len(server.calls)) == (TEXT, 1)
    assert (summary.cost, summary.committed) == (None, pytest.approx(0.1))


@pytest.mark.parametrize(
    ("model", "events"),
    [
        ("openai/m", chat_events("{", finish_reason="length")),
        ("anthropic/m", message_events("{", stop_reason="max_tokens")),
        (
            "openai-responses/m",
            response_events(
                "{", "", "incomplete", incomplete_details={"reason": "max_output_tokens"}
            ),
        ),
    ],
)
def test_a_stream_that_reaches_the_limit_is_truncated_and_final(tmp_path, model, events):
    with chat_server(lambda call: streamed(call, events)) as server:
        assert run(exchange_of(tmp_path, 1), server.url, model, THINKING).truncated == 1
    assert len(server.calls) == 1


def test_short_calls_are_plain_until_one_is_slow(tmp_path):
    async def script(call):
        if call.body.get("stream"):
            return await send(call, "openai/m")
        await asyncio.sleep(5 if call.number == 3 else 0)
        return "ok"

    with chat_server(script) as server:
        assert run(exchange_of(tmp_path, 4), server.url, concurrency=1, timeout=0.5).complete
    assert ["stream" in call.body for call in server.calls] == [False] * 3 + [True] * 2


def test_a_server_that_cannot_stream_is_asked_to_only_once(tmp_path):
    with chat_server(lambda call: error(400) if call.body.get("stream") else "ok") as server:
        summary = run(exchange_of(tmp_path, 3), server.url, sampling=THINKING, concurrency=1)
    assert (summary.delivered, len(server.calls)) == (3, 4)


def test_a_deadline_ends_a_stream_that_still_flows(tmp_path):
    with chat_server(lambda call: send(call, "openai/m", gap=0.1)) as server:
        summary = run(
            exchange_of(tmp_path, 1), server.url, sampling=THINKING, deadline=0.3, max_attempts=1
        )
    assert (summary.failed, summary.lost_calls) == (1, 1)


def test_many_short_streams_each_arrive_without_a_second_attempt(tmp_path):
    """A stream can be read to its end before libcurl's wrapper has let go of its handle."""
    exchange = exchange_of(tmp_path, 300)
    with chat_server(lambda call: send(call, "openai/m")) as server:
        summary = run(exchange, server.url, sampling=THINKING, timeout=10, max_attempts=1)
    assert (summary.delivered, len(server.calls)) == (300, 300)
