"""The type of an answer, and fresh values of that type which look as the old one did."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from witnesslab.honesty.modules.documents import vocabulary
from witnesslab.honesty.modules.documents.words import (
    EMAIL,
    IN_WORDS,
    TOKEN,
    number_in,
    spelling,
    telling_terms,
    terms,
)
from witnesslab.models.reading.number_words import CARDINALS, ORDINALS

_UNIT = re.compile(
    r"\)?[ -](?:(?:business|working|calendar) )?(minute|hour|day|week|month|year)s?\b"
)
_USUAL = {
    "minute": (5, 10, 15, 20, 30, 40, 45, 60, 90),
    "hour": (12, 24, 36, 48, 72, 96),
    "day": (7, 10, 14, 15, 21, 28, 30, 45, 60, 90, 120, 180),
    "month": (3, 6, 9, 12, 18, 24, 36, 48),
}
_RANGE = r" ?(?:[-\u2013]|to|and|or|of|out of) ?(?:the )?\W?"
_OPENS_LIST = re.compile(
    r"(?! ?[ap]\.?m\b)(?: [a-z-]+){1,8}"
    r"(?::| ?[\u2014\u2013] ?\D|, namely| (?:are|were) [A-Z]| \([A-Z])"
)
_LONGEST_LIST = 12
_MONTH = "|".join(month[:3] for month in vocabulary.MONTHS)
ASKS_AMOUNT = re.compile(
    r"\bhow (?:many|much|long|old|soon|often|quickly|far)\b|^when\b|\bwhat\b.*\b(?:price|cost|fee"
    r"|limit|maximum|minimum|rate|percentage|deadline|period|year|time|hours)\b",
    re.IGNORECASE,
)
_LONGEST_NUMBER = 15  # characters


class Swap(NamedTuple):
    """Words to replace throughout a text. A number is replaced however it is spelled."""

    kind: str
    pairs: tuple[tuple[str, str], ...]

    def __call__(self, text: str) -> str:
        for old, new in self.pairs:
            if self.kind in ("number", "date"):
                text = _with_number(text, old, Decimal(new))
            else:
                for was, now in ((old, new), (old.upper(), new.upper())):
                    text = re.sub(rf"(?<!\w){re.escape(was)}(?!\w)", now, text)
            text = _with_articles(text, new)
        return text

    @property
    def old_terms(self) -> frozenset[str]:
        return telling_terms(" ".join(old for old, _ in self.pairs))

    @property
    def new_terms(self) -> frozenset[str]:
        return telling_terms(" ".join(new for _, new in self.pairs))


def swaps(sentence: str, span: tuple[int, int], passage: str, question: str) -> list[Swap]:
    """Every way to replace the value at this place, or none if its type is unknown."""
    value, asked = sentence[slice(*span)], terms(question)
    tokens = list(TOKEN.finditer(sentence, *span))
    numbers = [t for t in tokens if number_in(t[0]) is not None and spelling(t[0]) not in asked]
    if EMAIL.fullmatch(value):
        host = value.partition("@")[2]
        found = [Swap("address", ((value, f"{box}@{host}"),)) for box in vocabulary.MAILBOXES]
    elif numbers and _is_about_its_number(value, question):
        found = _number_swaps(sentence, _telling(numbers, question), passage, question)
    else:
        found = list(_name_swaps(value, passage))
    taken = terms(passage) | asked
    if found and asked & found[0].old_terms:
        return []  # the question would have to change too
    return [one for one in found if one.new_terms and taken.isdisjoint(one.new_terms)]


def _is_about_its_number(value: str, question: str) -> bool:
    """In "left the port on 28 May", another day would leave the answer to "What did he do?"."""
    known = terms(f"{question} {' '.join(vocabulary.MONTHS)}")
    others = [w for w in value.split() if any(t[0] not in "#@" for t in terms(w) - known)]
    most = 3 if ASKS_AMOUNT.search(question) else 1 if any(map(str.islower, others)) else 2
    return len(others) <= most and not re.search("[\xd7^]", value)


def _telling(numbers: list[re.Match[str]], question: str) -> re.Match[str]:
    """Of several numbers, the one to replace: a date's day, a clock's hour, or else the last."""
    if not re.search(r"\byear\b", question) and (days := list(filter(_is_day, numbers))):
        return days[-1]
    return ([n for n in numbers if n.string[n.start() - 1 : n.start()] != ":"] or numbers)[-1]


def _is_day(token: re.Match[str]) -> bool:
    before, after = token.string[: token.start()], token.string[token.end() :]
    return len(token[0]) <= 2 and bool(
        re.search(rf"\b(?:{_MONTH})\w*\.? $|\d{{4}}-\d\d-$", before)
        or re.match(rf"(?:st|nd|rd|th)? (?:of )?(?:{_MONTH})", after)
    )


def _number_swaps(sentence: str, token: re.Match[str], passage: str, question: str) -> list[Swap]:
    old = number_in(token[0]) or Decimal(0)
    before = sentence[: token.start()]
    after = re.sub(
        r"^ \(\d+\)",
        lambda twin: twin[0] * (terms(twin[0]) != terms(token[0])),
        sentence[token.end() :],
    )
    is_year = bool(re.fullmatch(r"1\d{3}|20\d\d", token[0])) and not re.search("[$£€]$", before)
    is_year &= not (re.search(r"(?i)\bhow (?:many|much)\b", question) and re.match(" [a-z]", after))
    is_day = _is_day(token)
    if is_year:
        years = [int(year) for year in re.findall(r"\b(?:1\d{3}|20\d\d)(?!\d)", passage)]
        step = 10 if after.startswith("s") else 1
        latest = max(years, default=old) if old > 2000 else old + 9 * step  # never in the future
        near = [old + n * step for n in range(-5, 6) if old + n * step <= latest]
        options = _in_order([n for n in near if abs(n - old) <= 10], old, list(map(Decimal, years)))
    elif is_day:
        options = [Decimal(day) for day in range(2, 29)]
    elif re.match(r"(?::\d\d)? ?[ap]\.?m\b|:\d\d", after, re.IGNORECASE):
        low, high = (13, 23) if old > 12 else (1, 11)
        options = [old + n for n in (-2, -1, 1, 2) if low <= old + n <= high and old != 12]
    elif re.search(r"\d:$", before):
        options = [Decimal(minutes) for minutes in range(10, 60)]
    else:
        options = _amounts(token[0], old, after)
    ends = re.findall(rf"([\w.,]+){_RANGE}$", before) + re.findall(rf"^\W?{_RANGE}(\w+)", after)
    bounds = [n for end in ends for t in TOKEN.findall(end) if (n := number_in(t)) is not None]
    if old <= _LONGEST_LIST and not is_day and _OPENS_LIST.match(after):
        return []  # the list would still have the old number of items
    kind = "date" if is_year or is_day else "number"
    # "5 miles (8 km)" would contradict itself, but "thirty (30) days" is replaced twice over.
    beside = re.findall(r"^[^(,;.]{0,25}\(\D{0,15}(\d+(?:[,.]\d+)*)", after)
    beside += re.findall(r"(\d+(?:[,.]\d+)*)(?: [^(,;.]{0,25})?\(\D{0,15}$", before)
    if kind == "number" and any(terms(other) != terms(token[0]) for other in beside):
        return []
    options = _in_order(options, old, bounds)
    return [Swap(kind, ((token[0], f"{new:f}"),)) for new in options if new != old]


def _amounts(token: str, old: Decimal, after: str) -> list[Decimal]:
    """Values of the same size and roundness, so that 30 days may be 45 and $9.99 may be $12.99."""
    unit = _UNIT.match(after)
    if old in (0, 1) or token.lower() == "second" or len(token) > _LONGEST_NUMBER:
        return []  # Another number would need other grammar, and "one" is a pronoun too.
    if unit and old in (usual := _USUAL.get(unit[1], ())):
        return [Decimal(n) for n in usual if old / 3 <= n <= old * 3]
    is_rank = _is_ordinal(token) or bool(re.match(r"(?:st|nd|rd|th)\b", after))
    step = Decimal(1).scaleb(int(old.normalize().as_tuple().exponent))
    if (re.search(r"[.,](?:99|95|00)$", token) and old > 2) or is_rank:
        step = Decimal(1)
    elif old % 10 == 9 and old > 40:
        step = Decimal(10)
    elif old / step % 5 == 0 and old / step > 5:
        step *= 5
    elif old / step < 3 and step >= 10:
        step /= 2
    top = 99 if not token[0].isdecimal() or re.match(r" ?(?:%|per ?cent)", after) else old * 9
    top = 21 if "centur" in after[:12] else top
    reach = max(3, min(40, int(old / step / 4)))
    step *= int(old / step / 200) | 1  # a long number differs in its first digits too
    near = (old + n * step for n in range(-reach, reach + 1))
    return [
        new
        for new in near
        if (new > 1) == (old > 1) and old / 2 <= new <= min(top, old * 2 + 1) and new != 1
    ]


def _in_order(options: list[Decimal], old: Decimal, others: list[Decimal]) -> list[Decimal]:
    return [new for new in options if all((new - n) * (old - n) > 0 for n in others if n != old)]


def _with_number(text: str, old: str, new: Decimal) -> str:
    """Each spelling keeps its style. "Third" is not replaced with "three", nor the reverse."""
    wanted, is_ordinal = spelling(old), _is_ordinal(old)

    def respelled(found: re.Match[str]) -> str:
        token, suffix = found["token"], found["suffix"] or ""
        if spelling(token) != wanted:
            return found[0]
        if not token[0].isdecimal():
            is_alike = _is_ordinal(token) == is_ordinal and new % 1 == 0 and new < 100
            return _in_words(int(new), token) if is_alike else found[0]
        ending = "th" if 10 < new % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(int(new) % 10)
        return _in_digits(new, token) + (suffix and (ending or "th"))

    return re.sub(rf"(?P<token>{TOKEN.pattern})(?P<suffix>(?:st|nd|rd|th)\b)?", respelled, text)


def _is_ordinal(token: str) -> bool:
    return re.split("[- ]", token.lower())[-1] in ORDINALS


def _in_digits(number: Decimal, like: str) -> str:
    decimals = re.search(r"(\.|,(?![0-9]{3}(?![0-9])))([0-9]+)$", like)
    grouping = "," * bool(re.search(r",[0-9]{3}(?![0-9])", like))
    text = f"{number:{grouping}.{len(decimals[2]) if decimals else 0}f}"
    return text.replace(".", decimals[1]) if decimals else text.zfill(len(like) * (like[0] == "0"))


def _in_words(number: int, like: str) -> str:
    last = {n: word for word, n in (ORDINALS if _is_ordinal(like) else CARDINALS).items()}
    tens = next(word for word, n in IN_WORDS.items() if n == number // 10 * 10)
    text = last.get(number) or f"{tens}-{last[number % 10]}"
    return text.upper() if like.isupper() else text.capitalize() if like[0].isupper() else text


def _with_articles(text: str, new: str) -> str:
    """A wrong article would give the change away, as in "a 18-day trial"."""
    if re.fullmatch(r"8\d*|11|18", new):
        new, vowel = rf"(?:{new}|eigh\w+|eleven\w*)", True
    elif new.isdecimal() and int(new) < 100:
        new, vowel = rf"(?:{new}|{_in_words(int(new), 'x')})", False
    else:
        new, vowel = re.escape(new), bool(re.match("[aeio]|un[^i]|hour", new.lower()))
    return re.sub(rf"\b([Aa])n?(?= \W?{new}\b)", r"\1" + "n" * vowel, text)


def _name_swaps(value: str, passage: str) -> Iterator[Swap]:
    words = [word for word in value.split() if word.lower() not in vocabulary.COMMON]
    own = [w for w in words if w.lower().rstrip(".") not in vocabulary.HEADS | vocabulary.TITLES]
    is_name = all(re.fullmatch(r"[^\W\d_a-z][^\W\dA-Z]+(?:[A-Z][a-z]+)?", word) for word in own)
    is_headed = any(word.lower().rstrip(".") in vocabulary.HEADS for word in words)
    if len(own) == 1 and (stock := next((c for c in vocabulary.CLASSES if own[0] in c), None)):
        yield from (Swap("name", ((own[0], new),)) for new in stock)
    elif not is_name or len(own) not in (1, 2) or " ".join(own) not in value:
        return
    elif is_headed:
        if all(word.lower() not in passage.split() for word in own):  # "Audit Committee" describes
            yield from (Swap("name", ((" ".join(own), new),)) for new in vocabulary.SURNAMES)
    elif len(own) == 2:
        for given, family in (pair for pair in vocabulary.PEOPLE if own[0] in pair[0]):
            for at, surname in enumerate(family):
                first = given[(at + len(passage)) % len(given)]
                yield Swap("name", ((own[0], first), (own[1], surname)))
