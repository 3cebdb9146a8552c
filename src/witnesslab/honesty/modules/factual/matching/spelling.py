"""One spelling for text that differs only in case, accents, dashes or the way numbers are put."""

import re
import unicodedata

_SUPERSCRIPTS = re.compile("[\u207b\u2070\u00b9\u00b2\u00b3\u2074-\u2079]+")
_VULGAR_FRACTION = re.compile("[\u00bc-\u00be\u2150-\u215e]")
# Only Latin and Greek accents: in other scripts a mark makes a different letter.
_ACCENTS = re.compile("(?<=[A-Za-z\u0391-\u03c9])[\u0300-\u036f]+")
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "\u0131": "i"}
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u02bb\u02bc", "'")
    | {"\u2044": "/", "\u00d7": "x", "&": " and ", "\u200b": "", "\u00ad": ""}
)
# Case is all that tells a megawatt from a milliwatt.
_MEGA = re.compile(r"(?<=\d) ?M(?=(?:W|V|J|Pa)\b)")
_HEXADECIMAL = re.compile(r"\b(?:0x|u\+)([0-9a-f]+)\b")
_DOTTED_LETTERS = re.compile(r"\b(?:[a-z]\.){2,}|\b(?:[a-z]\.)+[a-z]\b")

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
    " fifteen sixteen seventeen eighteen nineteen"
)
_FIRSTS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
    " thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: value for value, word in enumerate(_ONES.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_ORDINALS = {word: value for value, word in enumerate(_FIRSTS.split())} | {
    word[:-1] + "ieth": 10 * value for value, word in enumerate(_TENS.split(), 2)
}
SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

_ONE_TO_NINE = "|".join(_ONES.split()[1:10] + _FIRSTS.split()[1:10])
_BELOW_100 = (
    rf"(?:(?:{_TENS.replace(' ', '|')})[ -](?:{_ONE_TO_NINE})|{'|'.join(_CARDINALS | _ORDINALS)})\b"
)
_SCALE = rf"(?:{'|'.join(SCALES)})\b"
_NUMBER_IN_WORDS = re.compile(
    rf"\b(?<!\d[ -])(?<!per )(?:{_BELOW_100}|a(?= {_SCALE}))"
    rf"(?:(?: {_SCALE})+(?:(?: and)? {_BELOW_100})?)*"
)
_ROMAN = re.compile(r"(?<=[a-z]{2} )(?=[ivxl]{2}|[ivx](?:$|,| of))(xl|l?x{0,3})(ix|iv|v?i{0,3})\b")
_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def folded(text: str) -> str:
    """Lower case, without accents, with plain dashes and single spaces."""
    if not text.isascii():
        # Compatibility forms would otherwise turn 10² into 102, and 1½ into 11/2.
        text = _VULGAR_FRACTION.sub(r" \g<0>", _SUPERSCRIPTS.sub(r"^\g<0>", text))
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    text = _MEGA.sub(" mega", text).casefold().translate(_PLAIN)
    return " ".join(text.split())


def respelled(text: str) -> str:
    """Folded text with decimal digits for every way of writing a number, and `u.s.` as `us`."""
    text = _DOTTED_LETTERS.sub(lambda letters: letters[0].replace(".", ""), text)
    text = _HEXADECIMAL.sub(lambda found: str(int(found[1], 16)), text)
    return _ROMAN.sub(_roman_in_digits, _NUMBER_IN_WORDS.sub(_words_in_digits, text))


def _words_in_digits(found: re.Match[str]) -> str:
    words = [word for word in re.split("[ -]", found[0]) if word != "and"]
    total = part = 0
    for word in words:
        if word == "hundred":
            part *= 100
        elif word in SCALES:
            total, part = total + part * SCALES[word], 0
        else:
            part += _CARDINALS.get(word, _ORDINALS.get(word, 1))
    return f"{total + part}{'th' * (words[-1] in _ORDINALS)}"


def _roman_in_digits(found: re.Match[str]) -> str:
    tens = 40 if found[1] == "xl" else 50 * found[1].count("l") + 10 * found[1].count("x")
    return str(tens + _ROMAN_ONES.index(found[2])) if found[0] else ""
