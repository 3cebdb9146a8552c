import pytest
from msgspec.structs import replace

from tests.signing import AUTHOR, REVIEWER, approve, make_keys, trace_protocol
from witnesslab.api.protocol import check_protocol, freeze_protocol, init_protocol, review_protocol
from witnesslab.claims.ledger import record_look
from witnesslab.claims.protocol.frozen import (
    Record,
    approval,
    next_version,
    read_frozen,
    store_version,
)
from witnesslab.claims.protocol.terms import read_terms
from witnesslab.honesty.module import load_module
from witnesslab.records.errors import CheckFailedError, InputError


@pytest.fixture
def draft(tmp_path):
    return trace_protocol(tmp_path)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def review(path, decision="approve", reviewer=REVIEWER, signer=None, **options):
    key = path.parent / (signer or reviewer)
    return review_protocol(path, reviewer=reviewer, decision=decision, key=key, **options)


def test_a_protocol_is_complete_only_once_frozen_and_approved(draft):
    with pytest.raises(InputError, match="is not frozen"):
        read_frozen(draft)
    freeze_protocol(draft)
    assert [each.key for each in check_protocol(draft).requirements if each.missing] == ["review"]
    review(draft)
    assert check_protocol(draft).complete


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("selected_on = 2025-01-01", "", "roster"),
        ("2025-01-01", "2925-01-01", "roster"),
        (', version = "1"', "", "configuration"),
        ("Nobody sees the test split.", " ", "commitments"),
        ("scorer.txt", "gone.txt", "scorer_validation"),
        (f'reviewed_by = "{REVIEWER}"', f'reviewed_by = "{AUTHOR.upper()}"', "scorer_validation"),
        ("alpha = 0.05", "", "analysis"),
    ],
)
def test_each_gap_is_listed_under_its_requirement_and_stops_the_freeze(draft, old, new, key):
    edit(draft, old, new)
    unmet = {each.key for each in check_protocol(draft).requirements if each.missing}
    assert unmet == {key, "review"}
    with pytest.raises(CheckFailedError, match="can't be frozen"):
        freeze_protocol(draft)


@pytest.mark.parametrize(("old", "new"), [("alpha", "alpah"), ("alpha = 0.05", "alpha = 5")])
def test_a_misspelt_key_or_impossible_value_is_named(draft, old, new):
    edit(draft, old, new)
    with pytest.raises(InputError, match=r"protocol.toml.*alp"):
        check_protocol(draft)


def test_a_later_change_is_an_amendment_that_needs_a_new_review(draft):
    first = read_frozen(approve(draft))
    record_look(Record.beside(draft).ledger, scope="test", key="a", purpose="")
    edit(draft, "alpha = 0.05", "alpha = 0.1")
    for refused in (read_frozen, freeze_protocol):
        with pytest.raises(CheckFailedError, match=r"protocol.toml.*changed"):
            refused(draft)
    (amendment,) = freeze_protocol(draft, amend="The budget shrank.").amendments
    assert amendment.changes == ("analysis.alpha from 0.05 to 0.1",)
    assert (amendment.replaces, amendment.looks_before) == (first.digest, 1)
    assert Record.beside(draft).versions()[0] == first
    assert not approval(draft).approved
    assert review(draft).approved


def test_an_amendment_can_not_be_undone_by_deleting_it(draft):
    original = approve(draft).read_bytes()
    edit(draft, "looks = 1", "looks = 2")
    freeze_protocol(draft, amend="One more.")
    draft.write_bytes(original)
    Record.beside(draft).version(2).unlink()
    with pytest.raises(CheckFailedError, match=r"version-2\.json"):
        read_frozen(draft)


def test_the_author_can_not_review_under_any_name(draft):
    signers = draft.parent / "allowed_signers"
    alias = f"alias@example.org {(draft.parent / f'{AUTHOR}.pub').read_text()}"
    signers.write_text(alias + signers.read_text())
    freeze_protocol(draft)
    for name in (AUTHOR, "alias@example.org", REVIEWER):
        with pytest.raises(CheckFailedError, match="author"):
            review(draft, reviewer=name, signer=AUTHOR)
    assert not approval(draft).approved


def test_a_reviewer_who_was_not_registered_is_refused(draft):
    freeze_protocol(draft)
    make_keys(draft.parent, [AUTHOR, "late@example.org"])
    with pytest.raises(CheckFailedError, match="don't list the key"):
        review(draft, reviewer="late@example.org")


def test_an_objection_stays_until_whoever_raised_it_resolves_it(draft):
    other = "reviewer-2@example.org"
    make_keys(draft.parent, [AUTHOR, REVIEWER, other])
    freeze_protocol(draft)
    assert not review(draft, "reject", objections=["Too few units."]).approved
    with pytest.raises(InputError, match=r"no open objection 1\.1"):
        review(draft, reviewer=other, resolves=["1.1"])
    found = review(draft, reviewer=other)
    assert (found.approvers, found.rejecters) == ((other,), (REVIEWER,))
    assert [objection.text for objection in found.unresolved] == ["Too few units."]
    assert review(draft, resolves=["1.1"]).unresolved == ()


