"""Claude on any platform: what an effort means to each generation, and what to cache."""

from typing import Any

from msgspec.structs import replace

from witnesslab.models.limits import claude_version, output_limit
from witnesslab.models.settings import ModelConfig, Sampling
from witnesslab.records.errors import InputError

_PROMPTS_ON_TRUST = 16
_LEAST_BUDGET = 1_024
_BUDGETS = {
    "minimal": _LEAST_BUDGET,
    "low": 4_000,
    "medium": 16_000,
    "high": 32_000,
    "xhigh": 48_000,
    "max": 56_000,
}


class SharedPrompts:
    """Says whether a system message is worth caching. Other messages are not shared.

    Writing to the cache costs a quarter more than plain input. So once many system messages have
    differed, as when each holds what was retrieved for its case, only repeats are cached.
    """

    def __init__(self) -> None:
        self._seen: set[int] = set()

    def __call__(self, system: str) -> bool:
        repeated = hash(system) in self._seen
        self._seen.add(hash(system))
        return bool(system) and (repeated or len(self._seen) <= _PROMPTS_ON_TRUST)


def cached_text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def thinking_of(config: ModelConfig) -> dict[str, Any] | None:
    """The `thinking` field. An effort alone leaves thinking off on every Claude before 5."""
    effort = config.sampling.reasoning_effort
    if not effort:
        return None
    if effort == "none":
        return {"type": "disabled"}
    if not _takes_a_budget(config):
        return {"type": "adaptive"}
    if effort not in _BUDGETS:
        raise InputError(f'"{effort}" is not an effort. Use none, {", ".join(_BUDGETS)}.')
    # The budget is part of the limit, and the answer needs the rest.
    budget = min(_BUDGETS[effort], output_limit(config) * 7 // 8)
    if budget < _LEAST_BUDGET:
        raise InputError(f"{config.model} needs --max-tokens of 1,200 or more to think.")
    return {"type": "enabled", "budget_tokens": budget}


def with_thinking(config: ModelConfig) -> Sampling:
    """The sampling settings with that field among the extra ones, unless the user has set it."""
    sampling = config.sampling
    if "thinking" in sampling.extra or not (thinking := thinking_of(config)):
        return sampling
    return replace(sampling, extra=sampling.extra | {"thinking": thinking})


def effort_of(config: ModelConfig) -> dict[str, str]:
    """The effort for `output_config`. Of the models that take a budget, only Opus 4.5 has one."""
    effort = config.sampling.reasoning_effort
    if not effort or effort == "none":
        return {}
    if not _takes_a_budget(config):
        return {"effort": effort}
    if "opus" in config.name and claude_version(config.name) == (4, 5):
        return {"effort": {"minimal": "low", "xhigh": "high", "max": "high"}.get(effort, effort)}
    return {}


def _takes_a_budget(config: ModelConfig) -> bool:
    return (claude_version(config.name) or (4, 6)) < (4, 6)
