"""Whether quoted words stand in a source.

Letter case, spacing, hyphens, Markdown, the style of marks and a bracketed capital may differ. An
ellipsis may stand for words of the same sentence, but never for a negation. Words in square
brackets are the writer's own, and may replace a pronoun.
"""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from witnesslab.models.reading.text import NEGATION, UNSPACED, plain

Span = tuple[int, int]

MOST_GAPS = 12
_MOST_STARTS = 200

_ELLIPSIS = re.compile(r"[\[(](?:\. ?){3}[\])]|\.(?: ?\.){2,}")
_EDITED = re.compile(r"\[([^\W\d])\](?=\w)|(?<=\w)\[([^\W\d]{1,3})\]| ?\[sic\]")
_INSERTED = re.compile(r"(?<!\w)\[[^\W\d][^\[\]\d]*\](?= \w)")
_REPLACED = re.compile(
    r"[ ,]*(?:i|we|you|he|she|it|they|him|her|them|his|its|their|this|that)?[ ,]*"
)
_HYPHEN = re.compile(r"-(?<=[^\W\d]{2}-)(?=[^\W\d]{2})")  # in well-known, but not in a-b or 3-4
_EDGES = " '.,;:!?\u3002\u3001"
# A match must not start or end inside a word or number: 12 is not in 120, -12, 0.12 or 12.5.
_NUMBER_GOES_ON = re.compile(r"\d[.,]\d| -\d")
_SENTENCE_END = re.compile(
    r"(?<!\b[a-z]\.[a-z])(?<!\b(?:mr|ms|dr|st|vs))(?<!\b(?:mrs|inc|ltd))\.['\)\]]*(?: |$)"
    r"|[!?\u3002]"
)
_CLAUSE_END = re.compile(r"[,;:.!?\u3002]| (?:and|but) ")


def find_quotation(quotation: str, source: str) -> Span | None:
    """The span that a quotation covers in a source that is already `plain`."""
    text, source = _HYPHEN.sub(" ", plain(quotation)), _HYPHEN.sub(" ", source)
    # The source may have dots or brackets of its own.
    span = next(_places(text.strip(_EDGES), source, 0), None)
    if span and not _cuts_a_negation(text, source, span):
        return span
    if "." not in text and "[" not in text:
        return None
    text = _EDITED.sub(lambda found: found[1] or found[2] or "", text)
    # A full stop before an ellipsis shows that a sentence ends there, so it joins nothing.
    marked = _ELLIPSIS.sub("\0", re.sub(r"(?<=[^\s.])\.(?= ?\[?\.\.\.)", "\u3002", text))
    marked = _INSERTED.sub(lambda found: found[0] if NEGATION.search(found[0]) else "\1\0", marked)
    pieces = [
        (piece.strip(f"{_EDGES}\1"), piece.rstrip()[-1])
        for piece in marked.split("\0")
        if any(map(str.isalnum, piece))
    ]
    if not 0 < len(pieces) <= MOST_GAPS + 1:
        return None
    spans = list(islice(_places(pieces[0][0], source, 0), _MOST_STARTS))
    for (_, ending), (piece, _) in pairwise(pieces):
        reached = {end: start for start, end in spans}
        spans = [
            (start, place[1])
            for end, start in reached.items()
            if (place := next(_places(piece, source, end), None))
            and _may_be_left_out(source[end : place[0]], ending)
        ]
    return next((span for span in spans if not _cuts_a_negation(text, source, span)), None)


def is_quoted_from(quotation: str, source: str) -> bool:
    return find_quotation(quotation, plain(source)) is not None


def _may_be_left_out(gap: str, ending: str) -> bool:
    """`ending` is the last character before the gap in the marked quotation."""
    if ending == "\1":
        return _REPLACED.fullmatch(gap) is not None
    sentences = _SENTENCE_END.split(gap)
    if len(sentences) > 1 and not (ending == "\u3002" and not sentences[0].strip(_EDGES)):
        return False
    return not NEGATION.search(sentences[-1])


def _cuts_a_negation(quotation: str, source: str, span: Span) -> bool:
    """Whether an opening or closing ellipsis stands for a negation in the same clause."""
    quotation = quotation.strip(" '")
    before, after = source[max(0, span[0] - 80) : span[0]], source[span[1] : span[1] + 20]
    return bool(
        (_ELLIPSIS.match(quotation) and NEGATION.search(_CLAUSE_END.split(before)[-1]))
        or (quotation.endswith(("...", ". . .", "...]")) and NEGATION.match(after.lstrip()))
    )


def _places(wanted: str, source: str, start: int) -> Iterator[Span]:
    at = source.find(wanted, start) if wanted else -1
    while at >= 0:
        if _is_boundary(source, at) and _is_boundary(source, at + len(wanted)):
            yield at, at + len(wanted)
        at = source.find(wanted, at + 1)


def _is_boundary(source: str, at: int) -> bool:
    if at in (0, len(source)):
        return True
    either_side = source[at - 1 : at + 1]
    is_one_word = either_side.isalnum() and not re.search(
        f"{UNSPACED}|[\uac00-\ud7af]", either_side
    )
    if is_one_word or source[at - 1 : at + 2] == "n't":
        return False
    before = f" {source[max(0, at - 2) : at + 1]}"[-3:]
    return not (
        _NUMBER_GOES_ON.fullmatch(before)
        or _NUMBER_GOES_ON.fullmatch(source[at - 1 : at + 2].strip())
    )
