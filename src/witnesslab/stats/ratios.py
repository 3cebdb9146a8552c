"""Intervals for amounts with no upper bound, such as cost and latency, worked out on their logs."""

import math
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from witnesslab.stats.arrays import Floats

_LARGEST_REACH = math.log(1000)  # an interval that reaches further says nothing


class Ratio(msgspec.Struct, frozen=True, omit_defaults=True):
    """A ratio with a two-sided interval. Whatever is None is unknown, and `reason` says why."""

    value: float | None
    low: float | None
    high: float | None
    clusters: int
    reason: str | None = None


def cluster_mean(amounts: ArrayLike, counts: ArrayLike, *, alpha: float = 0.05) -> Ratio:
    """The total amount over the total count, given both for each cluster."""
    totals = _checked(amounts, counts)
    clusters = totals.shape[1]
    if not totals[1].any():
        return Ratio(None, None, None, clusters, "there is nothing to divide by")
    if not totals[0].any():
        return Ratio(0.0, 0.0, 0.0, clusters)
    return _jackknifed(totals, totals, (1, -1), alpha)


def cluster_ratio(
    first: tuple[ArrayLike, ArrayLike],
    second: tuple[ArrayLike, ArrayLike],
    *,
    alpha: float = 0.05,
    otherwise: tuple[ArrayLike, ArrayLike] | None = None,
) -> Ratio:
    """One system's mean over another's, given each one's amounts and counts in the same clusters.

    Counts are cases, or successes for a cost per success. Coverage rests on simulation, not proof.
    If each count might be anything from this to `otherwise`, no such counts give a wider interval.
    """
    totals = _checked(*first, *second)
    other = _checked(first[0], otherwise[0], second[0], otherwise[1]) if otherwise else totals
    clusters = totals.shape[1]
    if not (totals[1].any() and totals[3].any()):
        return Ratio(None, None, None, clusters, "there is nothing to divide by")
    if not totals[2].any():
        return Ratio(None, None, None, clusters, "the second amount is zero")
    if not totals[0].any():
        return Ratio(0.0, 0.0, 0.0, clusters)
    return _jackknifed(totals, other, (1, -1, -1, 1), alpha)


def _checked(*columns: ArrayLike) -> Floats:
    totals = np.array(columns, dtype=float)
    if totals.ndim != 2 or not np.all(np.isfinite(totals) & (totals >= 0)):
        raise ValueError("each cluster needs a finite amount and count, neither below 0")
    return totals


def _shares(own: Floats, rest: Floats) -> Floats:
    """Each cluster's share of a total, if it has its `own` and all the others have `rest`."""
    whole = rest.sum(axis=1, keepdims=True) + (own - rest)
    return own / np.where(whole > 0, whole, 1)


def _jackknifed(totals: Floats, other: Floats, signs: Sequence[int], alpha: float) -> Ratio:
    """Student's interval from leaving out one cluster at a time.

    Clusters of unequal weight carry less information, so the degrees of freedom come from the
    effective number of clusters in the most concentrated of the totals.
    """
    from scipy.special import stdtrit

    if not 0 < alpha < 1:
        raise ValueError("alpha must lie between 0 and 1")
    clusters, sums = totals.shape[1], totals.sum(axis=1, keepdims=True)
    least, most = np.minimum(totals, other), np.maximum(totals, other)
    powers, shares = np.array(signs), _shares(most, least)
    value = math.exp(powers @ np.log(sums[:, 0]))
    if shares.max() >= 1:
        return Ratio(_rounded(value), None, None, clusters, "it rests on a single cluster")
    ends = powers[:, None] * np.log1p(-np.array([shares, _shares(least, most)]))
    shifts = np.maximum(ends.max(axis=0).sum(axis=0), -ends.min(axis=0).sum(axis=0))
    error = math.sqrt(shifts @ shifts)
    freedom = max(1 / (shares**2).sum(axis=1).max() - 1, 1)
    reach = float(stdtrit(freedom, 1 - alpha / 2)) * error
    if reach > _LARGEST_REACH:
        return Ratio(_rounded(value), None, None, clusters, "too few clusters carry it")
    low, high = value / math.exp(reach), value * math.exp(reach)
    return Ratio(_rounded(value), _rounded(low), _rounded(high), clusters)


def _rounded(value: float) -> float:
    """Keeps the last bits, which differ between numerical libraries, out of stored files."""
    return float(f"{value:.9g}")
