import numpy as np
import pytest

from witnesslab.stats.weights import ranks, ranks_under_other_weights, tipping_weight

SCORES = np.array([[0.9, 0.5], [0.6, 0.7], [0.1, 0.1]])


def test_tied_systems_share_a_rank():
    assert ranks(np.array([0.3, 0.1 + 0.2, 0.1])).tolist() == [1, 1, 3]


def test_the_lead_changes_where_the_weighted_gaps_cancel():
    assert tipping_weight(SCORES, np.array([1.0, 1.0]), 1) == (pytest.approx(0.3 / 0.2), 1)
    assert tipping_weight(SCORES[[0, 2]], np.array([1.0, 1.0]), 1) is None


def test_share_of_first_places_matches_the_geometry():
    # The second system leads when the ratio of weights, triangular on a log scale, passes 1.5.
    drawn = ranks_under_other_weights(SCORES, np.array([1.0, 1.0]))
    assert np.mean(drawn[1] == 1) == pytest.approx((2 - np.log2(1.5)) ** 2 / 8, abs=0.01)
    assert set(drawn[2]) == {3}
