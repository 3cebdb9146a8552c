"""What sending some requests would take, worked out without calling anything."""

import msgspec

from witnesslab.models.config import ModelConfig
from witnesslab.models.exchange import Exchange
from witnesslab.models.messages import Usage
from witnesslab.models.options import RunOptions
from witnesslab.models.tally import RunTally
from witnesslab.models.terms import terms_of
from witnesslab.records.printable import Printable

_BYTES_PER_TOKEN = 3.5
_SHORT_REPLY_TOKENS = 150


class CostEstimate(Printable, msgspec.Struct, frozen=True):
    model: str
    requests: int  # those that are open now; the tokens and costs are theirs
    input_tokens: int
    output_tokens: int
    output_basis: str
    cost: float | None  # None if the price is unknown
    most_cost: float | None  # if every reply runs to the output limit
    max_tokens: int | None
    max_cost: float | None
    later_requests: int = 0  # the most that further turns can add


def estimate_run(exchange: Exchange, config: ModelConfig, options: RunOptions) -> CostEstimate:
    terms = terms_of(exchange, config, options)
    tariff, limit = terms.tariff, terms.config.sampling.max_tokens
    reply, basis = _reply_tokens(RunTally(exchange))
    reply = min(reply, limit or reply)
    requests, input_tokens, cost, most = 0, 0, 0.0, 0.0
    for request in exchange.open_requests():
        tokens = round(len(msgspec.json.encode(request)) / _BYTES_PER_TOKEN)
        requests, input_tokens = requests + 1, input_tokens + tokens
        if tariff:
            cost += tariff.cost(Usage(tokens, reply))
            most += tariff.most(request, limit or 0)
    return CostEstimate(
        model=config.model,
        requests=requests,
        input_tokens=input_tokens,
        output_tokens=requests * reply,
        output_basis=basis,
        cost=cost if tariff else None,
        most_cost=most if tariff and limit else None,
        max_tokens=limit,
        max_cost=terms.max_cost,
    )


def _reply_tokens(tally: RunTally) -> tuple[int, str]:
    if counted := tally.replies - tally.uncounted:
        return round(tally.output_tokens / counted), f"the mean of {counted:,} replies so far"
    return _SHORT_REPLY_TOKENS, "short replies (a model that reasons uses many times more)"
