"""How numbers and untrusted text are written, the same in every kind of output."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # it brings numpy, which many commands do without
    from witnesslab.stats.rates import Rate

UNKNOWN = "unknown"
ARROWS = {"higher": "↑", "lower": "↓"}  # the better direction

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|#&~!$]")


def percent(value: float | None) -> str:
    """One decimal place, never rounding a rate that is short of 0% or 100% onto them."""
    if value is None:
        return UNKNOWN
    if 0 < value < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= value < 1 else f"{value:.1%}"


def points(difference: float | None) -> str:
    """A difference of two rates, in percentage points."""
    return UNKNOWN if difference is None else f"{100 * difference:+z.1f}"


def points_between(low: float | None, high: float | None) -> str:
    return f"{points(low)} to {points(high)}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return UNKNOWN
    return f"${amount:,.2f}" if amount >= 1 or amount == 0 else f"${amount:.3g}"


def fraction(rate: "Rate") -> str:
    return f"{round(rate.numerator, 1):,}/{rate.denominator:,}"


def interval(rate: "Rate") -> str:
    if rate.low is None:
        return rate.reason or UNKNOWN
    return f"{percent(rate.low)} to {percent(rate.high)}"


def label(key: str) -> str:
    """`justified_answers` as `Justified answers`."""
    return key.replace("_", " ").capitalize().replace("brier", "Brier")


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def printable(text: str) -> str:
    """Show control characters as escapes, so that text can't steer a terminal."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def markdown_text(text: str) -> str:
    """Text that stays text on one line of Markdown, table cells included."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(printable(text).split()))
