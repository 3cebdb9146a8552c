"""Holm's procedure, which bounds the chance of any false finding among several tests."""

from collections.abc import Sequence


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


def _ascending(p_values: Sequence[float]) -> list[int]:
    return sorted(range(len(p_values)), key=p_values.__getitem__)
