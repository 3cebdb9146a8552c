import json

import msgspec
import pytest

from tests.signing import AUTHOR, make_keys
from witnesslab import Selection, evaluate
from witnesslab.honesty.compare.results import Comparison
from witnesslab.records.documents import read_document, write_document


@pytest.fixture
def key(cli, tmp_path, monkeypatch):
    """Leaves the current folder with runs `a` and `b`, and their comparison."""
    monkeypatch.chdir(tmp_path)
    make_keys(tmp_path)
    cases = Selection(modules=["factual"], families=6, difficulty=1, root_seed="5a" * 32)
    for name, control in ("a", "oracle"), ("b", "always_abstain"):
        evaluate(name, simulation=control, selection=cases)
    assert cli("compare", "a", "b", "--output", "comparison.json").status == 0
    return "--key", AUTHOR


def test_a_comparison_that_was_edited_and_sealed_again_is_not_signed(cli, key, tmp_path):
    path = tmp_path / "comparison.json"
    true = read_document(path, Comparison)
    forged = msgspec.structs.replace(true.candidates[0], flips=[])
    write_document(path, msgspec.structs.replace(true, candidates=[forged]))
    assert json.loads(path.read_text())["digest"] != true.digest
    refused = cli("sign", path, *key)
    assert (refused.status, "gives another result" in refused.err) == (1, True)
    assert not list(tmp_path.glob("*.sig"))


def test_results_are_signed_only_with_their_runs_at_hand(cli, key, tmp_path):
    cli("plan", "b", "--output", "plan.json")
    cli("profile", "b", "--output", "gathered.json")
    cli("power", "a", "b", "--effect", 0.2, "--measures", "false_claims", "--output", "power.json")
    results = "comparison.json", "plan.json", "gathered.json", "power.json"
    assert cli("sign", *results, *key).status == 0
    (tmp_path / "far").mkdir()
    (tmp_path / "b").rename(tmp_path / "far/b")
    for result in results:
        refused = cli("sign", result, *key)
        assert (refused.status, "--against" in refused.err) == (1, True)
        assert cli("sign", result, *key, "--against", "far/b").status == 0
