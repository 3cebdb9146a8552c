import json
from collections import Counter, defaultdict
from datetime import datetime

import pytest

from tests.traces.stores import make_store, session
from witnesslab.records.errors import InputError
from witnesslab.traces import SplitPolicy, open_store
from witnesslab.traces.study import development_store, record_exposure
from witnesslab.traces.study.jobs import freeze_study, split_store


def tasks(count, workflows=1, runs=2):
    return [
        session(
            f"s{task}-{run}",
            task=f"t{task}",
            workflow=f"w{task % workflows}",
            error_steps=[0] if task % 5 == 0 else [],
        )
        for task in range(count)
        for run in range(runs)
    ]


def rows_of(study):
    lines = (study / "assignment.jsonl").read_text().splitlines()
    return {row["session"]: row for row in map(json.loads, lines)}


def splits_by(field, sessions, study):
    rows, found = rows_of(study), defaultdict(set)
    for each in sessions:
        found[each[field]].add(rows[each["id"]]["split"])
    return found


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study"


def test_whole_groups_are_balanced_in_size_and_label(tmp_path, study):
    sessions = tasks(50, workflows=2)
    split = split_store(make_store(tmp_path, sessions), study)
    rows = rows_of(study)
    assert all(len(splits) == 1 for splits in splits_by("task", sessions, study).values())
    assert Counter(row["split"] for row in rows.values()) == {
        "development": 60,
        "calibration": 20,
        "test": 20,
    }
    failures = Counter(rows[each["id"]]["split"] for each in sessions if each["error_steps"])
    assert failures == {"development": 12, "calibration": 4, "test": 4}
    assert split.unit == "group"
    assert "can't speak for new workflows" in split.notes[0]


def test_enough_workflows_are_held_out_whole_and_become_the_unit(tmp_path, study):
    sessions = [*tasks(60, workflows=30), session("bridge", task="t0", workflow="w1")]
    split = split_store(make_store(tmp_path, sessions), study)
    rows = rows_of(study)
    assert (split.unit, split.notes) == ("workflow", ())
    assert all(len(splits) == 1 for splits in splits_by("workflow", sessions, study).values())
    assert rows["s0-0"]["unit"] == rows["s31-0"]["unit"] != rows["s2-0"]["unit"]
    assert len({row["unit"] for row in rows.values()}) == 29


def test_few_workflows_are_held_out_on_request_and_detect_nothing(cli, tmp_path, study):
    store = make_store(tmp_path, tasks(20, workflows=5))
    done = cli("traces", "split", store, "--output", study, "--hold-out", "workflow")
    assert "test: none, with so few units" in done.out
    assert len({row["unit"] for row in rows_of(study).values() if row["split"] == "test"}) == 1


def test_the_split_depends_on_the_seed_and_not_on_import_order(tmp_path):
    stores = make_store(tmp_path, tasks(30), "a"), make_store(tmp_path, tasks(30)[::-1], "b")
    made = [
        split_store(store, tmp_path / f"study{number}", SplitPolicy(seed=seed))
        for number, (store, seed) in enumerate([(stores[0], 0), (stores[1], 0), (stores[0], 1)])
    ]
    assert made[0].assignment_digest == made[1].assignment_digest
    assert (
        rows_of(tmp_path / "study0") == rows_of(tmp_path / "study1") != rows_of(tmp_path / "study2")
    )


@pytest.mark.parametrize(
    ("sessions", "flags", "cause"),
    [
        (tasks(2), [], "form only 2"),
        (
            [each | {"run": "batch"} for each in tasks(40)] + tasks(42)[80:],
            [],
            "run batch links 80",
        ),
        (tasks(9), ["--hold-out", "harness"], "18 have none"),
        (tasks(9), ["--test-from", "2025-01-01"], "needs every session's time"),
        (tasks(9), ["--test-repositories", "x"], 'No session has the repository "x"'),
        (tasks(9), ["--shares", 60, 30, 20], "add up"),
        (tasks(9), ["--threshold", 0], "above 0"),
        (
            [each | {"harness": each["id"][-1]} for each in tasks(9)],
            ["--test-harnesses", "1"],
            "linked to test_harness: 9",
        ),
    ],
)
def test_an_infeasible_split_is_refused_with_its_cause(
    cli, tmp_path, study, sessions, flags, cause
):
    done = cli("traces", "split", make_store(tmp_path, sessions), "--output", study, *flags)
    assert (done.status, study.exists()) == (2, False)
    assert cause in done.err


