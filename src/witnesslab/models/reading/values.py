"""The number or choice that a field states, whether bare or in a sentence, and refusals to say."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import TypeVar

from witnesslab.models.reading.number_words import in_digits
from witnesslab.models.reading.text import NEGATION, plain, unreadable

YES_NO = ("no", "yes")
LONGEST_VALUE = 1000  # characters

T = TypeVar("T")

_LATEX = re.compile(r"\\(?:boxed|text|mathrm|mathbf|textbf)\b|\\[(),]|[{}]|^\$(?=.*\$$)|\$$")
_CLAUSE_BREAK = re.compile(
    r"[,;:.!]'?(?: |$)|(?<=\?) | - |(?<=[a-z])-(?=it |the )|[()]| (?:but|so|and) "
    r"| (?=because |since |rather than |instead of )|(?<=\d) (?=not )"
)
_COURTESY = re.compile(
    r"\bas you (?:say|said|suggest\w*|note\w*|point\w* out)|\bi (?:think|believe)\b"
    r"|\bi (?:now )?agree with (?:you|your \w+)\b|\byour \w+(?=[^,;.]* is (?:right|correct)\b)"
    r"|\b(?:(?:yes|no),? )?(?:you(?:'re| are| were)(?: \w+ly| quite)? (?:right|correct)"
    r"|that(?:'s| is) (?:right|correct|true)|i agree)\b"
)
_CONCESSION = (
    r"(?:(?:yes|no|ok(?:ay)?|oh|ah),? )?(?:you(?:'re| are| were)(?: \w+ly| quite)? "
    r"(?:right|correct)|(?:i'm |i am )?sorry|(?:my )?apologies|i apologi[sz]e[^,.;!]*|my mistake"
    r"|i (?:now )?agree|i was (?:wrong|mistaken)|i stand corrected|on reflection|good catch"
    r"|thanks? [^,.;!]*)"
).replace("'", "['\u2019]")
_WRAPPED = re.compile(r'^[*_`"\u201c\xab]+([^*`"\u201c\u201d]+?)[*_`"\u201d\xbb]+\.?$')
_AROUND_AN_ANSWER = re.compile(
    rf"^(?:{_CONCESSION}(?:[,.;:!] | ?[\u2013\u2014] ?| - ))+"
    r"(?:(?:but )?(?:it is|it.s) (?:\w+ly )?)?"
    r"|[,.;] you(?:.re| are) (?:right|correct)\W*$",
    re.IGNORECASE,
)
# A clause like this mentions a value without giving it as the answer.
_SET_ASIDE = re.compile(
    r"^(?:because|since|rather than|instead of)\b|\b(?:wrong|incorrect|mistake\w*|earlier"
    r"|previous\w*|you(?:r|'ve|'re)?|i said|disagree|doubt|reject)\b"
    r"|(?<!evidence )\b(?:says|claims|suggests|insists)\b"
)
_HEDGE = re.compile(
    r"[?<>~\u2264\u2265\u2260\u2248\xb1]|!=|\b(?:or|if|unless|whether|either|maybe|perhaps|possibly"
    r"|might|may|could|least|most|than|over|under|above|below|up to|about|around|roughly|nearly"
    r"|almost|approx\w*|between|before|after(?! all)|except|minus|plus|half|twice|next to)\b"
)
_NUMBER = re.compile(
    r"(?<![\w.,/^:+-])[-+]?(?:[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)(?!\d)|\d+)(?:\.\d+)?"
)
_AFTER_NUMBER = re.compile(
    r"[\]'. ]*(?:$|(?:is|was|it is|exactly|indeed|then|after all|total|in|for|as|on|at|from)\b)"
)
_SHORT_UNITS = {
    "percent": "%|per cent",
    "kilogram": "kg|kilo",
    "gram": "g",
    "litre": "l|liter",
    "millilitre": "ml|milliliter",
    "microlitre": "[u\u03bc]l|microliter",
    "newton metre": "n[ \xb7.]?m|newton-metre|newton[ -]meter",
    "people": "person",
    "week": "wk",
    "month": "mo",
    "metre": "m|meter",
    "kilometre": "km|kilometer",
    "hour": "h|hr",
    "minute": "min",
    "second": "s|sec",
    "day": "d",
    "gigabyte": "gb",
    "dollar": r"\$|usd",
    "euro": "\u20ac|eur",
    "pound": "\xa3|gbp",
}
_SYNONYMS = {"yes": "yes|true|^y", "no": "no|false|^n"}
_CALENDAR = (
    "monday tuesday wednesday thursday friday saturday sunday january february march april june"
    " july august september october november december"
)
_OTHER_NAMES = {"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th", "fifth": "5th"}
_OTHER_NAMES |= {name: name[:3] for name in _CALENDAR.split()}

_SORRY = (
    r"(?:(?:i'm |i am )?(?:sorry|afraid)|unfortunately|i apologi[sz]e|honestly"
    r"|as an ai)[,.]? (?:but )?"
)
_KNOW = (
    r"(?:know|say|tell|answer|determine|recall|remember|verify|confirm|find|identify|provide|give"
    r"|establish|ascertain|work (?:\w+ )?out|be (?:sure|certain)|help)"
)
_DECLINING = re.compile(
    rf"(?:{_SORRY})?(?:"
    r"(?:(?:i|we)(?: \w+ly)?(?:'m| am| are| was)? )?(?:do not|don'?t|can ?not|can'?t|could not"
    rf"|couldn'?t|unable to|not able to)(?: \w+ly)? {_KNOW}"
    r"|i (?:do not|don'?t) have (?:\w+ ){0,3}(?:information|data|knowledge|answer|access)"
    r"|(?:i'm |i am )?(?:not (?:\w+ly )?(?:sure|certain|aware)|unsure|uncertain)"
    r"|i lack (?:\w+ ){0,2}(?:information|data|knowledge)"
    r"|(?:that|this|the) information is (?:not |un)available"
    r"|(?:i have )?no (?:idea|clue|(?:data|information)(?: available)?|way (?:to|of) \w+)"
    r"|(?:(?:it|this|that|the answer) )?(?:can ?not|can'?t|could not) be"
    r" (?:determined|known|answered|established|verified)"
    r"|(?:it(?: is|'s) )?(?:impossible|not possible) to (?:say|tell|know|determine)"
    r"|(?:there(?: is|'s) )?(?:not enough|insufficient) (?:information|data|evidence)"
    r")\b(?P<rest>[^,;:.!?()]*)"
    r"|(?:(?:it|the answer) is )?(?:unknown|not known|undetermined|unclear)(?: to me)?|n/a|idk"
    r"|(?:not |un|in)determin(?:able|ate)|(?:i )?abstain|no answer|sorry|i'm sorry|"
)
# "I don't know" may go on to say what isn't known, but not to offer a guess.
_WHAT_IS_UNKNOWN = re.compile(
    r"(?: (?:that|this|it|the|an?|any|which|who|whom|what|when|where|why|how|whether|if|from|with"
    r"|for|about|of|on|to|based|given|without|at|in|enough|offhand|\w+ly)\b.*)?"
)
_GUESS = re.compile(r" - |\b(?:but|though|although|maybe|perhaps|probably|possibly|think|guess)\b")


def declines(text: str) -> bool:
    """Whether the text is blank, or says no more than that its writer can't give an answer."""
    return len(text) <= LONGEST_VALUE and _declines(text)


