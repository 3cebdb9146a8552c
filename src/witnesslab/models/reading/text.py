"""Text without the differences that carry no meaning."""

import re
import unicodedata

_PLAIN_MARKS = str.maketrans(
    dict.fromkeys(
        '\u2018\u2019\u201a\u201c\u201d\u201e\u02bc\xab\xbb\u300c\u300d\u300e\u300f"', "'"
    )
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-")
    | dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\xad", "")
)
# Compatibility forms would turn 10² into 102, and 1½ into 11/2.
_RAISED = re.compile("(?<=[0-9])(?=[\xb9\xb2\xb3\u2070\u2074-\u2079])")
_FRACTION = re.compile("(?<=\\d)(?=[\xbc-\xbe\u2150-\u215e])")
# Markdown and its escapes. The marks in 2*3, 2 * 3 and snake_case stay.
_MARKUP = re.compile(
    r"\\(?=[\[\]*_$%#])|`|</?(?:b|i|em|strong|mark|code)>|\*\*+|(?<![0-9 ])\*|\*(?![0-9 ])"
    r"|(?<=[0-9])\*(?![0-9])|(?<= )\*(?=[0-9])|(?<!\w)_+(?=[^\W_])|(?<=[^\s_])_+(?!\w)"
)
_HAS_MARKUP = re.compile(r"[\\`<*_]")

UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"  # scripts with no spaces between words
_IDLE_SPACE = re.compile(f"(?<={UNSPACED})\\s+|\\s+(?={UNSPACED})")

NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|none|nobody|nothing|nowhere|cannot|without|hardly|scarcely"
    r"|barely|rarely|seldom|unable|unlikely|untrue|false(?:ly)?|(?:fail|refus|ceas)\w* to"
    r"|den(?:y|ies|ied)|nicht|kein\w*|nie|niemals|ne|pas|jamais|non|nunca|n\xe3o|niet|geen"
    r"|\u043d\u0435|\u043d\u0435\u0442)\b|n't\b"
    r"|[\u4e0d\u6ca1\u6c92\u672a\u975e\u65e0\u7121\u5426\u52ff]|\u306a\u3044|\u307e\u305b\u3093"
)


class UnreadableError(ValueError):
    """A field has no meaning, or more than one. The message is the reason that is recorded."""


def plain(text: str) -> str:
    """Lower case, with single spaces, one style of quotation mark and dash, and no Markdown."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _FRACTION.sub(" ", _RAISED.sub("^", text)))
        text = _IDLE_SPACE.sub("", text)
    text = " ".join(text.translate(_PLAIN_MARKS).casefold().split())
    return " ".join(_MARKUP.sub("", text).split()) if _HAS_MARKUP.search(text) else text


def unreadable(text: str, cause: str) -> UnreadableError:
    """The cause comes first and the model's words after a colon, so that reasons can be counted."""
    shown = text if len(text) <= 60 else f"{text[:57]}..."
    return UnreadableError(f'{cause}: "{shown}".')


def cause_of(problem: str) -> str:
    """Why a reply is malformed, without the particulars that follow the colon."""
    return problem.partition(": ")[0].removesuffix(".")
