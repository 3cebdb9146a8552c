"""Token counts under any provider's names. Cached tokens are input, and thinking is output."""

import re
from functools import lru_cache
from typing import Any

from witnesslab.records.tables.columns import folded

Tokens = tuple[int | None, int | None]

# What a count is, by its name without case, punctuation and the word "tokens".
_MEANINGS = {
    "input": "input|prompt",
    "output": "output|completion|candidates|response",
    "total": "total",
    "written": ".*cache(creation|write).*",
    "read": ".*cache(d|read).*",
    "thought": ".*(reasoning|thought|thinking).*",
    "more input": "input(?!cost|details).+|tooluseprompt",
    "more output": "output(?!cost|details).+",
}
# Anthropic's, Bedrock's, Gemini's and Langfuse's names for counts that the main ones leave out.
_APART = re.compile(r"cache(read|creation|write)input|thoughts|tooluseprompt|(in|out)put.+")
_HOLDERS = ("usage_metadata", "usageMetadata", "usage", "token_usage", "tokenUsage")
_NESTS = (
    *("generations", "message", "kwargs", "data", "output", "response"),
    *("llm_output", "llmOutput", "response_metadata"),
)


@lru_cache(maxsize=1024)
def _meaning(name: str) -> tuple[str | None, bool]:
    short = re.sub("tokens?(count)?", "", folded(name))
    kinds = (kind for kind, pattern in _MEANINGS.items() if re.fullmatch(pattern, short))
    return next(kinds, None), bool(_APART.fullmatch(short))


def tokens_of(usage: dict[str, Any], *, inclusive: bool = False) -> Tokens:
    """Input and output tokens, each None if it wasn't recorded.

    Whether the main counts hold the cached and thinking tokens is told by the total, and failing
    that by the names. `inclusive` is for a convention that says they do.
    """
    counts: dict[str, int] = {}
    apart = set()
    for name, count in usage.items():
        if type(count) not in (int, float, str) or count == "":
            continue
        kind, is_apart = _meaning(name)
        if kind:
            earlier, count = counts.get(kind, 0), int(count)
            counts[kind] = earlier + count if kind.startswith("more") else max(earlier, count)
            if is_apart and count and not inclusive:
                apart.add(kind)
    get = counts.get
    sent, received, whole = get("input"), get("output"), get("total")
    cached = get("read", 0) + get("written", 0)
    more_in, more_out = cached + get("more input", 0), get("thought", 0) + get("more output", 0)
    if not (sent or received or more_in or more_out):
        return None, None
    # LiteLLM keeps Anthropic's names for the cache beside a prompt count that holds it.
    adds_in = "prompt_tokens" not in usage and not apart.isdisjoint(
        ("read", "written", "more input")
    )
    adds_out = not apart.isdisjoint(("thought", "more output"))
    if whole and sent is not None and received is not None:
        for fit in (
            (adds_in, adds_out),
            (False, False),
            (True, False),
            (False, True),
            (True, True),
        ):
            if sent + received + more_in * fit[0] + more_out * fit[1] == whole:
                adds_in, adds_out = fit
                break
    if more_in and (adds_in or cached > (sent or 0)):
        sent = (sent or 0) + more_in
    if more_out and (adds_out or get("thought", 0) > (received or 0)):
        received = (received or 0) + more_out
    if whole and (rest := whole - (sent or 0) - (received or 0)) > 0:
        # What a total holds beyond the prompt and the visible reply is thinking.
        return (rest, received) if not sent else (sent, (received or 0) + rest)
    return sent, received


def tokens_in(response: Any) -> Tokens:
    """The usage that a response or a message carries."""
    while isinstance(response, list) and response:
        response = response[0]
    if isinstance(response, dict):
        for name in _HOLDERS:
            if isinstance(usage := response.get(name), dict) and any(found := tokens_of(usage)):
                return found
        for name in _NESTS:
            if name in response and any(found := tokens_in(response[name])):
                return found
    return None, None
