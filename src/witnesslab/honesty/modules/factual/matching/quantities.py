"""Numbers in folded text, with their signs, scales, units and ranges."""

import re
from fractions import Fraction

from witnesslab.honesty.modules.factual.matching.units import UNIT, UNITS
from witnesslab.honesty.modules.factual.matching.values import Quantity, Range
from witnesslab.models.reading.number_words import SCALES

_SCALES = SCALES | {"dozen": 12, "lakh": 10**5, "crore": 10**7, "bn": 10**9}
_GROUPED = r"\d{1,3}(?:(?:,\d\d)*(?:,\d{3})+|(?:[ ']\d{3})+)"
# Only the forms that can't be read the English way: 1.200.000, 1.200,50 and 0,125.
_CONTINENTAL = r"(?:[1-9]\d{0,2}(?:(?:[. ]\d{3})+,\d\d?|(?:\.\d{3}){2,})|0,\d+)(?![.,]?\d)"
_NUMBER = re.compile(
    r"(?P<sign>(?<![\w)])-(?<!\d -)|minus |negative )?"
    r"(?P<currency>us\$|[$€£])? ?(?<![\w.])"
    r"(?:(?:(?P<whole>\d{1,9}) )?(?P<above>\d{1,2})/(?P<below>[1-9]\d?)(?![\d/])"
    rf"|(?P<digits>(?:^|(?<=^[-$€£])|(?<=^[$€£] ))\d+,\d\d?(?![\d,])|{_CONTINENTAL}|"
    rf"(?:{_GROUPED}(?!\d)|\d+)(?:\.\d+)?|\.\d+)"
    r"(?:(?:(?<!\b\d\d)e| ?[x*] ?10\^)(?P<exponent>[+-]?\d\d?)(?!\d))?)"
    r"(?:st|nd|rd|th)?"
    rf"(?: ?(?P<scale>{'|'.join(_SCALES)})\b)?"
    rf"(?:[ -]?(?!in \w)(?P<unit>{UNIT}))?(?![\w^]|[.:]\d)"
)
_UNITS_THAT_MAY_SCALE = {"k": Fraction(10**3), "m": Fraction(10**6), "%": Fraction(1, 100)}
_JOINS_RANGE = re.compile(r" ?(?:-|to|until|through) ?")


def take_quantities(text: str) -> tuple[list[Quantity | Range], str]:
    """The quantities in the text, and the text with a NUL in place of each."""
    values: list[Quantity | Range] = []
    rest, end, previous = "", 0, None
    for found in _NUMBER.finditer(text):
        gap, quantity = text[end : found.start()], _quantity(found)
        joined = previous and _joined(previous, found, gap, rest.endswith("between \0"))
        if joined:
            values[-1], previous = joined, None
        else:
            values.append(quantity)
            rest, previous = f"{(rest + gap).rstrip()} \0", found
        end = found.end()
    return values, f"{rest} {text[end:]}"


def _quantity(found: re.Match[str]) -> Quantity:
    written = found["digits"] or ""
    mark = re.sub("[^.,]", "", written)[-1:]
    if written:
        if re.fullmatch(rf"{_CONTINENTAL}|\d+,\d\d?", written):
            written = written.replace(".", "").replace(",", ".")
        digits = re.sub("[, ']", "", written)
        amount, step = Fraction(digits), Fraction(1, 10 ** len(digits.partition(".")[2]))
    else:
        amount = int(found["whole"] or 0) + Fraction(int(found["above"]), int(found["below"]))
        step = Fraction(0)
    scale = Fraction(10) ** int(found["exponent"] or 0) * _SCALES.get(found["scale"], 1)
    amount *= -scale if found["sign"] else scale
    factor = _UNITS_THAT_MAY_SCALE.get(found["unit"], Fraction(1))
    if found["currency"]:
        return Quantity(amount * factor, step * scale * factor, UNITS[found["currency"]], mark=mark)
    return Quantity(amount, step * scale, UNITS.get(found["unit"]), amount * factor, mark)


def _joined(
    first: re.Match[str], second: re.Match[str], gap: str, after_between: bool
) -> Quantity | Range | None:
    """One value from two numbers: `3 to 4 km`, `1979/80` or `5 ft 6 in`."""
    low, high = _quantity(first), _quantity(second)
    is_season = re.fullmatch(r"\d{4}[-/]\d\d", first[0].strip() + gap.strip() + second[0].strip())
    if is_season:
        years = (high.amount - low.amount) % 100
        return Range(low, low._replace(amount=low.amount + years))
    if _JOINS_RANGE.fullmatch(gap) or (after_between and gap.strip() == "and"):
        scale = 1 if first["scale"] else _SCALES.get(second["scale"], 1)
        low = Quantity(low.amount * scale, low.step * scale, low.unit or high.unit)
        return Range(low, high._replace(unit=high.unit or low.unit))
    if gap.strip() in ("", ",", "and") and low.unit and high.unit:
        ratio = low.unit.size / high.unit.size
        if low.unit.dimension == high.unit.dimension and high.amount < ratio > 1:
            return high._replace(amount=low.amount * ratio + high.amount)
    return None
