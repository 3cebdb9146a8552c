import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from witnesslab.records.errors import InputError
from witnesslab.traces.labels.rulepack import load_rulepack
from witnesslab.traces.ranking import Feature, Ranker, batch
from witnesslab.traces.ranking.batch import Batch
from witnesslab.traces.ranking.controls import controls
from witnesslab.traces.ranking.features import records_of, require_online
from witnesslab.traces.ranking.shortcuts import STRUCTURE, rule_features
from witnesslab.traces.sessions import Session, Step, ToolCall

FEATURES = {feature.name: feature for feature in STRUCTURE + rule_features(load_rulepack())}
CALL = Step("assistant", calls=(ToolCall("edit", '{"path":"a"}'),))
FAILURE = Step("tool", "no such file", tool="edit", call_step=0, call_index=0, is_error=True)
STEPS = [CALL, FAILURE, Step("user", "try again"), Step("assistant", "I fixed it, try again")]
steps = st.lists(st.sampled_from(STEPS), max_size=6)


def session_of(*parts):
    return Session(id="s", steps=tuple(parts))


@given(steps, steps, steps)
def test_online_features_do_not_change_when_later_steps_do(shared, one, other):
    for feature in FEATURES.values():
        if not feature.needs_finished_trace:
            first, second = (
                feature.of(session_of(CALL, *shared, *later))[: 1 + len(shared)]
                for later in (one, other)
            )
            assert first.tolist() == second.tolist(), feature.name


@pytest.mark.parametrize("name", [n for n, f in FEATURES.items() if f.needs_finished_trace])
def test_retrospective_feature_is_refused_if_declared_online(name):
    misdeclared = Feature(name, FEATURES[name].compute, needs_finished_trace=False)
    with pytest.raises(InputError, match="changes with the steps after"):
        require_online(misdeclared, [session_of(CALL, FAILURE, CALL, STEPS[3], CALL)])


def test_online_controls_keep_their_scores_on_a_session_cut_short(fixtures):
    development = Batch.of([each.session for each in fixtures[:30]])
    errors, whole = [each.error_steps for each in fixtures[:30]], fixtures[40].session
    both = Batch.of([whole, Session(id=whole.id, steps=whole.steps[:6])])
    unchanged = {}
    for control in controls(load_rulepack()):
        values = control.scores(control.scorers(development, errors, 1)[0], both).values
        unchanged[control.name] = control.online, values[:6].tolist() == values[-6:].tolist()
    assert all(same for online, same in unchanged.values() if online)
    assert unchanged["last_step"] == unchanged["position_length"] == (False, False)


def test_structure_marks_errors_their_callers_and_repeats():
    session = session_of(CALL, FAILURE, CALL)
    assert FEATURES["errors"].of(session).tolist() == [[0, 0, 0], [1, 0, 1], [0, 1, 1]]
    assert FEATURES["later_errors"].of(session).tolist() == [[1, 1], [0, 0], [0, 0]]
    assert FEATURES["repeats"].of(session)[:, 0].tolist() == [0, 0, 1]
    assert FEATURES["last_assistant"].of(session_of(CALL, CALL, FAILURE)).tolist() == [
        [0],
        [1],
        [0],
    ]


def test_digest_follows_helpers_and_constants_but_not_unrelated_code(tmp_path):
    source = "LIMIT = 3\ndef size(s): return len(s.text)\n"
    source += "def f(x): return [size(s) > LIMIT for s in x]\n"

    def digest(name, text):
        (tmp_path / name).write_text(text)
        compute = runpy.run_path(str(tmp_path / name))["f"]
        return records_of([Feature("long", compute, needs_finished_trace=False)])[0].digest

    original = digest("a.py", source)
    assert digest("b.py", source + "OTHER = 1\n") == original
    assert digest("c.py", source.replace("3", "4")) != original
    assert digest("d.py", source.replace("s.text", "s.role")) != original


def test_features_from_worker_processes_equal_local_ones(fixtures, monkeypatch):
    sessions = [each.session for each in fixtures[:9]]
    local = Batch.of(sessions).matrix(list(FEATURES.values()))
    monkeypatch.setattr(batch, "_SESSIONS_PER_SHARD", 4)
    monkeypatch.setattr(batch, "_STEPS_WORTH_PROCESSES", 0)
    spread = Batch.of(sessions)
    spread.prepare(FEATURES.values())
    assert np.array_equal(spread.matrix(list(FEATURES.values())), local)


@pytest.mark.parametrize(
    ("prediction", "cause"),
    [
        (2, "steps are 0 to 1"),
        (-1, "steps are 0 to 1"),
        ([1.0], "each of the 2 steps"),
        (True, "each of the 2 steps"),
        ([1, float("nan")], "NaN"),
    ],
)
def test_bad_prediction_is_refused_with_its_session(prediction, cause):
    ranker, sessions = Ranker.of(lambda _: prediction), Batch.of([session_of(CALL, FAILURE)])
    with pytest.raises(InputError, match=f"session s: .*{cause}"):
        ranker.scores(ranker.scorers(sessions, [()], 1)[0], sessions)


@given(st.lists(st.lists(st.sampled_from(STEPS[::2] + STEPS[3:]), max_size=4), max_size=3))
def test_no_feature_reaches_from_one_session_into_the_next(rests):
    sessions = [session_of(CALL, FAILURE, *rest) for rest in [*rests, []]]
    apart = [np.hstack([each.of(session) for each in FEATURES.values()]) for session in sessions]
    assert np.array_equal(Batch.of(sessions).matrix(list(FEATURES.values())), np.vstack(apart))


def test_words_are_counted_as_scikit_learn_counts_them(monkeypatch):
    from sklearn.feature_extraction.text import HashingVectorizer

    texts = ["", "Pay 2.5, pay İt!", "漢字かな a", "a a a a", "", "x", "a a a a"]
    counter = HashingVectorizer(
        token_pattern=r"[^\W\u3040-\u9fff]+|\S", ngram_range=(1, 2), alternate_sign=False, norm=None
    )
    monkeypatch.setattr(batch, "_SESSIONS_PER_SHARD", 1)
    whole = Batch.of(session_of(Step("user", text)) for text in texts)
    assert (whole.words() != counter.transform(texts)).nnz == 0
    assert (whole.take(np.array([3, 1])).words() != counter.transform(texts[3:0:-2])).nnz == 0
