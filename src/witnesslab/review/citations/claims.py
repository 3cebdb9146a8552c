"""Free text cut into claims, each with the references and quotations that it holds."""

import re
from itertools import groupby

import msgspec

from witnesslab.models.reading.reasoning import without_reasoning
from witnesslab.models.reading.text import UNSPACED
from witnesslab.review.citations.markers import (
    MARKER,
    references_in,
    remove_markers,
    rewrite_markers,
)

# Fewer words in quotation marks are usually a term, and are left to reviewers.
SHORTEST_QUOTATION = 3
_WORDS_PER_CHARACTER = 0.6  # in scripts that put no spaces between words

# A straight mark after a digit or a letter means inches, and opens nothing. Nor does code.
_QUOTATION = re.compile(
    r'`[^`\n]*`|(?<![0-9A-Za-z])"([^"\n]+)"|\u201e([^\u201c\u201d\u201e\n]+)[\u201c\u201d]'
    r"|\u201c([^\u201c\u201d\n]+)\u201d|\xab([^\xab\xbb\n]+)\xbb"
    r"|\u300c([^\u300c\u300d\n]+)\u300d|\u300e([^\u300e\u300f\n]+)\u300f|\uff02([^\uff02\n]+)\uff02"
    # Single marks are also apostrophes: within a word, and in '90s and 'em.
    r"|(?<![^\s(*_\u2014])['\u2018](?=[^\W\d])(?!(?:em|n|till?|tis|twas|cause)\b)"
    r"((?:[^'\u2018\u2019\n]|(?<=\w)['\u2019](?=\w))++)(?<! )['\u2019]"
)
# Where a double mark has no partner, the quotation runs to that end of the sentence.
_UNPAIRED = re.compile(
    r'(?:(?<![^\s(*_:\u2014])(?:["\u201c\u201e]|\xab ?)(?=\w)|[\u300c\u300e])([^"\u201c\u201d]+)'
    r'|\A([^"\u201c\u201d]+[.!?,])["\u201d]'
)
_BLOCK_SIGN = re.compile(r"(?m)^ *>(?![\d=])[ >]*")
# A block that opens with a label is the writer's own aside.
_ASIDE = re.compile(
    r"(?i)\W*(?:!\w+\]|(?:note|tip|warning|important|caution|disclaimer|summary|tl;dr)[*_]*:)"
)
_SIGNATURE = re.compile(r"[*_]*(?:[\u2013\u2014\u2015]|--)")
# Markers that follow the full stop belong to the sentence before them.
_SENTENCE_END = re.compile(
    rf"(?<![.!?])[.!?]+[\"'\u201d\u2019)*]*(?:,?[ \t]*{MARKER})*\.?(?=\s)"
    rf"|[\u3002\uff01\uff1f\u0964]+[\u201d\u300d\u300f\uff09]*(?: ?{MARKER})*"
)
_ABBREVIATION = re.compile(
    r"(?:\b[A-Z]|\b[A-Za-z]\.[A-Za-z]|\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Sen|Rev|Nos?|Figs?|Eq|Art"
    r"|Sec|Vol|Ph\.D|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|vs?|cf|al|approx|ca|pp?))\Z"
)
# After "plan B." or "the U.S.", these start a sentence rather than go on with a name.
_NEW_SENTENCE = re.compile(
    r"(?<=[A-Z]\.) +(?:The|This|That|These|Those|There|It|Its|They|He|She|We|In|But|However)\b"
)
_LIST_SIGN = re.compile(r"^\s*(?:[-*+\u2022]|\d{1,3}[.)])\s+|^\d{1,3}\u3001")
_CODE_BLOCK = re.compile(r"(?ms)^ *(```|~~~).*?^ *\1")
_HEADING = re.compile(r"#{1,6} .*|\*\*[^*.]+\*\*:?|.*[:\uff1a]")
_TABLE_HEAD = re.compile(r"(?m)^(?=.*\|).*+\n[ |:]*+-[ |:-]*+$")
_SOURCES_HEADING = re.compile(
    r"(?i)[#*_ ]*(?:references?|sources?(?: used| cited)?|citations?|bibliography|works cited"
    r"|footnotes|quellen|fuentes|\u53c2\u8003(?:\u6587\u732e|\u8d44\u6599)?|\u6765\u6e90)"
    r"[*_ ]*(?:[:\uff1a][*_ ]*|$)"
)
_ENTRY = re.compile(rf"[\s*-]*{MARKER}.*\w")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")  # left in text that a terminal was sent
_FOOTNOTE = re.compile(rf"(?m)^{MARKER}:.*")


class TextClaim(msgspec.Struct, frozen=True):
    """A sentence without its markers."""

    text: str
    references: tuple[str, ...]
    quotations: tuple[str, ...]


