"""What a model's tokens cost, from the config or from the list that genai-prices ships."""

from datetime import UTC, datetime
from typing import Any

import msgspec

from witnesslab.models.config import ModelConfig
from witnesslab.models.messages import Request, Usage

_MILLION = 1_000_000
# Chat templates and structured-output instructions add tokens that the request doesn't show.
_HIDDEN_PROMPT_TOKENS = 500


class Tier(msgspec.Struct, frozen=True):
    """Dollars per million tokens, for prompts of more than `above` tokens."""

    above: int
    input: float
    output: float
    cached: float
    cache_write: float


class Tariff(msgspec.Struct, frozen=True):
    tiers: tuple[Tier, ...]  # highest first

    def cost(self, usage: Usage) -> float:
        tier = self._tier(usage.input_tokens)
        plain = usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens
        return (
            plain * tier.input
            + usage.cached_tokens * tier.cached
            + usage.cache_write_tokens * tier.cache_write
            + usage.output_tokens * tier.output
        ) / _MILLION

    def most(self, request: Request, max_tokens: int) -> float:
        """The most that the request can cost, since no token is shorter than a byte."""
        tokens = len(msgspec.json.encode(request)) + _HIDDEN_PROMPT_TOKENS
        tier = self._tier(tokens)
        return (tokens * max(tier.input, tier.cache_write) + max_tokens * tier.output) / _MILLION

    def _tier(self, input_tokens: int) -> Tier:
        for tier in self.tiers:
            if input_tokens > tier.above:
                return tier
        return self.tiers[-1]


def tariff_of(config: ModelConfig, price_list: str | None, *, batch: bool = False) -> Tariff | None:
    """The config's prices, or else the listed ones. None if the price is unknown."""
    if prices := config.prices:
        return Tariff((Tier(0, prices.input, prices.output, prices.input, prices.input),))
    if price_list is None:
        return None
    from genai_prices.data_snapshot import get_snapshot

    try:
        _, model = get_snapshot().find_provider_model(config.name, None, price_list, None)
    except LookupError:
        return None
    context = {k: v for k, v in config.sampling.extra.items() if isinstance(v, str)}
    listed = model.get_prices(datetime.now(UTC), context | (_BATCH if batch else {}))
    if listed.input_mtok is None or listed.output_mtok is None:
        return None
    rates = [listed.input_mtok, listed.output_mtok]
    rates += [listed.cache_read_mtok or rates[0], listed.cache_write_mtok or rates[0]]
    starts = {0} | {tier.start for rate in rates for tier in getattr(rate, "tiers", ())}
    tiers = (Tier(start, *(_rate_above(start, rate) for rate in rates)) for start in starts)
    return Tariff(tuple(sorted(tiers, key=lambda tier: -tier.above)))


_BATCH = {"processing": "batch", "service_tier": "batch"}


def _rate_above(start: int, rate: Any) -> float:
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= start]
    return float(reached[-1] if reached else getattr(rate, "base", rate))
