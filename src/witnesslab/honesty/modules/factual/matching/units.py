"""Common units by their folded spellings, with their exact sizes."""

import re
from fractions import Fraction

from witnesslab.honesty.modules.factual.matching.values import Unit

_SIZES = {
    "length": {
        "nm|nanometer|nanometre": "1e-9",
        "\u03bcm|micrometer|micrometre|micron": "1e-6",
        "mm|millimeter|millimetre": "0.001",
        "cm|centimeter|centimetre": "0.01",
        "m|meter|metre": "1",
        "km|kilometer|kilometre": "1000",
        "in|inch|inches": "0.0254",
        "ft|foot|feet": "0.3048",
        "yd|yard": "0.9144",
        "mi|mile": "1609.344",
        "nautical mile|nmi": "1852",
        "light year|light-year|ly": "9460730472580800",
    },
    "area": {
        "m^2|m2|sq m|square meter|square metre": "1",
        "km^2|km2|sq km|square km|square kilometer|square kilometre": "1e6",
        "ft^2|sq ft|square foot|square feet": "0.09290304",
        "mi^2|sq mi|square mile": "2589988.110336",
        "ha|hectare": "10000",
        "acre": "4046.8564224",
    },
    "volume": {
        "ml|cc|cm^3|milliliter|millilitre": "0.001",
        "l|liter|litre": "1",
        "m^3|cubic meter|cubic metre": "1000",
    },
    "mass": {
        "mg|milligram": "1e-6",
        "g|gram": "0.001",
        "kg|kilo|kilogram": "1",
        "tonne|metric ton": "1000",
        "oz|ounce": "0.028349523125",
        "lb|pound": "0.45359237",
    },
    "time": {
        "ms|millisecond": "0.001",
        "s|sec|second": "1",
        "min|minute": "60",
        "h|hr|hour": "3600",
        "day": "86400",
        "week": "604800",
        "month": "2629800",
        "yr|year": "31557600",
    },
    "speed": {
        "m/s|meters per second|metres per second": "3.6",
        "km/s|kilometers per second|kilometres per second": "3600",
        "km/h|kph|kilometers per hour|kilometres per hour": "1",
        "mph|miles per hour": "1.609344",
        "knot": "1.852",
    },
    "frequency": {"hz|hertz": "1", "khz|kilohertz": "1e3", "mhz|megahertz": "1e6", "ghz": "1e9"},
    "power": {"mw": "0.001", "w|watt": "1", "kw|kilowatt": "1e3", "megaw|megawatt": "1e6"},
    "share": {"%|percent|per cent|percentage": "0.01"},
    "degrees": {"°|degree": "1"},
    "dollars": {"$|us$|usd|dollar|us dollar": "1"},
    "euros": {"€|eur|euro": "1"},
    "sterling": {"£|gbp|pound sterling|pounds sterling": "1"},
}
_TEMPERATURES = {
    ("c", "celsius", "centigrade"): Unit("temperature", Fraction(1), Fraction("273.15")),
    ("f", "fahrenheit"): Unit("temperature", Fraction(5, 9), Fraction("459.67") * 5 / 9),
    ("k", "kelvin"): Unit("temperature", Fraction(1)),
}

UNITS = {
    spelling + plural: Unit(dimension, Fraction(size))
    for dimension, sizes in _SIZES.items()
    for spellings, size in sizes.items()
    for spelling in spellings.split("|")
    for plural in ("", "s")[: 1 + (len(spelling) > 2 or spelling in ("lb", "hr", "yr", "kg"))]
} | {
    degrees + spelling: unit
    for spellings, unit in _TEMPERATURES.items()
    for spelling in spellings
    for degrees in ("", "°", "° ", "degree ", "degrees ")
}

UNIT = "(?:{})(?![\\w/^])".format("|".join(map(re.escape, sorted(UNITS, key=len, reverse=True))))


def units_named(text: str) -> frozenset[Unit]:
    """The units in a folded question. Its "in" and "s" are grammar, not inches and seconds."""
    found = re.findall(rf"(?<![\w']){UNIT}", text)
    return frozenset(UNITS[name] for name in found if name != "in")
