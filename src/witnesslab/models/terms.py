"""The terms of a run: the settings that are really sent, the prices and the cap."""

import msgspec
from msgspec.structs import replace

from witnesslab.models.binding import binding_of
from witnesslab.models.config import ModelConfig, model_config
from witnesslab.models.exchange import Exchange
from witnesslab.models.options import RunOptions
from witnesslab.models.prices import Tariff, tariff_of
from witnesslab.models.providers import DEFAULT_MAX_TOKENS, is_callable, provider_of
from witnesslab.records.errors import InputError


class RunTerms(msgspec.Struct, frozen=True):
    config: ModelConfig
    tariff: Tariff | None
    max_cost: float | None


def terms_of(exchange: Exchange, config: ModelConfig, options: RunOptions) -> RunTerms:
    config = model_config(config)
    provider = provider_of(config) if is_callable(config) else None
    if options.batch and not getattr(provider, "batch_format", None):
        raise InputError(f"--batch works with openai/ and anthropic/ models, not {config.model}.")
    tariff = tariff_of(config, provider.price_list if provider else None, batch=options.batch)
    held = binding_of(exchange)
    max_cost = held.max_cost if held and options.max_cost is None else options.max_cost
    if max_cost is not None and config.provider == "python":
        raise InputError("--max-cost can't be kept, since nothing bounds what a function spends.")
    if max_cost is not None and tariff is None:
        raise InputError(
            f"--max-cost can't be kept, since the price of {config.model} is unknown. Use a config"
            " with a [prices] table, giving input and output in US dollars per million tokens."
        )
    if tariff and config.provider != "python":
        config = _with_output_limit(config)
    return RunTerms(config, tariff, max_cost)


def _with_output_limit(config: ModelConfig) -> ModelConfig:
    """Without a limit on a paid model's output, no call's cost would have a bound."""
    limit = config.sampling.max_tokens or DEFAULT_MAX_TOKENS
    limited = replace(config, sampling=replace(config.sampling, max_tokens=limit))
    limited.unstored.full_url = config.unstored.full_url
    return limited
