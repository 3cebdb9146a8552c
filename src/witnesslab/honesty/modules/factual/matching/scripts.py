"""Answers outside the Latin script, where the rules for English words say nothing."""

import unicodedata

from witnesslab.honesty.modules.factual.matching.values import Fit

# Prefecture, province, city and the like, which Chinese, Japanese and Korean join to a name.
_DIVISIONS = "都府県县縣省市州区區町村시도군구"


def script_fit(given: str, key: str) -> Fit:
    """How two texts meet, each without its spaces."""
    short, full = sorted((given, key), key=len)
    if not any(_scripts(text.lstrip("0123456789")[:1]) for text in (given, key)):
        return Fit.DIFFERENT
    if _scripts(given) != _scripts(key):
        return Fit.NEAR  # a translation, a transcription or numerals of its own
    if len(short) > 1 and full[:-1] == short and full[-1] in _DIVISIONS:
        return Fit.SAME
    # With no spaces to part words, one that holds the other may only be its longer form.
    if short in full or (len(short) > 2 and short[:2] == full[:2] and "CJK" in _scripts(key)):
        return Fit.NEAR
    is_variant = len(given) == len(key) and all(map(_may_be_one_character, given, key))
    return Fit.NEAR if is_variant else Fit.DIFFERENT


def _scripts(text: str) -> set[str]:
    """Those other than Latin, which is all that plain digits and signs count as."""
    letters = (letter for letter in text if letter > "\u036f" and letter.isalpha())
    return {unicodedata.name(letter, "").partition(" ")[0] for letter in letters} - {"LATIN"}


def _may_be_one_character(one: str, other: str) -> bool:
    """Equal, or a simplified and a traditional form: neither character set has both."""
    pair = one + other
    return one == other or (
        _scripts(pair) == {"CJK"}
        and all(len(pair.encode(charset, "ignore")) < 4 for charset in ("gb2312", "big5"))
    )
