import math

import numpy as np
import pytest

from benchmarks.paired_coverage import KINDS, coverage_and_width
from witnesslab.stats.paired import paired_difference


def test_single_case_clusters_come_close_to_bonett_and_price():
    wins, losses, cases = 14, 5, 60
    first = [1] * wins + [0] * (cases - wins)
    second = [0] * wins + [1] * losses + [0] * (cases - wins - losses)
    up, down = (wins + 1) / (cases + 2), (losses + 1) / (cases + 2)
    reach = 1.959964 * math.sqrt((up + down - (up - down) ** 2) / (cases + 2))
    found = paired_difference(first, second, range(cases))
    assert found.value == pytest.approx(9 / 60)
    assert (found.low, found.high) == pytest.approx((up - down - reach, up - down + reach))


def test_no_disagreement_is_not_certainty():
    found = paired_difference([1] * 20, [1] * 20, list("abcd") * 5)
    assert found.low < -0.3 < 0.3 < found.high
    assert (found.p_value, found.cases, found.clusters) == (1, 20, 4)


def test_copying_cases_within_their_clusters_adds_no_evidence():
    first, second = np.random.default_rng(1).integers(0, 2, (2, 30))
    once = paired_difference(first, second, range(30))
    copied = paired_difference(*(np.repeat(column, 7) for column in (first, second, range(30))))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_interval_touches_zero_at_the_level_of_the_p_value():
    found = paired_difference([1] * 9 + [0] * 11, [0] * 18 + [1] * 2, range(20))
    assert found.at_level(found.p_value).low == pytest.approx(0, abs=1e-8)
    assert found.p_above(found.low) == pytest.approx(0.025)
    assert found.p_below(0) == pytest.approx(1 - found.p_value / 2)


@pytest.mark.parametrize(("clusters", "limit"), [(12, 0.3), (60, 0.05), (500, 0.02)])
def test_seeing_no_loss_rules_one_out_no_sooner_than_the_binomial_does(clusters, limit):
    found = paired_difference([1] * clusters, [1] * clusters, range(clusters))
    assert found.p_above(-limit) == found.p_below(limit) >= 0.8 * (1 - limit) ** clusters


@pytest.mark.parametrize("first", [[2.5, 0], [float("nan"), 0], [1], []])
def test_unbounded_or_unpaired_values_are_refused(first):
    with pytest.raises(ValueError, match=r"from 0 to 1|for each"):
        paired_difference(first, [0, 0], [0, 1])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "cell", [(10, "log-normal", (0.1, 0.02), 0.5), (50, "equal", (0.7, 0.5), 0.2)]
)
def test_interval_covers_the_true_difference(kind, cell):
    assert coverage_and_width(kind, cell, 600)[0] >= 0.93
