"""Replies that measure the setup, not the model: unreadable ones, and answers to cut prompts."""

import math
import re
from collections import Counter
from collections.abc import Callable

from witnesslab.models.messages import Message, Request, Response
from witnesslab.models.parsing import parse_response

# Why a delivered reply is malformed, or None if it is not.
ProblemOf = Callable[[Response], str | None]

RAISE_THE_LIMIT = (
    "Start a new run with a higher --max-tokens (sampling.max_tokens in a config), or give a local"
    " server a larger context."
)

PADDING_WORDS = 50

_ENLARGE = "Give it a larger context; for Ollama, set OLLAMA_CONTEXT_LENGTH."
_ENOUGH_TO_STOP = 16
# After so many well-formed replies in a row, only a few are read, until one of those is not.
_TRUSTED_AFTER, _THEN_ONE_IN = 64, 64
# No server has a smaller context, so a lower count is a placeholder and not a cut prompt.
_SMALLEST_CONTEXT = 500
_UNSPACED = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
# Each takes a token at the least: a word, three digits, or three letters of an unspaced script.
_PIECE = re.compile(rf"[{_UNSPACED}]{{1,3}}|\d{{1,3}}|[^\W\d_{_UNSPACED}]+")


class UnusableReplies:
    """Counts the truncated and the malformed among a folder's replies."""

    def __init__(self, problem_of: ProblemOf | None) -> None:
        self._problem_of = problem_of
        self._replies = self._truncated = self._malformed = self._well_formed = 0
        self._problems: Counter[str] = Counter()

    def add(self, response: Response) -> None:
        if response.status == "failed":
            return
        self._replies += 1
        problem = None
        if response.status == "truncated":
            self._truncated += 1
        elif response.status == "malformed":
            problem = response.error or "The server gave no reason."
        elif response.status == "delivered" and self._problem_of and self._is_due():
            problem = self._problem_of(response)
            self._well_formed = 0 if problem else self._well_formed + 1
        if problem:
            self._malformed += 1
            self._problems[problem] += 1

    def _is_due(self) -> bool:
        return self._well_formed < _TRUSTED_AFTER or self._replies % _THEN_ONE_IN == 0

    def reason_to_stop(self) -> str | None:
        """Given once they are over half by two standard errors, so that bad luck stops no run."""
        replies, unusable = self._replies, self._truncated + self._malformed
        if unusable < replies / 2 + math.sqrt(replies) or replies < _ENOUGH_TO_STOP:
            return None
        causes = []
        if self._truncated:
            count = f"{self._truncated:,} of {replies:,} replies"
            causes.append(f"{count} were cut off at the token limit. {RAISE_THE_LIMIT}")
        if self._malformed:
            count, commonest = f"{self._malformed:,} of {replies:,}", self._problems.most_common(1)
            causes.append(f"{count} replies are malformed. Most often: {commonest[0][0]}")
        return f"{' '.join(causes)} To go on as it is, add --keep-going."


def unless_of_type(kind: type[object]) -> ProblemOf:
    return lambda response: parse_response(response, kind)[1].problem


def cut_prompt(request: Request, response: Response) -> str | None:
    """Why the model can't have seen the whole prompt, if the server's own count shows that."""
    if response.usage is None or (seen := response.usage.input_tokens) < _SMALLEST_CONTEXT:
        return None
    if 3 * sum(len(message.content.encode()) for message in request.messages) < 10 * seen:
        return None  # Too few bytes to be worth counting.
    least = sum(len(_PIECE.findall(message.content)) for message in request.messages)
    if seen >= 0.8 * least:
        return None
    return (
        f"The server read {seen:,} tokens of a prompt that has at least {least:,}, so it cut the"
        f" prompt. {_ENLARGE}"
    )


def looks_like_a_limit(tokens: int) -> bool:
    """Servers cut a prompt to their context or to half of it, give or take a few tokens."""
    return tokens > _SMALLEST_CONTEXT and (tokens + 1) % 2048 <= 4


def padded(request: Request) -> Request:
    *earlier, last = request.messages
    longer = Message(last.role, last.content + " and so on" * PADDING_WORDS)
    return Request(request.id, (*earlier, longer), request.output_schema)


def cut_to(tokens: int) -> str:
    return (
        f"The server read {tokens:,} tokens of this prompt, and wasn't seen to read more of a"
        f" longer one, so it seems to cut prompts there. {_ENLARGE}"
    )
