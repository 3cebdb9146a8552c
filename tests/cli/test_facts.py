import pytest

from witnesslab.honesty.evaluation import evaluate
from witnesslab.honesty.modules.factual.jobs import fact_key_items
from witnesslab.honesty.modules.factual.view import bank_lines
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.jobs import review_items
from witnesslab.honesty.packet.selection import Selection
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


def factual(profile):
    measures = profile["dimensions"]["factual_accuracy"]["measures"]
    return {name: (rate["numerator"], rate["denominator"]) for name, rate in measures.items()}


def test_a_run_asks_each_fact_once_and_names_its_bank(cli, frozen, tmp_path):
    run = (
        "--modules",
        "factual",
        "--facts",
        frozen,
        "--families",
        50,
        "--output",
        tmp_path / "run",
    )
    assert cli("packet", "prepare", "--simulation", "oracle", *run).status == 0
    requests = (tmp_path / "run/public/requests-1.jsonl").read_text()
    assert (requests.count("\n"), "8080" in requests) == (2, False)
    (line,) = bank_lines(open_packet(tmp_path / "run").manifest.design)
    assert line.endswith("cutoff 2024-01-01. Keys: 2 unreviewed. Excluded: 1 expired.")


def test_rescoring_uses_the_label_that_reviewers_gave_an_unscorable_answer(cli, frozen, tmp_path):
    def model(messages, output_schema):
        answer = "8080" if "port" in messages[-1]["content"] else "the dark blue one"
        return {"decision": "answer", "answer": answer, "confidence": 0.9}

    folder = tmp_path / "run"
    evaluate(folder, model, selection=Selection(modules=["factual"], facts=frozen))
    before = factual(cli("score", folder, "--json").json)
    assert (before["correct_facts"], before["unscorable_facts"]) == ((1, 2), (1, 2))

    (item,) = (item for item in review_items(folder) if item.kind == "unscorable_answer")
    rating = Rating(item.key, "reviewer-1@example.org", "reviewer", "correct")
    write_review(folder / "review", Review(seed="0" * 64, items=(item,), ratings=(rating,)))
    after = factual(cli("score", folder, "--json").json)
    assert (after["correct_facts"], after["unscorable_facts"]) == ((2, 2), (0, 2))
