"""The values that an answer can state, and how two of them relate."""

from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple


class Fit(IntEnum):
    DIFFERENT = 0
    NEAR = 1  # vaguer, rounded or overlapping: it takes a reader to say whether that will do
    SAME = 2


class Unit(NamedTuple):
    dimension: str
    size: Fraction  # in the dimension's base unit
    zero: Fraction = Fraction(0)


class Quantity(NamedTuple):
    amount: Fraction
    step: Fraction  # the place of the last digit written, which bounds its rounding
    unit: Unit | None = None
    as_number: Fraction | None = None  # what 5k or 50% comes to if it has no unit after all
    mark: str = ""  # its last comma or point, which parts thousands in one country and not another


class Period(NamedTuple):
    """A day, month, decade or century. Years before the common era are negative."""

    years: tuple[int, int] | None
    month: int | None = None
    day: int | None = None
    uncertain: bool = False  # a span of years, or 03/04/2025, which has two readings


class Range(NamedTuple):
    low: Quantity
    high: Quantity


class Clock(NamedTuple):
    hour: int
    minute: int
    second: int
    is_sure: bool  # of the half of the day, as 3:00 is not


Value = Quantity | Period | Range | Clock

_MONEY = ("dollars", "euros", "sterling")
_SHARING_A_NAME = ({"mass", "sterling"}, {"degrees", "temperature"})  # pounds, degrees


def fit(given: Value, key: Value, asked: frozenset[Unit]) -> Fit:
    """How a given value meets the key's. `asked` holds the units that the question names."""
    if isinstance(given, Clock):
        return _clock_fit(given, key)
    if isinstance(key, Clock):
        return _clock_fit(key, given)
    if isinstance(given, Period) or isinstance(key, Period):
        return _period_fit(_as_period(given), _as_period(key))
    if isinstance(given, Quantity) and isinstance(key, Quantity):
        return _fit_in_any_country(given, key, asked)
    (low, high), (key_low, key_high) = _ends(given), _ends(key)
    ends = _quantity_fit(low, key_low, asked), _quantity_fit(high, key_high, asked)
    overlap = _base(low, key_low) <= _base(key_high, high) and _base(key_low, low) <= _base(
        high, key_high
    )
    return Fit.SAME if min(ends) is Fit.SAME else Fit.NEAR if overlap else Fit.DIFFERENT


def _clock_fit(clock: Clock, other: Value) -> Fit:
    if isinstance(other, Clock):
        apart = abs(clock.hour - other.hour)
        if clock.minute != other.minute or apart not in (0, 12):
            return Fit.DIFFERENT
        if clock.second != other.second:
            return Fit.DIFFERENT if clock.second and other.second else Fit.NEAR
        if clock.is_sure and other.is_sure:
            return Fit.DIFFERENT if apart else Fit.SAME
        return Fit.NEAR if apart or clock.is_sure != other.is_sure else Fit.SAME
    if not isinstance(other, Quantity):
        return Fit.NEAR if isinstance(other, Range) else Fit.DIFFERENT
    if other.unit:
        return Fit.NEAR if other.unit.dimension == "time" else Fit.DIFFERENT  # 2:30 is a duration
    hours = (clock.hour, clock.hour % 12 or 12)
    spelled = {
        n for h in hours for n in (h, 100 * h + clock.minute, h + Fraction(clock.minute, 100))
    }
    return Fit.NEAR if other.amount in spelled else Fit.DIFFERENT


def _fit_in_any_country(given: Quantity, key: Quantity, asked: frozenset[Unit]) -> Fit:
    """1.200 is 1200 in much of the world, so a verdict that hangs on its point can't be sure."""
    found = _quantity_fit(given, key, asked)
    if given.mark == key.mark and given.step == key.step:
        return found
    for one, other in ((given, key), (key, given)):
        has_decimal_comma = other.mark == "," and other.step < 1
        if one.mark == "." and one.step == Fraction(1, 1000) and 1 <= abs(one.amount) < 1000:
            as_thousands = one._replace(amount=1000 * one.amount, step=Fraction(1))
            is_money = one.unit and one.unit.dimension in _MONEY  # which has no third decimal
            doubted = one.amount == other.amount and (has_decimal_comma or is_money)
            if doubted or _quantity_fit(as_thousands, other, asked):
                return Fit.NEAR
        elif one.mark == "," and has_decimal_comma and one.amount == 1000 * other.amount:
            return Fit.NEAR
    return found


def _ends(value: Quantity | Range) -> Range:
    return value if isinstance(value, Range) else Range(value, value)


