import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from witnesslab.stats.multiplicity import holm, holm_levels, judge_differences
from witnesslab.stats.paired import paired_difference


def test_holm_steps_down_and_never_reorders():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(st.lists(st.floats(0, 0.1), max_size=8))
def test_levels_and_adjusted_p_values_reject_the_same_tests(p_values):
    alpha = 0.0512345
    by_level = [p < level for p, level in zip(p_values, holm_levels(p_values, alpha), strict=True)]
    assert by_level == [p < alpha for p in holm(p_values)]


def difference(wins, losses, cases):
    first = [1] * wins + [0] * (cases - wins)
    return paired_difference(first, [0] * (cases - losses) + [1] * losses, range(cases))


def test_each_direction_is_told_apart():
    found = [difference(*counts) for counts in [(40, 2, 99), (2, 40, 99), (3, 3, 900), (4, 3, 20)]]
    directions = [finding.direction for finding in judge_differences(found, margin=0.05)]
    assert directions == ["higher", "lower", "equivalent", "inconclusive"]
    assert judge_differences(found)[2].direction == "inconclusive"


def test_a_difference_that_stands_alone_can_fall_among_many():
    marginal = difference(15, 5, 100)
    assert judge_differences([marginal])[0].direction == "higher"
    among_many = judge_differences([marginal] + [difference(5, 5, 100)] * 9)[0]
    assert among_many.direction == "inconclusive"
    assert among_many.difference.low < 0 < marginal.low


@pytest.mark.parametrize(("cases", "margin"), [(12, 0.3), (40, 0.1), (150, 0.05)])
def test_differences_right_at_the_margin_are_seldom_called_equivalent(cases, margin):
    """The chance is exact: each of 15 measures loses a binomial number of cases and wins none."""
    called = [
        losses
        for losses in range(cases)
        if judge_differences([difference(0, losses, cases)] * 15, margin=margin)[0].direction
        == "equivalent"
    ]
    each = sum(math.comb(cases, k) * margin**k * (1 - margin) ** (cases - k) for k in called)
    assert 1 - (1 - each) ** 15 <= 0.05
