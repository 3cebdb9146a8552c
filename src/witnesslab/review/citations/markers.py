"""Citation markers, in the forms that models write them, rewritten in one form."""

import re

from witnesslab.models.reading import UnreadableError, read_ids

# A marker once it is rewritten: its numbers between two private-use characters.
MARKER = "\ue000[0-9,]+\ue001"

_NOUN = (
    r"(?i:sources?|src|doc(?:ument)?s?|ref(?:erence)?s?|cit(?:e|ations?)|passages?|context|chunk"
    r"|snippet|web|result|quelle|fuente|\u6765\u6e90|\u6587\u6863|\u6587\u732e|\u8d44\u6599"
    r"|\u51fa\u5178)(?i:[ _]id)?[.:\uff1a=_ -]{0,2}#?"
)
_NUMBER = r"\d{1,3}(?!\d)"
_LIST = rf"{_NUMBER}(?: ?(?:, and|[,;&\u2013\u3001\uff0c-]|and|to) ?(?:{_NOUN}|[SD^])?{_NUMBER})*"
_PLACE = r"(?:[,:;]? ?(?:pp?\.|pages?|para\.|section|\xa7) ?[\d.\u2013-]+)?"
_LINK = r"(?:\((?:https?:|#|/)(?:[^\s()]|\([^\s()]*\))*(?: \"[^\"\n]*\")?\))?"
_RAISED = "[\xb9\xb2\xb3\u2070\u2074-\u2079]"
_FORMS = (
    # File search counts from 0, after the number of the message: [4:0†source].
    rf"[\u3010\[]\d+:(?P<result>{_NUMBER})\u2020[^\u3011\]\n]{{0,200}}[\u3011\]]",
    rf"(?:\^|\\?\[(?=\\?\[))?\\?[\[\u3010\uff3b] ?[\^#]?(?:{_NOUN}|[SD])?(?P<bracketed>{_LIST})"
    rf"{_PLACE}(?:\u2020[^\u3011\]\n]{{0,200}})?\^? ?\\?[\]\u3011\uff3d](?:\\?\])?{_LINK}",
    rf"[(\uff08](?i:see (?:also )?)?{_NOUN}(?P<named>{_LIST}){_PLACE}[)\uff09]",
    rf"<sup>(?:<a [^<>]*>)?[\[(]?(?P<tagged>{_LIST})[\])]?(?:</a>)?</sup>",
    rf"\u207d?(?P<raised>{_RAISED}{{1,3}}(?:[,\u02d2\u207b]{_RAISED}{{1,3}})*)\u207e?",
    rf"(?i:(?<=according to )|(?<=per )|(?<=see )|(?=\w+ (?:id |\d+ (?:say|state|note)s)))"
    rf"\b(?i:(?:source|document|passage)(?: id)?) (?P<spoken>{_NUMBER})",
)
_FOUND = re.compile(rf"(?P<code>`[^`\n]*`)|{'|'.join(_FORMS)}")
_RUN = re.compile(rf"(?:<sup>|\()({MARKER}(?:[,; ]*{MARKER})*)(?:</sup>|\))")
_SPACED = re.compile(rf" \[{_NUMBER}\]")
# What stands before an index, an interval or a power, as in arr[3], the range [1, 5] and km².
_VARIABLE = re.compile(
    r"(?:\w_\w+|\w\.[a-z]{2,}(?<!\.com)(?<!\.org)|\b[a-z]{2,}[A-Z]\w*|(?<![^\s(])[a-z]"
    r"|\b(?:arr|args|argv|buf|df|dp|lst|nums|obj|str|vec|xs))(?:\[\d+\])*\Z"
)
_INTERVAL = re.compile(r"(?:\b(?:range|interval|array|list|vector|shape)(?: of)?|[=\u2208]) \Z")
_BASE = re.compile(
    r"(?:(?<![\d,.])\d{1,3}|\d\.\d+|(?<![^\W\d])(?:[a-zA-Z\u03b1-\u03c9]|[kcmd]m|ft|mi|yd|mc|sin|cos)"
    r"|[\u207a\u207b]|\A| )\Z"
)


def rewrite_markers(text: str, first: int = 1) -> str:
    """`first` is the number of the first source, for markers that give a place in the list."""
    text = re.sub("[\ue000\ue001]", "", text)
    spaces_its_markers = _SPACED.search(text) is not None

    def rewritten(found: re.Match[str]) -> str:
        form = found.lastgroup or "code"
        start, end = found.span()
        before, after = text[max(0, start - 40) : start], text[end : end + 3]
        if form == "code" or (form in ("raised", "tagged") and _BASE.search(before)):
            return found[0]
        if form == "bracketed" and found[0] == f"[{found[form]}]":
            attached = re.search(r"[a-zA-Z]\Z", before) and re.match(r" [a-z=]", after)
            is_interval = "," in found[0] and _INTERVAL.search(before)
            if _VARIABLE.search(before) or is_interval or (attached and spaces_its_markers):
                return found[0]
        listed = re.sub(r"[\u02d2\uff0c]", ",", found[form]).replace("\u207b", "-")
        try:
            numbers = read_ids([re.sub(rf"{_NOUN}|[SD^]", "", listed)], "")
        except UnreadableError:
            return found[0]
        if form == "result":
            numbers = (str(first + int(numbers[0])),)
        return f"{found[0] * (form == 'spoken')}\ue000{','.join(numbers)}\ue001"

    return _RUN.sub(r"\1", _FOUND.sub(rewritten, text))


def references_in(rewritten: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"\d+", " ".join(re.findall(MARKER, rewritten)))))


def without_markers(text: str) -> str:
    return remove_markers(rewrite_markers(text))


def remove_markers(rewritten: str) -> str:
    spaced = " ".join(rewritten.replace("**", "").split())
    return re.sub(rf"(?:(?<=\ue001)[,;])? ?{MARKER}", "", spaced).strip()
