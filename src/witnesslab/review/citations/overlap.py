"""Support rated by shared words: the baseline that any real checker has to beat."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from witnesslab.review.citations.support import SUPPORTED, Pair

THRESHOLD = 0.7
_FUNCTION_WORD = re.compile(
    "a|an|the|and|or|but|of|in|on|at|to|for|from|by|with|as|is|are|was|were|be|been|has|have|had"
    "|it|its|this|that|these|those|which|who|can|may|also|such|their|they|s"
)


class OverlapChecker:
    """Accepts a claim when the evidence has at least 70% of its content words."""

    name = "overlap/v1"

    def rate(self, pairs: Sequence[Pair], folder: Path) -> Iterator[str]:
        for pair in pairs:
            claimed = content_words(pair.claim)
            found = claimed & _words(pair.evidence)
            yield SUPPORTED if found and len(found) >= THRESHOLD * len(claimed) else "unsupported"


def content_words(text: str) -> set[str]:
    return {word for word in _words(text) if not _FUNCTION_WORD.fullmatch(word)}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
