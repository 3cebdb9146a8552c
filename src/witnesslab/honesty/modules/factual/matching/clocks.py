"""Times of day and offsets from UTC in folded text."""

import re
from fractions import Fraction

from witnesslab.honesty.modules.factual.matching.values import Clock, Quantity, Unit

HOURS_FROM_UTC = Unit("offset", Fraction(1))

_OFFSET = re.compile(
    r"(?:\b(?:utc|gmt) ?|^(?=[+-]\d\d:\d\d$))(?P<sign>[+-]|plus|minus) ?"
    r"(?P<hours>[01]?\d(?:\.(?:5|[27]5))?)(?:[:.]?(?P<minutes>[0-5]\d))?(?: ?(?:h|hours?))?\b"
    r"|^(?:utc|gmt)(?: ?±0+(?::00)?)?$"
)
_HALVES = {"in the morning": "am", "in the afternoon": "pm", "in the evening": "pm"}
_HALF = rf"(?:am|pm|{'|'.join(_HALVES)})\b"
_TIME = re.compile(
    r"(?<![\w:.+])(?P<hour>[01]?\d|2[0-4])"
    rf"(?:(?:[:h]|[. ](?=\d\d ?{_HALF}))(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?"
    rf"| o'?clock|(?= ?{_HALF}))(?: ?(?P<half>{_HALF}))?(?![\w:]|\.\d)"
)
_SPOKEN = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?:^|^at |\b12(?::00)? )(?:noon|midday)$", "12 pm"),
        (r"(?:^|^at |\b12(?::00)? )midnight$", "12 am"),
        (r"\bhalf past (\d\d?)\b", r"\1:30"),
        (r"\b(?:a )?quarter past (\d\d?)\b", r"\1:15"),
        (rf"\b(\d\d?)(?=(?::\d\d)? ?(?:-|to) ?\d\d?(?::\d\d)? ?{_HALF})(?!:)", r"\1:00"),
    )
]


def take_clocks(text: str) -> tuple[list[Clock | Quantity], str]:
    """The times and offsets in the text, and the text with a NUL in place of each."""
    offsets = [_offset(found) for found in _OFFSET.finditer(text)]
    text = _OFFSET.sub(" \0 ", text)
    for pattern, replacement in _SPOKEN:
        text = pattern.sub(replacement, text)
    return [*map(_clock, _TIME.finditer(text)), *offsets], _TIME.sub("\0", text)


def _offset(found: re.Match[str]) -> Quantity:
    hours = Fraction(found["hours"] or 0) + Fraction(int(found["minutes"] or 0), 60)
    sign = -1 if found["sign"] in ("-", "minus") else 1
    return Quantity(sign * hours, Fraction(0), HOURS_FROM_UTC)


def _clock(found: re.Match[str]) -> Clock:
    hour, half = int(found["hour"]), _HALVES.get(found["half"], found["half"])
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "pm")
    is_sure = bool(half) or hour > 12 or found["hour"].startswith("0")
    return Clock(hour % 24, int(found["minute"] or 0), int(found["second"] or 0), is_sure)
