"""The mean difference between two systems on the same cases, allowing for clusters of cases."""

import math
from statistics import NormalDist
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from witnesslab.stats.arrays import Floats


class ClusterSums(NamedTuple):
    """For each cluster: the sum of its cases' differences, the sum of their squares, its size."""

    differences: Floats
    squares: Floats
    sizes: Floats


class Difference(msgspec.Struct, frozen=True):
    """A mean paired difference, with a two-sided interval at level `1 - alpha`.

    The interval is `centre` plus or minus a normal quantile times `standard_error`, and it
    excludes zero exactly when `p_value < alpha`.
    """

    value: float
    low: float
    high: float
    alpha: float
    p_value: float
    cases: int
    clusters: int
    centre: float
    standard_error: float
    effective_clusters: float  # as many equal clusters would weigh the same

    def at_level(self, alpha: float) -> "Difference":
        """The same difference with its interval at another level."""
        reach = critical_value(alpha) * self.standard_error
        low, high = max(-1.0, self.centre - reach), min(1.0, self.centre + reach)
        return msgspec.structs.replace(self, low=round(low, 9), high=round(high, 9), alpha=alpha)

    def p_above(self, limit: float) -> float:
        """The one-sided p-value for the claim that the true difference is above `limit`."""
        return _upper_tail((self.centre - limit) / self._error_ruling_out(-limit))

    def p_below(self, limit: float) -> float:
        """The one-sided p-value for the claim that the true difference is below `limit`."""
        return _upper_tail((limit - self.centre) / self._error_ruling_out(limit))

    def _error_ruling_out(self, share: float) -> float:
        """To rule out a difference, allow for its lying wholly in clusters that weren't drawn."""
        unseen = max(0.0, share * (1 - share)) / self.effective_clusters
        return max(self.standard_error, math.sqrt(unseen))


def paired_difference(
    first: ArrayLike, second: ArrayLike, clusters: ArrayLike, *, alpha: float = 0.05
) -> Difference:
    """The mean of `first - second` over cases, given each case's two values and cluster label.

    Values lie from 0 to 1: successes, Brier losses, average precisions. Cost and latency have no
    such bound and need a ratio instead. Coverage rests on simulation, not proof.
    """
    return difference_from_sums(cluster_sums(first, second, clusters), alpha=alpha)


def cluster_sums(first: ArrayLike, second: ArrayLike, clusters: ArrayLike) -> ClusterSums:
    ours, theirs = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    labels = np.asarray(clusters)
    if ours.ndim != 1 or not ours.size or not ours.shape == theirs.shape == labels.shape:
        raise ValueError("both values and the cluster are needed for each of one or more cases")
    rounding = 1e-9
    if not all(np.all(abs(values - 0.5) <= 0.5 + rounding) for values in (ours, theirs)):
        raise ValueError("paired values must lie from 0 to 1")
    return _summed(ours - theirs, np.unique(labels, return_inverse=True)[1])


def difference_from_sums(sums: ClusterSums, *, alpha: float = 0.05) -> Difference:
    """A size-weighted, shrunk Bonett-Price interval: it adds one imagined cluster for each side.

    Without those two, a sample that happens to hold no disagreement would claim certainty.
    """
    centre = _centre(sums)
    squared_residuals = (sums.differences - centre * sums.sizes) ** 2
    return _difference(sums, _error(sums, squared_residuals, concentration(sums), centre**2), alpha)


def difference_extremes(
    lowest: Floats, highest: Floats, clusters: ArrayLike, *, alpha: float = 0.05
) -> tuple[Difference, Difference, float]:
    """The least and the greatest difference, given the range in which each case's own may lie.

    Both take a standard error that no values in those ranges could exceed. The last result is one
    that none could fall below.
    """
    index = np.unique(np.asarray(clusters), return_inverse=True)[1]
    least, most = _summed(lowest, index), _summed(highest, index)
    low, high, sizes = _centre(least), _centre(most), least.sizes
    residuals = _squared(least.differences - high * sizes, most.differences - low * sizes)
    totals = _squared(least.differences, most.differences)
    squares, centres = _squared(lowest, highest), _squared(np.array(low), np.array(high))
    smallest, largest = (
        _error(
            least,
            residuals[end],
            min(1.0, _concentration(totals[end], squares[1 - end].sum(), sizes)),
            float(centres[end]),
        )
        for end in (0, 1)
    )
    return _difference(least, largest, alpha), _difference(most, largest, alpha), smallest


def typical_size(sizes: Floats) -> float:
    """The mean size of the cluster that a case finds itself in."""
    return float(sizes @ sizes / sizes.sum())


def concentration(sums: ClusterSums) -> float:
    """Near 1 when a cluster's cases differ together, and near 1/size when each goes its own way.

    Squares equal absolute differences for successes and failures. For fractions they keep the
    imagined clusters at full size, so many small differences can't hide a rare large one.
    """
    return _concentration(sums.differences**2, sums.squares.sum(), sums.sizes)


def critical_value(alpha: float) -> float:
    """The normal quantile of a two-sided interval."""
    if not 0 < alpha < 1:
        raise ValueError("alpha must lie between 0 and 1")
    return -NormalDist().inv_cdf(alpha / 2)


def _summed(gaps: Floats, index: NDArray[np.intp]) -> ClusterSums:
    return ClusterSums(*(np.bincount(index, of).astype(float) for of in (gaps, gaps * gaps, None)))


def _centre(sums: ClusterSums) -> float:
    return float(sums.differences.sum() / (sums.sizes.sum() + 2 * typical_size(sums.sizes)))


def _concentration(squared_totals: Floats, squares: float, sizes: Floats) -> float:
    prior = 2 * typical_size(sizes)
    return float(((squared_totals / sizes).sum() + prior) / (squares + prior))


def _squared(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The least and the greatest square of a value from `low` to `high`."""
    return np.clip(0, low, high) ** 2, np.maximum(low**2, high**2)


def _error(
    sums: ClusterSums, squared_residuals: Floats, together: float, squared_centre: float
) -> float:
    weight = typical_size(sums.sizes)
    imagined = 2 * weight**2 * (together + squared_centre)
    error = math.sqrt(squared_residuals.sum() + imagined) / (sums.sizes.sum() + 2 * weight)
    # Rounding keeps the last bits, which differ between numerical libraries, out of stored files.
    return round(float(error), 12)


def _difference(sums: ClusterSums, error: float, alpha: float) -> Difference:
    centre, cases = round(_centre(sums), 12), sums.sizes.sum()
    return Difference(
        value=round(float(sums.differences.sum() / cases), 12),
        low=-1.0,
        high=1.0,
        alpha=alpha,
        p_value=2 * _upper_tail(abs(centre) / error),
        cases=int(cases),
        clusters=len(sums.sizes),
        centre=centre,
        standard_error=error,
        effective_clusters=round(float(cases / typical_size(sums.sizes)), 9),
    ).at_level(alpha)


def _upper_tail(score: float) -> float:
    return math.erfc(score / math.sqrt(2)) / 2
