"""Small exchanges and configs for the runner's tests."""

from witnesslab.models.config import ModelConfig, Prices, Sampling, model_config
from witnesslab.models.exchange import Exchange
from witnesslab.models.messages import Message, Request
from witnesslab.models.runner import RunOptions, run_exchange

SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string", "enum": ["yes", "no"]}},
    "required": ["answer"],
    "additionalProperties": False,
}


def request(number, prompt=None):
    messages = (Message("system", "Be brief."), Message("user", prompt or f"q{number}"))
    return Request(f"r{number}", messages, SCHEMA)


def exchange_of(folder, size):
    exchange = Exchange(folder)
    exchange.add_round(map(request, range(size)))
    return exchange


def run(exchange, url, model="openai/mock", sampling=None, **options):
    config = model_config(model, base_url=url, sampling=sampling)
    return run_exchange(exchange, config, RunOptions(**options))


def priced(url, model="openai/mock"):
    """The mock's 20 output tokens cost $0.02, and a call can cost at most $0.10."""
    limit, prices = Sampling(max_tokens=100), Prices(input=0, output=1000)
    return ModelConfig(model, "mock-1", "witnesslab", url, sampling=limit, prices=prices)


def agreeable(messages, schema):
    return {"answer": "yes"}


def all_text(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())
