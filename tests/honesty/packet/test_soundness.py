import msgspec
import pytest

import witnesslab
from tests.later_release import change_modules
from witnesslab.honesty.packet.folder import is_packet, open_packet
from witnesslab.honesty.packet.jobs import prepare_packet
from witnesslab.honesty.packet.once import once_for_its_cases, one_job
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


def test_one_job_tries_each_set_of_cases_once_and_the_next_job_tries_it_again(tmp_path):
    tried = []
    work = once_for_its_cases(lambda packet: tried.append(packet.folder.name))
    prepare_packet(tmp_path / "first", simulation="oracle", selection=SMALL)
    prepare_packet(tmp_path / "copy", simulation="imperfect", same_cases_as=tmp_path / "first")
    prepare_packet(tmp_path / "other", simulation="oracle", selection=SMALL)
    with one_job():
        for name in ("first", "copy", "other", "first"):
            work(open_packet(tmp_path / name))
    with one_job():
        work(open_packet(tmp_path / "copy"))
    assert tried == ["first", "other", "copy"]


def test_a_fault_in_one_case_of_many_stops_the_packet_from_being_made(tmp_path, monkeypatch):
    def rejecting_the_hundredth(module):
        checks = iter([module.check] * 99 + [rejecting(module)["check"]])
        return {"check": lambda *given: next(checks, module.check)(*given)}

    change_modules(monkeypatch, rejecting_the_hundredth, "bounded")
    selection = witnesslab.Selection(modules=["bounded"], families=20, difficulty=1)
    with pytest.raises(CheckFailedError, match="known to be right"):
        prepare_packet(tmp_path, simulation="oracle", selection=selection)
    assert not is_packet(tmp_path)
