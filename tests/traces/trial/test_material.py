import json
import re

import pytest

from tests.trials import lines, make_lab
from witnesslab.records.errors import InputError
from witnesslab.records.files import write_jsonl
from witnesslab.records.tables import write_csv
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.store import open_store
from witnesslab.traces.study import open_study
from witnesslab.traces.study.jobs import split_store
from witnesslab.traces.trial.arms.development import history_of
from witnesslab.traces.trial.cases.calls import CaseCall, values_in
from witnesslab.traces.trial.cases.files import read_cases, read_corrections, read_rules
from witnesslab.traces.trial.cases.mistakes import derive_corrections
from witnesslab.traces.trial.cases.records import CaseCheck
from witnesslab.traces.trial.run.jobs import write_cases

SPLITS = {"d": "development", "t": "test"}
CASE = {"id": "a", "source_session": "t", "kind": "valid", "input": "x", "check": "accept"}


def require_sound(folder, study):
    """Each near miss differs from its valid case in one value, which the conversation lacks."""
    cases = {one["id"]: one for one in lines(folder / "cases.jsonl")}
    misses = [one for one in cases.values() if one["kind"] == "near_miss"]
    for miss in misses:
        valid = cases[miss["id"].removesuffix(":near_miss")]
        said = " ".join(turn["text"] for turn in valid["input"]["conversation"]).lower()
        before, after = (dict(values_in(one["input"]["call"])) for one in (valid, miss))
        ((old, new),) = [(before[at], after[at]) for at in before if before[at] != after[at]]
        assert str(old).lower().removesuffix(".0") in said
        assert not re.search(rf"(?<!\w){re.escape(str(new).lower())}(?!\w)", said)
        assert miss["generated"]
        assert "generated" not in valid
    corrected = {one["session"] for one in lines(folder / "corrections.jsonl")}
    assert corrected
    assert corrected <= set(open_study(study).ids("development"))
    return misses


def test_derived_cases_are_sound_and_held_out_ones_are_written_only_on_request(tmp_path):
    lab = make_lab(tmp_path)
    write_cases(lab.study, tmp_path / "own")
    sources = {one["source_session"] for one in lines(tmp_path / "own/cases.jsonl")}
    assert sources == set(lab.ids("development"))
    write_cases(lab.study, tmp_path / "all", held_out=True)
    assert len(require_sound(tmp_path / "all", lab.study)) == 60
    assert open_study(lab.study).ledger().within("preparation")
    assert lab.looks() == 0


def test_tau_bench_gives_sound_cases_from_successful_runs_only(tmp_path, shared):
    source = shared / "data/traces/tau_bench/gpt-4o-airline.json"
    import_traces([source], tmp_path / "store")
    split_store(tmp_path / "store", tmp_path / "study")
    write_cases(tmp_path / "study", tmp_path / "all", held_out=True)
    assert len(require_sound(tmp_path / "all", tmp_path / "study")) > 200
    won = {
        f"airline-{r['task_id']}-{r['trial']}"
        for r in json.loads(source.read_text())
        if r["reward"]
    }
    cases = [one for one in lines(tmp_path / "all/cases.jsonl") if one["kind"] != "repeat"]
    assert {one["source_session"].rpartition("-")[0] for one in cases} <= won


def session(name, reward, *calls, key=None):
    steps = [{"role": "user", "text": "Pay it."}]
    for arguments, result in calls:
        steps.append({"role": "assistant", "calls": [{"name": "pay", "arguments": arguments}]})
        steps.append({"role": "tool", "text": result})
    return {"id": name, "task": name, "reward": reward, "steps": steps, "key": key}


def test_a_correction_needs_a_call_that_is_known_to_be_right(tmp_path):
    def key(**arguments):
        return {"actions": [{"name": "pay", "kwargs": arguments}]}

    deep = json.loads("[" * 60 + "]" * 60)
    records = [
        session("retried", 1, ({"sum": 1}, "Error: too little"), ({"sum": 2}, "ok")),
        session("retried in vain", 0, ({"sum": 1}, "Error: too little"), ({"sum": 2}, "ok")),
        session("unreadable", 1, ({"sum": deep}, "Error: too deep"), ({"sum": 2}, "ok")),
        session("keyed", 0, ({"sum": 5}, "ok"), key=key(sum=6)),
        session("reworded", 0, ({"why": "a " * 50}, "ok"), key=key(why="b " * 50)),
    ]
    write_jsonl(tmp_path / "traces.jsonl", records)
    import_traces([tmp_path / "traces.jsonl"], tmp_path / "store")
    store = open_store(tmp_path / "store")
    found = derive_corrections(history_of(store), store.keys())
    assert [(one.session, one.done, one.right) for one in found] == [
        ("retried", CaseCall("pay", {"sum": 1}), CaseCall("pay", {"sum": 2})),
        ("keyed", CaseCall("pay", {"sum": 5}), CaseCall("pay", {"sum": 6})),
    ]
    assert found[0].note == "Error: too little"


def test_a_spreadsheet_reads_like_json_lines(tmp_path):
    header = ["ID", "Source session", "Kind", "Input", "Check"]
    write_csv(tmp_path / "c.csv", header, [("a", "t", "Near miss", '{"q": 1}', "Reject")])
    (case,) = read_cases(tmp_path / "c.csv", SPLITS, set())
    assert (case.kind, case.input, case.check) == ("near_miss", {"q": 1}, CaseCheck("reject"))
    write_csv(tmp_path / "f.csv", ["Session", "What was done", "What was right"], [("d", "a", "b")])
    (correction,) = read_corrections(tmp_path / "f.csv", SPLITS)
    assert (correction.id, correction.done, correction.right) == ("c1", "a", "b")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"id": "first"}, "an earlier case has too"),
        ({"source_session": "nowhere"}, "no session of this study"),
        ({"kind": "repeat"}, "development session that has a correction"),
        ({"check": "reject"}, "must be accepted"),
        ({"check": {"output": None}}, "which any output would pass"),
        ({"check": {"outptu": 1}}, "unknown field"),
        ({"kind": "near_miss", "check": {"output": 1}}, "no output to check"),
        ({"input": json.loads("[" * 60 + "]" * 60)}, "nested more than 50"),
    ],
)
def test_a_bad_case_is_named_by_its_line(tmp_path, change, cause):
    write_jsonl(tmp_path / "c.jsonl", [CASE | {"id": "first"}, CASE | change])
    with pytest.raises(InputError, match=f"c.jsonl, line 2: .*{cause}"):
        read_cases(tmp_path / "c.jsonl", SPLITS, {"d"})


def test_corrections_and_rules_must_come_from_development(tmp_path):
    write_jsonl(tmp_path / "f.jsonl", [{"session": "t", "done": "a", "right": "b"}])
    with pytest.raises(InputError, match="Only development may be corrected"):
        read_corrections(tmp_path / "f.jsonl", SPLITS)
    write_jsonl(tmp_path / "r.jsonl", [{"text": "Never.", "corrections": ["c9"]}])
    with pytest.raises(InputError, match="must cite the ids of development corrections"):
        read_rules(tmp_path / "r.jsonl", {"c1"})
