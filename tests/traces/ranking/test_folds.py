"""Exploratory ranking: grouped folds, and workflows held out in turn."""

import pytest

from tests.traces.stores import make_store
from witnesslab.api.ranking import RankDesign, rank
from witnesslab.records.errors import InputError
from witnesslab.traces.ranking import Ranker, ScoringRules
from witnesslab.traces.ranking.sources import open_source
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.store import open_store
from witnesslab.traces.study import open_study
from witnesslab.traces.study.exposure import exposed_sessions
from witnesslab.traces.synthetic import desk_sessions

UNTUNED = ScoringRules(tuning_budget=1)


def records(**sizes):
    return [each.record() for each in desk_sessions(3, **sizes)]


@pytest.mark.parametrize(
    ("design", "whole", "folds"),
    [
        (RankDesign(cross_validate=4), "task", 4),
        (RankDesign(hold_out="workflow"), "workflow", 6),
        (RankDesign(cross_validate=2, hold_out="workflow"), "workflow", 2),
    ],
)
def test_each_session_is_held_out_once_and_its_unit_with_it(tmp_path, design, whole, folds):
    layout = open_source(make_store(tmp_path, records(workflows=6)), design).layout
    sessions = layout.labelled.batch
    assert (layout.held_out.tolist(), len(layout.folds)) == (list(range(36)), folds)
    assert len(set(layout.units)) == len({getattr(session, whole) for session in sessions})
    for development, calibration, held_out, _ in layout.folds:
        trained = {getattr(sessions[index], whole) for index in (*development, *calibration)}
        assert trained.isdisjoint(getattr(sessions[index], whole) for index in held_out)
        tuned = {sessions[index].task for index in calibration}
        assert tuned
        assert tuned.isdisjoint(sessions[index].task for index in development)


def test_scoring_a_store_exposes_it_and_names_what_was_left_out(tmp_path):
    lines = records(workflows=10)
    del lines[0]["error_steps"]
    store = make_store(tmp_path, lines)
    rules = ScoringRules(tuning_budget=1, aggregation="pooled")
    result = rank(store, None, RankDesign(cross_validate=2, rules=rules))
    assert (result.sessions, result.exclusions, result.verdict) == (59, {"no label": 1}, None)
    assert result.rankers["never_flag"].flagging.f1 == 0
    assert exposed_sessions(open_store(store)) >= {line["id"] for line in lines[1:]}


@pytest.mark.parametrize("through", ["study", "store"])
def test_folds_never_reach_a_frozen_test_split(study, through):
    seen = set()

    def watching(session):
        seen.add(session.task)
        return 0

    design = RankDesign(cross_validate=2, rules=UNTUNED, scored_alone=True)  # so `seen` is ours
    rank(study.parent / through, watching, design)
    opened = open_study(study)
    assert seen
    assert seen.isdisjoint(f"task-{name[5:10]}" for name in opened.ids("test"))
    assert (opened.ledger().within("test"), opened.exposed_test_groups()) == ([], 0)


def test_plugin_cannot_carry_one_folds_labels_into_the_next(tmp_path):
    memory = {}

    def fit(sessions, errors):
        memory.update({s.id: e[0] for s, e in zip(sessions, errors, strict=True) if e})
        return lambda batch: [memory.get(session.id, 0) for session in batch]

    store = make_store(tmp_path, records(workflows=4))
    result = rank(store, Ranker("remembers", fit), RankDesign(cross_validate=2, rules=UNTUNED))
    assert result.rankers["candidate"].top_one.numerator == 0


@pytest.mark.parametrize(
    ("change", "design", "cause"),
    [
        ({}, RankDesign(cross_validate=7), "7 folds need as many unconnected groups"),
        ({"workflow": None}, RankDesign(hold_out="workflow"), "name no workflow"),
        ({"task": "same"}, RankDesign(hold_out="workflow"), "unconnected workflows"),
        ({"error_steps": None}, RankDesign(cross_validate=2), "no session has an error label"),
        ({"error_steps": []}, RankDesign(cross_validate=2), "No held-out session has"),
        ({}, RankDesign(), "a store has no test split"),
    ],
)
def test_impossible_design_is_refused_with_its_cause(tmp_path, change, design, cause):
    store = make_store(tmp_path, [line | change for line in records(workflows=2)])
    with pytest.raises(InputError, match=cause):
        rank(store, "last_step", design)
    assert exposed_sessions(open_store(store)) == set()


def test_controls_are_no_straw_men_on_big_bench_mistake(shared, tmp_path):
    files = sorted((shared / "data/traces/big_bench_mistake").glob("*.jsonl"))
    import_traces(files, tmp_path / "store")
    result = rank(tmp_path / "store", None, RankDesign(cross_validate=5, use_all=True))
    top_one = {name: row.top_one.value for name, row in result.rankers.items()}
    assert (result.sessions, result.with_error) == (2186, 2186 - 478)
    assert top_one["position_length"] >= 0.17
    assert top_one["structural"] >= 0.21
    assert top_one["text"] >= 0.28
    assert top_one["random"] == pytest.approx(0.109, abs=0.02)
