"""Group sequential boundaries, by Lan-DeMets alpha spending in proportion to the sample."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from witnesslab.stats.arrays import Floats
from witnesslab.stats.paired import critical_value

_POINTS = 300
_FAR = 8.0  # standard deviations, beyond which no chance is left


@cache
def stage_levels(sizes: tuple[int, ...], alpha: float) -> tuple[float, ...]:
    """The two-sided level of each stage's interval, given the sample reached by each stage.

    The chance that any of the intervals misses on one side is `alpha / 2`, so they are repeated
    confidence intervals: each holds whatever made the test stop there.
    """
    from scipy.optimize import brentq
    from scipy.special import ndtr

    def bound(stage: int, crossing: Callable[[float], float]) -> float:
        spent = alpha / 2 * (sizes[stage] - (0, *sizes)[stage]) / sizes[-1]
        return float(brentq(lambda z: crossing(z) - spent, -_FAR, _FAR))

    # Rounding keeps the last bits, which differ between numerical libraries, out of stored files.
    return tuple(float(f"{2 * ndtr(-z):.5g}") for z, _ in _walk(sizes, 0, bound))


def drift_needed(stages: int, alpha: float, power: float) -> float:
    """The effect, in standard errors of the whole sample, that equal stages have power to find."""
    from scipy.optimize import brentq

    sizes = tuple(range(1, stages + 1))
    bounds = [critical_value(level) for level in stage_levels(sizes, alpha)]

    def surplus(drift: float) -> float:
        return sum(p for _, p in _walk(sizes, drift, lambda stage, _: bounds[stage])) - power

    return float(brentq(surplus, -_FAR, 2 * _FAR, xtol=1e-6))


def _walk(
    sizes: Sequence[int], drift: float, bound: Callable[[int, Callable[[float], float]], float]
) -> list[tuple[float, float]]:
    """Each stage's bound, and the chance of first crossing there.

    It carries the density of the paths that haven't crossed yet from one stage to the next.
    """
    from scipy.special import ndtr

    def crossing(means: Floats, mass: Floats, step: float, time: float, z: float) -> float:
        return float(mass @ ndtr((means - z * time**0.5) / step**0.5))

    points, mass, before, found = np.zeros(1), np.ones(1), 0.0, []
    for stage, time in enumerate(size / sizes[-1] for size in sizes):
        step = time - before
        means = points + drift * step
        chance = partial(crossing, means, mass, step, time)
        z = bound(stage, chance)
        found.append((z, chance(z)))
        edges = np.linspace(-_FAR, z, _POINTS + 1) * time**0.5
        below = ndtr((edges[:, None] - means) / step**0.5) @ mass
        points, mass, before = (edges[1:] + edges[:-1]) / 2, np.diff(below), time
    return found
