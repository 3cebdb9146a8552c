"""Average precision, top-one credit and the F1 threshold, with tied scores treated as one.

Sessions lie end to end in flat arrays, and `sizes` gives the number of steps in each. A score of
minus infinity means "not flagged": it ranks last, and is never a session's top step.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from witnesslab.stats.arrays import Floats

Mask = NDArray[np.bool_]
Counts = NDArray[np.int64]


def average_precision(scores: ArrayLike, labels: ArrayLike) -> float | None:
    """Average precision over all the steps together, or None if none is positive."""
    values, positive = checked_scores(scores, labels)
    if not positive.any():
        return None
    _, found, flagged = _counts_at_positives(values, positive)
    return float(np.mean(found / flagged))


def session_average_precision(scores: ArrayLike, labels: ArrayLike, sizes: ArrayLike) -> Floats:
    """Each session's average precision; NaN where it has no positive step."""
    values, positive = checked_scores(scores, labels)
    session, count = _session_of_step(sizes, len(values))
    # One integer orders steps by session and then by score, so one sort serves every session.
    keys = session * len(values) + np.unique(values, return_inverse=True)[1]
    hits = np.sort(keys[positive])
    owners = session[positive]
    keys.sort()
    ends = (owners + 1) * len(values)
    found = np.searchsorted(hits, ends) - np.searchsorted(hits, hits)
    flagged = np.searchsorted(keys, ends) - np.searchsorted(keys, hits)
    return _share(np.bincount(owners, found / flagged, count), np.bincount(owners, None, count))


def top_one(
    scores: ArrayLike, labels: ArrayLike, sizes: ArrayLike, *, share_ties: bool = True
) -> Floats:
    """Each session's share of positives among its highest-scored steps.

    Without `share_ties`, a session earns 1 if all those steps are positive, and otherwise 0.
    """
    values, positive = checked_scores(scores, labels)
    session, count = _session_of_step(sizes, len(values))
    top = (values == session_maxima(values, sizes)[session]) & (values > -np.inf)
    tied = np.bincount(session[top], None, count)
    credit = np.bincount(session[top & positive], None, count) / np.maximum(tied, 1)
    return credit if share_ties else np.floor(credit)


def session_maxima(scores: Floats, sizes: ArrayLike) -> Floats:
    session, count = _session_of_step(sizes, len(scores))
    maxima = np.full(count, -np.inf)
    np.maximum.at(maxima, session, scores)
    return maxima


def best_f1_threshold(scores: ArrayLike, labels: ArrayLike) -> float | None:
    """The score at or above which flagging gives the best F1; None if no positive is scored."""
    values, positive = checked_scores(scores, labels)
    thresholds, found, flagged = _counts_at_positives(values, positive)
    f1 = np.where(thresholds > -np.inf, 2 * found / (flagged + len(thresholds)), 0)
    # Of equally good thresholds the highest raises the fewest false alarms.
    return float(thresholds[f1 == f1.max()][-1]) if f1.any() else None


def checked_scores(scores: ArrayLike, labels: ArrayLike) -> tuple[Floats, Mask]:
    values, marks = np.asarray(scores, dtype=float), np.asarray(labels)
    if values.ndim != 1 or values.shape != marks.shape:
        raise ValueError("scores and labels need one entry for each step")
    if np.isnan(values).any():
        raise ValueError("a score is NaN")
    positive = marks.astype(bool, copy=False)
    if positive is not marks and (positive != marks).any():
        raise ValueError("labels must be 0 or 1")
    return values, positive


def _counts_at_positives(values: Floats, positive: Mask) -> tuple[Floats, Counts, Counts]:
    """Each positive's score, ascending, with the positives and the steps that score as much."""
    hits = np.sort(values[positive])
    found = len(hits) - np.searchsorted(hits, hits)
    return hits, found, len(values) - np.searchsorted(np.sort(values), hits)


def _session_of_step(sizes: ArrayLike, steps: int) -> tuple[Counts, int]:
    lengths = np.asarray(sizes, dtype=np.int64)
    if lengths.ndim != 1 or lengths.sum() != steps:
        raise ValueError("sizes must add up to the number of steps")
    return np.repeat(np.arange(len(lengths)), lengths), len(lengths)


def _share(parts: ArrayLike, wholes: Counts) -> Floats:
    shares: Floats = np.divide(parts, wholes, out=np.full(len(wholes), np.nan), where=wholes > 0)
    return shares
