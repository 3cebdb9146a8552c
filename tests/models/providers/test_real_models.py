import json
import re

import pytest

from tests.models.exchanges import exchange_of, request, run
from witnesslab.models.config import Sampling
from witnesslab.models.exchange import Exchange

pytestmark = pytest.mark.live

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(params=["llama.cpp", "anthropic", "hf"])
def real(request):
    """A base URL and a model. llama.cpp's server also speaks Anthropic's API, without schemas."""
    url = request.getfixturevalue("live_url")
    if request.param == "hf":
        pytest.importorskip("llguidance")
        return None, f"hf/{SMALL}"
    return url, f"{request.param}/smollm2-135m"


@pytest.mark.parametrize("real", ["llama.cpp", "hf"], indirect=True)
def test_replies_follow_the_schema_and_report_who_wrote_them(tmp_path, real):
    exchange = exchange_of(tmp_path, 1)
    exchange.add_round(
        [request(1, "Is the sea wet? Think of a much longer prompt than the other.")]
    )
    summary = run(exchange, *real, Sampling(temperature=0, max_tokens=30))
    texts = [json.loads(response.text) for response in exchange.responses().values()]
    assert [text in ({"answer": "yes"}, {"answer": "no"}) for text in texts] == [True, True]
    (identity,) = summary.models
    assert re.fullmatch(f"smollm2-135m|{SMALL}@[0-9a-f]{{40}}", identity)


def test_a_reply_at_the_token_limit_is_truncated(tmp_path, real):
    summary = run(exchange_of(tmp_path, 1), *real, Sampling(temperature=0, max_tokens=2))
    assert (summary.truncated, summary.output_tokens) == (1, 2)


@pytest.mark.parametrize("provider", ["llama.cpp", "anthropic", "openai-responses"])
def test_a_real_servers_stream_gives_the_reply_of_a_plain_call(tmp_path, live_url, provider):
    def reply(limit):
        exchange = Exchange(tmp_path / str(limit))
        exchange.add_round([request(0, "What is the capital of France?")])
        sampling = Sampling(temperature=0, max_tokens=limit)
        run(exchange, live_url, f"{provider}/smollm2-135m", sampling)
        return exchange.responses()["r0"]

    plain, streamed = reply(200), reply(20_000)
    assert (streamed.status, streamed.text) == ("delivered", plain.text)
    assert streamed.usage.input_tokens == plain.usage.input_tokens
    assert streamed.usage.output_tokens == plain.usage.output_tokens > 0
