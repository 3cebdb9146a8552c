"""Whose prices apply. Addresses are only looked up in the price list; none is called."""

import pytest
from genai_prices import Usage as ListedUsage
from genai_prices import calc_price
from msgspec.structs import replace

from tests.models.exchanges import exchange_of, run
from tests.servers.chat import chat_server, completion
from tests.servers.streams import chat_events, streamed
from witnesslab.models.config import ModelConfig, Sampling
from witnesslab.models.estimate import estimate_run
from witnesslab.models.messages import Usage
from witnesslab.models.options import RunOptions
from witnesslab.models.prices import price_list_of, tariff_of
from witnesslab.models.providers import provider_of


@pytest.mark.parametrize(
    ("provider", "url", "seller"),
    [
        ("openai", None, "openai"),
        ("openai", "https://api.openai.com/v1", "openai"),
        ("openai", "http://127.0.0.1:8000/v1", None),
        ("openai", "https://gpu.example.org/v1", None),
        ("openai", "https://lab--serve.modal.run/v1", None),
        ("openai", "https://api.groq.com/openai/v1", "groq"),
        ("openai", "https://us-central1-aiplatform.googleapis.com/v1/openapi", None),
        ("anthropic", "https://gateway.example.org", None),
        ("azure", "https://lab.openai.azure.com", "azure"),
        ("bedrock", None, "aws"),
        ("google", None, "google"),
        ("vertex", None, None),
        ("vllm", None, None),
    ],
)
def test_the_price_list_is_that_of_the_destination(provider, url, seller):
    config = ModelConfig(f"{provider}/m", "m", "r", url)
    assert price_list_of(config, provider_of(config)) == seller


def test_an_address_in_the_environment_is_a_destination_too(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:8000/v1")
    config = ModelConfig("openai/gpt-6.2-sol", "m", "r")
    assert price_list_of(config, provider_of(config)) is None


def test_an_hours_cache_costs_twice_the_input():
    hour = Sampling(extra={"cache_control": {"type": "ephemeral", "ttl": "1h"}})
    tariff = tariff_of(
        ModelConfig("anthropic/claude-opus-4-6", "c", "r", sampling=hour), "anthropic"
    )
    plain = calc_price(ListedUsage(input_tokens=1000), "claude-opus-4-6", provider_id="anthropic")
    assert tariff.cost(Usage(1000, 0, None, 0, 1000)) == pytest.approx(2 * float(plain.total_price))


@pytest.mark.parametrize("effort", [None, "high"])  # plain, and streamed
@pytest.mark.parametrize(
    ("model", "billed", "cost"),
    [
        (
            "openrouter/lab/m",
            {"cost": 0.25, "cost_details": {"upstream_inference_cost": 0.2}},
            0.25,
        ),
        (
            "openrouter/lab/m",
            {"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}},
            0.21,
        ),
        ("openrouter/lab/m:free", {"cost": 0}, 0),
        ("openrouter/lab/m", {}, None),
        ("openai/m", {"cost": 250}, None),
    ],
)
def test_openrouter_says_what_it_billed(tmp_path, effort, model, billed, cost):
    def script(call):
        if call.body.get("stream"):
            return streamed(call, chat_events("ok", **billed))
        return completion("ok", usage=completion("")["usage"] | billed)

    with chat_server(script) as server:
        summary = run(
            exchange_of(tmp_path, 1), server.url, model, Sampling(reasoning_effort=effort)
        )
    assert summary.cost == pytest.approx(cost)


def test_the_default_limit_leaves_a_small_listed_context_room_for_the_prompt(tmp_path):
    config = ModelConfig("openrouter/anthracite-org/magnum-v4-72b", "m", "r")
    config = replace(config, sampling=Sampling(reasoning_effort="high"))
    assert estimate_run(exchange_of(tmp_path, 1), config, RunOptions()).max_tokens == 32_768 // 2
