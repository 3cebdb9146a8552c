"""The power that a recommended size really has: python -m benchmarks.planned_power

Each trial draws a pilot, takes the number of families that it recommends, and runs that study.
"""

from itertools import product

import numpy as np

from benchmarks.rate_coverage import cluster_rates
from witnesslab.stats.paired import ClusterSums, difference_from_sums
from witnesslab.stats.power import clusters_needed, spread_of_one, spread_of_pair

POWER, ALPHA = 0.8, 0.05
# How the worse model relates to the better one: it fails on unrelated cases, or on all of the same
# cases and some more, or on all of the same cases and some whole families.
RELATIONS = ("independent", "nested", "whole families")
PILOTS = ("one model", "both models", "two equal models")
GRID = list(
    product((8, 30), PILOTS, RELATIONS, (0.55, 0.8, 0.99), (0.05, 0.2), (0.1, 0.6), (1, 10))
)


def draw_pair(rng, families, relation, rate, effect, correlation):
    """Two models' successes on up to six cases in each family, and which cases exist."""
    exists = np.arange(6) < rng.integers(1, 7, (families, 1))

    def successes(mean):
        return rng.random(exists.shape) < cluster_rates(rng, (families, 1), mean, correlation)

    better = successes(rate)
    if relation == "independent":
        worse = successes(rate - effect)
    else:
        shape = exists.shape if relation == "nested" else (families, 1)
        worse = better & (rng.random(shape) >= effect / rate)
    return better * exists * 1.0, worse * exists * 1.0, exists.sum(axis=1) * 1.0


def sums_of(better, worse, sizes):
    return ClusterSums((better - worse).sum(axis=1), ((better - worse) ** 2).sum(axis=1), sizes)


def achieved_power(cell, trials):
    pilot_size, pilot_kind, relation, rate, effect, correlation, comparisons = cell
    rng, level, found = np.random.default_rng(0), ALPHA / comparisons, 0
    for _ in range(trials):
        shown = 0 if pilot_kind == "two equal models" else effect
        better, worse, sizes = draw_pair(rng, pilot_size, relation, rate, shown, correlation)
        if pilot_kind == "one model":
            spread = spread_of_one(better.sum(axis=1), sizes, effect)
        else:
            spread = spread_of_pair(sums_of(better, worse, sizes), effect)
        families = clusters_needed(spread, effect, level, POWER)
        study = sums_of(*draw_pair(rng, families, relation, rate, effect, correlation))
        found += difference_from_sums(study, alpha=level).low > 0
    return found / trials


if __name__ == "__main__":
    achieved = np.array([achieved_power(cell, 500) for cell in GRID])
    for kind in PILOTS:
        cells = [index for index, cell in enumerate(GRID) if cell[1] == kind]
        worst = min(cells, key=achieved.__getitem__)
        print(
            f"pilot of {kind}: asked for {POWER:.0%}, least {achieved[worst]:.1%} in {GRID[worst]},"
            f" median {np.median(achieved[cells]):.1%}"
        )
