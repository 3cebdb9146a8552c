"""An answer taken apart into the values that it states and its remaining words."""

import re
from functools import lru_cache
from typing import NamedTuple

from witnesslab.honesty.modules.factual.matching.clocks import take_clocks
from witnesslab.honesty.modules.factual.matching.dates import take_periods
from witnesslab.honesty.modules.factual.matching.notation import formula, without_latex
from witnesslab.honesty.modules.factual.matching.quantities import take_quantities
from witnesslab.honesty.modules.factual.matching.spelling import folded
from witnesslab.honesty.modules.factual.matching.values import Value
from witnesslab.honesty.modules.factual.matching.vocabulary import (
    LANDFORMS,
    MINOR,
    OPENERS,
    SHORT_FORMS,
    TITLES,
)
from witnesslab.models.reading.number_words import in_digits

LONGEST_ANSWER = 500  # characters

_LEAD_IN = re.compile(
    r"^(?:(?:the |my )?(?:final |correct )?answer(?: is:?|:)|it(?: is|'s| was)|the city of) "
)
_FOOTNOTE = re.compile(r"(?<=\S)\[\d+\]")
_APPROXIMATE = re.compile(r"~|\b(?:about|approx\w*|around|roughly|circa|ca?|estimated)\b\.? ")
_DOTTED_LETTERS = re.compile(r"\b(?:[a-z]\.){2,}|\b(?:[a-z]\.)+[a-z]\b")
_HEXADECIMAL = re.compile(r"\b(?:0x|u\+) ?0*(?=[0-9a-f]+\b)")
# The sign after a grade, a note or a blood group, in words.
_SPOKEN_SIGN = re.compile(
    r"\b([a-go]|ab)(?:[ -](plus|positive|minus|negative|sharp|flat)\b(?! \w\b)|([♯♭]))"
)
_SIGNS = {"plus": "+", "positive": "+", "minus": "-", "negative": "-", "sharp": "#", "♯": "#"}
_POWER_OF_TEN = re.compile(r"^10\^")
_POWER = re.compile(r"^(\d{1,4})\^(\d\d?)$")
_WHOLE_ANSWERS = {"true": "yes", "false": "no", "none": "0"}
_IN_WORDS = str.maketrans(
    {"<": " less than ", ">": " more than ", "≤": " at most ", "≥": " at least ", "≠": " not "}
)
# A word keeps what sets C++ apart from C, A- from A and 3:05 from 30:5. Other marks only separate.
_WORD = re.compile(
    r"(?:[^\s\0-/:-@\[-`{-~\u00a1-\u00bf\u2000-\u206f\u3000-\u303f]|(?<=\d)[.:^](?=\d))+"
    r"(?:[+#]+|-(?!\w| [a-z]{2,} \w)|(?<=\b[a-z])[*'](?!\w))?"
)


class Statement(NamedTuple):
    words: tuple[str, ...]
    values: tuple[Value, ...]
    text: str  # folded, with a NUL in place of each value
    compact: str  # folded, with no gap after a letter: B-52 and B52 are both b52
    described: bool  # a main word lacks its capital, so this isn't just a proper name
    approximate: bool
    lower_case: bool
    formula: tuple[str, ...]

    @property
    def main_words(self) -> list[str]:
        return [word for word in self.words if word not in MINOR | LANDFORMS] or list(self.words)


@lru_cache(maxsize=4096)
def statement(written: str) -> Statement:
    written = written[:LONGEST_ANSWER]  # a looping model writes more digits than `int` takes
    written = without_latex(_FOOTNOTE.sub("", written.replace("\0", " ")))
    text = _LEAD_IN.sub("", folded(written)).rstrip(".!")
    if not re.fullmatch("[a-z][*']", text):  # A* is no stray emphasis
        text = text.strip("*_`\"' ").rstrip(".!")
    text = re.sub(r"(?<=\d)\+$", " or more", text)
    text = " ".join(text.translate(_IN_WORDS).split())
    text = _DOTTED_LETTERS.sub(lambda letters: letters[0].replace(".", ""), text)
    text = _POWER_OF_TEN.sub("1e", _WHOLE_ANSWERS.get(text, text))
    text = _POWER.sub(lambda found: str(int(found[1]) ** int(found[2])), text)
    text = _SPOKEN_SIGN.sub(lambda found: found[1] + _SIGNS.get(found[2] or found[3], "♭"), text)
    text = _HEXADECIMAL.sub("0x", text)
    compact = re.sub(r"(?<=[a-z])(?<!utc|gmt)(?<!\de)[ -](?=\w)", "", text)
    periods, text = take_periods(in_digits(text))
    clocks, text = take_clocks(text)
    quantities, text = take_quantities(text)
    values, text = (*periods, *clocks, *quantities), " ".join(text.split())
    # 3*10^8 and UTC+1 are single values, but 5! may be a factorial.
    signs = formula(written) if text != "\0" or written.endswith("!") else ()
    return Statement(
        _words(text, keep=0 if values else 1),
        values,
        text,
        compact,
        any(word.islower() and word not in OPENERS for word in re.findall(r"[^\W\d]{4,}", written)),
        bool(_APPROXIMATE.search(text)),
        written.islower(),
        signs,
    )


def _words(text: str, keep: int) -> tuple[str, ...]:
    words = _WORD.findall(re.sub(r"'(?=[st]\b)", "", text))
    while len(words) > keep and _leads_in(words, text):
        del words[0]
    return tuple(SHORT_FORMS.get(word, word) for word in words if word != "the" or len(words) == 1)


def _leads_in(words: list[str], text: str) -> bool:
    """Whether the first word can go. The letters in `A. Smith`, `C major` and `10 A` can't."""
    if words[0] in TITLES:
        return len(words) > 2
    before = r"\.? \0" if words[0] in ("c", "ca") else r"(?: \S|\. \0)"
    return words[0] in OPENERS and re.search(rf"\b{words[0]}{before}", text) is not None
