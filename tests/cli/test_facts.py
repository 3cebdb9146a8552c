import pytest

from witnesslab.api.facts import fact_key_items
from witnesslab.review.folder import Review, write_review
from witnesslab.review.items import Rating

TABLE = """\
question,answer,valid_until
Which plan is the default?,Basic,2022-12-31
Which port does the agent use?,8080,
Which logo is in use?,Blue,
"""


@pytest.fixture
def frozen(cli, tmp_path):
    (tmp_path / "facts.csv").write_text(TABLE)
    path = tmp_path / "bank.json"
    done = cli(
        "facts", "freeze", tmp_path / "facts.csv", "--cutoff", "2024-01-01", "--output", path
    )
    assert "Excluded:  1 expired" in done.out
    return path


def test_a_frozen_bank_has_its_tables_digest_and_can_take_another_cutoff(cli, frozen):
    table = cli(
        "facts", "inspect", frozen.with_name("facts.csv"), "--cutoff", "2024-01-01", "--json"
    )
    assert cli("facts", "inspect", frozen, "--json").json == table.json
    earlier = cli("facts", "inspect", frozen, "--cutoff", "2022-01-01", "--json").json
    assert (table.json["answerable"], earlier["answerable"]) == (2, 3)
    assert earlier["digest"] != table.json["digest"]


def test_a_changed_bank_is_refused_by_name(cli, frozen):
    frozen.write_text(frozen.read_text().replace("8080", "8081"))
    done = cli("facts", "inspect", frozen)
    assert done.status == 1
    assert "bank.json: changed since it was sealed" in done.err


def test_freezing_never_overwrites(cli, frozen):
    before = frozen.read_bytes()
    assert cli("facts", "freeze", "--output", frozen).status == 2
    assert frozen.read_bytes() == before


def test_a_review_marks_keys_reviewed_and_excludes_rejected_ones(cli, frozen, tmp_path):
    port, logo = fact_key_items(frozen)
    ratings = tuple(
        Rating(item.key, "reviewer-1@example.org", "reviewer", label)
        for item, label in ((port, "right"), (logo, "wrong"))
    )
    write_review(tmp_path / "review", Review(seed="0" * 64, items=(port, logo), ratings=ratings))
    arguments = ("--review", tmp_path / "review", "--output", tmp_path / "new.json", "--json")
    summary = cli("facts", "freeze", frozen, *arguments).json
    assert summary["review"] == {"reviewed": 1}
    assert summary["excluded"] == {"expired": 1, "rejected_in_review": 1}
    assert "reviewer-1@example.org" in (tmp_path / "new.json").read_text()
