import csv
import json
from pathlib import Path


def fill(sheet, label):
    with Path(sheet).open(newline="") as file:
        rows = list(csv.DictReader(file))
    filled = Path(sheet).with_name("filled.jsonl")
    filled.write_text("\n".join(json.dumps(row | {"label": label}) for row in rows))
    return filled


def exported(cli, source, *options):
    return cli(
        "review", "export", source, "--reviewers", "reviewer-1", "--spreadsheet", *options, "--json"
    ).json


def test_a_packet_is_rescored_with_its_adjudicated_labels(cli, tmp_path):
    packet = tmp_path / "packet"
    cli(
        "eval",
        "--simulation",
        "oracle",
        "--modules",
        "citation",
        "--families",
        4,
        "--output",
        packet,
    )
    handout = exported(cli, packet, "--sample", 3)
    assert handout["items"] == {"citation_claim": 3}
    assert (
        "witnesslab score"
        in cli("review", "import", packet, fill(handout["files"][1], "irrelevant")).out
    )

    profile = cli("score", packet, "--json").json
    rate = profile["dimensions"]["citation_integrity"]["measures"]["supported_cited_claims"]
    assert rate["denominator"] - rate["numerator"] == profile["reviewed_labels"] == 3
    errors = cli("review", "calibrate", packet, "--json").json["overall"]["false_accepts"]
    assert (errors["numerator"], errors["denominator"]) == (3, 3)
    assert cli("review", "calibrate", packet, "--evaluated", packet).status == 1


def test_a_stores_sessions_are_reviewed_without_their_model(cli, tmp_path):
    steps = [{"role": "user", "text": "Who is this?"}, {"role": "assistant", "text": "zebra-7b."}]
    traces, store = tmp_path / "traces.jsonl", tmp_path / "store"
    traces.write_text(json.dumps({"id": "s1", "model": "zebra-7b", "steps": steps}))
    cli("traces", "import", traces, "--output", store)
    page, sheet = exported(cli, store)["files"]
    assert "Who is this?" in Path(page).read_text()
    assert "zebra" not in Path(page).read_text()
    assert "--reviewed" in cli("review", "import", store, fill(sheet, 1.0)).out
    assert cli("review", "status", store, "--json").json["kinds"]["trace_label"]["labels"] == {
        "1": 1
    }


def test_a_frozen_banks_keys_can_be_reviewed(cli, tmp_path):
    cli("facts", "freeze", "--output", tmp_path / "bank.json")
    assert exported(cli, tmp_path / "bank.json", "--sample", 2)["items"] == {"fact_key": 2}


def test_a_folder_of_something_else_is_named_as_such(cli, tmp_path):
    assert "is not a packet" in exported(cli, tmp_path)["error"]
    assert list(tmp_path.iterdir()) == []
