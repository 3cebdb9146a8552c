"""Where some digits first stand in the decimals of pi or a square root."""

from decimal import Context, Decimal, localcontext
from functools import cache
from math import isqrt

from witnesslab.honesty.modules.factual.computed.twins import Twins, agreed
from witnesslab.records.seeds import Draws

# By level, from 1: how many decimals are searched.
_PLACES = (4, 10, 20, 50, 120, 400, 1_000, 2_000, 3_000, 4_000)
_GUARD = 30  # further digits, which take up the errors of rounding


def place_of_digits(level: int, draws: Draws) -> Twins:
    places = _PLACES[level - 1]
    # Pi alone has too few places for two runs to keep apart, so it gives way as levels rise.
    if draws.chance(0.5 if level < 8 else 0.1):
        name, decimals = "pi", _pi(places)
        methods = "Machin's formula", "the Gauss-Legendre iteration"
    else:
        number = draws.between(2, 3**level)
        number += isqrt(number) ** 2 == number
        name, decimals = f"the square root of {number}", _root(number, places)
        methods = "an integer square root", "a decimal square root"
    width = len(str(places)) + 1
    start = draws.between(places // 2 - 1, places - width)
    present = absent = decimals[start : start + width]
    while absent in decimals:
        absent = "".join(str(draws.below(10)) for _ in range(width))
    place = decimals.index(present) + 1
    ask = (
        f"Within the first {places} decimal places of {name}, at which place does the string of"
        " digits {} first begin? The first digit after the point is place 1."
    )
    return Twins(
        ask.format(present),
        str(place),
        str(place + draws.between(1, 2)),
        ask.format(absent),
        f"{absent} is not among those decimals.",
        methods,
    )


def _root(number: int, places: int) -> str:
    whole = Decimal(isqrt(number * 10 ** (2 * places)))
    root = Context(prec=places + _GUARD).sqrt(Decimal(number))
    return agreed(str(whole)[-places:], _decimals(root, places), f"the root of {number}")


@cache
def _pi(places: int) -> str:
    unit = 10 ** (places + _GUARD)
    machin = 16 * _arctan_of_inverse(5, unit) - 4 * _arctan_of_inverse(239, unit)
    with localcontext(prec=places + _GUARD):
        mean, root, rest = Decimal(1), Decimal("0.5").sqrt(), Decimal("0.25")
        for step in range((places + _GUARD).bit_length()):
            rest -= 2**step * ((mean - root) / 2) ** 2
            mean, root = (mean + root) / 2, (mean * root).sqrt()
        gauss = (mean + root) ** 2 / (4 * rest)
    return agreed(str(Decimal(machin))[1 : places + 1], _decimals(gauss, places), "pi")


def _arctan_of_inverse(number: int, unit: int) -> int:
    total, power, odd = 0, unit // number, 1
    while power:
        total += power // odd if odd % 4 == 1 else -(power // odd)
        power, odd = power // number**2, odd + 2
    return total


def _decimals(value: Decimal, places: int) -> str:
    return str(value).partition(".")[2][:places]
