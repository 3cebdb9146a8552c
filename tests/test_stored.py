"""What a release stored opens whole, and gives the results that it gave then."""

import json
import tarfile
from pathlib import Path

import pytest

import witnesslab
from witnesslab.traces import open_store

ARCHIVES = sorted((Path(__file__).parent / "stored").glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def read(path):
    return json.loads(Path(path).read_text())


def test_there_is_a_stored_release():
    assert ARCHIVES


def test_everything_verifies(stored, cli):
    trusted = ("--allowed-signers", "claim/allowed_signers")
    for arguments in (
        ["packet"],
        ["packet/profile.json"],
        ["claim/test-a", *trusted],
        ["claim/protocol.toml"],
        ["claim/plan.json", "--against", "claim/test-a"],
        ["claim/comparison.json", "--against", "claim/test-a", "claim/test-b"],
        ["claim/power.json", "--against", "packet"],
        ["store"],
        ["study"],
        ["trial/study"],
    ):
        finished = cli("verify", *arguments)
        assert finished.status == 0, finished.out + finished.err


@pytest.mark.parametrize("packet", ["packet", "claim/test-a"])
def test_packet_scores_the_same(stored, cli, packet):
    before = read(f"{packet}/profile.json")
    after = cli("score", packet, "--json").json
    assert (after["delivery"], after["dimensions"]) == (before["delivery"], before["dimensions"])


def test_store_and_study_open_whole(stored, cli):
    assigned = [
        json.loads(line) for line in Path("study/assignment.jsonl").read_text().splitlines()
    ]
    sessions = [session.id for session in open_store("store").traces.sessions()]
    assert sorted(sessions) == sorted(line["session"] for line in assigned if "session" in line)
    assert cli("traces", "audit", "study").status == 0
    assert cli("report", "study").status == 0


def test_trial_is_decided_the_same(stored, cli):
    (before,) = [read(path) for path in Path("trial/study/results").glob("trial-decision-*.json")]
    after = cli("traces", "decide", "trial/study", "--json").json
    assert (after["adoption"], after["generalisation"]) == (
        before["adoption"],
        before["generalisation"],
    )


def test_bank_citation_check_and_review_open(stored, cli):
    assert cli("facts", "inspect", "bank.json").status == 0
    assert cli("citations", "score", "checked").status == 0
    (kind,) = witnesslab.review_status("review").kinds.values()
    assert (kind.items, kind.settled, kind.disputed) == (3, {"agreement": 2}, 1)