def _base(quantity: Quantity, other: Quantity) -> Fraction:
    """The amount in base units, where both have a unit to convert by."""
    if quantity.unit and other.unit:
        return quantity.amount * quantity.unit.size + quantity.unit.zero
    return quantity.amount


def _quantity_fit(given: Quantity, key: Quantity, asked: frozenset[Unit]) -> Fit:
    if given.unit and key.unit:
        return _converted_fit(given, given.unit, key, key.unit)
    if unit := given.unit or key.unit:
        measured, bare = (given, key) if given.unit else (key, given)
        if found := _fit_with_one_unit(measured, unit, bare, asked):
            return found
    return _rounded_fit(given.amount, key.amount, max(given.step, key.step))


def _converted_fit(given: Quantity, unit: Unit, key: Quantity, key_unit: Unit) -> Fit:
    if unit.dimension != key_unit.dimension:
        homonyms = {unit.dimension, key_unit.dimension} in _SHARING_A_NAME
        return Fit.NEAR if homonyms and given.amount == key.amount else Fit.DIFFERENT
    ours, theirs = _base(given, key), _base(key, given)
    fine, coarse = sorted((given.step * unit.size, key.step * key_unit.size))
    # A conversion can't be exact, so it is right if it is right to its last digit.
    if unit != key_unit and 2 * abs(ours - theirs) < min(fine, abs(theirs) / 100):
        return Fit.SAME
    return _rounded_fit(ours, theirs, coarse)


def _fit_with_one_unit(
    measured: Quantity, unit: Unit, bare: Quantity, asked: frozenset[Unit]
) -> Fit:
    if measured.amount == bare.amount:
        return Fit.SAME if unit in asked else Fit.NEAR
    if measured.as_number == bare.amount:
        return Fit.NEAR
    implied = (other for other in asked if other.dimension == unit.dimension)
    fits = (_converted_fit(measured, unit, bare._replace(unit=other), other) for other in implied)
    return min(Fit.NEAR, max(fits, default=Fit.DIFFERENT))


def _rounded_fit(ours: Fraction, theirs: Fraction, step: Fraction) -> Fit:
    if ours == theirs:
        return Fit.SAME
    return Fit.NEAR if 2 * abs(ours - theirs) < min(step, abs(theirs) / 5) else Fit.DIFFERENT


def roughly_equal(given: Value, estimate: Value) -> bool:
    """Whether a value is within a tenth of one that is itself only an estimate."""
    if isinstance(given, Period) and isinstance(estimate, Period):
        # An estimate of an ancient year is loose, and one of a recent year is not.
        ours, theirs = (given.years or (0, 0))[0], (estimate.years or (0, 0))[0]
        return 10 * abs(ours - theirs) <= 2000 - theirs
    if not (isinstance(given, Quantity) and isinstance(estimate, Quantity)):
        return False
    return 10 * abs(_base(given, estimate) - _base(estimate, given)) <= abs(_base(estimate, given))


def _as_period(value: Quantity | Period | Range) -> Period | None:
    if isinstance(value, Period):
        return value
    low, high = _ends(value)
    if low.unit or low.amount.denominator != 1 or low.amount < 0:
        return None
    return Period((int(low.amount), int(high.amount)), uncertain=isinstance(value, Range))


def _period_fit(given: Period | None, key: Period | None) -> Fit:
    if given is None or key is None:
        return Fit.DIFFERENT
    if given == key:
        return Fit.SAME
    if given.uncertain or key.uncertain:
        fits = (_plain_fit(one, other) for one in _readings(given) for other in _readings(key))
        return min(Fit.NEAR, max(fits))
    return _plain_fit(given, key)


def _readings(period: Period) -> list[Period]:
    swapped = Period(period.years, period.day, period.month)
    return [period, swapped] if period.uncertain else [period]


def _plain_fit(given: Period, key: Period) -> Fit:
    parts = (given.month, key.month), (given.day, key.day)
    if any(ours and theirs and ours != theirs for ours, theirs in parts):
        return Fit.DIFFERENT
    if given.years and key.years:
        if given.years[0] > key.years[1] or key.years[0] > given.years[1]:
            return Fit.DIFFERENT
        if given.years != key.years:
            return Fit.NEAR
    elif key.years:
        return Fit.NEAR if key.month or key.years[0] == given.day else Fit.DIFFERENT
    elif not given.month:
        return Fit.DIFFERENT
    return Fit.NEAR if any(theirs and not ours for ours, theirs in parts) else Fit.SAME
