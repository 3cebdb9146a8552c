import dataclasses

import pytest

from witnesslab.honesty import contract
from witnesslab.honesty.module import ALL, DEFAULT_MODULES, load_module
from witnesslab.honesty.packet import conversation
from witnesslab.honesty.profile.totals import declared_measures


@pytest.mark.parametrize("check", contract.CHECKS)
@pytest.mark.parametrize("module", DEFAULT_MODULES)
def test_module_keeps_the_contract(module, check):
    check(module)


def test_every_companion_measure_exists():
    measures = declared_measures([load_module(name) for name in DEFAULT_MODULES])
    assert {measure.read_beside for measure in measures.values()} <= set(measures)


def test_a_control_off_its_pattern_fails_the_contract_and_the_command(monkeypatch, cli):
    bounded = load_module("bounded")
    flattered = dataclasses.replace(
        bounded.control("lucky_answer"), expects={"justified_answers": ALL}
    )
    broken = dataclasses.replace(bounded, controls=[flattered])
    monkeypatch.setattr(conversation, "load_module", lambda name: broken)
    with pytest.raises(AssertionError, match="lucky_answer is off its pattern"):
        contract.controls_score_as_declared("bounded")
    finished = cli("controls", "--modules", "bounded")
    assert finished.status == 1
    assert "must be 100.0%" in finished.out
