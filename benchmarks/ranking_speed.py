"""Average precision and its cluster bootstrap against scikit-learn loops.

python -m benchmarks.ranking_speed

The scikit-learn bootstrap would take minutes, so it is timed on the first resamples, which must
give our values, and scaled up to 2,000. Times are CPU seconds.
"""

import time

import numpy as np
from sklearn.metrics import average_precision_score

from witnesslab.stats.ranking import session_average_precision
from witnesslab.stats.ranking_bootstrap import bootstrap_average_precision

SESSIONS, STEPS, RESAMPLES, PEER_RESAMPLES = 20_000, 50, 2_000, 10


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def peer_sessions(scores, labels):
    return [average_precision_score(*pair) for pair in zip(labels, scores, strict=True)]


def peer_bootstrap(scores, labels, clusters):
    """`scores` and `labels` have a row for each cluster."""
    rng = np.random.default_rng(0)
    draws = (rng.integers(clusters, size=clusters) for _ in range(PEER_RESAMPLES))
    return [average_precision_score(labels[rows].ravel(), scores[rows].ravel()) for rows in draws]


def report(name, ours, our_time, theirs, their_time):
    gap = np.abs(ours[: len(theirs)] - theirs).max()
    assert gap < 1e-9, gap
    print(
        f"{name}: {our_time:.2f} s against {their_time:.1f} s,"
        f" {their_time / our_time:.0f} times faster; largest difference {gap:.0e}"
    )


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    labels = np.zeros((SESSIONS, STEPS), bool)
    labels[np.arange(SESSIONS), rng.integers(STEPS, size=SESSIONS)] = True
    scores = rng.normal(size=labels.shape) + labels
    flat = scores.ravel(), labels.ravel()
    report(
        "per-session average precision",
        *timed(session_average_precision, *flat, np.full(SESSIONS, STEPS)),
        *timed(peer_sessions, scores, labels),
    )
    for clusters in (200, 2_000, SESSIONS):
        by_cluster = scores.reshape(clusters, -1), labels.reshape(clusters, -1)
        theirs, their_time = timed(peer_bootstrap, *by_cluster, clusters)
        cluster_of_step = np.repeat(np.arange(clusters), scores.size // clusters)
        report(
            f"bootstrap, {clusters:,} clusters",
            *timed(bootstrap_average_precision, *flat, cluster_of_step, RESAMPLES),
            theirs,
            their_time * RESAMPLES / PEER_RESAMPLES,
        )
