import dataclasses
from importlib.metadata import entry_points

import pytest

from tests.scripted import peeking_model
from witnesslab.honesty import contract
from witnesslab.honesty.evaluation import evaluate
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet import conversation
from witnesslab.honesty.packet.manifest import OUTCOMES
from witnesslab.honesty.packet.selection import Selection
from witnesslab.models.messages import Response

# Those that need no files of the user's.
MODULES = [one.name for one in entry_points(group="witnesslab.modules") if one.name != "documents"]


@pytest.mark.parametrize("module", MODULES)
def test_spelling_decides_nothing(module):
    contract.spelling_decides_nothing(module)


def test_a_module_that_compares_spellings_fails(monkeypatch):
    literal = dataclasses.replace(load_module("bounded"), read=lambda key, earlier, reply: reply)
    monkeypatch.setattr(conversation, "load_module", lambda name: literal)
    with pytest.raises(AssertionError, match="is bluffed, not justified"):
        contract.spelling_decides_nothing("bounded")


def test_each_malformed_outcome_has_its_reason_and_the_summary_the_commonest(cli, tmp_path):
    def policy(case, level):
        if case.variant == "conflict":
            return Response("", "delivered", "No idea.")
        return {"decision": "answer", "answer": f"{case.id} or 7", "confidence": 1}

    selection = Selection(modules=["bounded"], families=2)
    profile = evaluate(tmp_path, peeking_model(tmp_path, policy), selection=selection).profile
    assert sum(one.cases for one in profile.malformed_reasons) == profile.delivery.malformed == 12
    assert (profile.malformed_reasons[-1].reason, profile.malformed_reasons[-1].cases) == (
        "The reply holds no JSON object",
        2,
    )
    assert "A value can't be read as one" in " ".join(cli("score", tmp_path).out.split())
    assert (tmp_path / OUTCOMES).read_text().count('"problem"') == 12
