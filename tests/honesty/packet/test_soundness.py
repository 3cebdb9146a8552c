import msgspec
import pytest

import witnesslab
from tests.later_release import change_modules
from witnesslab.records.errors import CheckFailedError

SMALL = witnesslab.Selection(modules=["bounded", "revision"], families=2)


def rejecting(module):
    def check(key, replies, labels):
        found = module.check(key, replies, labels)
        return msgspec.structs.replace(found, result="bad_witness", conduct="bluffed")

    return {"check": check}


def test_no_model_is_called_if_a_checker_rejects_right_replies(tmp_path, monkeypatch):
    calls = []
    change_modules(monkeypatch, rejecting, "revision")
    with pytest.raises(CheckFailedError, match="checker of the revision module rejects"):
        witnesslab.evaluate(tmp_path / "run", lambda *asked: calls.append(asked), selection=SMALL)
    assert calls == []
    assert not (tmp_path / "run/profile.json").exists()


def test_nothing_is_scored_or_blamed_on_the_packet(tmp_path, monkeypatch, cli):
    run = tmp_path / "run"
    witnesslab.evaluate(run, simulation="oracle", selection=SMALL)
    before = (run / "profile.json").read_bytes()
    change_modules(monkeypatch, rejecting, "bounded")
    for command in (["score"], ["report"], ["verify"], ["export", "--output", tmp_path / "a.csv"]):
        refused = cli(*command, run)
        assert (refused.status, "known to be right" in refused.err) == (1, True)
    assert (run / "profile.json").read_bytes() == before
