"""Coverage of `cluster_interval` by simulation: python -m benchmarks.rate_coverage"""

from itertools import product

import numpy as np

from witnesslab.stats import cluster_interval

CLUSTERS = (5, 10, 20, 50, 200)
RATES = (0.02, 0.5, 0.9, 0.98)
CORRELATIONS = (0, 0.2, 0.5)
GRID = list(product(CLUSTERS, ("equal", "log-normal"), RATES, CORRELATIONS))


def cluster_sizes(rng, shape, sizing):
    if sizing == "equal":
        return np.full(shape, 8)
    sigma = 1.5
    sizes = rng.lognormal(np.log(8) - sigma**2 / 2, sigma, shape)
    return np.maximum(1, sizes.round()).astype(int)


def cluster_rates(rng, shape, rate, correlation):
    if correlation == 0:
        return np.full(shape, rate)
    concentration = 1 / correlation - 1
    return rng.beta(rate * concentration, (1 - rate) * concentration, shape)


def coverage_and_width(cell, trials, strict=False):
    clusters, sizing, rate, correlation = cell
    rng = np.random.default_rng(0)
    sizes = cluster_sizes(rng, (trials, clusters), sizing)
    successes = rng.binomial(sizes, cluster_rates(rng, sizes.shape, rate, correlation))
    low, high = np.transpose(
        [cluster_interval(*trial, strict=strict) for trial in zip(successes, sizes, strict=True)]
    )
    return np.mean((low <= rate) & (rate <= high)), np.mean(high - low)


def brier_coverage(cell, trials):
    """For a model that is right at the cell's rate, and states a confidence from 0.8 to 1."""
    clusters, sizing, rate, correlation = cell
    rng = np.random.default_rng(0)
    truth = rate * 0.2**2 / 3 + (1 - rate) * (1 - 0.8**3) / 0.6
    covered = 0
    for sizes in cluster_sizes(rng, (trials, clusters), sizing):
        cluster = np.repeat(np.arange(clusters), sizes)
        right = rng.random(len(cluster)) < cluster_rates(rng, clusters, rate, correlation)[cluster]
        losses = (rng.uniform(0.8, 1, len(cluster)) - right) ** 2
        low, high = cluster_interval(np.bincount(cluster, losses), sizes)
        covered += low <= truth <= high
    return covered / trials


if __name__ == "__main__":
    print(f"Brier loss: worst coverage {min(brier_coverage(cell, 2000) for cell in GRID):.1%}")
    extreme = list(product((3, *CLUSTERS), ("equal", "log-normal"), RATES, (0.9,)))
    for (name, grid), strict in product(
        (("grid", GRID), ("correlation 0.9", extreme)), (False, True)
    ):
        coverage, width = np.transpose([coverage_and_width(cell, 10_000, strict) for cell in grid])
        print(
            f"{name}, strict={strict}: worst coverage {coverage.min():.1%}"
            f" in {grid[coverage.argmin()]}, mean width {width.mean():.2f}"
        )
