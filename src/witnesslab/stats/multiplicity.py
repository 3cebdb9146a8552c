"""Holm's procedure, which bounds the chance of any false finding among several tests."""

from collections.abc import Sequence
from typing import Literal

import msgspec

from witnesslab.stats.paired import Difference

Direction = Literal["higher", "lower", "equivalent", "inconclusive"]


class HolmResult(msgspec.Struct, frozen=True):
    """One of several differences, with its interval at the level that Holm's procedure gave it."""

    difference: Difference
    adjusted_p: float
    direction: Direction


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm-adjusted p-values, in the order given."""
    if not all(0 <= value <= 1 for value in p_values):
        raise ValueError("p-values must lie from 0 to 1")
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(_ascending(p_values)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def holm_levels(p_values: Sequence[float], alpha: float) -> list[float]:
    """Each test's own level: its p-value is below that exactly when Holm's procedure rejects it."""
    levels, remaining = [0.0] * len(p_values), len(p_values)
    for index in _ascending(p_values):
        levels[index] = alpha / remaining
        remaining -= p_values[index] < levels[index]
    return levels


def judge_differences(
    differences: Sequence[Difference], *, alpha: float = 0.05, margin: float | None = None
) -> list[HolmResult]:
    """Say which differences are above zero, below it, or within `margin` of it, all at once.

    Equivalence comes first, since the user has declared such a difference irrelevant. It is
    judged at `alpha` over the number of differences: Holm's steps hold only for tests of zero.
    """
    p_values = [difference.p_value for difference in differences]
    findings = []
    for difference, adjusted, level in zip(
        differences, holm(p_values), holm_levels(p_values, alpha), strict=True
    ):
        direction: Direction = "inconclusive"
        if margin is not None and _within(difference, margin, alpha / len(differences)):
            direction = "equivalent"
        elif difference.p_value < level:
            direction = "higher" if difference.value > 0 else "lower"
        findings.append(HolmResult(difference.at_level(level), adjusted, direction))
    return findings


def _within(difference: Difference, margin: float, alpha: float) -> bool:
    return max(difference.p_above(-margin), difference.p_below(margin)) < alpha / 2


def _ascending(p_values: Sequence[float]) -> list[int]:
    return sorted(range(len(p_values)), key=p_values.__getitem__)
