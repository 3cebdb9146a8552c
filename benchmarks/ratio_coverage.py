"""How often the nominal 95% interval for a cost ratio covers the true ratio, by simulation."""

import itertools
import sys

import numpy as np

from witnesslab.stats.ratios import cluster_ratio

TRUE_RATIO = 0.7


def coverage(generator, runs, clusters, unequal, spread, success):
    """`spread` is the sigma of each arm's own log-normal noise, by cluster and again by case.

    With `success`, the ratio is of costs per success, and the two arms succeed at those rates.
    """
    truth = TRUE_RATIO * (success[1] / success[0] if success else 1)
    covered = 0
    for _ in range(runs):
        sizes = np.full(clusters, 8)
        if unequal:
            sizes = np.ceil(generator.lognormal(np.log(8) - 1.125, 1.5, clusters)).astype(int)
        index = np.repeat(np.arange(clusters), sizes)
        shared = generator.lognormal(0, 0.5, clusters)[index]
        arms = []
        for scale, rate in zip((TRUE_RATIO, 1), success or (None, None), strict=True):
            own = generator.lognormal(0, spread, clusters)[index]
            costs = scale * shared * own * generator.lognormal(0, spread, len(index))
            counts = sizes
            if rate:  # an intra-cluster correlation of 0.2
                counts = generator.binomial(sizes, generator.beta(4 * rate, 4 - 4 * rate, clusters))
            arms.append((np.bincount(index, costs), counts))
        found = cluster_ratio(*arms)
        covered += found.low is None or found.low <= truth <= found.high
    return covered / runs


def main(runs):
    generator, cells = np.random.default_rng(0), []
    designs = itertools.product(
        (5, 10, 30, 200), (False, True), (0.05, 0.3, 1.0), (None, (0.5, 0.3), (0.9, 0.98))
    )
    print("clusters  unequal  spread  success rates  coverage")
    for design in designs:
        cells.append(coverage(generator, runs, *design))
        print("{:8}  {!s:7}  {:6}  {!s:13}  {:8.1%}".format(*design, cells[-1]))
    print(f"worst {min(cells):.1%}, mean {np.mean(cells):.1%}, {runs:,} runs in each cell")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
