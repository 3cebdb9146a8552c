import numpy as np
import pytest

from benchmarks.planned_power import achieved_power
from benchmarks.rate_coverage import cluster_rates
from witnesslab.stats.paired import paired_difference
from witnesslab.stats.power import (
    Spread,
    clusters_needed,
    smallest_detectable_effect,
    spread_of_one,
)


def test_a_large_study_needs_what_the_textbook_formula_says():
    textbook = (1.959964 + 0.841621) ** 2 * 0.3 / 0.02**2
    assert clusters_needed(Spread(0.3, 1, 1), 0.02, 0.05, 0.8) == pytest.approx(textbook, rel=0.005)


def test_an_effect_too_small_for_any_study_has_no_size():
    assert clusters_needed(Spread(0.3, 1, 1), 1e-6, 0.05, 0.8) is None


def test_a_smaller_pilot_of_the_same_spread_asks_for_more():
    small, large = (spread_of_one([0, 1, 2] * times, [2] * 3 * times, 0.1) for times in (2, 50))
    assert small.variance > 2 * large.variance


def test_a_saturated_pilot_still_asks_for_enough_families_to_show_the_effect():
    assert clusters_needed(spread_of_one([3] * 20, [3] * 20, 0.05), 0.05, 0.05, 0.8) > 100


@pytest.mark.parametrize("pilot", ["one model", "both models", "two equal models"])
def test_the_recommended_size_has_the_power(pilot):
    assert achieved_power((8, pilot, "independent", 0.8, 0.2, 0.6, 10), 400) >= 0.77


def test_the_smallest_detectable_effect_is_found_about_as_often_as_promised():
    rng, clusters = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    effect = smallest_detectable_effect([5] * 60, disagreement=0.5, correlation=0.2)

    def draw(rate):
        return rng.random(300) < cluster_rates(rng, 60, rate, 0.2)[clusters]

    pairs = ((draw(0.5 + effect / 2), draw(0.5 - effect / 2)) for _ in range(1000))
    power = np.mean([paired_difference(*pair, clusters).low > 0 for pair in pairs])
    assert power == pytest.approx(0.8, abs=0.05)


def test_one_huge_cluster_detects_nothing():
    assert smallest_detectable_effect([1000, 1, 1]) is None
