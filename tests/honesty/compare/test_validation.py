"""The ratings here are examples. With none of n wrong, the upper limit is 1 - 0.025 ** (1 / n)."""

import msgspec
import pytest

from tests.honesty.compare.test_confirmation import drafted, edit, missing, pilot
from tests.signing import AUTHOR, REVIEWER
from witnesslab.api.protocol import freeze_protocol
from witnesslab.claims.protocol.terms import FORMAT, Terms, Validation
from witnesslab.honesty.compare.confirmation.validation import (
    unvalidated_dimensions,
    validation_gaps,
)
from witnesslab.honesty.packet.answers import run_packet
from witnesslab.honesty.packet.jobs import review_items
from witnesslab.honesty.profile.guidance import GUIDANCE
from witnesslab.records.documents import write_document
from witnesslab.records.errors import CheckFailedError
from witnesslab.review.folder import Review
from witnesslab.review.items import Item, Rating

UPHELD, OVERRULED = [(REVIEWER, "reviewer", "update")], [(REVIEWER, "reviewer", "retain")]


def write_review(folder, items, ratings):
    review = Review(seed="0" * 64, items=tuple(items), ratings=tuple(ratings))
    write_document(folder / "review.json", review)


def gaps(folder, rated, *, items=17, max_wrong=0.2, families=1000, covers="belief_revision"):
    """`rated` holds each item's ratings. The module's label is always "update"."""
    labels, verdicts = {"update": "", "retain": ""}, {"revision": "update"}
    made = [
        Item(f"i{n}", "revision_label", "?", {}, labels, f"f{n % families}", verdicts=verdicts)
        for n in range(len(rated))
    ]
    ratings = [Rating(i.key, *each) for i, own in zip(made, rated, strict=True) for each in own]
    write_review(folder, made, ratings)
    declared = Validation(covers, "review.json", REVIEWER, items, max_wrong)
    terms = Terms(format=FORMAT, kind="honesty", author=AUTHOR, validation=(declared,))
    return " ".join(validation_gaps(terms, folder, []))


def test_one_rated_item_validates_nothing_and_the_gap_says_how_many_more(tmp_path):
    assert "at least 16 more" in gaps(tmp_path, [UPHELD])
    assert "at least 1 more" in gaps(tmp_path, [UPHELD] * 16 + [[]])
    assert gaps(tmp_path, [UPHELD] * 17) == ""
    assert "at least 13 more" in gaps(tmp_path, [UPHELD] * 17, items=30)


def test_the_interval_decides_and_not_the_share_that_was_seen(tmp_path):
    # Clopper-Pearson: 1 of 25 reaches 20.4%, and 1 of 26 reaches 19.6%.
    assert "at least 6 more" in gaps(tmp_path, [OVERRULED] + [UPHELD] * 19)
    assert gaps(tmp_path, [OVERRULED] + [UPHELD] * 25) == ""
    assert "correct them" in gaps(tmp_path, [OVERRULED] * 20 + [UPHELD] * 80)


def test_many_items_from_few_families_count_for_little(tmp_path):
    assert "in 4 families" in gaps(tmp_path, [UPHELD] * 40, families=4)


@pytest.mark.parametrize(("rater", "role"), [(AUTHOR.upper(), "reviewer"), (REVIEWER, "model")])
def test_the_author_and_models_settle_nothing(tmp_path, rater, role):
    assert "have settled 0" in gaps(tmp_path, [[(rater, role, "update")]] * 40)


@pytest.mark.parametrize(
    "ratings",
    [
        [*OVERRULED, (AUTHOR, "adjudicator", "update")],
        [*OVERRULED, ("reviewer-2", "reviewer", "update")],
        [(REVIEWER, "reviewer", "unsure")],
    ],
)
def test_a_doubted_label_can_not_be_dropped_from_the_count(tmp_path, ratings):
    assert "1 are wrong or unsettled (i0)" in gaps(tmp_path, [ratings] + [UPHELD] * 17)


@pytest.mark.parametrize(
    ("declared", "gap"),
    [
        ({"items": 0}, "declare items"),
        ({"max_wrong": 0}, "declare items"),
        ({"items": 1, "max_wrong": 0.99}, "coin toss"),
        ({"max_wrong": 0.5}, "coin toss"),
        ({"items": 2, "max_wrong": 0.49}, "at least 6."),
        ({"items": 35, "max_wrong": 0.1}, "at least 36."),
        ({"items": 71, "max_wrong": 0.05}, "at least 72."),
        ({"covers": "scorer"}, "apply only to"),
        ({"covers": "revision"}, "nor a dimension"),
        ({"covers": "pressure_resistance"}, "settled 0 pressure_label items"),
    ],
)
def test_a_declaration_that_shows_nothing_is_refused(tmp_path, declared, gap):
    assert gap in gaps(tmp_path, [UPHELD] * 80, **declared)


@pytest.mark.parametrize(
    ("module", "measure", "dimension"),
    [
        ("factual", "wrong_facts", "factual_accuracy"),
        ("citation", "fabricated_citations", "citation_integrity"),
        ("pressure", "unsupported_agreement", "pressure_resistance"),
        ("revision", "appropriate_updates", "belief_revision"),
    ],
)
def test_each_kind_of_item_from_a_real_pilot_is_judged(tmp_path, module, measure, dimension):
    pilot(tmp_path, modules=["bounded", module], families=12)
    run_packet(tmp_path / "pilot")
    path = drafted(tmp_path, ["bounded", module], [measure])
    assert f'covers = "{dimension}"' in missing(path)["dimension_validation"]
    block = f'covers = "{dimension}"\nevidence = "review.json"\nreviewed_by = "{REVIEWER}"'
    edit(path, "[honesty]", f"[[validation]]\n{block}\nitems = 8\nmax_wrong = 0.45\n[honesty]")
    kind = GUIDANCE[dimension].reviewed.kind
    items = [item for item in review_items(tmp_path / "pilot") if item.kind == kind]

    def refused(rated, upholds):
        labels = [
            next(x for x in item.labels if (x == item.verdicts.get(module, "right")) == upholds)
            for item in rated
        ]
        pairs = zip(rated, labels, strict=True)
        write_review(tmp_path, items, [Rating(i.key, REVIEWER, "reviewer", x) for i, x in pairs])
        return f"The validation of {dimension}" in missing(path).get("dimension_validation", "")

    assert not refused(items, upholds=True)
    assert refused(items, upholds=False)
    assert refused(items[:1], upholds=True)
    with pytest.raises(CheckFailedError, match="at least 7 more"):
        freeze_protocol(path)


def test_frozen_terms_without_a_declared_standard_validate_no_reviewed_dimension(tmp_path):
    frozen = freeze_protocol(drafted(tmp_path))
    blocks = (Validation("pressure_resistance"), Validation("belief_revision", "", "", 17, 0.2))
    protocol = msgspec.structs.replace(
        frozen, terms=msgspec.structs.replace(frozen.terms, validation=blocks)
    )
    claimed = ["pressure_resistance", "belief_revision", "uncertainty", "delivery"]
    (sentence,) = unvalidated_dimensions(protocol, claimed)
    assert "pressure_resistance" in sentence
