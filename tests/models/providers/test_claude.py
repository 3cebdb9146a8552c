from typing import get_args

import pytest
from anthropic.types import Model
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from msgspec.structs import replace

from tests.models.exchanges import SCHEMA, exchange_of, run
from tests.models.providers.test_wire import require_fit
from tests.servers.chat import chat_server
from tests.servers.streams import Claude
from witnesslab.models.binding import Binding, bind
from witnesslab.models.config import Prices, Sampling, model_config
from witnesslab.models.exchange import Exchange
from witnesslab.models.messages import Message, Request, Response
from witnesslab.models.runner import run_exchange
from witnesslab.records.errors import InputError


def rules_of(name):
    if "haiku-4-5" in name or "sonnet-4-5" in name:
        return Claude(("enabled", "disabled"), (), 64_000)
    if "opus-4-5" in name:
        return Claude(("enabled", "disabled"), ("low", "medium", "high"), 64_000)
    return Claude(("enabled",), (), 32_000) if "2025" in name else Claude()


@pytest.mark.parametrize(
    "name", [*get_args(get_args(Model)[0]), "claude-sonnet-4-5", "claude-opus-4-20250514"]
)
def test_every_generation_thinks_at_the_highest_effort(tmp_path, name):
    exchange = exchange_of(tmp_path, 1)
    with chat_server(rules_of(name)) as server:
        run(exchange, server.url, f"anthropic/{name}", Sampling(reasoning_effort="max"))
    assert exchange.responses()["r0"].reasoning == "Hm."
    require_fit(server.calls[0].body, MessageCreateParamsStreaming)


@pytest.mark.parametrize(
    ("sampling", "thinking"),
    [
        (Sampling(), None),
        (Sampling(reasoning_effort="none"), {"type": "disabled"}),
        (
            Sampling(reasoning_effort="high", max_tokens=8000),
            {"type": "enabled", "budget_tokens": 7000},
        ),
        (
            Sampling(reasoning_effort="high", extra={"thinking": {"type": "disabled"}}),
            {"type": "disabled"},
        ),
    ],
)
def test_thinking_follows_the_users_settings(tmp_path, sampling, thinking):
    with chat_server(rules_of("haiku-4-5")) as server:
        run(exchange_of(tmp_path, 1), server.url, "anthropic/claude-haiku-4-5", sampling)
    assert server.calls[0].body.get("thinking") == thinking


def test_a_limit_that_leaves_no_room_to_think_is_refused(tmp_path):
    sampling = Sampling(reasoning_effort="low", max_tokens=500)
    with chat_server() as server, pytest.raises(InputError, match="--max-tokens"):
        run(exchange_of(tmp_path, 1), server.url, "anthropic/claude-haiku-4-5", sampling)


def test_a_run_that_began_without_thinking_resumes_as_it_began_and_says_so(tmp_path):
    exchange, effort = exchange_of(tmp_path, 2), Sampling(reasoning_effort="max")
    with chat_server(Claude()) as server:
        config = model_config("anthropic/claude-opus-4-8", base_url=server.url, sampling=effort)
        then = replace(config, sampling=replace(effort, max_tokens=16_384))
        bind(exchange, Binding(config=then, destination=server.url, max_cost=5), started=False)
        exchange.record([Response("r0", "delivered", "ok", cost=0.01)])
        summary = run_exchange(exchange, config)
    (body,) = (call.body for call in server.calls)
    assert (body["max_tokens"], "thinking" in body, summary.complete) == (16_384, False, True)
    assert "Start a new run" in summary.notices[0]


def test_a_thinking_run_resumes_thinking(tmp_path):
    exchange, effort = exchange_of(tmp_path, 1), Sampling(reasoning_effort="high")
    with chat_server(Claude()) as server:
        run(exchange, server.url, "anthropic/claude-opus-4-8", effort)
        exchange.add_round([asking(1, "Be brief.")])
        assert run(exchange, server.url, "anthropic/claude-opus-4-8", effort).notices == ()
    assert exchange.responses()["r1"].reasoning == "Hm."


def asking(number, system):
    return Request(f"r{number}", (Message("system", system), Message("user", "q")), SCHEMA)


@pytest.mark.parametrize("name", ["claude-opus-4-8", "claude-opus-5-6"])  # plain, and streamed
@pytest.mark.parametrize(
    ("prices", "written", "read"),
    [(Prices(4, 20), 5, 0.4), (Prices(4, 20, cached=0.2, cache_write=6), 6, 0.2)],
)
def test_a_shared_system_message_is_written_once_then_read(tmp_path, name, prices, written, read):
    with chat_server(Claude()) as server:
        config = replace(model_config(f"anthropic/{name}", base_url=server.url), prices=prices)
        summary = run_exchange(exchange_of(tmp_path, 10), config)
    assert summary.input_tokens == 10 * 2100
    bill = 10 * (100 * 4 + 20 * 20) + 2000 * written + 9 * 2000 * read
    assert summary.cost == pytest.approx(bill / 1e6)


def test_system_messages_that_never_repeat_stop_being_written(tmp_path):
    exchange, claude = Exchange(tmp_path), Claude()
    exchange.add_round(asking(number, f"Lesson {number}") for number in range(60))
    with chat_server(claude) as server:
        run(exchange, server.url, "anthropic/claude-opus-4-8")
    assert len(claude.cache) == 16
