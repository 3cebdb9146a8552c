"""Coverage of the ranking intervals by simulation: python -m benchmarks.ranking_coverage

A session has 10 steps, one of them wrong. A ranker's score is noise, plus its skill on the wrong
step. Each ranker's skill varies between clusters. True values come from a million sessions.
"""

from collections import defaultdict
from itertools import product

import numpy as np

from benchmarks.rate_coverage import cluster_sizes
from witnesslab.stats import cluster_interval
from witnesslab.stats.paired import paired_difference
from witnesslab.stats.ranking import average_precision, session_average_precision, top_one
from witnesslab.stats.ranking_bootstrap import (
    bootstrap_average_precision,
    bootstrap_interval,
    effective_clusters,
)

STEPS = 10
CLUSTERS = (5, 20, 50, 200)
SKILLS = ((0.0, 0.0), (1.5, 1.0), (4.0, 3.0))
SPREADS = (0.0, 1.0)
TRIALS, POOLED_TRIALS, RESAMPLES = 1000, 400, 200


def simulate(rng, sizes, skills, spread):
    """The scores of two rankers, the labels, and each session's cluster."""
    clusters = np.repeat(np.arange(len(sizes)), sizes)
    labels = np.tile(np.arange(STEPS) == 0, (len(clusters), 1))
    scores = [
        rng.normal(size=labels.shape)
        + labels * rng.normal(skill, spread, (len(sizes), 1))[clusters]
        for skill in skills
    ]
    return [ranker.ravel() for ranker in scores], labels.ravel(), clusters


def per_session(scores, labels):
    sizes = np.full(len(labels) // STEPS, STEPS)
    return {
        name: [measure(ranker, labels, sizes) for ranker in scores]
        for name, measure in (
            ("average precision", session_average_precision),
            ("top-one", top_one),
        )
    }


def true_values(skills, spread):
    scores, labels, _ = simulate(np.random.default_rng(0), np.ones(10**6, int), skills, spread)
    pairs = {name: np.mean(both, axis=1) for name, both in per_session(scores, labels).items()}
    pairs["pooled average precision"] = [average_precision(ranker, labels) for ranker in scores]
    truth = {name: first for name, (first, _) in pairs.items()}
    return truth | {f"{name}, paired": first - second for name, (first, second) in pairs.items()}


def session_intervals(scores, labels, clusters):
    for name, (first, second) in per_session(scores, labels).items():
        yield name, cluster_interval(np.bincount(clusters, first), np.bincount(clusters))
        difference = paired_difference(first, second, clusters)
        yield f"{name}, paired", (difference.low, difference.high)


def pooled_intervals(scores, labels, clusters):
    of_step = np.repeat(clusters, STEPS)
    count = effective_clusters(labels, of_step)
    values = [average_precision(ranker, labels) for ranker in scores]
    drawn = [bootstrap_average_precision(ranker, labels, of_step, RESAMPLES) for ranker in scores]
    yield "pooled average precision", bootstrap_interval(values[0], drawn[0], count)
    yield (
        "pooled average precision, paired",
        bootstrap_interval(values[0] - values[1], drawn[0] - drawn[1], count, lowest=-1),
    )


def coverage(cell, truth, intervals, trials):
    """For each measure, whether each interval that was given held the true value."""
    count, sizing, skills, spread = cell
    rng, held = np.random.default_rng(1), defaultdict(list)
    for _ in range(trials):
        sample = simulate(rng, cluster_sizes(rng, count, sizing), skills, spread)
        for name, limits in intervals(*sample):
            if limits:
                held[name].append(limits[0] <= truth[name] <= limits[1])
    return held


if __name__ == "__main__":
    cells = defaultdict(list)
    for skills, spread in product(SKILLS, SPREADS):
        truth = true_values(skills, spread)
        for count, sizing in product(CLUSTERS, ("equal", "log-normal")):
            cell = count, sizing, skills, spread
            held = coverage(cell, truth, session_intervals, TRIALS)
            held |= coverage(cell, truth, pooled_intervals, POOLED_TRIALS)
            for name, outcomes in held.items():
                if len(outcomes) >= POOLED_TRIALS / 2:
                    cells[name].append((np.mean(outcomes), cell))
    for name, found in cells.items():
        mean, (worst, cell) = np.mean([share for share, _ in found]), min(found)
        print(f"{name}: mean {mean:.1%} over {len(found)} cells, worst {worst:.1%} in {cell}")
