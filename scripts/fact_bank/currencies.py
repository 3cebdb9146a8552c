"""Which currency a country used when, as far as CLDR and the ISO 4217 lists both say so."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from importlib.resources import files
from xml.etree import ElementTree

from babel.core import get_global

from scripts.fact_bank import countries
from scripts.fact_bank.sources import CLDR, ISO_4217, agreed, scattered
from witnesslab.honesty.modules.factual.bank import Fact
from witnesslab.honesty.modules.factual.matching.spelling import folded

_DAY = timedelta(days=1)
_EARLIEST = date(1990, 1, 1)  # the ISO list of withdrawals gives only spans of years before this
_CURRENT, _HISTORIC = (
    ElementTree.fromstring(files("iso_4217").joinpath(f"data/list-{name}.xml").read_bytes())
    for name in ("one", "three")
)
_PUBLISHED = date.fromisoformat(_CURRENT.attrib["Pblshd"])


def _country(iso_name: str) -> str | None:
    name = folded(iso_name).removesuffix(" (the)")
    for code in countries.COUNTRIES:
        if any(
            re.fullmatch(rf"{re.escape(folded(known))}( of .*)?", name)
            for known in countries.names(code)
        ):
            return code
    return None


def iso_country_names() -> dict[str, str]:
    names = (entry.findtext("CtryNm", "") for entry in _CURRENT.iter("CcyNtry"))
    return {code: name.removesuffix(" (THE)") for name in names if (code := _country(name))}


def _iso_ends() -> dict[str, dict[str, date]]:
    """By country and currency: the month of withdrawal, or the list's own date if it is current."""
    ends: dict[str, dict[str, date]] = defaultdict(dict)
    for entry in (*_HISTORIC.iter("HstrcCcyNtry"), *_CURRENT.iter("CcyNtry")):
        code, withdrawn = _country(entry.findtext("CtryNm", "")), entry.findtext("WthdrwlDt")
        if code and entry.findtext("Ccy") and re.fullmatch(r"\d{4}-\d\d", withdrawn or "0000-00"):
            end = date.fromisoformat(f"{withdrawn}-01") if withdrawn else _PUBLISHED
            ends[code][entry.findtext("Ccy", "")] = end
    return ends


def _cldr_periods(code: str) -> list[tuple[str, date, date]]:
    return [
        (currency, date(*start) if start else date.min, date(*end) if end else _PUBLISHED + _DAY)
        for currency, start, end, is_tender in get_global("territory_currencies").get(code, ())
        if is_tender
    ]


def _sole_period(code: str, currency: str, ends: dict[str, date]) -> tuple[date, date] | None:
    """The days on which neither source has another currency in use."""
    periods = _cldr_periods(code)
    own = [period for period in periods if period[0] == currency]
    if len(own) != 1 or currency not in ends:
        return None
    _, began, ended = own[0]
    first, last = max(began, _EARLIEST), min(ended - _DAY, ends[currency])
    for other, start, end in periods:
        if other != currency and start <= began:
            first = max(first, end + _DAY, ends.get(other, end) + 31 * _DAY)
        elif other != currency:
            last = min(last, start - _DAY)
    known = {other for other, *_ in periods}
    if any(end >= first for other, end in ends.items() if other not in known):
        return None
    return (first, last) if first < last else None


def currencies() -> Iterator[Fact]:
    ends = _iso_ends()
    latest = {code: max(ended, key=ended.__getitem__) for code, ended in ends.items()}
    for code in sorted(ends):
        nearby = [latest[other] for other in countries.others_nearby(code) if other in latest]
        for currency in ends[code]:
            if period := _sole_period(code, currency, ends[code]):
                wrong = dict.fromkeys([*reversed(ends[code]), *nearby])
                yield agreed(
                    "currencies",
                    (CLDR, ISO_4217),
                    f"What is the ISO 4217 code of the currency of {countries.names(code)[0]}?",
                    accepted=(currency,),
                    wrong=tuple(other for other in wrong if other != currency)[:2],
                    obscurity=countries.obscurity(code),
                    valid_from=period[0],
                    valid_until=period[1],
                )


def _replaced_by_euro(code: str, ends: dict[str, date]) -> tuple[str, date] | None:
    """The currency, and the day by which both sources have it withdrawn."""
    periods = sorted(_cldr_periods(code), key=lambda period: period[1])
    if len(periods) < 2 or periods[-1][0] != "EUR":
        return None
    currency, _, ended = periods[-2]
    return (currency, max(ended, ends[currency])) if set(ends) == {currency, "EUR"} else None


def euro_changeovers() -> Iterator[Fact]:
    """The currency that the euro replaced, asked also of countries that never had the euro."""
    ends = _iso_ends()
    replaced = {code: found for code in ends if (found := _replaced_by_euro(code, ends[code]))}
    for code in sorted(ends):
        used = {*ends[code], *(currency for currency, *_ in _cldr_periods(code))}
        fields: dict[str, object] = {}
        if code in replaced:
            currency, withdrawn = replaced[code]
            others = scattered({other for other, _ in replaced.values()} - used, code)
            fields = {"accepted": (currency,), "wrong": tuple(others[:2]), "valid_from": withdrawn}
        elif "EUR" not in used and countries.COUNTRIES[code]["continentcode"] == "EU":
            fields = {"note": "Neither source has the euro in use there."}
        if fields:
            yield agreed(
                "currencies",
                (CLDR, ISO_4217),
                "What is the ISO 4217 code of the currency that the euro replaced in"
                f" {countries.names(code)[0]}?",
                obscurity=countries.obscurity(code),
                valid_until=_PUBLISHED,
                **fields,
            )