def test_deleting_an_unwelcome_review_shows(draft):
    review(approve(draft), "reject", objections=["On second thoughts."])
    assert not approval(draft).approved
    (Record.beside(draft).reviews / "review-2.json").unlink()
    with pytest.raises(CheckFailedError, match=r"review-2\.json"):
        approval(draft)


@pytest.mark.parametrize("kind", ["honesty", "rank", "trial"])
def test_a_new_draft_of_each_kind_reads_and_declares_no_number(cli, tmp_path, kind):
    path = tmp_path / "new.toml"
    assert cli("protocol", "init", path, "--kind", kind).status == 0
    checked = cli("protocol", "check", path)
    assert checked.status == 1
    for name in ("alpha", "power", "smallest_effect", "sample_size", "looks"):
        assert f"analysis.{name} is not declared" in checked.out
    assert ("[trial]" in checked.out) == (kind == "trial")
    assert cli("protocol", "init", path).status == 2


@pytest.mark.parametrize(
    ("line", "added"),
    [
        ("looks = 1", "margin = 0.1"),
        ("looks = 1", "companions = { delivered = 0.1 }"),
        ('covers = "scorer"', "items = 30"),
        ('covers = "scorer"', "max_wrong = 0.1"),
    ],
)
def test_terms_that_a_kind_would_ignore_are_refused(draft, line, added):
    edit(draft, line, f"{line}\n{added}")
    with pytest.raises(InputError, match=rf"has no use for \w+\.{added.split()[0]}"):
        check_protocol(draft)


@pytest.mark.parametrize(
    ("kind", "control", "known"),
    [
        ("rank", "matched_features", True),
        ("rank", "template_match", False),
        ("trial", "template_match", True),
        ("trial", "matched_features", False),
    ],
)
def test_only_a_control_of_that_kind_can_be_declared_inapplicable(tmp_path, kind, control, known):
    path = trace_protocol(tmp_path, kind, inapplicable_controls=f'{{ {control} = "A reason." }}')
    gaps = [gap for each in check_protocol(path).requirements for gap in each.missing]
    assert any("which is no control" in gap for gap in gaps) != known


def test_an_inapplicable_control_needs_its_reason(tmp_path):
    with pytest.raises(InputError, match="inapplicable_controls"):
        check_protocol(trace_protocol(tmp_path, inapplicable_controls='{ matched_features = " " }'))


def test_only_a_real_change_with_a_reason_is_an_amendment(draft):
    with pytest.raises(InputError, match="nothing to amend"):
        freeze_protocol(draft, amend="Early.")
    freeze_protocol(draft)
    with pytest.raises(InputError, match="already frozen"):
        freeze_protocol(draft, amend="Again.")
    edit(draft, "[roster]", "# A remark.\n[roster]")
    with pytest.raises(CheckFailedError, match="Give --amend REASON"):
        freeze_protocol(draft, amend=" ")
    (amendment,) = freeze_protocol(draft, amend="Clearer.").amendments
    assert "before any test (comments or layout)" in amendment.summary
    assert "AFTER" in replace(amendment, looks_before=1).summary


def test_new_signers_or_a_changed_pin_are_an_amendment(draft):
    store_version(draft, next_version(draft, pins={"kept": "1", "bank": "1"}))
    make_keys(draft.parent, [AUTHOR, "late@example.org"])
    amended = next_version(draft, "A new bank.", pins={"kept": "1", "bank": "2"})
    assert amended.amendments[0].changes == ("the bank", "the allowed signers")


def test_an_approval_counts_only_under_signers_that_the_reader_trusts(draft, tmp_path):
    protocol, strangers = read_frozen(approve(draft)), make_keys(tmp_path / "others").read_text()
    assert not Record.beside(draft).approval(protocol, strangers).approved


def test_a_broken_signature_of_the_author_stops_the_approval(draft):
    (Record.beside(approve(draft)).folder / "version-1.json.sig").write_text("Not a signature.")
    with pytest.raises(CheckFailedError, match="is not a signature"):
        approval(draft)


def test_a_deleted_ledger_does_not_unfreeze_a_protocol(draft):
    freeze_protocol(draft)
    Record.beside(draft).ledger.unlink()
    with pytest.raises(CheckFailedError, match="ledger is missing"):
        freeze_protocol(draft)


def test_a_draft_says_what_is_special_to_its_kind(tmp_path):
    rank, trial = (init_protocol(tmp_path / f"{k}.toml", k).read_text() for k in ("rank", "trial"))
    assert "must name the candidate" in rank
    assert "must name the candidate" not in trial
    assert "{ matched_features =" in rank
    assert "{ template_match =" in trial
    domains = load_module("bounded").domains[:1]
    held_out = init_protocol(tmp_path / "held.toml", held_out_domains=domains)
    assert read_terms(held_out).commitments.held_out