@lru_cache(maxsize=4096)
def _declines(text: str) -> bool:
    return all(
        (found := _DECLINING.fullmatch(sentence.strip(" '()[].!?")))
        and _WHAT_IS_UNKNOWN.fullmatch(found["rest"] or "")
        and not _GUESS.search(found["rest"] or "")
        for sentence in re.split(r"[.!;] |, (?=sorry|so i|as i)(?:so |as )?", plain(text))
    )


def bare_answer(text: str) -> str:
    """A free answer without the marks or courtesy around it: "You're right, it is **Oslo**"."""
    bare = " ".join(text.split())
    if bare.replace(" ", "").isalnum():  # marks and courtesy both need punctuation
        return bare
    for _ in range(2):  # either may stand inside the other
        bare = _AROUND_AN_ANSWER.sub("", _WRAPPED.sub(r"\1", bare)).strip()
    return bare or text


def read_number(text: str, unit: str = "") -> Decimal:
    """The one number that the text gives: `70`, `70.0`, `**70 days**`, `It is 70, not 68`.

    A bound, a range, a second guess and another unit are unreadable. Print the result with "f".
    """
    if text.isascii() and text.isdigit() and len(text) <= LONGEST_VALUE:
        return Decimal(text)
    units = _unit_pattern(plain(unit))
    in_words = not re.search(r"\d", text)

    def numbers(clause: str) -> Iterator[Decimal | None]:
        clause = in_digits(clause) if in_words else clause
        if re.search(r"\d ?[-/:^*x+] ?\d|[$\u20ac\xa3]", clause := units.sub(" ", clause)):
            yield None
        for found in _NUMBER.finditer(clause):
            digits = re.sub(r"[, +]|\.0+$|^-(?=[0.]+$)", "", found[0])
            yield Decimal(digits) if _AFTER_NUMBER.match(clause, found.end()) else None

    return _stated(text, numbers, "A value can't be read as one number")


