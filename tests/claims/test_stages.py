"""Stopping early keeps the error rates."""

from statistics import NormalDist

import numpy as np
import pytest

from witnesslab.claims.estimate import Observed, gain_of
from witnesslab.claims.stages import Stages, settled, units_needed


def crossing_share(stages, drift, tests=1):
    sizes = np.array(stages.sizes)
    steps = np.random.default_rng(1).standard_normal((400_000, sizes.size))
    scores = (steps * np.sqrt(np.diff(sizes, prepend=0))).cumsum(1) + drift * sizes
    levels = [stages.level(stage + 1, tests) / tests for stage in range(sizes.size)]
    bounds = [-NormalDist().inv_cdf(level / 2) for level in levels]
    return (scores / np.sqrt(sizes) > bounds).any(1).mean()


@pytest.mark.parametrize("stages", [Stages.up_to(500, 0.05), Stages((3, 50, 60, 400), 0.05)])
@pytest.mark.parametrize("tests", [1, 4])
def test_all_stages_together_spend_alpha(stages, tests):
    assert crossing_share(stages, 0, tests) == pytest.approx(0.025 / tests, rel=0.05)


def test_one_stage_is_the_fixed_test():
    assert Stages.up_to(1, 0.05).level(1) == pytest.approx(0.05)
    assert units_needed(0.1, 0.05, 0.8, stages=1) == 393  # 0.5 (1.960 + 0.842)² / 0.01


def test_the_greatest_size_has_the_power_even_for_coins():
    stages = Stages.up_to(units_needed(0.1, 0.05, 0.8), 0.05)
    assert crossing_share(stages, 0.1 / 0.5**0.5) == pytest.approx(0.8, abs=0.005)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [(1, 0, "better"), (0, 1, "worse"), (1, 1, "equivalent"), (np.nan, 0, None), (1, np.nan, None)],
)
def test_missing_replies_settle_nothing(ours, theirs, expected):
    sides = (Observed.of(np.full(200, value)) for value in (ours, theirs))
    gain = gain_of(*sides, np.arange(200), Stages.up_to(500, 0.05).level(4))
    assert settled(gain, 0.1) == expected
