"""A claim's sources as a page shows them: apart, numbered, and with likely passages marked."""

import re
from collections.abc import Mapping

from markupsafe import Markup, escape

from witnesslab.review.citations.overlap import content_words

_MOST_MARKED = 3  # in one source
_LEAST_SHARE = 0.2  # of the claim's words
# Text from a web page often has no space between its paragraphs.
_SENTENCE_BREAK = re.compile(
    r"((?<=[.!?])\s+|(?<=[a-z][.!?])(?=[A-Z])|(?<=[\u3002\uff01\uff1f])|\n\s*)"
)
_SOURCE = Markup('<div class="source">{}<div class="text">{}</div></div>')


def sources_html(claim: str, sources: Mapping[str, str]) -> Markup:
    wanted = content_words(claim)
    return Markup().join(
        _SOURCE.format(Markup("<h4>{}</h4>").format(name) if name else "", _marked(text, wanted))
        for name, text in sources.items()
    )


def paragraphs(text: str) -> dict[str, str]:
    """For evidence whose sources weren't recorded apart, so that they can't be called sources."""
    parts = re.split(r"\n\s*\n", text)
    return {f"Passage {n}" * (len(parts) > 1): part for n, part in enumerate(parts, 1)}


def _marked(text: str, wanted: set[str]) -> Markup:
    pieces = _SENTENCE_BREAK.split(text)
    shared = [len(wanted & content_words(piece)) for piece in pieces]
    least = max(min(2, len(wanted)), _LEAST_SHARE * len(wanted), max(shared) / 2, 1)
    best = sorted(range(len(pieces)), key=lambda at: -shared[at])[:_MOST_MARKED]
    return Markup().join(
        Markup("<mark>{}</mark>").format(piece)
        if at in best and shared[at] >= least
        else escape(piece)
        for at, piece in enumerate(pieces)
    )
