"""Stored files of the kinds that came after the first release open, and give what they gave."""

import tarfile
from pathlib import Path

import pytest

from tests.test_stored import ARCHIVES, read


@pytest.fixture(params=[a for a in ARCHIVES if a.name != "0.1.0.tar.xz"], ids=lambda a: a.name)
def stored(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def test_everything_verifies(stored, cli):
    for folder in ("documents", "sweep", "staged", "desk/study", "desk/extended"):
        finished = cli("verify", folder)
        assert finished.status == 0, finished.out + finished.err


def test_documents_score_the_same_without_their_files(stored, cli):
    before = read("documents/profile.json")["dimensions"]
    assert cli("score", "documents", "--json").json["dimensions"] == before


def test_an_agents_trial_is_decided_the_same(stored, cli):
    (before,) = map(read, Path("desk/study/results").glob("trial-decision-*.json"))
    after = cli("traces", "decide", "desk/study", "--json").json
    assert [after[part] for part in ("adoption", "generalisation")] == [
        before[part] for part in ("adoption", "generalisation")
    ]


def test_a_leaderboard_and_an_extended_study_are_reported(stored, cli):
    assert any(read(path).get("leaderboard") for path in Path("study/results").glob("rank-*.json"))
    assert cli("report", "study", "desk/extended").status == 0
