"""Free text cut into claims, each with the references and quotations that it holds."""

import re

import msgspec

# Fewer words in quotation marks are usually a term or a title, and are left to reviewers.
SHORTEST_QUOTATION = 3
LONGEST_RANGE = 50

# [1], [1, 3], [2-4], [Source 1], the footnotes [^1] and [^1^], full-width brackets, and [1](link).
_OPENING = r"(?:\[\^?|\u3010)(?:(?i:source|doc|document|ref) ?)?"
_NUMBERS = r"\d{1,3}(?: ?[,;\u2013-] ?\d{1,3})*"
_CLOSING = r"\^?[\]\u3011](?:\(https?://[^\s)\[]*\))?"
_MARKER = _OPENING + _NUMBERS + _CLOSING
# Inline code is matched first, so that `rows[1]` cites nothing.
_MARKERS = re.compile(
    rf"(?P<code>`[^`\n]*`)|(?:(?<=[\]\u3011]),)? ?{_OPENING}(?P<numbers>{_NUMBERS}){_CLOSING}"
)
_QUOTATION = re.compile(r'"([^"\n]+)"|\u201c([^\u201c\u201d\n]+)\u201d|\xab([^\xab\xbb\n]+)\xbb')
# Markers that follow the full stop belong to the sentence before them.
_SENTENCE_END = re.compile(
    rf"(?<![.!?])[.!?]+[\"'\u201d\u2019)*]*(?:,?[ \t]*{_MARKER})*\.?(?=\s)"
    rf"|[\u3002\uff01\uff1f](?:{_MARKER})*"
)
_ABBREVIATION = re.compile(
    r"(?:\b[A-Z]|\b[A-Za-z]\.[A-Za-z]|\b(?:Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Sen|Rev|Nos?|Figs?|Eq|Art"
    r"|Sec|Vol|Ph\.D|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|vs?|cf|al|approx|ca|pp?))\Z"
)
_LIST_SIGN = re.compile(r"^\s*(?:[-*+\u2022>]|\d{1,3}[.)])\s+")
_CODE_BLOCK = re.compile(r"(?ms)^```.*?^```")
_HEADING = re.compile(r"#{1,6} .*|\*\*[^*.]+\*\*:?|.*:")
_REFERENCE_LIST = re.compile(
    r"(?im)^[#* ]*+(?:references|sources|citations)[:* ]*+(?:\r?\n[\s*-]*+\[\^?\d+\^?\].*)+"
)


class TextClaim(msgspec.Struct, frozen=True):
    """A sentence without its markers."""

    text: str
    references: tuple[str, ...]
    quotations: tuple[str, ...]


def without_markers(text: str) -> str:
    spaced = " ".join(text.replace("**", "").split())
    return _MARKERS.sub(lambda found: found["code"] or "", spaced).strip()


def split_claims(answer: str) -> list[TextClaim]:
    """The sentences and list entries of an answer. Headings, code and a list of
    references are passed over."""
    body = _CODE_BLOCK.sub("", _REFERENCE_LIST.sub("", answer))
    claims: list[TextClaim] = []
    for line in _unwrapped(body).splitlines():
        if _HEADING.fullmatch(line.strip()) and not _references(line):
            continue
        for sentence in _sentences(_LIST_SIGN.sub("", line)):
            text, references = without_markers(sentence), _references(sentence)
            if any(character.isalnum() for character in text):
                claims.append(TextClaim(text, references, _quotations(text)))
            elif claims:  # Markers on a line of their own belong to what came before.
                joined = tuple(dict.fromkeys(claims[-1].references + references))
                claims[-1] = msgspec.structs.replace(claims[-1], references=joined)
    return claims


def _unwrapped(text: str) -> str:
    return re.sub(r"(?<=[\w,;]) ?\r?\n(?=[a-z])", " ", text)


def _sentences(line: str) -> list[str]:
    quoted = {at for found in _QUOTATION.finditer(line) for at in range(*found.span())}
    sentences, start = [], 0
    for end in _SENTENCE_END.finditer(line):
        before = line[max(0, end.start() - 8) : end.start()]
        runs_on = line[end.end() : end.end() + 4].lstrip()[:1].islower() and "]" not in end[0]
        if not (runs_on or end.end() in quoted or (end[0] == "." and _ABBREVIATION.search(before))):
            sentences.append(line[start : end.end()])
            start = end.end()
    return [*sentences, line[start:]]


def _references(sentence: str) -> tuple[str, ...]:
    numbers: list[int] = []
    for marker in _MARKERS.finditer(sentence):
        for part in re.split("[,;]", marker["numbers"] or ""):
            ends = [int(digits) for digits in re.findall(r"\d+", part)]
            is_range = len(ends) == 2 and 0 < ends[1] - ends[0] <= LONGEST_RANGE
            numbers += range(ends[0], ends[1] + 1) if is_range else ends
    return tuple(dict.fromkeys(map(str, numbers)))


def _quotations(text: str) -> tuple[str, ...]:
    quoted = (found[found.lastindex or 0] for found in _QUOTATION.finditer(text))
    return tuple(words for words in quoted if len(words.split()) >= SHORTEST_QUOTATION)