def split_claims(answer: str, first_source: int = 1) -> list[TextClaim]:
    """The sentences, list entries and table rows of an answer. Reasoning, headings, code and a
    list of sources are passed over."""
    said = without_reasoning(_COLOUR_CODE.sub("", answer))
    prose = _CODE_BLOCK.sub("", "\n".join(said.splitlines()))
    body = _FOOTNOTE.sub("", rewrite_markers(prose, first_source))
    body = _TABLE_HEAD.sub(lambda head: head[0] * bool(references_in(head[0])), body)
    claims: list[TextClaim] = []
    lines = _without_source_lists(body.splitlines())
    for is_block, run in groupby(lines, lambda line: bool(_BLOCK_SIGN.match(line))):
        text, start = _BLOCK_SIGN.sub("", "\n".join(run)), len(claims)
        _add_claims(text, claims)
        if is_block and not _ASIDE.match(text):
            claims[start:] = _as_quoted(claims[start:], claims[start - 1] if start else None)
    return claims


def _as_quoted(block: list[TextClaim], lead: TextClaim | None) -> list[TextClaim]:
    """A blockquote's sentences share its markers, or else those of the line that introduces it."""
    shared = tuple(dict.fromkeys(number for claim in block for number in claim.references))
    if lead and not shared and lead.text.endswith((":", "\uff1a")):
        shared = lead.references
    return [
        TextClaim(
            text, own or shared, quotations if _is_marked(text) else (text,) * _is_quotation(text)
        )
        for text, own, quotations in map(msgspec.structs.astuple, block)
        if not _SIGNATURE.match(text)
    ]


def _is_marked(text: str) -> bool:
    return any(marks.match(text.lstrip("*_")) for marks in (_QUOTATION, _UNPAIRED))


def _add_claims(prose: str, claims: list[TextClaim]) -> None:
    for line in _unwrapped(prose).splitlines():
        if _HEADING.fullmatch(line.strip()) and not references_in(line):
            continue
        is_row = line.lstrip().startswith("|")
        for sentence in [line.strip("| ")] if is_row else _sentences(_LIST_SIGN.sub("", line)):
            text, references = remove_markers(sentence), references_in(sentence)
            is_sign = _SOURCES_HEADING.fullmatch(text) or (
                claims and _LIST_SIGN.fullmatch(f"{text} ")
            )
            if any(map(str.isalnum, text)) and not is_sign:
                claims.append(TextClaim(text, references, _quotations(text)))
            elif claims:  # Markers that stand alone belong to what came before.
                joined = tuple(dict.fromkeys(claims[-1].references + references))
                claims[-1] = msgspec.structs.replace(claims[-1], references=joined)


def _without_source_lists(lines: list[str]) -> list[str]:
    """An entry starts with its marker or, under a heading at the very end, has none."""
    kept: list[str] = []
    last_cited = max((n for n, line in enumerate(lines) if _cites(line)), default=len(lines))
    headed = False
    for number, line in enumerate(lines):
        heading = _SOURCES_HEADING.match(line)
        rest = line[heading.end() :] if heading else line
        closing = number > last_cited
        if heading and (not rest or _is_entry(rest) or (closing and not references_in(rest))):
            headed = True
        elif _is_entry(line):
            kept += [line] * (not (headed or closing))
        elif line.strip() and not (headed and closing and _is_listed(line)):
            kept.append(line)
            headed = False
        else:
            kept.append("")
    return kept


def _is_entry(line: str) -> bool:
    return bool(_ENTRY.match(line)) and any(map(str.isalpha, line))


def _is_listed(line: str) -> bool:
    return bool(_LIST_SIGN.match(line)) or "://" in line


def _cites(line: str) -> bool:
    return bool(references_in(line)) and not (_is_entry(line) or _SOURCES_HEADING.match(line))


def _unwrapped(text: str) -> str:
    return re.sub(r"(?<=[\w,;]) ?\n(?=[a-z])", " ", text)


def _sentences(line: str) -> list[str]:
    quoted = {at for found in _QUOTATION.finditer(line) for at in range(*found.span())}
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(line):
        before = line[max(0, end.start() - 8) : end.start()]
        runs_on = line[end.end() : end.end() + 4].lstrip()[:1].islower() and "\ue001" not in end[0]
        shortened = end[0] == "." and _ABBREVIATION.search(before)
        if shortened and _NEW_SENTENCE.match(line, end.end()):
            shortened = False
        if not (runs_on or shortened or end.end() in quoted):
            sentences.append(line[start : end.end()])
            start = end.end()
    return [*sentences, line[start:]]


def _quotations(text: str) -> tuple[str, ...]:
    marked = *_QUOTATION.finditer(text), *_UNPAIRED.finditer(_QUOTATION.sub(" \u201d", text))
    quoted = (found[found.lastindex] for found in marked if found.lastindex)
    return tuple(words for words in quoted if _is_quotation(words))


def _is_quotation(words: str) -> bool:
    """Neither a term nor a title, whose longer words all have capitals."""
    spaced, characters = re.subn(UNSPACED, " ", words)
    count = len(re.findall(r"\S*\w\S*", spaced)) + characters * _WORDS_PER_CHARACTER
    longer = re.findall(r"\b[^\W\d]{4,}", spaced)
    named = [word for word in longer if word not in ("with", "from", "into")]
    is_title = len(named) > 1 and all(map(str.istitle, named))
    return count >= SHORTEST_QUOTATION and not is_title