def test_declared_holdouts_stand_apart_and_take_their_relatives_out(tmp_path, study):
    usual = {"repository": "main", "harness": "old", "started": "2025-01-01"}
    sessions = [each | usual for each in tasks(20)]
    sessions[0]["repository"] = "other"
    sessions[2]["harness"] = sessions[3]["harness"] = "new"
    sessions[4]["started"] = "2025-06-01T00:00:00Z"
    sessions[6]["ended"] = "2025-06-02"
    policy = SplitPolicy(
        test_repositories=("other",), test_harnesses=("new",), test_from=datetime(2025, 6, 1)
    )
    split = split_store(make_store(tmp_path, sessions), study, policy)
    assert [row["split"] for row in rows_of(study).values()][:8] == [
        *("test_repository", "excluded", "test_harness", "test_harness", "test_time"),
        *["excluded"] * 3,
    ]
    assert split.exclusions == {"linked to test_repository": 1, "linked to test_time": 3}


def test_exclusions_keep_their_reasons(cli, tmp_path, study):
    store = make_store(tmp_path, [*tasks(10), session("crashed", steps=[])])
    (tmp_path / "out.csv").write_text("Session,Reason\ns0-0,holds personal data\n")
    done = cli(
        "traces", "split", store, "--output", study, "--exclude", tmp_path / "out.csv", "--json"
    )
    assert done.json["exclusions"] == {"has no steps": 1, "holds personal data": 1}
    with pytest.raises(InputError, match="not in the store: typo"):
        split_store(store, study, exclude={"typo": "why"})


def test_groups_scored_before_the_split_stay_out_of_test(tmp_path, study):
    store = make_store(tmp_path, tasks(20))
    record_exposure(open_store(store).only(f"s{n}-0" for n in range(15)), key="k", purpose="p")
    split_store(store, study)
    tested = [name for name, row in rows_of(study).items() if row["split"] == "test"]
    assert len(tested) == 8
    assert all(int(name[1:-2]) >= 15 for name in tested)


def test_a_store_that_was_scored_whole_still_splits_and_says_what_that_costs(tmp_path, study):
    store = make_store(tmp_path, tasks(20))
    record_exposure(open_store(store), key="k", purpose="p")
    assert any(
        "4 of 4 test groups were already scored" in n for n in split_store(store, study).notes
    )


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    store = make_store(tmp_path, tasks(10))
    with pytest.raises(InputError, match="not an empty folder"):
        split_store(store, store)


def test_exclusions_name_sessions_as_labels_do(tmp_path):
    store, file = make_store(tmp_path, tasks(20), prefix="old/"), tmp_path / "out.csv"
    file.write_text("trace_id,reason\ns1-0,pilot\n")
    split_store(store, tmp_path / "study", exclude=file)
    assert rows_of(tmp_path / "study")["old/s1-0"]["reason"] == "pilot"
    file.write_text("session,reason\ns1-0,pilot\ntypo,pilot\n")
    with pytest.raises(InputError, match='row 3: the store has no session "typo"'):
        split_store(store, tmp_path / "study", exclude=file)


def test_a_fresh_split_opens_nothing_that_a_frozen_study_holds_back(tmp_path):
    store = make_store(tmp_path, tasks(20))
    split_store(store, tmp_path / "draft", SplitPolicy(seed=5))
    split_store(store, tmp_path / "first")
    freeze_study(tmp_path / "first")
    assert "frozen" not in " ".join(split_store(store, tmp_path / "same").notes)
    notes = split_store(store, tmp_path / "other", SplitPolicy(shares=(70, 20, 10))).notes
    first, other = rows_of(tmp_path / "first"), rows_of(tmp_path / "other")
    moves = [(first[name]["split"], other[name]["split"]) for name in first]
    assert {was for was, now in moves if now == "development"} == {"development"}
    assert ("test", "calibration") not in moves
    assert ("test", "excluded") in moves
    free = {name for name in first if first[name]["split"] == "development"}
    for study in ("other", "draft"):
        assert set(development_store(tmp_path / study).traces.session_table()["id"]) <= free
    excluded = sum(now == "excluded" for _, now in moves)
    assert f'{excluded} sessions were excluded, since the frozen study "first"' in " ".join(notes)
