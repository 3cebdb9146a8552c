"""`verify` decides trials and measures rankings again, so a consistent forgery still shows."""

import shutil
import tarfile

import pytest
from msgspec.structs import replace

import witnesslab
from benchmarks.ranking_verdicts import frozen_study
from tests.later_release import reseal
from tests.signing import AUTHOR, make_keys
from tests.test_stored import ARCHIVES
from tests.trials import make_lab
from witnesslab.api.ranking import RankDesign, rank
from witnesslab.traces import open_study
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.synthetic import desk_sessions
from witnesslab.traces.trial.decide.decision import TrialDecision
from witnesslab.traces.trial.decide.jobs import decide_trial

RANKER = "from witnesslab.traces.synthetic.localisers import reads_content as RANKER"


def flipped(verdict):
    return replace(verdict, verdict="invalid" if verdict.verdict == "supported" else "supported")


@pytest.fixture(scope="module")
def _originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for name in ("trial", "rank"):
        (folder / name).mkdir()
    make_lab(folder / "trial", {"limits.false_acceptance": 0.6}, workflows=12).decide()
    study = frozen_study(folder / "rank", desk_sessions(1, tasks=1))
    (plugin := folder / "ranker.py").write_text(RANKER)
    rank(study, f"{plugin}:RANKER")
    plugin.unlink()  # verifying must not need it
    return folder


@pytest.fixture
def trial(_originals, tmp_path):
    return open_study(shutil.copytree(_originals / "trial", tmp_path / "trial") / "study")


@pytest.fixture
def ranked(_originals, tmp_path):
    return open_study(shutil.copytree(_originals / "rank", tmp_path / "rank") / "study")


def test_true_results_are_recomputed(trial, ranked):
    for study in (trial, ranked):
        for path in (study.path, study.result_paths()[-1]):
            found = witnesslab.verify(path)
            assert (found.problems, found.not_recomputed, found.recomputed) == ([], [], True)


def test_a_result_is_signed_in_its_study_and_not_as_a_copy(trial, ranked, cli, tmp_path):
    make_keys(tmp_path)
    for study in (trial, ranked):
        kept, key = study.result_paths()[-1], ("--key", tmp_path / AUTHOR)
        refused = cli("sign", shutil.copy(kept, tmp_path / "copy.json"), *key)
        assert (refused.status, "results folder" in refused.err) == (1, True)
        assert cli("sign", kept, *key).status == 0
        assert witnesslab.verify(study.path).problems == []


def test_a_forged_decision_fails_though_sealed_and_in_the_ledger(trial):
    (true,) = trial.results(TrialDecision)
    trial.keep_result("trial-decision", replace(true, adoption=flipped(true.adoption)))
    assert "another result, in: adoption." in witnesslab.verify(trial.path).problems[0]


@pytest.mark.parametrize("excuse", [{"rule_version": 1}, {"basis": "0" * 64}])
def test_a_forged_decision_with_an_excuse_is_unconfirmed_and_unsigned(trial, cli, excuse):
    (true,) = trial.results(TrialDecision)
    forged = replace(true, adoption=flipped(true.adoption), **excuse)
    path, _ = trial.keep_result("trial-decision", forged)
    for checked in (path, trial.path):
        found = witnesslab.verify(checked)
        said = f"adoption: {true.adoption.verdict}, where it says {forged.adoption.verdict}"
        assert (found.recomputed, found.not_recomputed[0].today[0]) == (False, said)
    assert "NOT recomputed" in cli("sign", path).err


def test_a_forged_ranking_fails_though_sealed_and_in_the_ledger(ranked):
    (true,) = ranked.results(Ranking)
    ranked.keep_result("rank", replace(true, verdict=flipped(true.verdict)))
    assert "another result, in: verdict." in witnesslab.verify(ranked.path).problems[0]


def test_predictions_cannot_be_swapped_after_the_look(ranked):
    (true,), (sheet,) = ranked.results(Ranking), (ranked.path / "scores").glob("*.json")
    copy = shutil.copy(sheet, sheet.with_name("forged.json"))
    reseal(copy, lambda s: s["outputs"].update(candidate=s["outputs"]["random"]))
    digest = copy.read_text().split('"digest": "')[1][:64]
    copy.rename(sheet.with_name(f"scores-{digest[:12]}.json"))
    ranked.keep_result("rank", replace(true, scoresheet=digest))
    assert "is not what the ledger recorded" in witnesslab.verify(ranked.path).problems[0]
    sheet.unlink()
    assert "are missing" in witnesslab.verify(ranked.path).problems[0]


def test_a_ranking_of_a_store_is_recomputed_too(ranked):
    store = ranked.store_path
    rank(store, None, RankDesign(cross_validate=2))
    assert witnesslab.verify(store).recomputed
    (path,) = store.glob("results/*.json")
    reseal(path, lambda result: result["rankers"]["random"]["top_one"].update(value=1.0))
    assert "another result, in: rankers." in witnesslab.verify(store).problems[0]


def test_a_released_ranking_is_reported_as_having_no_predictions(tmp_path):
    with tarfile.open(ARCHIVES[0]) as archive:
        archive.extractall(tmp_path, filter="data")
    found = witnesslab.verify(tmp_path / "study")
    assert (found.passed, found.recomputed) == (True, False)
    assert "kept no predictions" in found.not_recomputed[0].why


def test_a_decision_made_before_a_further_look_is_history_and_no_fault(trial):
    trial.open_test(key="another", purpose="a second look")
    found = witnesslab.verify(trial.path)
    assert (found.passed, found.recomputed) == (True, False)
    assert found.not_recomputed[0].today[0].startswith("adoption: invalid, where it says")
    decide_trial(trial.path)
    found = witnesslab.verify(trial.path)
    assert found.recomputed
    assert any("a later decision supersedes it" in note for note in found.notes)
