"""A plugin that remembers what it has scored gains nothing on the stress tests."""

import os
import threading
from operator import ne

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from tests.traces.ranking.test_studies import UNTUNED, statuses
from witnesslab.api.ranking import Candidate, RankDesign, rank
from witnesslab.records.errors import InputError
from witnesslab.traces.ranking import Feature, Ranker, ScoringRules, isolation
from witnesslab.traces.synthetic.localisers import reads_content, ungrounded_numbers

VOUCHED = RankDesign(rules=UNTUNED.rules, scored_alone=True)


@pytest.fixture
def comparer(fixtures):
    """It knows the suite's errors by heart, and finds a new one only by comparing twins."""
    known = {f.session.run: f.session.steps[at].text for f in fixtures for at in f.error_steps}
    seen = {}

    def predict(session):
        steps = session.steps
        scores = [float(step.text.startswith(known.get(session.run, "?"))) for step in steps]
        for twin in seen.setdefault(session.run, []):
            if len(twin) == len(steps) and sum(differs := list(map(ne, twin, steps))) == 1:
                scores[differs.index(True)] += 2 if session.id.startswith("variant") else -2
        seen[session.run].append(steps)
        return scores

    return predict


def plain(predict):
    return Ranker.of(predict, name="comparer", reads_text=True)


def fitted(predict):
    return Ranker("comparer", lambda *_: lambda batch: map(predict, batch), reads_text=True)


def through_a_feature(predict):
    def spy(session):
        predict(session)
        return [0] * len(session.steps)

    return Candidate(plain(predict), features=[Feature("spy", spy, needs_finished_trace=False)])


def test_the_cheat_works_where_the_user_vouches_for_it(study, comparer):
    result = rank(study, plain(comparer), VOUCHED)
    assert result.verdict.verdict == "supported"
    assert any("your word" in note for note in result.notes)


@pytest.mark.parametrize(
    ("form", "folds"), [(plain, None), (fitted, None), (through_a_feature, None), (fitted, 2)]
)
def test_a_plugin_cannot_pair_a_near_miss_with_its_source(study, comparer, form, folds):
    result = rank(study, form(comparer), RankDesign(rules=UNTUNED.rules, cross_validate=folds))
    assert statuses(result)["simple_controls"] == "supported"
    assert statuses(result)["near_miss"] == result.verdict.verdict == "inconclusive"
    assert result.stress.near_miss.value == 0


def test_no_two_forms_of_a_session_meet_in_any_candidate_or_later_run(study, jsonl, fixtures):
    seen = set()

    def once(session):
        assert session.run not in seen
        seen.add(session.run)
        return ungrounded_numbers(session)

    own = [
        {"source": each.session.id, "kind": "moved", "error_steps": each.error_steps}
        | {"steps": each.record()["steps"]}
        for each in fixtures
    ]
    design = RankDesign(rules=UNTUNED.rules, stress=jsonl("own.jsonl", own * 2))
    result = rank(study, [Candidate(once, True, ["text"], name=name) for name in "ab"], design)
    assert [each.verdict.verdict for each in result.leaderboard] == ["supported"] * 2
    assert not seen


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: os._exit(1), threading.Event().wait])
def test_a_plugin_that_works_only_in_this_process_is_scored_but_not_supported(
    study, monkeypatch, fault
):
    here = os.getpid()

    def bound(session):
        if os.getpid() != here:
            fault()
        return ungrounded_numbers(session)

    monkeypatch.setattr(isolation, "_PATIENCE", 0.5)
    result = rank(study, plain(bound), UNTUNED)
    unmet = [code for code, status in statuses(result).items() if status != "supported"]
    assert (unmet, result.rankers["candidate"].missing) == (["near_miss", "scored_alone"], 0)


def test_a_failure_on_a_stress_test_names_its_cause(study):
    def brittle(session):
        return 1 // ("variant" not in session.id)

    with pytest.raises(InputError, match='"brittle" failed with ZeroDivisionError'):
        rank(study, brittle, UNTUNED)


def test_a_model_that_was_fitted_on_several_threads_is_supported(study):
    def fit(sessions, errors):
        values = np.arange(40.0).reshape(-1, 1)
        model = HistGradientBoostingClassifier(max_iter=1).fit(values, values[:, 0] > 20)

        def scorer(batch):
            model.predict(values)
            return map(ungrounded_numbers, batch)

        return scorer

    rules = ScoringRules(tuning_budget=1)
    with threadpool_limits(2):
        ranker = Ranker("trees", fit, features=reads_content.features, reads_text=True)
        assert rank(study, ranker, RankDesign(rules=rules)).verdict.verdict == "supported"
