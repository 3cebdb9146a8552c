import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, f1_score

from benchmarks import ranking_coverage
from witnesslab.stats.ranking import (
    average_precision,
    best_f1_threshold,
    session_average_precision,
    top_one,
)
from witnesslab.stats.ranking_bootstrap import (
    bootstrap_average_precision,
    bootstrap_interval,
    effective_clusters,
)

tied_or_not = st.sampled_from([-0.0, 0.0, 0.5, 1.0]) | st.floats(-1e6, 1e6)
sessions = st.lists(st.lists(st.tuples(tied_or_not, st.booleans()), max_size=8), max_size=5)


def columns(steps):
    return [score for score, _ in steps], [label for _, label in steps]


def reference(steps):
    scores, labels = columns(steps)
    return average_precision_score(labels, scores) if any(labels) else None


@given(sessions)
def test_average_precision_matches_scikit_learn_with_ties(drawn):
    steps = [step for session in drawn for step in session]
    each = session_average_precision(*columns(steps), [len(session) for session in drawn])
    assert [None if np.isnan(value) else value for value in each] == pytest.approx(
        [reference(session) for session in drawn], abs=1e-9
    )
    assert average_precision(*columns(steps)) == pytest.approx(reference(steps), abs=1e-9)


def test_constant_scorer_earns_chance_even_when_the_first_step_is_wrong():
    assert top_one([7, 7, 7, 7], [1, 0, 0, 0], [4]).tolist() == [0.25]


def test_tie_earns_nothing_unless_shared_or_wholly_right():
    credit = top_one([2, 2, 1, 5, 5], [1, 0, 0, 1, 1], [3, 2], share_ties=False)
    assert credit.tolist() == [0, 1]


def test_session_with_nothing_flagged_names_no_step():
    assert top_one([-np.inf, -np.inf, -np.inf, -9], [1, 0, 0, 1], [2, 0, 2]).tolist() == [0, 0, 1]


def test_threshold_has_the_best_f1_of_any():
    rng = np.random.default_rng(0)
    labels = rng.random(200) < 0.2
    scores = (rng.normal(size=200) + labels).round(1)
    best = max(f1_score(labels, scores >= threshold) for threshold in set(scores))
    assert f1_score(labels, scores >= best_f1_threshold(scores, labels)) == best


def test_no_threshold_flags_what_the_ranker_left_unflagged():
    assert best_f1_threshold([-np.inf, 1], [1, 0]) is None
    assert best_f1_threshold([0, 1], [0, 0]) is None


@pytest.mark.parametrize(
    ("scores", "labels", "sizes", "cause"),
    [
        ([np.nan], [1], [1], "NaN"),
        ([1, 2], [1], [2], "one entry"),
        ([1], [-1], [1], "0 or 1"),
        ([1, 2], [1, 0], [3], "add up"),
    ],
)
def test_bad_arrays_are_refused(scores, labels, sizes, cause):
    with pytest.raises(ValueError, match=cause):
        session_average_precision(scores, labels, sizes)


def test_bootstrap_equals_scikit_learn_on_the_resampled_clusters():
    rng = np.random.default_rng(3)
    clusters = rng.integers(6, size=90)
    labels = (rng.random(90) < 0.3) & (clusters < 2)
    scores = (rng.normal(size=90) + labels).round(0)
    draws, expected = np.random.default_rng(5), []
    for _ in range(70):
        rows = np.concatenate([np.flatnonzero(clusters == c) for c in draws.integers(6, size=6)])
        value = reference(list(zip(scores[rows], labels[rows], strict=True)))
        expected.append(np.nan if value is None else value)
    assert np.isnan(expected).any()
    found = bootstrap_average_precision(scores, labels, clusters, 70, seed=5)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_one_dominant_cluster_withholds_the_pooled_interval():
    clusters = np.array([0] * 100 + list(range(1, 40)))
    count = effective_clusters(np.ones(len(clusters)), clusters)
    assert count == pytest.approx(139**2 / (100**2 + 39))
    assert bootstrap_interval(0.5, np.linspace(0.4, 0.6, 99), count) is None


def test_intervals_hold_a_true_difference_of_zero():
    truth = {"top-one": 0.1, "average precision": np.mean(1 / np.arange(1, 11))}
    truth |= {f"{name}, paired": 0 for name in truth}
    cell = 20, "log-normal", (0, 0), 0
    held = ranking_coverage.coverage(cell, truth, ranking_coverage.session_intervals, 200)
    assert min(map(np.mean, held.values())) >= 0.93
