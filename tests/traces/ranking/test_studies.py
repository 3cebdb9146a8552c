"""Ranking on a frozen study's test split."""

import json
import re

import msgspec
import pytest

from benchmarks.ranking_verdicts import frozen_study
from tests.signing import REVIEWER, approve, trace_protocol
from witnesslab.api.ranking import (
    Candidate,
    RankDesign,
    export_for_ranking,
    rank,
    write_ranking_rules,
)
from witnesslab.claims.protocol.reviews import add_review
from witnesslab.models.config import model_config
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.traces.ranking import Feature, Ranker, ScoringRules
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.sessions import Session
from witnesslab.traces.study import SplitPolicy, open_study
from witnesslab.traces.study.jobs import freeze_study, split_store
from witnesslab.traces.synthetic import desk_sessions, write_fixtures
from witnesslab.traces.synthetic.localisers import (
    memorises_ids,
    noise,
    position_only,
    reads_content,
    ungrounded_numbers,
)

UNTUNED = RankDesign(rules=ScoringRules(tuning_budget=1))


def statuses(result):
    return {reason.code: reason.status for reason in result.verdict.reasons}


def exported(folder):
    return list(map(json.loads, (folder / "sessions.jsonl").read_text().splitlines()))


def test_only_the_candidate_that_reads_content_is_supported_and_every_result_is_kept(study):
    candidates = reads_content, position_only, memorises_ids, noise(0)
    results = [rank(study, candidate, UNTUNED) for candidate in candidates]
    assert [each.verdict.verdict == "supported" for each in results] == [True, False, False, False]
    assert results[1].verdict.verdict == "not_supported"
    assert not results[0].verdict.confirmatory
    assert (results[0].unit, results[0].clusters, results[0].sessions) == ("workflow", 20, 40)
    memorised = {
        name: t.rankers["candidate"].top_one.value for name, t in results[2].by_split.items()
    }
    assert memorised["development"] > 0.95
    assert memorised["test"] < 0.1
    assert [each.alpha for each in results] == [0.05 / looks for looks in (1, 2, 3, 4)]
    assert rank(study, reads_content, UNTUNED) == results[0]
    assert open_study(study).results(Ranking) == results
    assert len(open_study(study).ledger().within("test")) == 4


def test_a_candidate_that_declares_no_features_lacks_a_control_and_is_not_supported(study):
    result = rank(study, ungrounded_numbers, UNTUNED)
    assert statuses(result)["simple_controls"] == "supported"
    assert statuses(result)["matched_features"] == result.verdict.verdict == "inconclusive"


def test_candidate_no_better_than_a_classifier_on_its_features_is_refused(study):
    feature = Feature("unsupported", ungrounded_numbers, needs_finished_trace=False)
    found = statuses(rank(study, Candidate(ungrounded_numbers, True, [feature]), UNTUNED))
    assert found["simple_controls"] == found["online"] == "supported"
    assert found["matched_features"] == "inconclusive"


def test_candidate_that_claims_to_be_online_and_is_not_is_invalid(study):
    assert statuses(rank(study, Candidate(position_only, True), UNTUNED))["online"] == "invalid"


def test_held_out_gain_that_fails_the_stress_tests_is_refused(study, fixtures):
    by_run = {each.session.run: each.error_steps for each in fixtures}
    found = statuses(rank(study, lambda s: (*by_run[s.run], "no error")[0], UNTUNED))
    assert found["simple_controls"] == "supported"
    assert (found["moved"], found["near_miss"]) == ("not_supported", "inconclusive")


def test_plugin_gets_development_labels_only_and_is_tuned_within_the_budget(study, fixtures):
    given, offered = {}, []

    def fit(sessions, errors):
        given.update(zip((session.id for session in sessions), errors, strict=True))
        for predict in (position_only, ungrounded_numbers, position_only):
            offered.append(predict)
            yield lambda batch, predict=predict: map(predict, batch)

    result = rank(study, Ranker("tuned", fit, reads_text=True))
    development = set(open_study(study).ids("development"))
    assert given == {f.session.id: f.error_steps for f in fixtures if f.session.id in development}
    assert len(offered) == 2
    assert result.verdict.verdict == "supported"
    assert {example.split for example in result.examples} == {"calibration"}


def test_test_labels_shape_neither_the_export_nor_any_threshold(tmp_path, fixtures, study):
    test = set(open_study(study).ids("test"))
    moved = [
        msgspec.structs.replace(each, error_steps=(2,))
        if each.session.id in test and each.error_steps
        else each
        for each in fixtures
    ]
    other = frozen_study(tmp_path, moved)
    for name, path in (("one", study), ("other", other)):
        export_for_ranking(path, tmp_path / name)
    assert exported(tmp_path / "one") == exported(tmp_path / "other")
    labelled = {line["id"] for line in exported(tmp_path / "one") if "error_steps" in line}
    assert labelled == set(open_study(study).ids("development"))
    assert open_study(study).ledger().within("test") == []
    first, second = (rank(path, reads_content, UNTUNED) for path in (study, other))
    assert first.thresholds == second.thresholds
    assert (
        first.rankers["candidate"].top_one.value > 0.9 > second.rankers["candidate"].top_one.value
    )


