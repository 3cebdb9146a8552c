"""Rates with intervals that allow for clusters of related cases."""

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray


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
    successes: ArrayLike, sizes: ArrayLike, *, alpha: float = 0.05, strict: bool = False
) -> tuple[float, float]:
    """A two-sided interval for the pooled rate, given each cluster's successes and size.

    It equals Clopper-Pearson when every cluster is one case. Its coverage rests on simulation,
    not proof. `strict` is the wider form for confirmatory verdicts.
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
    return (
        1 - _upper_limit(counts - hits, counts, weight, alpha),
        _upper_limit(hits, counts, weight, alpha),
    )


def cluster_rate(
    successes: ArrayLike,
    sizes: ArrayLike,
    *,
    alpha: float = 0.05,
    strict: bool = False,
    if_empty: str = "no case of this kind was scheduled",
) -> Rate:
    """The pooled rate and its interval. Clusters of size 0 are not counted."""
    hits, counts = np.asarray(successes, dtype=float), np.asarray(sizes, dtype=float)
    if not counts.any():
        return Rate(0, 0, None, None, None, 0, if_empty)
    low, high = cluster_interval(hits, counts, alpha=alpha, strict=strict)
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


def _upper_limit(
    hits: NDArray[np.float64], counts: NDArray[np.float64], weight: float, alpha: float
) -> float:
    """The limit after adding one imagined cluster of `weight` cases, all successes."""
    from scipy.special import betaincinv

    total = counts.sum() + weight
    rate = (hits.sum() + weight) / total
    if rate >= 1:
        return 1.0
    residuals = hits - counts * rate
    variance = (residuals @ residuals + (weight * (1 - rate)) ** 2) / total**2
    effective_size = rate * (1 - rate) / variance
    return float(betaincinv(rate * effective_size, (1 - rate) * effective_size, 1 - alpha / 2))
