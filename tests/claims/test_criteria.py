import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from witnesslab.claims.criteria import better_than, no_better_than, no_worse_than, within
from witnesslab.claims.estimate import (
    Estimate,
    Observed,
    PairedGain,
    cost_ratio,
    failure_rate,
    gain_of,
)
from witnesslab.claims.sizing import size_to_pass
from witnesslab.stats.paired import Difference, critical_value, paired_difference
from witnesslab.stats.rates import cluster_rate
from witnesslab.stats.ratios import Ratio

Z = 1.959964


def stated(worst, best=None, error=0.01, least_error=None, clusters=10**6):
    """A gain with these centres, whose limits lie 1.96 errors away."""

    def difference(centre):
        p = math.erfc(abs(centre) / error / math.sqrt(2))
        found = Difference(centre, -1, 1, 0.05, p, clusters, clusters, centre, error, clusters)
        return found.at_level(0.05)

    best = worst if best is None else best
    return PairedGain(difference(worst), difference(best), least_error or error)


@pytest.mark.parametrize(
    ("gain", "smallest", "status", "worse"),
    [
        (stated(0.02), 0, "supported", False),
        (stated(0.019), 0, "inconclusive", False),
        (stated(0, error=0.2), 0, "inconclusive", False),
        (stated(-0.019), 0, "inconclusive", False),
        (stated(-0.02), 0, "not_supported", True),
        (stated(0.081), 0.1, "supported", False),
        (stated(0.08), 0.1, "not_supported", False),
        (stated(-0.001), 0.1, "not_supported", False),
        (stated(0.01, 0.3), 0, "inconclusive", False),
        (stated(-0.3, 0.3), 0, "inconclusive", False),
        (stated(-0.3, -0.01), 0, "inconclusive", False),
        (stated(-0.3, -0.02), 0, "not_supported", True),
        (stated(0.05, 0.3), 0.1, "inconclusive", False),
        (stated(0.085, 0.3, least_error=0.005), 0.1, "inconclusive", False),
    ],
)
def test_better_needs_the_worst_case_and_failing_needs_the_best(gain, smallest, status, worse):
    (found,) = better_than([gain], smallest)
    assert (found.status, found.worse) == (status, worse)


def test_tests_of_being_better_pay_for_each_other():
    assert better_than([]) == []
    first, *_ = better_than([stated(0.021)] + [stated(0)] * 9)
    assert (first.status, first.level) == ("inconclusive", pytest.approx(0.005))
    assert first.adjusted_p == pytest.approx(0.357, abs=0.001)
    assert better_than([stated(0.021)] + [stated(0.5)] * 9)[0].status == "supported"
    assert better_than([stated(-0.021)] + [stated(0)] * 9)[0].status == "inconclusive"
    assert better_than([stated(-0.1, 0.1)] * 2)[0].adjusted_p == 1


@pytest.mark.parametrize(
    ("gain", "status"),
    [
        (stated(-0.03), "supported"),
        (stated(-0.031), "inconclusive"),
        (stated(-0.069), "inconclusive"),
        (stated(-0.07), "not_supported"),
        (stated(-0.2, 0), "inconclusive"),
        (stated(-0.2, -0.07), "not_supported"),
        (stated(0, clusters=72), "inconclusive"),  # 1.96 * sqrt(0.05 * 0.95 / 72) is over 0.05
        (stated(0, clusters=74), "supported"),
    ],
)
def test_no_worse_than_five_points(gain, status):
    assert no_worse_than(gain, 0.05) == status


def test_no_better_than_is_judged_at_the_best_case():
    gains = stated(0.03), stated(0.031), stated(0, 0.04)
    assert [no_better_than(gain, 0.05) for gain in gains] == [True, False, False]


@pytest.mark.parametrize(
    ("worst", "best", "status"),
    [
        ((0.5, 0.79), (0.5, 0.79), "supported"),
        ((0.5, 0.8), (0.5, 0.8), "inconclusive"),
        ((0.79, 0.9), (0.79, 0.9), "inconclusive"),
        ((0.8, 0.9), (0.8, 0.9), "not_supported"),
        ((0.85, 0.9), (0.1, 0.2), "inconclusive"),
        ((None, None), (0.1, 0.2), "inconclusive"),
        ((0.85, 0.9), (None, None), "inconclusive"),
    ],
)
def test_within_a_limit_is_judged_by_the_interval(worst, best, status):
    assert within(Estimate(Ratio(0.7, *worst, 9), Ratio(0.7, *best, 9)), 0.8) == status