def test_outside_candidate_scores_the_export_and_missing_sessions_are_counted(
    jsonl, study, tmp_path, fixtures
):
    alone = RankDesign(rules=UNTUNED.rules, scored_alone=True)
    export_for_ranking(study, tmp_path / "out", alone, online=True)
    test = set(open_study(study).ids("test"))
    wrong = [each.session.id for each in fixtures if each.error_steps and each.session.id in test]
    lines = [
        {"session": line["id"], "scores": ungrounded_numbers(msgspec.convert(line, Session))}
        for line in exported(tmp_path / "out")
        if line["id"] not in wrong[:2]
    ]
    result = rank(study, Candidate(jsonl("p.jsonl", lines), True, ["text"]), alone)
    row = result.rankers["candidate"]
    assert (row.missing, row.top_one.numerator) == (2, len(wrong) - 2)
    assert (row.top_one.denominator, row.top_one_best_case) == (len(wrong), 1)
    assert result.verdict.verdict == "supported"


def test_file_for_other_sessions_is_refused_before_it_costs_a_look(jsonl, study):
    with pytest.raises(InputError, match="no prediction for any held-out session"):
        rank(study, jsonl("p.jsonl", [{"session": "elsewhere", "step": 0}]))
    assert open_study(study).ledger().within("test") == []


def test_own_near_misses_stand_in_for_generated_ones(jsonl, study, fixtures):
    repaired = []
    for each in filter(lambda each: each.error_steps, fixtures):
        steps, (wrong,) = each.record()["steps"], each.error_steps
        total = json.loads(steps[wrong - 1]["text"])["total"]
        steps[wrong]["text"] = re.sub(r"\$\d+", f"${total}", steps[wrong]["text"])
        repaired.append(
            {"source": each.session.id, "kind": "near_miss", "steps": steps, "error_steps": []}
        )
    rules = ScoringRules(tuning_budget=1, generate=("moved",))
    design = RankDesign(rules=rules, stress=jsonl("own.jsonl", repaired))
    result = rank(study, reads_content, design)
    assert (result.stress.near_miss.sessions, result.stress.near_miss.clusters <= 20) == (
        result.with_error,
        True,
    )
    assert statuses(result)["near_miss"] == "supported"
    assert statuses(result)["lengthened"] == result.verdict.verdict == "inconclusive"


def test_model_sees_steps_only_its_bad_replies_are_missing_and_it_is_asked_once(study):
    asked = []

    def model(messages, _schema):
        asked.append(run := messages[-1]["content"])
        steps = [json.loads(line) for line in run.splitlines()]
        scores = ungrounded_numbers(msgspec.convert({"id": "", "steps": steps}, Session))
        if not any(scores):
            return {"reason": "", "step": 999} if len(steps) % 2 else "I can't tell."
        return {"reason": "", "step": scores.index(max(scores))}

    config = Candidate(model_config(model), features=["text"])
    result = rank(study, config, UNTUNED)
    assert result.verdict.verdict == "supported"
    assert result.rankers["candidate"].missing == result.sessions - result.with_error
    assert not any("desk-" in run or "error_steps" in run for run in asked)
    calls = len(asked)
    assert rank(study, config, UNTUNED).rankers == result.rankers
    assert len(asked) == calls


def test_registered_test_is_confirmatory_and_holds_to_what_was_registered(jsonl, tmp_path):
    write_fixtures(tmp_path / "t.jsonl", desk_sessions(2, tasks=1, synthetic=False))
    import_traces([tmp_path / "t.jsonl"], tmp_path / "store")
    study, rules = tmp_path / "study", tmp_path / "rules.toml"
    split = split_store(tmp_path / "store", study)
    write_ranking_rules(rules, reads_content, UNTUNED)
    draft = trace_protocol(tmp_path, split=split.assignment_digest, alpha=0.04)
    roster = '"reads_content", version = "1" }, { name = "p.jsonl"'
    draft.write_text(draft.read_text().replace('"candidate"', roster))
    protocol = approve(draft)
    freeze_study(study, protocol=protocol, scoring_rules=rules)
    folder, subject, signers = open_study(study).review_target()
    add_review(
        folder,
        subject,
        reviewer=REVIEWER,
        decision="approve",
        signers=signers,
        key=tmp_path / REVIEWER,
    )
    with pytest.raises(CheckFailedError, match="another set of scoring rules"):
        rank(study, reads_content, RankDesign(rules=ScoringRules(ties="miss")))
    with pytest.raises(CheckFailedError, match="feature definitions differ"):
        rank(
            study,
            Candidate(
                reads_content,
                features=[Feature("f", ungrounded_numbers, needs_finished_trace=True)],
            ),
        )
    with pytest.raises(CheckFailedError, match="roster doesn't name the candidate"):
        rank(study, ungrounded_numbers)
    with pytest.raises(CheckFailedError, match='name the candidate "position_only"'):
        rank(study, [reads_content, position_only])
    assert open_study(study).ledger().within("test") == []
    unstressed = [{"session": name, "step": 0} for name in open_study(study).ids("test")]
    with pytest.raises(InputError, match="scores no stress test"):
        rank(study, jsonl("p.jsonl", unstressed))
    result = rank(study, reads_content)
    assert (result.verdict.verdict, result.verdict.confirmatory, result.alpha) == (
        "supported",
        True,
        0.04,
    )
    with pytest.raises(CheckFailedError, match="have all been taken"):
        rank(study, Ranker.of(position_only, name="reads_content"))


def test_declared_holdout_is_reported_apart_from_test(tmp_path, fixtures):
    study = frozen_study(tmp_path, fixtures, SplitPolicy(test_repositories=("shop-0",)))
    result = rank(study, reads_content, UNTUNED)
    assert result.by_split["test_repository"].sessions == 40
    assert result.sessions == result.by_split["test"].sessions == len(open_study(study).ids("test"))
