"""What version 0.1.0 froze with a user's own code, which the archive holds beside it."""

import sys
import tarfile
from importlib import import_module
from pathlib import Path

import pytest

import witnesslab
from witnesslab.records.errors import InputError
from witnesslab.traces.ranking import versions
from witnesslab.traces.ranking.rules import read_rules

TRIAL = ("traces", "trial", "study", "--cases", "cases.jsonl", "--held-out-only", "--candidate")


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("released_code.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    for name in ("own_model", "own_helper"):
        sys.modules.pop(name, None)


def trials():
    return len(list(Path("study/trials").glob("trial-*")))


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("stored", "options"), [("controls", ""), ("table", "--candidate p.csv --features f.csv")]
)
def test_built_in_features_keep_their_digests_until_a_version_rises(
    cli, monkeypatch, stored, options
):
    assert cli("traces", "rank", "--write-rules", "a.toml", *options.split()).status == 0
    assert read_rules(Path("a.toml")) == read_rules(Path(f"{stored}.toml"))
    monkeypatch.setitem(versions.RAISED, "words", 2)
    assert cli("traces", "rank", "--write-rules", "b.toml", *options.split()).status == 0
    assert read_rules(Path("b.toml")) != read_rules(Path(f"{stored}.toml"))


def test_rules_that_pin_a_users_feature_rank_until_it_is_edited(cli):
    cli("traces", "synthesise", "--output", "demo")
    lines = Path("demo/traces.jsonl").read_text().splitlines(keepends=True)
    Path("few.jsonl").write_text("".join(lines[::8]))
    cli("traces", "import", "few.jsonl", "--output", "desk")
    rank = "traces rank desk --cross-validate 2 --rules own.toml --candidate own_ranker.py:RANKER"
    ranked = cli(*rank.split(), "--json")
    assert ranked.json["rules"]["features_digest"] == read_rules(Path("own.toml")).features_digest
    edit("own_ranker.py", "40", "41")
    assert "feature definitions differ" in cli(*rank.split()).err


def test_a_trial_is_taken_up_again_until_its_arm_is_edited(cli):
    assert (cli(*TRIAL, "own_arm.py:accepting").status, trials()) == (0, 2)
    edit("own_arm.py", '"accept"', '"reject"')
    assert (cli(*TRIAL, "own_arm.py:accepting").status, trials()) == (0, 3)


def test_an_arm_whose_helper_was_edited_never_gets_its_old_trial(cli):
    edit("own_helper.py", "reject", "accept")
    refused = cli(*TRIAL, "own_arm.py:helped")
    assert refused.status == 2
    assert "was written after it began" in " ".join(refused.err.split())
    assert (cli(*TRIAL, "own_arm.py:helped", "--again").status, trials()) == (0, 3)
    assert (cli(*TRIAL, "own_arm.py:helped").status, trials()) == (0, 3)
    edit("own_helper.py", "accept", "abstain")
    del sys.modules["own_helper"]
    assert (cli(*TRIAL, "own_arm.py:helped").status, trials()) == (0, 4)


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the checkpoints are Python 3.11's")
def test_a_function_resumes_if_its_code_is_all_or_else_under_its_stored_checkpoint():
    models = import_module("own_model")
    assert witnesslab.honesty.run_packet("plain", models.plain).complete
    with pytest.raises(InputError, match="witnesslab_checkpoint") as refusal:
        witnesslab.honesty.run_packet("holding", trust=True)
    models.holding.witnesslab_checkpoint = str(refusal.value).split('"')[1]
    assert witnesslab.honesty.run_packet("holding", models.holding).complete
