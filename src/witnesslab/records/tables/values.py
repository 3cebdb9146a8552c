"""Numbers and dates as people type them. A `ValueError` here completes `"x" is 12,5, ...`."""

import math
import re
import unicodedata
from datetime import date, datetime
from decimal import Decimal

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d+([eE][+-]?\d{1,3})?")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,. '])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?")
_ONE_MARK = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)(?:[T ]\d\d?:\d\d.*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?: \d\d?:\d\d.*)?")
_NOT_A_DATE = "which is not a full date. Write it as year-month-day, such as 2025-04-03."


def parse_number(text: str, *, point_may_group: bool) -> Decimal:
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-")
    if text.endswith("%") and text.count("%") == 1:
        return parse_number(text[:-1], point_may_group=point_may_group).scaleb(-2)
    if (lone := _ONE_MARK.fullmatch(text)) and (lone[1] == "," or point_may_group):
        grouped, fraction = text.replace(lone[1], ""), text.replace(",", ".")
        raise ValueError(
            f'where "{lone[1]}" could mark thousands or decimals.'
            f" Write it as {grouped} or {fraction}0."
        )
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(",", ".")
    elif not _PLAIN.fullmatch(text) and (groups := _GROUPED.fullmatch(text)):
        text = f"{groups[1].replace(groups[2], '')}.{groups[3] or 0}"
    if not _PLAIN.fullmatch(text) or not math.isfinite(float(text)):
        raise ValueError("which is not a number. Write digits only, such as 12 or 0.5.")
    return Decimal(text)


def parse_date(text: str) -> date:
    text = unicodedata.normalize("NFKC", text).strip()
    if found := _YEAR_FIRST.fullmatch(text):
        return _calendar_date(int(found[1]), int(found[3]), int(found[4]))
    if found := _YEAR_LAST.fullmatch(text):
        return _date_in_either_order(int(found[1]), int(found[3]), found[4])
    if not (re.search(r"[A-Za-z]{3}", text) and re.search(r"\d{4}", text)) or len(text) > 60:
        raise ValueError(_NOT_A_DATE)
    return _date_with_month_name(text)


def _calendar_date(year: int, month: int, day: int) -> date:
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError("which is not a day in the calendar.") from None


def _date_in_either_order(first: int, second: int, year: str) -> date:
    low, high = sorted((first, second))
    found = _calendar_date(int(year.rjust(4, "0")) + 2000 * (len(year) == 2), low, high)
    if low != high and high <= 12:
        other = found.replace(month=high, day=low)
        raise ValueError(
            f"which could be {found:%B} or {other:%B}. Write it as {found} or {other}."
        )
    if len(year) == 2:
        raise ValueError(f"which leaves the year open. Write it as year-month-day: {found}.")
    return found


def _date_with_month_name(text: str) -> date:
    from dateutil import parser

    # The parser fills a missing part from its default, so two defaults expose a partial date.
    try:
        first, second = (
            parser.parse(text, default=default, ignoretz=True).date()
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
        )
    except (ValueError, ArithmeticError):
        raise ValueError(_NOT_A_DATE) from None
    if first != second:
        raise ValueError(_NOT_A_DATE)
    return first
