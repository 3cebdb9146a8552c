import msgspec
import pytest

from witnesslab.review.adjudication import adjudicated_labels
from witnesslab.review.folder import locked_review, write_review
from witnesslab.review.items import AdjudicatedLabel, Item, Rating

ITEM = Item("q1", "answer", "Is it right?", {"Answer": "Paris"}, {"yes": "", "no": ""})


def store(source, *given):
    ratings = tuple(Rating(ITEM.key, *rating) for rating in given)
    with locked_review(source / "review") as review:
        write_review(
            source / "review", msgspec.structs.replace(review, items=(ITEM,), ratings=ratings)
        )


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ([("a", "reviewer", "yes")], ("yes", "one_reviewer", ("a",))),
        ([("b", "reviewer", "no"), ("a", "reviewer", "no")], ("no", "agreement", ("a", "b"))),
        ([("a", "reviewer", "yes"), ("a", "reviewer", "no")], ("no", "one_reviewer", ("a",))),
        ([("c", "adjudicator", "no"), ("a", "reviewer", "yes")], ("no", "ruling", ("c",))),
        ([("c", "adjudicator", "unsure"), ("d", "adjudicator", "no")], ("no", "ruling", ("d",))),
        ([("a", "reviewer", "yes"), ("m", "model", "no")], ("yes", "one_reviewer", ("a",))),
    ],
)
def test_a_label_names_its_basis_and_its_reviewers(tmp_path, given, expected):
    store(tmp_path, *given)
    assert adjudicated_labels(tmp_path, [ITEM]) == {"q1": AdjudicatedLabel(*expected)}


@pytest.mark.parametrize(
    "given",
    [
        [("a", "reviewer", "yes"), ("b", "reviewer", "yes"), ("c", "reviewer", "no")],
        [("a", "reviewer", "unsure")],
        [("a", "reviewer", "yes"), ("c", "adjudicator", "unsure")],
        [("a", "reviewer", "yes"), ("a", "reviewer", "")],
        [("m", "model", "yes"), ("n", "model", "yes")],
        [("c", "adjudicator", "yes"), ("d", "adjudicator", "no")],
    ],
)
def test_disputes_doubt_and_models_settle_nothing(tmp_path, given):
    store(tmp_path, *given)
    assert adjudicated_labels(tmp_path, [ITEM]) == {}


def test_a_label_does_not_follow_an_item_whose_text_changed(tmp_path):
    store(tmp_path, ("a", "reviewer", "yes"))
    changed = msgspec.structs.replace(ITEM, shown={"Answer": "Lyon"})
    assert adjudicated_labels(tmp_path, [changed]) == {}


def test_a_folder_with_no_review_has_no_labels(tmp_path):
    assert adjudicated_labels(tmp_path, [ITEM]) == {}
