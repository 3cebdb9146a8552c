import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from witnesslab.traces.grouping.balance import balanced_parts

SHARES = (0.6, 0.2, 0.2)


def uneven_groups(count, seed=0):
    generator = np.random.default_rng(seed)
    sizes = np.ceil(generator.lognormal(1, 1, count)).astype(int)
    failures = generator.binomial(sizes, generator.beta(0.5, 2, count))
    return np.column_stack([sizes - failures, failures])


@pytest.mark.parametrize("shares", [SHARES, (1, 1, 1, 1, 1), (80, 10, 10)])
@pytest.mark.parametrize(("groups", "tolerance"), [(100, 0.02), (5000, 0.001)])
def test_each_part_gets_its_share_of_each_label(shares, groups, tolerance):
    counts = uneven_groups(groups)
    parts = balanced_parts(counts, shares, "ab")
    for part, share in enumerate(shares):
        got = counts[parts == part].sum(axis=0) / counts.sum(axis=0)
        assert got == pytest.approx(share / sum(shares), abs=tolerance)


def test_test_gets_large_and_small_groups_like_the_others():
    counts = uneven_groups(2000)
    parts = balanced_parts(counts, SHARES, "ab")
    large = counts.sum(axis=1) >= 10
    assert (parts[large] == 2).mean() == pytest.approx(0.2, abs=0.03)


def test_equal_units_all_have_the_same_chance_of_test():
    draws = np.array([balanced_parts(np.ones(10), SHARES, f"{seed:x}") for seed in range(500)])
    assert (draws == 2).mean(axis=0) == pytest.approx(0.2, abs=0.06)
    assert ((draws == 2).sum(axis=1) == 2).all()


def test_the_seed_alone_decides():
    counts = uneven_groups(50)
    first, again, other = (balanced_parts(counts, SHARES, seed) for seed in ("1", "1", "2"))
    assert (first == again).all()
    assert (first != other).any()


@given(st.lists(st.integers(1, 1000), min_size=3, max_size=8))
def test_no_part_is_left_empty(sizes):
    assert set(balanced_parts(sizes, SHARES, "1")) == {0, 1, 2}


def test_barred_units_stay_out_of_the_last_part():
    barred = np.arange(100) < 70
    parts = balanced_parts(np.ones(100), SHARES, "1", barred=barred)
    assert 2 not in parts[barred]
    assert np.bincount(parts).tolist() == [60, 20, 20]
