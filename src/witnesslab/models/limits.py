"""How much room a model needs for its reply, as far as its name and its effort tell."""

import re

from witnesslab.models.settings import ModelConfig

SHORT_LIMIT = 16_384
# OpenAI advises at least 25,000 tokens for reasoning, and Anthropic 64,000 at high effort.
REASONING_LIMIT = 32_000
_LIMIT_AT = {"high": 64_000, "xhigh": 128_000, "max": 128_000}

# Dates follow a version, as in claude-opus-4-20250514, so a minor version has at most two digits.
_CLAUDE = re.compile(r"claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d{1,2}))?(?!\d)")
_SOLD_ONLY = re.compile(r"\b(claude-|gpt-\d|o\d\b|gemini-)")
_REASONS_UNASKED = re.compile(
    r"\b(o\d|gpt-([5-9]|oss|[a-z]+-(blue|red|research))|gemini-(2\.5|[3-9]|[a-z]+)|grok-[4-9]"
    r"|deepseek[-.](r1|reasoner)|qwq|magistral|thinking|mythos|codex)\b"
)
# Servers reject a limit above the model's own. The first match counts.
_CEILINGS = (
    (r"meta\.llama3-(8|70)b", 2_048),
    (r"claude-3-[a-z]|gpt-(3\.5|4-turbo|4-\d{4}-preview|4o-2024-05-13)|gpt-4(-0613)?$", 4_096),
    (r"mistral\.mixtral|cohere\.|ai21\.", 4_096),
    (r"claude-3[-.]5|gemini-(1\.5|2\.0)|meta\.llama|writer\.", 8_192),
    (r"mistral\.mistral-(7b|small-24|large-24)", 8_192),
    (r"amazon\.nova-(micro|lite|pro|premier)-v1", 10_000),
    (r"gpt-4o|gpt-.*-chat", SHORT_LIMIT),
    (r"claude-opus-4([-.][01]\b|[-@]\d{8}|$)|gpt-4\.1|deepseek\.r1", 32_000),
    (r"\bo\d\b", 100_000),
    (r"\bgpt-[5-9]", 128_000),
)
_USUAL_CEILING = 64_000


def claude_version(name: str) -> tuple[int, int] | None:
    """The generation in any platform's name for a Claude model."""
    found = _CLAUDE.search(name.lower())
    return (int(found[1]), int(found[2] or 0)) if found else None


def is_sold_only(config: ModelConfig) -> bool:
    """Whether the model has no open weights, so that someone pays for it at any address."""
    return bool(_SOLD_ONLY.search(config.name.lower()))


def reasons(config: ModelConfig) -> bool:
    if effort := config.sampling.reasoning_effort:
        return effort != "none"
    if {"thinking", "reasoning"} & config.sampling.extra.keys():
        return True
    return _thinks_hard_unasked(config) or bool(_REASONS_UNASKED.search(config.name.lower()))


def output_limit(config: ModelConfig) -> int:
    """The config's own limit, or else one that leaves room to reason and that the model accepts."""
    if config.sampling.max_tokens:
        return config.sampling.max_tokens
    effort = config.sampling.reasoning_effort or ("high" if _thinks_hard_unasked(config) else "")
    wanted = _LIMIT_AT.get(effort, REASONING_LIMIT) if reasons(config) else SHORT_LIMIT
    return min(wanted, _ceiling(config.name.lower()))


def may_run_long(config: ModelConfig) -> bool:
    return reasons(config) or (config.sampling.max_tokens or 0) > SHORT_LIMIT


def _thinks_hard_unasked(config: ModelConfig) -> bool:
    return (claude_version(config.name) or (0, 0)) >= (5, 0)


def _ceiling(name: str) -> int:
    if (claude_version(name) or (0, 0)) >= (4, 6):
        return 128_000
    return next((most for names, most in _CEILINGS if re.search(names, name)), _USUAL_CEILING)
