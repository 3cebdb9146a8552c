import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from witnesslab.review.agreement import krippendorff_alpha, pair_agreements
from witnesslab.review.items import Item


def rated(*rows, group=""):
    """Each row is one rater's labels, with a dot where they gave none."""
    return [
        (
            Item(str(number), "item", "?", {}, {}, group),
            {f"rater-{rater}": label for rater, label in enumerate(labels) if label != "."},
        )
        for number, labels in enumerate(zip(*rows, strict=True))
    ]


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), min_size=1))
def test_kappa_equals_scikit_learns(pairs):
    first, second = zip(*pairs, strict=True)
    assume(len({*first, *second}) > 1)
    (found,) = pair_agreements(rated(first, second))
    assert found.kappa == pytest.approx(cohen_kappa_score(first, second))
    assert found.kappa_low <= found.kappa <= found.kappa_high


def test_alpha_matches_krippendorffs_worked_example_with_missing_ratings():
    rows = ("123321412...", "1233224125.3", ".3332342251.", "12332441251.")
    assert krippendorff_alpha(rated(*rows)) == pytest.approx(0.743, abs=0.0005)


def test_agreement_on_a_single_label_is_unknown_not_perfect():
    same = rated("aaa", "aaa")
    assert pair_agreements(same)[0].kappa is None
    assert krippendorff_alpha(same) is None


def test_related_items_widen_the_interval():
    rows = ("ab" * 20, "ab" * 18 + "ba" * 2)
    (apart,), (together,) = pair_agreements(rated(*rows)), pair_agreements(rated(*rows, group="g"))
    assert (apart.agreed.clusters, together.agreed.clusters) == (40, 1)
    assert together.kappa_low < apart.kappa_low
