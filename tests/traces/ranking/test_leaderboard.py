"""Several candidates in one run, files that can't be trusted with near misses, and false alarms."""

import json
import shutil

import msgspec
import numpy as np
import pytest

import witnesslab
from tests.traces.ranking.test_studies import UNTUNED, exported, statuses
from tests.traces.stores import make_store
from witnesslab.api.ranking import Candidate, RankDesign, export_for_ranking, held_out_scores, rank
from witnesslab.claims.criteria import better_than
from witnesslab.records.errors import InputError
from witnesslab.traces.ranking import NO_ERROR, Ranker, ScoringRules, measures
from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.ranking.view import remarks, title
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.sessions import Session
from witnesslab.traces.study import open_study
from witnesslab.traces.synthetic.localisers import (
    noise,
    position_only,
    reads_content,
    ungrounded_numbers,
)

ALONE = RankDesign(rules=UNTUNED.rules, scored_alone=True)


def test_several_candidates_share_one_look_and_one_fit_and_verify(study, monkeypatch):
    alone = rank(shutil.copytree(study.parent, study.parents[1] / "b") / "study", reads_content)
    fitted, scorers = [], Ranker.scorers
    monkeypatch.setattr(Ranker, "scorers", lambda it, *a: fitted.append(it.name) or scorers(it, *a))
    twin = Candidate(reads_content, name="twin")
    result = rank(study, [position_only, twin, reads_content, noise(0)])
    assert fitted.count("structural") == fitted.count("matched_features") == 1
    board = {each.candidate: each for each in result.leaderboard}
    assert [name for name in board if board[name].verdict.verdict == "supported"] == [
        "reads_content",
        "twin",
    ]
    assert (board["twin"].place, board["twin"].best_place, board["twin"].worst_place) == (1, 1, 2)
    assert board["twin"].ahead_of == ["noise", "position_only"]
    assert board["noise"].best_place >= 3
    assert result.rankers[board["twin"].ranker] == alone.rankers["candidate"]
    assert result.rankers["text"] == alone.rankers["text"]
    assert board["twin"].stress.near_miss == alone.stress.near_miss
    assert (result.candidate, result.verdict, alone.leaderboard) == (None, None, [])
    assert rank(study, [noise(0), reads_content, twin, position_only]) == result
    opened = open_study(study)
    assert len(opened.ledger().within("test")) == 1
    assert not witnesslab.verify(study).problems
    forged = msgspec.structs.replace(result, leaderboard=result.leaderboard[::-1])
    opened.keep_result("rank", forged)
    assert "another result, in: leaderboard." in witnesslab.verify(study).problems[0]


def test_a_gain_that_passes_alone_is_inconclusive_among_twenty():
    gain = measures.tested_gain(np.arange(200) < 107, np.arange(200) < 100, np.arange(200), 0.05)
    ((alone,), (shared,)) = better_than([gain]), better_than([gain], among=20)
    assert (alone.status, shared.status) == ("supported", "inconclusive")
    assert (shared.level, shared.adjusted_p) == (0.0025, 20 * alone.adjusted_p)


def test_alpha_is_shared_among_the_candidates(study):
    many = [Candidate(reads_content, name=f"copy {number}") for number in range(3)]
    board = rank(study, many, UNTUNED).leaderboard
    (reason,) = (each for each in board[0].verdict.reasons if each.code == "near_miss")
    wide = board[0].stress.near_miss_tested.worst.at_level(0.05 / 3)
    assert f"({100 * wide.low:+.1f} to" in reason.text


def test_online_and_retrospective_candidates_meet_their_own_controls(study):
    def whole_only(session):
        assert "@first" not in session.id
        return position_only(session)

    online = Candidate(ungrounded_numbers, online=True, features=["roles"])
    first, second = rank(study, [whole_only, online], UNTUNED).leaderboard
    assert (statuses(first)["online"], statuses(first)["matched_features"]) == ("supported",) * 2
    assert "online" not in statuses(second)
    assert (second.matched_control, statuses(second)["matched_features"]) == (None, "inconclusive")


def test_candidates_of_one_name_are_refused(study):
    with pytest.raises(InputError, match='2 candidates are named "noise"'):
        rank(study, [noise(0), noise(1)])


def test_command_takes_several_files_and_says_that_they_are_held_out_only(cli, study, tmp_path):
    opened, files = open_study(study), []
    for step in (4, 7):
        (folder := tmp_path / f"judge{step}").mkdir()
        rows = "".join(f"{name},{step}\n" for name in opened.ids("test"))
        (folder / "p.csv").write_text(f"session,step\n{rows}")
        files.append(folder / "p.csv")
    done = cli("traces", "rank", "--candidate", *files, study, "--junit", tmp_path / "j.xml")
    assert done.status == 1
    assert "2 candidates: none supported, held-out comparison only" in done.out
    assert "False alarms" in done.out
    assert "of clean sessions" in (tmp_path / "j.xml").read_text()
    (result,) = opened.results(Ranking)
    assert {each.candidate for each in result.leaderboard} == {each.as_posix() for each in files}
    # It names a step in every session, and calibration gave it no threshold.
    assert {each.false_alarms.value for each in result.leaderboard} == {1}
    scores = list(held_out_scores(study, result))
    assert [each.session for each in scores] == sorted(opened.ids("test"))
    assert {tuple(each.flagged[f"candidate:{files[0]}"]) for each in scores} == {(4,)}