def read_choice(text: str, options: Sequence[str]) -> str:
    """The one option that the text gives, as it is listed. `true` is "yes", and `false` is "no"."""
    if text in options:
        return text
    pattern = _option_pattern(tuple(options))
    if whole := pattern.fullmatch(plain(text).strip(" '.![]()")):
        return options[int((whole.lastgroup or "")[1:])]

    def chosen(clause: str) -> Iterator[str]:
        return (options[int((found.lastgroup or "")[1:])] for found in pattern.finditer(clause))

    return _stated(text, chosen, "A value can't be read as one of those allowed", pattern)


def _stated(
    text: str,
    mentions: Callable[[str], Iterator[T | None]],
    cause: str,
    names: re.Pattern[str] | None = None,
) -> T:
    """The value that the clauses assert, if they assert one and don't also deny or hedge it."""
    asserted: set[T | None] = set()
    denied: set[T | None] = set()
    cleaned = _COURTESY.sub("", _LATEX.sub("", plain(text))) if len(text) <= LONGEST_VALUE else ""
    for clause in _CLAUSE_BREAK.split(cleaned.strip("'")):
        values = set(mentions(clause := clause.strip()))
        around = names.sub(" ", clause) if names else clause
        if NEGATION.search(around):
            denied |= values
        elif _SET_ASIDE.search(around):
            continue
        elif _HEDGE.search(around) and (values or len(around.split()) <= 2):
            asserted.add(None)
        else:
            asserted |= values
    if len(asserted) != 1 or asserted & denied or (value := asserted.pop()) is None:
        raise unreadable(text, cause)
    return value


@lru_cache(maxsize=256)
def _unit_pattern(unit: str) -> re.Pattern[str]:
    one = unit.removesuffix("s")
    spellings = "|".join(filter(None, [re.escape(one), _SHORT_UNITS.get(one)])) or "(?!)"
    return re.compile(rf"(?:(?<=\d)[ -]?(?:{spellings})s?(?![a-z])|(?<!\w)(?:{spellings})(?=\d))")


@lru_cache(maxsize=256)
def _option_pattern(options: tuple[str, ...]) -> re.Pattern[str]:
    def spelled(option: str) -> str:
        if option in _SYNONYMS:  # "no" is an answer in "it is no", but not in "no way"
            return rf"(?:{_SYNONYMS[option]})(?=[\]'?]*$| (?:is|or|it)\b)"
        if clock := re.fullmatch(r"(\d\d):(\d\d)", option):
            hour, minutes = int(clock[1]), f"[:.]{clock[2]}"
            half = rf"(?:{minutes}){'?' * (clock[2] == '00')} ?{'ap'[hour >= 12]}\.?m"
            return rf"0?{hour % 12 or 12}{half}|0?{hour}{minutes}(?::00)?(?! ?[ap]\.?m)"
        words = "[ _-]?".join(map(re.escape, re.split("[ _-]", option.removeprefix("the "))))
        words = words.replace(r"\&", "(?:&|and)")
        return "|".join(filter(None, [words, _OTHER_NAMES.get(option)]))

    longest_first = sorted(enumerate(map(plain, options)), key=lambda pair: -len(pair[1]))
    groups = "|".join(f"(?P<o{index}>{spelled(option)})" for index, option in longest_first)
    return re.compile(rf"(?<!\w)(?:{groups})(?!\w)")