def test_unknown_values_count_against_the_claim_at_worst_and_for_it_at_best():
    nan, units = np.nan, np.arange(4)
    gain = gain_of(Observed.of([1, nan, 1, 0]), Observed.of([0, 0, nan, 0]), units, 0.1)
    assert (gain.worst.value, gain.best.value, gain.rests_on_delivery) == (0.25, 0.75, True)
    assert (gain.worst.alpha, gain.at_level(0.5).best.alpha) == (0.1, 0.5)
    assert (gain.at_level(0.5).worst.value, gain.at_level(0.5).best.value) == (0.25, 0.75)
    rate = failure_rate(Observed.of([1, nan, 0, 0]), units, 0.05)
    assert (rate.worst.value, rate.best.value) == (0.5, 0.25)
    wins = Observed(np.full(4, 1.0), np.full(4, 2.0))
    ratio = cost_ratio((np.full(4, 3), wins), (np.ones(4), wins), 0.05)
    assert (ratio.worst.value, ratio.best.value) == (6, 1.5)


def test_with_every_reply_an_estimate_is_the_usual_interval():
    ours, theirs, units = [1, 0.5, 1, 0, 1], [0, 0, 1, 1, 0.25], np.array([0, 0, 1, 2, 2])
    gain = gain_of(Observed.of(ours), Observed.of(theirs), units, 0.05)
    assert gain.worst == paired_difference(ours, theirs, units)
    assert (gain.rests_on_delivery, gain.least_error) == (False, gain.worst.standard_error)
    rate = failure_rate(Observed.of([1, 1, 0, 0, 1]), units, 0.05)
    assert rate.worst == rate.best == cluster_rate([2, 0, 1], [2, 1, 2], strict=True)


@settings(max_examples=300)
@given(st.integers(0, 10**6), st.integers(2, 30), st.sampled_from([0.01, 0.1, 0.5]), st.booleans())
def test_losing_replies_never_turns_a_fail_into_a_pass(seed, clusters, share, whole_clusters):
    """Whatever the margin: no limit of the worst or best case moves inwards."""
    rng = np.random.default_rng(seed)
    units = np.repeat(np.arange(clusters), np.ceil(rng.lognormal(1, 1.2, clusters)).astype(int))
    values = 1.0 * (rng.random((2, len(units))) < rng.beta(0.5, 0.5, (2, clusters))[:, units])
    lost = rng.random((2, clusters))[:, units] if whole_clusters else rng.random(values.shape)
    fewer = np.where(lost < share, np.nan, values)
    full, partial = (gain_of(*map(Observed.of, each), units, 0.05) for each in (values, fewer))
    for margin in np.linspace(0.01, 0.9, 30):
        assert no_worse_than(partial, margin) in (no_worse_than(full, margin), "inconclusive")
        before, after = (better_than([each], margin - 0.01)[0].status for each in (full, partial))
        assert after in (before, "inconclusive")
    whole, part = (failure_rate(Observed.of(each[0]), units, 0.05) for each in (values, fewer))
    assert part.worst.high >= whole.worst.high - 1e-9
    assert part.best.low <= whole.best.low + 1e-9


def test_losing_a_lucky_cluster_does_not_narrow_the_interval_into_a_pass():
    units = np.repeat(np.arange(12), 10)
    ours = np.where(units == 0, 1, 0.3)
    theirs, lost = np.where(units == 0, 0, 0.1), np.where(units == 0, np.nan, ours)
    full, partial = (
        gain_of(Observed.of(each), Observed.of(theirs), units, 0.05) for each in (ours, lost)
    )
    assert partial.worst.standard_error >= full.worst.standard_error


@pytest.mark.parametrize(
    ("criteria", "size"),
    [
        ([(stated(0, error=0.05, clusters=100), 0.02)], 0.3062 * (Z + 1.2816) ** 2 / 0.02**2),
        ([(stated(0, error=0.4, clusters=2), 0.02)], 50 * 0.5 * (Z + 1.2816) ** 2 / 0.02**2),
        ([(stated(0, error=0.4, clusters=100), 0.02)] * 2, 0.5 * (Z + 1.6449) ** 2 / 0.02**2),
        ([(stated(-0.2, 0.2, 0.4, clusters=100), 0.22)], 0.9 * (Z + 1.2816) ** 2 / 0.02**2),
        ([(stated(0, clusters=100), 0.5)], 101),
        ([(stated(-0.125, 0.125, clusters=100), 0.125)], None),
    ],
)
def test_the_recommended_size_is_that_of_the_textbook_formula(criteria, size):
    """The first variance is (0.05 * 102)**2 / 100, times 99 over its 15th chi-square centile."""
    assert size_to_pass(criteria, 100) == (size and pytest.approx(size, rel=0.009))


