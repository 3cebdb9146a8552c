import pytest
from scipy.stats import binomtest

from benchmarks.rate_coverage import GRID, coverage_and_width
from witnesslab.stats import cluster_interval, cluster_rate


@pytest.mark.parametrize(("successes", "cases"), [(0, 10), (3, 10), (10, 10), (1, 1), (47, 200)])
def test_single_cases_give_clopper_pearson(successes, cases):
    outcomes = [1] * successes + [0] * (cases - successes)
    exact = binomtest(successes, cases).proportion_ci(method="exact")
    assert cluster_interval(outcomes, [1] * cases) == pytest.approx((exact.low, exact.high))


def test_every_cell_of_the_grid_is_covered_at_least_93_times_in_100():
    coverage = {cell: coverage_and_width(cell, trials=1500)[0] for cell in GRID}
    assert {cell: share for cell, share in coverage.items() if share < 0.93} == {}


def test_no_opportunity_is_unknown_with_a_reason():
    rate = cluster_rate([0, 0], [0, 0])
    assert (rate.value, rate.low, rate.high, rate.clusters) == (None, None, None, 0)
    assert rate.reason


@pytest.mark.parametrize(
    ("successes", "sizes"),
    [([3], [2]), ([-1], [2]), ([1, 1], [2]), ([], []), ([float("nan")], [2])],
)
def test_impossible_counts_are_refused(successes, sizes):
    with pytest.raises(ValueError, match="successes"):
        cluster_interval(successes, sizes)
