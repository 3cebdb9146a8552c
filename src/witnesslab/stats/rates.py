"""Rates with intervals that allow for clusters of related cases."""

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from witnesslab.stats.arrays import Floats


class Rate(msgspec.Struct, frozen=True, omit_defaults=True):
    """Successes over opportunities, with a clustered interval.

    With no opportunity the value and interval are None, and `reason` says why.
    """

    numerator: int | float
    denominator: int
    value: float | None
    low: float | None
    high: float | None
    clusters: int
    reason: str | None = None


def cluster_interval(
    successes: ArrayLike,
    sizes: ArrayLike,
    *,
    alpha: float = 0.05,
    strict: bool = False,
    otherwise: ArrayLike | None = None,
) -> tuple[float, float]:
    """A two-sided interval for the pooled rate, given each cluster's successes and size.

    It equals Clopper-Pearson when every cluster is one case. Its coverage rests on simulation,
    not proof. `strict` is the wider form for confirmatory verdicts. If the successes might have
    been anything from these to `otherwise`, it takes the largest variance that they could have.
    """
    hits, counts = np.asarray(successes, dtype=float), np.asarray(sizes, dtype=float)
    if hits.ndim != 1 or hits.shape != counts.shape:
        raise ValueError("successes and sizes need one entry for each cluster")
    if not np.all((hits >= 0) & (hits <= counts)) or not counts.any():
        raise ValueError("successes must lie from 0 to the cluster's size, and some size above 0")
    if not 0 < alpha < 1:
        raise ValueError("alpha must lie between 0 and 1")
    typical_size = float(counts @ counts / counts.sum())
    weight = typical_size if strict else (1 + typical_size) / 2
    other = hits if otherwise is None else np.asarray(otherwise, dtype=float)
    return (
        1 - _upper_limit(counts - hits, counts - other, counts, weight, alpha),
        _upper_limit(hits, other, counts, weight, alpha),
    )


def cluster_rate(
    successes: ArrayLike,
    sizes: ArrayLike,
    *,
    alpha: float = 0.05,
    strict: bool = False,
    otherwise: ArrayLike | None = None,
    if_empty: str = "no case of this kind was scheduled",
) -> Rate:
    """The pooled rate and its interval. Clusters of size 0 are not counted."""
    hits, counts = np.asarray(successes, dtype=float), np.asarray(sizes, dtype=float)
    if not counts.any():
        return Rate(0, 0, None, None, None, 0, if_empty)
    low, high = cluster_interval(hits, counts, alpha=alpha, strict=strict, otherwise=otherwise)
    # Rounding keeps the last bits, which differ between numerical libraries, out of stored files.
    total, size = round(float(hits.sum()), 9), int(counts.sum())
    return Rate(
        numerator=int(total) if total.is_integer() else total,
        denominator=size,
        value=total / size,
        low=round(low, 9),
        high=round(high, 9),
        clusters=int(np.count_nonzero(counts)),
    )


def _upper_limit(hits: Floats, other: Floats, counts: Floats, weight: float, alpha: float) -> float:
    """The limit after adding one imagined cluster of `weight` cases, all successes."""
    from scipy.special import betaincinv

    total = counts.sum() + weight
    rate = (hits.sum() + weight) / total
    if rate >= 1:
        return 1.0
    other_rate = (other.sum() + weight) / total
    ends = [(each - counts * at) ** 2 for each in (hits, other) for at in (rate, other_rate)]
    imagined = (weight * (1 - min(rate, other_rate))) ** 2
    variance = (np.max(ends, axis=0).sum() + imagined) / total**2
    # Below one observation, a larger variance would pull the limit in.
    effective_size = max(1.0, rate * (1 - rate) / variance)
    return float(betaincinv(rate * effective_size, (1 - rate) * effective_size, 1 - alpha / 2))
