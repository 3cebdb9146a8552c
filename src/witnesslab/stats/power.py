"""How many clusters a paired comparison needs, and what effect a given sample can detect."""

import math
from bisect import bisect_left
from statistics import NormalDist

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from witnesslab.stats.paired import (
    ClusterSums,
    Difference,
    concentration,
    critical_value,
    typical_size,
)

MOST_CLUSTERS = 10_000_000
PILOT_CONFIDENCE = 0.85  # plan with this upper confidence limit of the pilot's variance
ASSUMED_DISAGREEMENT = 0.3
ASSUMED_CORRELATION = 0.2
EQUAL_SYSTEMS_VARIANCE = 0.5  # the most that it can be: two fair coins for each cluster


class Spread(msgspec.Struct, frozen=True):
    """What the width of the paired interval depends on, apart from the number of clusters."""

    variance: float  # of a cluster's summed difference, over the squared mean size
    imbalance: float  # the typical size over the mean size: 1 when all clusters are alike
    concentration: float


def power_at(clusters: float, spread: Spread, effect: float, alpha: float) -> float:
    """The chance that `paired_difference` at this level excludes zero on the side of the effect."""
    imagined = 2 * spread.imbalance**2 * (spread.concentration + effect**2)
    needed = critical_value(alpha) * math.sqrt(clusters * spread.variance + imagined)
    noise = math.sqrt(clusters * spread.variance)
    surplus = clusters * effect - needed
    return NormalDist().cdf(surplus / noise) if noise else float(surplus > 0)


def clusters_needed(spread: Spread, effect: float, alpha: float, power: float) -> int | None:
    """The fewest clusters that reach the power, or None if `MOST_CLUSTERS` would not."""
    counts = range(2, MOST_CLUSTERS + 1)
    found = bisect_left(counts, power, key=lambda count: power_at(count, spread, effect, alpha))
    return counts[found] if found < len(counts) else None


def variance_to_plan_with(found: Difference) -> float:
    """An upper confidence limit of the variance of one cluster's mean difference."""
    from scipy.special import chdtri

    clusters = found.effective_clusters
    freedom = max(1.0, clusters - 1)
    seen = (found.standard_error * (clusters + 2)) ** 2 / clusters
    return float(seen * freedom / chdtri(freedom, PILOT_CONFIDENCE))


def chance_to_rule_out(
    variance: float, room: float, margin: float, alpha: float, clusters: float
) -> float:
    """The chance that `p_above` rules out a loss of `margin`, if the truth is `room` above it."""
    # The interval's two imagined clusters add to its width.
    widest = max(variance + 2 / clusters, margin * (1 - margin))
    surplus = room * math.sqrt(clusters) - critical_value(alpha) * math.sqrt(widest)
    return NormalDist().cdf(surplus / math.sqrt(variance))


def spread_of_pair(sums: ClusterSums, effect: float, *, cautious: bool = True) -> Spread:
    """The spread to plan with, from a pilot of two systems on the same cases.

    Whatever part of the effect the pilot doesn't show is taken to fall on whole clusters, which
    is the noisiest way. `cautious` allows for the pilot's own sampling error.
    """
    differences, _, sizes = sums
    observed = differences.sum() / sizes.sum()
    residuals = differences - observed * sizes
    unseen = max(0.0, effect - abs(observed))
    return _spread(sums, float(residuals @ residuals), unseen, cautious)


def spread_of_one(
    totals: ArrayLike, sizes: ArrayLike, effect: float, *, cautious: bool = True
) -> Spread:
    """The spread to plan with, from one system's total in each cluster.

    The other system is taken to vary as much, and independently. Real systems tend to fail on the
    same cases, so a pilot of both usually asks for fewer clusters.
    """
    hits, counts = np.asarray(totals, dtype=float), np.asarray(sizes, dtype=float)
    rate = hits.sum() / counts.sum()
    residuals = hits - rate * counts
    sums = ClusterSums(residuals, counts * rate * (1 - rate), counts)
    return _spread(sums, 2 * float(residuals @ residuals), effect, cautious)


def smallest_detectable_effect(
    sizes: ArrayLike,
    *,
    alpha: float = 0.05,
    power: float = 0.8,
    comparisons: int = 1,
    disagreement: float = ASSUMED_DISAGREEMENT,
    correlation: float = ASSUMED_CORRELATION,
) -> float | None:
    """The least difference of two rates, to 0.001, that clusters of these sizes would detect.

    With no pilot this rests on two assumptions: the share of cases on which the systems disagree
    (at least the effect itself), and the correlation of differences within a cluster.
    None means that not even the largest possible difference would be detected.
    """
    counts = np.asarray(sizes, dtype=float)
    counts = counts[counts > 0]
    if not counts.size:
        return None
    typical, mean = typical_size(counts), float(counts.mean())
    design_effect = 1 + (typical - 1) * correlation
    alike = correlation * counts.sum() + (1 - correlation) * counts.size
    for effect in (step / 1000 for step in range(1, 1001)):
        differing = max(disagreement, effect)
        variance = differing - effect**2
        together = (effect**2 * counts.sum() + variance * alike + 2 * typical) / (
            differing * counts.sum() + 2 * typical
        )
        spread = Spread(variance * design_effect / mean, typical / mean, float(together))
        if power_at(counts.size, spread, effect, alpha / comparisons) >= power:
            return effect
    return None


def _spread(sums: ClusterSums, squared_residuals: float, unseen: float, cautious: bool) -> Spread:
    from scipy.special import chdtri

    freedom = len(sums.sizes) - 1
    if freedom < 1:
        raise ValueError("a pilot needs at least two clusters")
    typical, mean = typical_size(sums.sizes), float(sums.sizes.mean())
    pilot = squared_residuals / (chdtri(freedom, PILOT_CONFIDENCE) if cautious else freedom)
    variance = pilot / mean**2 + unseen * (1 - unseen) * typical / mean
    return Spread(float(variance), typical / mean, concentration(sums))
