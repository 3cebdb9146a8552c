"""The terms of a run: the settings that are really sent, the prices and the cap."""

import msgspec
from msgspec.structs import replace

from witnesslab.models.binding import Binding, binding_of
from witnesslab.models.config import ModelConfig, Sampling, model_config
from witnesslab.models.exchange import Exchange
from witnesslab.models.limits import is_sold_only, output_limit
from witnesslab.models.options import RunOptions
from witnesslab.models.prices import Tariff, price_list_of, tariff_of
from witnesslab.models.providers import is_callable, provider_of
from witnesslab.models.providers.claude import with_thinking
from witnesslab.records.errors import InputError


class RunTerms(msgspec.Struct, frozen=True):
    config: ModelConfig
    tariff: Tariff | None
    max_cost: float | None
    notices: tuple[str, ...] = ()


def terms_of(
    exchange: Exchange, config: ModelConfig, options: RunOptions, *, batch_pending: bool = False
) -> RunTerms:
    config = model_config(config)
    provider = provider_of(config) if is_callable(config) else None
    if options.batch and not getattr(provider, "batch_format", None):
        raise InputError(f"--batch works with openai/ and anthropic/ models, not {config.model}.")
    held = binding_of(exchange)
    first = next((one for one in exchange.journal.entries() if one.status != "failed"), None)
    begun = held if first or batch_pending else None
    listed = price_list_of(config, provider) if provider and not config.prices else None
    tariff = tariff_of(config, listed, batch=options.batch)
    if tariff is None and provider and held and held.max_cost is not None:
        # 0.1.0 used the vendor's list at any address, and a cap that was set under it must hold.
        tariff = tariff_of(config, provider.price_list, batch=options.batch)
    max_cost = held.max_cost if held and options.max_cost is None else options.max_cost
    if max_cost is not None and config.provider == "python":
        raise InputError("--max-cost can't be kept, since nothing bounds what a function spends.")
    if max_cost is not None and tariff is None:
        raise InputError(
            f"--max-cost can't be kept, since the price of {config.model} is unknown. Use a config"
            " with a [prices] table, giving input and output in US dollars per million tokens."
        )
    if config.provider == "python":
        return RunTerms(config, tariff, max_cost)
    today = _filled_in(config, tariff)
    sampling = _as_begun(config.sampling, begun) if begun else today
    sent = replace(config, sampling=sampling)
    sent.unstored.full_url = config.unstored.full_url
    unthinking = "thinking" in today.extra and "thinking" not in sampling.extra
    return RunTerms(sent, tariff, max_cost, (_BEGUN_WITHOUT_THINKING,) if unthinking else ())


_BEGUN_WITHOUT_THINKING = (
    "This run began with an effort but without asking the model to think, and goes on that way."
    " Start a new run to measure it thinking."
)


def _filled_in(config: ModelConfig, tariff: Tariff | None) -> Sampling:
    """Without a limit on a paid model's output, no call's cost would have a bound."""
    if config.provider == "anthropic":
        return replace(with_thinking(config), max_tokens=output_limit(config))
    if config.sampling.max_tokens or not (tariff or (is_callable(config) and is_sold_only(config))):
        return config.sampling
    limit = output_limit(config)
    if tariff and tariff.context:  # Hosts reject a limit that leaves the prompt no room.
        limit = min(limit, tariff.context // 2)
    return replace(config.sampling, max_tokens=limit)


def _as_begun(given: Sampling, begun: Binding) -> Sampling:
    """What was filled in for a run's first replies holds for the rest, whatever today's rule is."""
    then = begun.config.sampling
    thinking = {"thinking": then.extra["thinking"]} if "thinking" in then.extra else {}
    extra = thinking | given.extra if given.reasoning_effort else given.extra
    return replace(given, max_tokens=given.max_tokens or then.max_tokens, extra=extra)
