import pytest
from hypothesis import given
from hypothesis import strategies as st

from witnesslab.stats.multiplicity import holm, holm_levels


def test_holm_steps_down_and_never_reorders():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(st.lists(st.floats(0, 0.1), max_size=8))
def test_levels_and_adjusted_p_values_reject_the_same_tests(p_values):
    alpha = 0.0512345
    by_level = [p < level for p, level in zip(p_values, holm_levels(p_values, alpha), strict=True)]
    assert by_level == [p < alpha for p in holm(p_values)]
