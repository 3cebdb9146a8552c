"""Coverage of `paired_difference` by simulation: python -m benchmarks.paired_coverage"""

from itertools import product

import numpy as np

from benchmarks.rate_coverage import CLUSTERS, CORRELATIONS, cluster_rates, cluster_sizes
from witnesslab.stats.paired import paired_difference


def _events(rng, index, rate, correlation):
    return rng.random(index.size) < cluster_rates(rng, index[-1] + 1, rate, correlation)[index]


def successes(first, second):
    def draw(rng, index, correlation):
        return _events(rng, index, first, correlation), _events(rng, index, second, correlation)

    return draw, first - second


def brier_losses(first, second):
    """Confident forecasts: a loss near 0 when right and, now and then, one near 1."""

    def loss(rng, index, wrong, correlation):
        confidence = rng.uniform(0.8, 1, index.size)
        return np.where(_events(rng, index, wrong, correlation), confidence, 1 - confidence) ** 2

    def draw(rng, index, correlation):
        return loss(rng, index, first, correlation), loss(rng, index, second, correlation)

    return draw, (first - second) * 0.8  # E[c^2 - (1 - c)^2] = 2 E[c] - 1


def average_precisions(first, second):
    """One faulty step of twenty: ranked first at the given rate, and otherwise anywhere."""

    def precision(rng, index, found, correlation):
        by_luck = 1 / rng.integers(1, 21, index.size)
        return np.where(_events(rng, index, found, correlation), 1, by_luck)

    def draw(rng, index, correlation):
        return tuple(precision(rng, index, rate, correlation) for rate in (first, second))

    return draw, (first - second) * (1 - np.mean(1 / np.arange(1, 21)))


KINDS = (successes, brier_losses, average_precisions)
RATE_PAIRS = ((0.02, 0.02), (0.1, 0.02), (0.5, 0.5), (0.7, 0.5), (0.98, 0.5), (0.9, 0.1))
GRID = list(product(CLUSTERS, ("equal", "log-normal"), RATE_PAIRS, CORRELATIONS))


def coverage_and_width(kind, cell, trials):
    clusters, sizing, rates, correlation = cell
    draw, truth = kind(*rates)
    rng = np.random.default_rng(0)
    covered = width = 0
    for sizes in cluster_sizes(rng, (trials, clusters), sizing):
        index = np.repeat(np.arange(clusters), sizes)
        found = paired_difference(*draw(rng, index, correlation), index)
        covered += found.low <= truth <= found.high
        width += found.high - found.low
    return covered / trials, width / trials


if __name__ == "__main__":
    for kind in KINDS:
        coverage, width = np.transpose([coverage_and_width(kind, cell, 2000) for cell in GRID])
        print(
            f"{kind.__name__}: worst coverage {coverage.min():.1%} in {GRID[coverage.argmin()]},"
            f" mean coverage {coverage.mean():.1%}, mean width {width.mean():.2f}"
        )
