import math

import numpy as np
import pytest
from scipy import stats

from benchmarks.ratio_coverage import coverage
from witnesslab.stats.ratios import cluster_mean, cluster_ratio


@pytest.mark.parametrize(
    "design", [(10, False, 0.3, None), (30, True, 1.0, None), (30, False, 0.05, (0.9, 0.98))]
)
def test_the_interval_covers_the_true_ratio(design):
    assert coverage(np.random.default_rng(1), 500, *design) >= 0.92


def test_with_many_like_clusters_the_mean_has_students_interval():
    amounts = np.random.default_rng(0).normal(100, 10, 400)
    expected = stats.ttest_1samp(amounts, 0).confidence_interval()
    found = cluster_mean(amounts, np.ones(400))
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.01)


def test_the_unit_does_not_matter_and_swapping_sides_inverts():
    first, second = ([3, 9, 4, 7], [2, 5, 3, 4]), ([8, 9, 5, 20], [2, 4, 3, 4])
    found, back = cluster_ratio(first, second), cluster_ratio(second, first)
    assert math.isclose(found.value, (23 / 14) / (42 / 13), rel_tol=1e-8)
    assert (found.low, found.high) == pytest.approx((1 / back.high, 1 / back.low))
    cents = cluster_ratio(*((np.multiply(costs, 100), counts) for costs, counts in (first, second)))
    assert cents == found


def test_what_cannot_be_known_is_none_with_a_reason():
    assert cluster_mean([1, 2], [0, 0]).value is None
    assert cluster_ratio(([1, 2], [1, 1]), ([0, 0], [1, 1])).value is None
    alone = cluster_mean([6], [3])
    assert (alone.value, alone.low, alone.reason) == (2, None, "it rests on a single cluster")
    with pytest.raises(ValueError, match="finite"):
        cluster_mean([1, math.nan], [1, 1])
