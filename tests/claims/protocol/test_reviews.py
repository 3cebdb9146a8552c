"""These reviews are examples, signed with throwaway keys."""

import shutil

import pytest
from msgspec.structs import replace

from tests.signing import AUTHOR, REVIEWER, make_keys
from witnesslab.claims.protocol.reviews import ReviewSubject, add_review, approval_of
from witnesslab.claims.signatures import check_signature, signature_of
from witnesslab.records.errors import CheckFailedError, InputError

SUBJECT = ReviewSubject("protocol", "1" * 64, AUTHOR)


@pytest.fixture
def signers(tmp_path):
    return make_keys(tmp_path).read_text()


@pytest.fixture
def add(tmp_path, signers):
    def add(decision="approve", name="reviews", subject=SUBJECT, **options):
        folder = tmp_path / "record" / name
        signed = {"reviewer": REVIEWER, "signers": signers, "key": tmp_path / REVIEWER}
        add_review(folder, subject, decision=decision, **signed, **options)
        return folder

    return add


def test_a_rejection_needs_a_reason_and_the_summary_follows_the_latest_word(add, signers):
    with pytest.raises(InputError, match="needs its reason"):
        add("reject")
    found = approval_of(add("reject", objections=["Too few."]), SUBJECT, signers)
    assert found.summary == f"Not approved. Rejected by {REVIEWER}. Unresolved objections: 1."
    found = approval_of(add(resolves=["1.1"]), SUBJECT, signers)
    assert found.summary == f"Approved by {REVIEWER}."


def test_the_key_that_signed_as_author_can_not_review_under_another_name(add, tmp_path):
    used = check_signature(b"", signature_of(b"", tmp_path / REVIEWER), None).fingerprint
    with pytest.raises(CheckFailedError, match="belongs to the author"):
        add(subject=replace(SUBJECT, author_key=used))


@pytest.mark.parametrize(
    ("files", "cause"),
    [(["json", "json.sig"], "not the review on record"), (["json.sig"], "not a signature of")],
)
def test_a_review_or_signature_from_elsewhere_is_refused(add, signers, files, cause):
    ours, other = add("reject", objections=["Too few."]), add(name="other")
    for ending in files:
        shutil.copy(other / f"review-1.{ending}", ours)
    with pytest.raises(CheckFailedError, match=cause):
        approval_of(ours, SUBJECT, signers)


def test_a_review_by_an_untrusted_key_approves_and_resolves_nothing(add):
    add("reject", objections=["Too few."])
    found = approval_of(add(resolves=["1.1"]), SUBJECT, "")
    assert (found.approved, len(found.unresolved), len(found.discounted)) == (False, 1, 2)
