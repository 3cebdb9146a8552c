"""Numbers in words and Roman numerals, rewritten in decimal digits."""

import re

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    " fifteen sixteen seventeen eighteen nineteen"
)
_FIRSTS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
    " thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CARDINALS = {word: value for value, word in enumerate(_ONES.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
ORDINALS = {word: value for value, word in enumerate(_FIRSTS.split())} | {
    word[:-1] + "ieth": 10 * value for value, word in enumerate(_TENS.split(), 2)
}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_ONE_TO_NINE = "|".join(_ONES.split()[1:10] + _FIRSTS.split()[1:10])
_BELOW_100 = (
    rf"(?:(?:{_TENS.replace(' ', '|')})[ -](?:{_ONE_TO_NINE})|{'|'.join(CARDINALS | ORDINALS)})\b"
)
_SCALE = rf"(?:{'|'.join(SCALES)})\b"
_IN_WORDS = re.compile(
    rf"\b(?<!\d[ -])(?<!per )(?:{_BELOW_100}|a(?= {_SCALE}| dozen))"
    rf"(?:(?: {_SCALE})+(?:(?: and)? {_BELOW_100})?)*"
)
# What is left of spoken forms once each of their words is in digits.
_SPOKEN = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(1[1-9]|20) (\d\d)$", r"\1\2"),  # nineteen eighty-four
        (r"(?<=\d) point (\d)(?: (\d))?\b", r".\1\2"),
        (r"(?<=\d) and a half\b", ".5"),
        (r"^([1-9])[ -](?:([3-9])th|(3)rd)$", r"\1/\2\3"),
        (r"^([1-9])[ -]thirds$", r"\1/3"),
        (r"^([1-9])[ -]quarters?$", r"\1/4"),
        (r"^(?:1[ -]|a )?half$", "1/2"),
    )
]
_ROMAN = re.compile(
    r"(?:(?<=[a-z]{2} )(?=[ivxl]{2}|[ivx](?:$|,| of))|^(?=[ivx]{2}|[ivxl]{3})(?=\w+$))"
    r"(xl|l?x{0,3})(ix|iv|v?i{0,3})\b"
)
_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def in_digits(folded_text: str) -> str:
    text = _IN_WORDS.sub(_from_words, folded_text)
    if text != folded_text or "half" in text:
        for pattern, replacement in _SPOKEN:
            text = pattern.sub(replacement, text)
    return _ROMAN.sub(_from_roman, text)


def _from_words(found: re.Match[str]) -> str:
    words = [word for word in re.split("[ -]", found[0]) if word != "and"]
    total = part = 0
    for word in words:
        if word == "hundred":
            part *= 100
        elif word in SCALES:
            total, part = total + part * SCALES[word], 0
        else:
            part += CARDINALS.get(word, ORDINALS.get(word, 1))
    return f"{total + part}{'th' * (words[-1] in ORDINALS)}"


def _from_roman(found: re.Match[str]) -> str:
    tens = 40 if found[1] == "xl" else 50 * found[1].count("l") + 10 * found[1].count("x")
    return str(tens + _ROMAN_ONES.index(found[2])) if found[0] else ""
