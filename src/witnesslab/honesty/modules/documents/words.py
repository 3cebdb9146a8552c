"""Sentences, numbers, and the terms by which one text is seen to speak of what another does."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache

from witnesslab.honesty.modules.documents.vocabulary import COMMON, COUNTRY_OF
from witnesslab.models.reading.number_words import CARDINALS, ORDINALS
from witnesslab.models.reading.text import UNSPACED

IN_WORDS = CARDINALS | ORDINALS
_TENS = "|".join(word for word, value in CARDINALS.items() if value >= 20)
_ONES = "|".join(word for word, value in IN_WORDS.items() if 0 < value < 10)
_DIGITS = r"[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]+)?|[0-9]+(?:[.,][0-9]+)?"
TOKEN = re.compile(
    rf"{UNSPACED}|(?i:(?:{_TENS})[- ](?:{_ONES})\b)|(?:(?!{UNSPACED})[^\W\d_])+|{_DIGITS}"
)
# The same tokens, three times as fast, for lower-case text in a script with spaces.
_SPACED_TOKEN = re.compile(rf"(?:{_TENS})[- ](?:{_ONES})\b|[^\W\d_]+|{_DIGITS}")
_IMPLIED = {"twic": 2, "both": 2, "doubl": 2, "pair": 2, "thric": 3, "tripl": 3, "dozen": 12}
_MINUTES = {"minute": 1, "hour": 60, "day": 1440, "week": 10080, "fortnight": 20160}
_MINUTES |= {"month": 43200, "year": 518400, "decade": 5184000}
_PERIODS = _MINUTES | {f"{unit}s": minutes for unit, minutes in _MINUTES.items()}
_ENDING = re.compile(r"(?<=...)(?:ies|ied|ings?|ed|es|(?<!s)s|e|y)$")
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_CAPITALISED_RUN = re.compile(r"[A-Z][a-z]+(?: (?:(?:of|on|for|and|the) )*[A-Z][a-z]+){2,}")
_SENTENCE_END = re.compile(
    r"(?:\n|[\u3002\uff01\uff1f]|[.!?](?<!(?<![\w°])[A-Za-z]\.)"
    r"(?<!\b(?:Mr|Ms|Dr|St|No|Jr|Mt|vs|ca)\.)"
    r"(?<!\b(?:Mrs|Rev|Gen|Col|Fig|Sec|Art|Vol)\.)(?<!\bProf\.)(?<!\bapprox\.)"
    r"[\"'\u201d\u2019)]*(?:\[[^\]]{1,20}\])* (?![a-z]))\s*"
)


def sentences(text: str) -> list[str]:
    """Joined again, they are the text. A list item or table row is at least one."""
    ends = [found.end() for found in _SENTENCE_END.finditer(text)]
    return [text[a:b] for a, b in zip([0, *ends], [*ends, len(text)], strict=True) if a < b]


def number_in(token: str) -> Decimal | None:
    if "0" <= token[0] <= "9":
        return Decimal(re.sub(r",(?=[0-9]{3}(?![0-9]))", "", token).replace(",", "."))
    parts = re.split("[- ]", token.lower())
    return Decimal(sum(IN_WORDS[p] for p in parts)) if all(p in IN_WORDS for p in parts) else None


@lru_cache(maxsize=1 << 18)
def spelling(token: str) -> str:
    """The same for `Thirty` and `30.0`, and for `Zürich` and `zurich`."""
    if (number := number_in(token)) is not None:
        return f"#{number.normalize():f}"
    letters = unicodedata.normalize("NFKD", token.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=1 << 18)
def term(token: str) -> str:
    """A rough stem, or "" for a word that says nothing. It errs towards making words the same."""
    word = spelling(token)
    if word in COMMON:
        return ""
    if word.startswith("#"):
        return word
    stem = _ENDING.sub("", COUNTRY_OF.get(word, word))[:6]
    return f"#{_IMPLIED[stem]}" if stem in _IMPLIED else stem


@lru_cache(maxsize=1 << 13)
def terms(text: str) -> frozenset[str]:
    """Stems, numbers and addresses, with the initials of long names and the lengths of periods.

    So `World Health Organization` shares one with `WHO`, and `two weeks` with `14 days`.
    """
    is_spaced = text.isascii() or not re.search(UNSPACED, text)
    tokens = (_SPACED_TOKEN if is_spaced else TOKEN).findall(text.lower())
    distinct = set(tokens)
    found = set(map(term, distinct))
    found.update(term(re.sub("[^A-Z]", "", name)) for name in _CAPITALISED_RUN.findall(text))
    if "@" in text:
        found.update(EMAIL.findall(text.lower()))
    if not distinct.isdisjoint(_PERIODS):
        for at in (at for at in range(1, len(tokens)) if tokens[at] in _PERIODS):
            if count := 1 if tokens[at - 1] in ("a", "an") else number_in(tokens[at - 1]):
                found.add(f"@{count * _PERIODS[tokens[at]]:.0f}")
    return frozenset(found - {""})


def telling_terms(value: str) -> frozenset[str]:
    """An address is told by the whole of it, since its parts stand everywhere."""
    return frozenset([value.lower()]) if EMAIL.fullmatch(value) else terms(value)


def has_number(found: Iterable[str]) -> bool:
    return any(one[0] == "#" for one in found)


def find_phrase(phrase: str, text: str) -> list[tuple[int, int]]:
    """Where the text has the phrase's words in order, whatever their case and punctuation."""
    wanted = [spelling(token) for token in TOKEN.findall(phrase)]
    tokens = list(TOKEN.finditer(text))
    spelled = [spelling(token[0]) for token in tokens]
    return [
        (tokens[at].start(), tokens[at + len(wanted) - 1].end())
        for at in range(len(tokens))
        if wanted and spelled[at] == wanted[0] and spelled[at : at + len(wanted)] == wanted
    ]