def test_a_perfect_file_without_stress_tests_is_not_supported(study, jsonl, fixtures):
    rows = [{"session": f.session.id, "step": (*f.error_steps, "none")[0]} for f in fixtures]
    result = rank(study, Candidate(jsonl("p.jsonl", rows), features=["text"]), UNTUNED)
    assert statuses(result) == {
        "stress_tests": "inconclusive",
        "simple_controls": "supported",
        "matched_features": "supported",
    }
    assert title(result) == "p.jsonl: inconclusive, held-out comparison only (exploratory)"


def one_step_apart(lines):
    """Each variant that differs from a session in one step of the same length, with that step."""
    sources = {line["run"]: line for line in lines if not line["id"].startswith("variant-")}
    for line in lines:
        steps = [list(map(json.dumps, each["steps"])) for each in (line, sources[line["run"]])]
        changed = [at for at, (a, b) in enumerate(zip(*steps, strict=False)) if a != b]
        if len(changed) == 1 and len("".join(steps[0])) == len("".join(steps[1])):
            yield line["id"], changed[0]


def test_comparing_a_near_miss_with_its_source_earns_no_support(study, jsonl, tmp_path):
    done = export_for_ranking(study, tmp_path / "safe")
    assert not dict(one_step_apart(exported(tmp_path / "safe")))
    export_for_ranking(study, tmp_path / "all", ALONE)
    lines = exported(tmp_path / "all")
    given_away = dict(one_step_apart(lines))
    assert len(given_away) == done.near_misses_withheld > 0
    rows = [
        {"session": line["id"], "step": given_away[line["id"]]}
        if line["id"] in given_away
        else {"session": line["id"], "scores": ungrounded_numbers(msgspec.convert(line, Session))}
        for line in lines
    ]
    result = rank(study, Candidate(jsonl("p.jsonl", rows), features=["text"]), UNTUNED)
    assert result.stress.near_miss.low > 0
    assert statuses(result)["near_miss"] == result.verdict.verdict == "inconclusive"


def test_a_table_of_features_need_cover_only_the_export(study, jsonl, tmp_path):
    export_for_ranking(study, tmp_path / "out")
    lines = exported(tmp_path / "out")
    steps = [{"session": s["id"], "step": at} for s in lines for at in range(len(s["steps"]))]
    table = jsonl("f.jsonl", [row | {"late": row["step"]} for row in steps])
    file = jsonl("p.jsonl", [row | {"score": row["step"] % 3} for row in steps])
    found = statuses(rank(study, Candidate(file, features=[table]), UNTUNED))
    assert found["near_miss"] == found["scored_alone"] == "inconclusive"
    assert found["matched_features"] == "not_supported"


def lookalikes():
    """The last step is wrong in 40 long and 10 short sessions; 50 other short ones are clean."""
    for number in range(100):
        size = 6 if number < 40 else 2
        steps = [{"role": "assistant", "text": f"s{number} t{at}"} for at in range(size)]
        yield {"id": f"s{number}", "steps": steps, "error_steps": [size - 1] * (number < 50)}


def test_silence_is_credited_by_the_threshold_that_wrong_sessions_must_reach(tmp_path):
    rules = ScoringRules(tuning_budget=1, no_positive="credit_silence")
    design = RankDesign(cross_validate=2, rules=rules, use_all=True)
    row = rank(make_store(tmp_path, list(lookalikes())), None, design).rankers["last_step"]
    assert (row.top_one.numerator, row.false_alarms.value) == (90, 0)


def test_last_step_cannot_tell_the_short_sessions_of_the_silence_sample_apart(shared, tmp_path):
    import_traces([shared / "faults/silence.jsonl"], tmp_path / "store")
    rules = ScoringRules(tuning_budget=1, no_positive="credit_silence")
    result = rank(tmp_path / "store", None, RankDesign(cross_validate=5, rules=rules, use_all=True))
    assert result.rankers["last_step"].top_one.denominator == 200
    assert result.rankers["last_step"].top_one.numerator <= 180


def test_a_lead_that_comes_with_more_false_alarms_is_pointed_out(tmp_path):
    lines = [line for line in lookalikes() if len(line["steps"]) == 2]
    store = make_store(tmp_path, lines)
    design = RankDesign(cross_validate=2, rules=UNTUNED.rules, use_all=True)
    result = rank(store, lambda session: 1 if session.id < "s45" else NO_ERROR, design)
    (note,) = (line for line in remarks(result) if " leads " in line)
    assert "100.0% to 50.0%, but flags 100.0% of clean sessions against 0.0%" in note
