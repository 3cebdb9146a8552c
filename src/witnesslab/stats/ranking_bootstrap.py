"""The cluster bootstrap of pooled average precision, and the intervals that come from it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from witnesslab.stats.arrays import Floats
from witnesslab.stats.ranking import checked_scores

# Resamples of fewer effective clusters than this say little about the next cluster.
FEWEST_CLUSTERS = 15
_BLOCK = 64  # resamples worked on together: enough to vectorise, few enough to stay in cache


def bootstrap_average_precision(
    scores: ArrayLike, labels: ArrayLike, clusters: ArrayLike, resamples: int = 2000, seed: int = 0
) -> Floats:
    """Pooled average precision in each resample of whole clusters; NaN if it drew no positive.

    `clusters` numbers each step's cluster from 0. Calls with the same clusters and seed use the
    same resamples, so subtracting their results gives a paired bootstrap.
    """
    from scipy.sparse import csr_array

    values, positive = checked_scores(scores, labels)
    cluster = np.asarray(clusters, dtype=np.int32)
    if cluster.shape != values.shape or not positive.any():
        raise ValueError("every step needs a cluster, and some step must be positive")
    count = int(cluster.max()) + 1
    # Precision matters only at the positives' scores, so steps are counted between those.
    thresholds = np.unique(-values[positive])
    level = np.searchsorted(thresholds, -values).astype(np.int32)

    def counts(chosen: NDArray[np.bool_]) -> Any:
        ones = np.ones(np.count_nonzero(chosen), _exact_type(len(values)))
        return csr_array((ones, (level[chosen], cluster[chosen])), (len(thresholds), count))

    hits, steps = counts(positive), counts(level < len(thresholds))
    rng = np.random.default_rng(seed)
    results = np.empty(resamples)
    for start in range(0, resamples, _BLOCK):
        weights = np.empty((min(_BLOCK, resamples - start), count), hits.dtype)
        for row in weights:
            row[:] = np.bincount(rng.integers(count, size=count), minlength=count)
        weights = np.ascontiguousarray(weights.T)
        results[start : start + _BLOCK] = _weighted_precision(hits @ weights, steps @ weights)
    return results


def effective_clusters(labels: ArrayLike, clusters: ArrayLike) -> float:
    """How many clusters of equal size would spread the positives as evenly as these do."""
    positives = np.bincount(np.asarray(clusters), np.asarray(labels, dtype=float))
    return float(positives.sum() ** 2 / (positives @ positives)) if positives.any() else 0.0


def bootstrap_interval(
    value: float, resampled: Floats, clusters: float, *, alpha: float = 0.05, lowest: float = 0
) -> tuple[float, float] | None:
    """A t interval on the bootstrap's standard error; None with too few effective `clusters`.

    Resampling can't show a kind of cluster that the sample missed, so each end moves out as far as
    half a cluster at that extreme would take it. `lowest` is -1 for a difference.
    """
    from scipy.special import stdtrit

    if clusters < FEWEST_CLUSTERS:
        return None
    error = np.nanstd(resampled) * np.sqrt(clusters / (clusters - 1))
    reach = stdtrit(clusters - 1, 1 - alpha / 2) * error
    low = value - reach - (value - lowest) / (2 * clusters)
    high = value + reach + (1 - value) / (2 * clusters)
    return round(float(max(lowest, low)), 9), round(float(min(1, high)), 9)


def _exact_type(steps: int) -> type[np.floating[Any]]:
    """Single precision is twice as fast, and holds counts exactly up to 2**24."""
    return np.float32 if steps < 2**21 else np.float64


def _weighted_precision(hits: NDArray[Any], steps: NDArray[Any]) -> Floats:
    """Average precision for each column of counts, whose rows are descending thresholds."""
    found = np.cumsum(hits, axis=0)
    flagged = np.maximum(np.cumsum(steps, axis=0, out=steps), 1, out=steps)
    precision = np.divide(found, flagged, dtype=float)
    with np.errstate(invalid="ignore"):
        results: Floats = np.einsum("tr,tr->r", precision, hits) / found[-1]
    return results