@pytest.mark.parametrize(("cases", "margin"), [(12, 0.3), (40, 0.1), (150, 0.05)])
@pytest.mark.parametrize("alpha", [0.05, 0.05 / 15])
def test_a_loss_right_at_the_margin_seldom_passes(cases, margin, alpha):
    """The chance is exact: a binomial number of cases is lost, and none is won."""

    def passes(losses):
        ours, theirs = Observed.of(np.arange(cases) >= losses), Observed.of(np.ones(cases))
        return no_worse_than(gain_of(ours, theirs, range(cases), alpha), margin) == "supported"

    chances = (math.comb(cases, k) * margin**k * (1 - margin) ** (cases - k) for k in range(cases))
    assert sum(chance for k, chance in enumerate(chances) if passes(k)) <= alpha


def test_a_tie_with_a_limit_neither_passes_nor_fails():
    gain = stated(0.05)
    assert better_than([gain.at_level(gain.worst.p_value)])[0].status == "inconclusive"
    assert better_than([stated(0.01)], stated(0.01).best.high)[0].status == "inconclusive"
    assert no_worse_than(stated(-0.1), -stated(-0.1).best.high) == "inconclusive"
    loss, rise = stated(-0.03), stated(0.03)
    assert no_worse_than(loss.at_level(2 * loss.worst.p_above(-0.05)), 0.05) == "inconclusive"
    assert not no_better_than(rise.at_level(2 * rise.best.p_below(0.05)), 0.05)


def test_a_gain_that_just_reaches_the_smallest_effect_counts():
    reach = 0.05 + critical_value(0.05) * 0.01
    assert better_than([stated(0.05, 0.3)], reach)[0].status == "supported"


def test_a_worst_case_of_nothing_takes_no_evidence_from_the_best_case():
    assert [each.adjusted_p for each in better_than([stated(0, 0.5), stated(-0.5, 0)])] == [1, 1]


def test_a_rate_takes_the_variance_that_its_missing_replies_could_have_had():
    units = np.repeat(np.arange(20), 10)
    values = np.where(units < 4, np.nan, np.arange(200) % 10 < 9)
    mirrored = failure_rate(Observed.of(1 - values), units, 0.05).best
    filled = cluster_rate([10] * 4 + [9] * 16, [10] * 20, strict=True)
    assert failure_rate(Observed.of(values), units, 0.05).worst.high > filled.high
    assert mirrored.low < 1 - filled.high - 1e-6


def test_each_side_of_a_cost_ratio_is_divided_by_its_own_successes():
    ours, theirs = (Observed(np.full(4, a), np.full(4, b)) for a, b in ((1.0, 2.0), (3.0, 5.0)))
    ratio = cost_ratio((np.ones(4), ours), (np.ones(4), theirs), 0.05)
    assert (ratio.worst.value, ratio.best.value) == (5, 1.5)


@pytest.mark.parametrize("seed", range(4))
def test_losing_replies_can_only_widen_the_limits_of_a_cost_ratio(seed):
    rng, bounded = np.random.default_rng(seed), 0
    for _ in range(100):
        shape = 2, rng.integers(3, 25), rng.integers(1, 8)  # systems, clusters and their cases
        costs = rng.lognormal(0, rng.choice([0, 0.5]), shape[:2])
        won = rng.random(shape) < rng.uniform(0.2, 1, (*shape[:2], 1))
        lost = rng.random(shape) < rng.choice([0.02, 0.2])
        whole, partial = (
            cost_ratio(*zip(costs, map(Observed, least.sum(2), most.sum(2)), strict=True), 0.05)
            for least, most in ((won, won), (won & ~lost, won | lost))
        )
        if partial.worst.high is not None:
            bounded += 1
            assert partial.worst.high >= whole.worst.high
        if partial.best.low is not None:
            assert partial.best.low <= whole.best.low
    assert bounded > 60


def test_a_lost_success_that_would_even_out_the_clusters_does_not_pass_a_cost():
    wins, even = np.array([1.0, 1, 1, 1, 1, 3]), np.ones(6)
    whole, partial = (
        cost_ratio((even, Observed(least, wins)), (even, Observed(even, even)), 0.05)
        for least in (wins, even)
    )
    assert (within(whole, 1.2), within(partial, 1.2)) == ("inconclusive", "inconclusive")
