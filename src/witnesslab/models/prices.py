"""What a model's tokens cost, from the config or from the list that genai-prices ships."""

import re
from datetime import UTC, datetime
from typing import Any

import msgspec

from witnesslab.models.config import ModelConfig, Prices
from witnesslab.models.credentials import is_loopback
from witnesslab.models.limits import claude_version
from witnesslab.models.messages import Request, Usage
from witnesslab.models.providers import Provider

_MILLION = 1_000_000
# Chat templates and structured-output instructions add tokens that the request doesn't show.
_HIDDEN_PROMPT_TOKENS = 500
# genai-prices gives Vertex AI the Gemini API's prices, and anyone can serve a model on Modal.
_UNLISTED = re.compile(r"https://[^/]*(aiplatform\.[^/]*googleapis\.com|\.modal\.(run|direct))")


class Tier(msgspec.Struct, frozen=True):
    """Dollars per million tokens, for prompts of more than `above` tokens."""

    above: int
    input: float
    output: float
    cached: float
    cache_write: float


class Tariff(msgspec.Struct, frozen=True):
    tiers: tuple[Tier, ...]  # highest first
    context: int | None = None  # the listed tokens of prompt and reply together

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


def price_list_of(config: ModelConfig, provider: Provider) -> str | None:
    """The list of whoever is at the address. One's own server or a gateway has none."""
    url = config.base_url or provider.url_from_environment()
    if config.provider == "vertex" or (url and (is_loopback(url) or _UNLISTED.match(url))):
        return None
    if url is None or url == getattr(provider, "default_url", None):
        return provider.price_list
    from genai_prices.data_snapshot import get_snapshot

    sellers = get_snapshot().providers
    return next((seller.id for seller in sellers if re.match(seller.api_pattern, url)), None)


def tariff_of(config: ModelConfig, price_list: str | None, *, batch: bool = False) -> Tariff | None:
    """The config's prices, or else the listed ones. None if the price is unknown."""
    if prices := config.prices:
        return Tariff((_own_tier(config, prices),))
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
    hourly = listed.cache_write_1h_mtok if _caches_for_an_hour(config) else None
    rates += [listed.cache_read_mtok or rates[0], hourly or listed.cache_write_mtok or rates[0]]
    starts = {0} | {tier.start for rate in rates for tier in getattr(rate, "tiers", ())}
    tiers = (Tier(start, *(_rate_above(start, rate) for rate in rates)) for start in starts)
    return Tariff(tuple(sorted(tiers, key=lambda tier: -tier.above)), model.context_window)


_BATCH = {"processing": "batch", "service_tier": "batch"}


def _own_tier(config: ModelConfig, prices: Prices) -> Tier:
    """We turn Claude's cache on, so it has Anthropic's usual multiples unless the config says."""
    read, write = 1.0, 1.0
    if claude_version(config.model):
        read, write = 0.1, 2.0 if _caches_for_an_hour(config) else 1.25
    cached = read * prices.input if prices.cached is None else prices.cached
    written = write * prices.input if prices.cache_write is None else prices.cache_write
    return Tier(0, prices.input, prices.output, cached, written)


def _caches_for_an_hour(config: ModelConfig) -> bool:
    control = config.sampling.extra.get("cache_control")
    return isinstance(control, dict) and control.get("ttl") == "1h"


def _rate_above(start: int, rate: Any) -> float:
    reached = [tier.price for tier in getattr(rate, "tiers", ()) if tier.start <= start]
    return float(reached[-1] if reached else getattr(rate, "base", rate))
