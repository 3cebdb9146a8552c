import pytest
from genai_prices import Usage as ListedUsage
from genai_prices import calc_price

from tests.models.exchanges import exchange_of, priced, run
from tests.servers.chat import chat_server, completion, error
from witnesslab.models.config import model_config
from witnesslab.models.estimate import estimate_run
from witnesslab.models.messages import Usage
from witnesslab.models.prices import tariff_of
from witnesslab.models.runner import RunOptions, run_exchange
from witnesslab.records.errors import InputError

pytestmark = pytest.mark.usefixtures("no_waiting")


def spend(exchange, server, **options):
    return run_exchange(exchange, priced(server.url), RunOptions(**options))


def test_cap_holds_when_many_calls_all_cost_their_worst(tmp_path):
    usage = {"prompt_tokens": 1, "completion_tokens": 100}
    with chat_server(lambda call: completion("ok", usage=usage)) as server:
        summary = spend(exchange_of(tmp_path, 100), server, concurrency=64, max_cost=0.55)
    assert (len(server.calls), summary.cost) == (5, pytest.approx(0.5))
    assert "--max-cost" in summary.stopped


def test_cap_is_kept_across_resumes_until_it_is_raised(tmp_path):
    exchange = exchange_of(tmp_path, 40)
    with chat_server() as server:
        # The 21st call starts at $0.40 spent, and no later one's $0.10 would fit.
        assert spend(exchange, server, max_cost=0.51).delivered == 21
        assert spend(exchange, server, max_cost=0.51).delivered == 21
        assert spend(exchange, server).delivered == 21
        assert spend(exchange, server, max_cost=1).complete
    assert len(server.calls) == 40


@pytest.mark.parametrize("reply", [lambda: error(504), lambda: completion("ok", usage=None)])
def test_a_call_whose_bill_is_unknown_counts_at_its_worst_for_good(tmp_path, reply):
    exchange = exchange_of(tmp_path, 40)
    with chat_server(lambda call: reply()) as server:
        spend(exchange, server, max_cost=0.35)
        spend(exchange, server)
    assert len(server.calls) == 3


def test_rejected_calls_cost_nothing(tmp_path):
    with chat_server(lambda call: error(429) if call.attempt < 5 else "ok") as server:
        assert spend(exchange_of(tmp_path, 2), server, max_cost=0.15).complete


def test_cap_is_refused_when_the_price_is_unknown(tmp_path):
    with chat_server() as server, pytest.raises(InputError, match=r"price of .* is unknown"):
        run(exchange_of(tmp_path, 1), server.url, max_cost=5)
    assert server.calls == []


def test_a_paid_model_always_has_an_output_limit(tmp_path):
    with chat_server() as server:
        summary = run(exchange_of(tmp_path, 1), server.url, "openai/gpt-4o-2024-08-06")
    assert server.calls[0].body["max_completion_tokens"] == 16_384
    assert summary.cost is None  # This address is not OpenAI's.


@pytest.mark.parametrize("input_tokens", [5_000, 300_000])
@pytest.mark.parametrize(
    "model", ["openai/gpt-4o-mini", "anthropic/claude-sonnet-4-5", "google/gemini-2.5-pro"]
)
def test_costs_agree_with_the_price_library_on_caches_and_long_prompts(model, input_tokens):
    provider, name = model.split("/")
    counts = {"cache_read_tokens": 2000, "cache_write_tokens": 1000, "output_tokens": 700}
    listed = calc_price(
        ListedUsage(input_tokens=input_tokens, **counts), name, provider_id=provider
    )
    ours = tariff_of(model_config(model), provider).cost(Usage(input_tokens, 700, None, 2000, 1000))
    assert ours == pytest.approx(float(listed.total_price))


@pytest.mark.parametrize("model", ["openai/gpt-4o", "anthropic/claude-sonnet-4-5"])
def test_batches_cost_half(model):
    config, usage = model_config(model), Usage(1000, 1000)
    whole, batch = (tariff_of(config, config.provider, batch=flag) for flag in (False, True))
    assert batch.cost(usage) == pytest.approx(whole.cost(usage) / 2)


def test_estimate_counts_open_requests_and_learns_from_replies(tmp_path):
    exchange = exchange_of(tmp_path, 40)
    with chat_server() as server:
        spend(exchange, server, max_cost=0.29)
        estimate = estimate_run(exchange, priced(server.url), RunOptions())
    assert len(server.calls) == 10
    assert (estimate.requests, estimate.output_tokens) == (30, 600)
    assert (estimate.cost, estimate.most_cost) == pytest.approx((0.6, 3))
