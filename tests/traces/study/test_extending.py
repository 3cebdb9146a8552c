import os
import random
import tarfile
from pathlib import Path

import pytest

from tests.traces.stores import make_store, prose, session, write_lines
from witnesslab.records.errors import InputError
from witnesslab.traces import GroupRule, SplitPolicy, open_store, open_study
from witnesslab.traces.labels.jobs import add_labels
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.study import development_store, record_exposure
from witnesslab.traces.study.audit import audit_traces
from witnesslab.traces.study.jobs import freeze_study, split_store, study_problems

OLD = [session(f"s{n}", task=f"t{n // 2}", run=f"r{n}", error_steps=[0]) for n in range(40)]
STRANGERS = [session(f"new{n}", task=f"new{n}") for n in range(20)]


def grow(folder, sessions):
    name = f"more{len(list(folder.glob('more*')))}.jsonl"
    import_traces(write_lines(folder / name, sessions), folder / "store")


def extended(folder, old="study", new="next", **options):
    split_store(folder / "store", folder / new, extend=folder / old, **options)
    freeze_study(folder / new)
    assert not audit_traces(folder / new).leaks
    return open_study(folder / new)


def one_of(study, split):
    return OLD[int(study.ids(split)[0][1:])]


def readable(source):
    return set(development_store(source).traces.session_table()["id"])


@pytest.fixture
def study(tmp_path):
    split_store(make_store(tmp_path, OLD), tmp_path / "study")
    freeze_study(tmp_path / "study")
    return open_study(tmp_path / "study")


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "stored/0.1.0.tar.xz") as archive:
        own = [each for each in archive if each.name.startswith(("./store", "./study"))]
        archive.extractall(tmp_path, own, filter="data")
    return open_study(tmp_path / "study")


def test_a_frozen_study_keeps_its_sessions_and_labels_while_the_store_changes(study, tmp_path):
    before = list(study.snapshot().traces.sessions())
    grow(tmp_path, [*STRANGERS, OLD[0] | {"steps": [*OLD[0]["steps"], "and one more"]}])
    (tmp_path / "labels.csv").write_text("session,step\ns1,none\n")
    add_labels(
        tmp_path / "store", tmp_path / "labels.csv", index_base=0, target="any", replace=True
    )
    again = open_study(study.path)
    assert list(again.snapshot().traces.sessions()) == before
    assert set(again.snapshot().labels().steps.values()) == {(0,)}
    assert open_store(tmp_path / "store").labels().steps["s1"] == ()
    assert "gained since the freeze" in audit_traces(study.path).not_checked[-1]


def test_a_changed_snapshot_is_refused_by_name(study, tmp_path):
    grow(tmp_path, [OLD[0] | {"steps": [*OLD[0]["steps"], "and one more"]}])
    for file in [*tmp_path.glob("store/snapshots/*"), *study.snapshot().traces.step_files]:
        original = file.read_bytes()
        file.write_bytes(original + b" ")
        assert file.name in study_problems(study.path)[0]
        file.write_bytes(original)
    assert study_problems(study.path) == []


def test_a_released_study_verifies_and_extends_after_its_store_grows(released, tmp_path, cli):
    tested = next(released.snapshot().only(released.ids("test")).traces.sessions())
    grow(tmp_path, [session("kin", task=tested.task, workflow=tested.workflow)])
    grow(tmp_path, [each | {"workflow": each["id"]} for each in STRANGERS])
    assert cli("verify", released.path).status == 0
    assert open_study(released.path).digest == released.digest
    new = {each["id"] for each in STRANGERS}
    assert readable(tmp_path / "store") == {*released.ids("development"), *new}
    splits = extended(tmp_path).by_session("split")
    assert splits.items() >= (released.by_session("split") | {"kin": "test"}).items()


def test_newcomers_linked_to_what_is_held_back_are_withheld(study, tmp_path):
    test, development = one_of(study, "test"), one_of(study, "development")
    grow(
        tmp_path,
        [
            session("same task", task=test["task"], run="x"),
            session("at one remove", run="x"),
            session("near copy", test["steps"][0]["text"] + " more"),
            session("harmless", task=development["task"]),
            session("stranger"),
        ],
    )
    assert readable(tmp_path / "store") == {*study.ids("development"), "harmless", "stranger"}
    assert readable(study.path) == set(study.ids("development"))


def test_an_extension_keeps_joins_excludes_and_deals(study, tmp_path):
    test, development = one_of(study, "test"), one_of(study, "development")
    newcomers = [
        session("to test", task=test["task"]),
        session("to development", task=development["task"]),
        session("bridge", task=test["task"], run=development["run"], corrections=["c"]),
        session("bridge's kin", corrections=["c"]),
        session("half 1", task=test["task"], corrections=["d"]),
        session("half 2", run=development["run"], corrections=["d"]),
    ]
    grow(tmp_path, [*newcomers[:2], *STRANGERS])
    second = extended(tmp_path)
    splits = second.by_session("split")
    assert splits.items() >= study.by_session("split").items()
    assert (splits["to test"], splits["to development"]) == ("test", "development")
    assert second.split.extension.unlinked == {"calibration": 4, "development": 12, "test": 4}
    grow(tmp_path, newcomers[2:])
    third = extended(tmp_path, "next", "third")
    assert third.by_session("split").items() >= splits.items()
    assert third.manifest.exclusions == {
        "would bridge splits": ("bridge", "bridge's kin", "half 1", "half 2")
    }
    assert third.split.former_development == 0


def test_a_fresh_test_is_clean_after_the_old_one_was_scored(study, tmp_path):
    study.open_test(key="a", purpose="p")
    grow(tmp_path, [*STRANGERS, session("kin", task=one_of(study, "test")["task"])])
    record_exposure(open_store(tmp_path / "store").only(["new0"]), key="k", purpose="folds")
    fresh = extended(tmp_path, fresh_test=True)
    assert set(fresh.ids("test")) == {f"new{n}" for n in range(1, 20)}
    assert set(fresh.ids("excluded")) == {*study.ids("test"), "kin"}
    assert set(fresh.ids("development")) == {*study.ids("development"), "new0"}
    assert fresh.exposed_test_groups() == 0
    grow(tmp_path, [session("later kin", task=one_of(study, "test")["task"])])
    assert "later kin" in extended(tmp_path, "next", "third").ids("excluded")


def test_an_extension_is_not_spoiled_by_a_draft_that_its_study_replaced(tmp_path):
    split_store(make_store(tmp_path, OLD), tmp_path / "draft", SplitPolicy(seed=1))
    split_store(tmp_path / "store", tmp_path / "study")
    drafted = set(open_study(tmp_path / "draft").ids("development"))
    grow(tmp_path, STRANGERS)
    study = extended(tmp_path)
    assert drafted & set(study.ids("test"))
    assert study.split.former_development == 0


def test_a_fresh_test_needs_newcomers(study, tmp_path):
    with pytest.raises(InputError, match="No session is left for the test"):
        extended(tmp_path, fresh_test=True)


@pytest.mark.parametrize("frozen", [True, False])
def test_a_fresh_split_keeps_former_development_out_of_test(tmp_path, frozen):
    split_store(make_store(tmp_path, OLD), tmp_path / "study")
    former = set(open_study(tmp_path / "study").ids("development"))
    if frozen:
        freeze_study(tmp_path / "study")
    grow(tmp_path, STRANGERS)
    for seed in range(3):
        split_store(tmp_path / "store", tmp_path / "next", SplitPolicy(seed=seed))
        assert former.isdisjoint(open_study(tmp_path / "next").ids("test"))


def test_a_split_that_must_test_former_development_says_so(study, tmp_path, cli):
    done = cli(
        "traces", "split", study.store_path, "--output", tmp_path / "next", "--shares", 5, 5, 90
    )
    assert "an earlier study gave to development" in done.out
    assert "gave to development" in " ".join(open_study(tmp_path / "next").why_exploratory())


def test_held_out_workflows_and_holdouts_take_their_newcomers(tmp_path):
    def worker(name, workflow, harness="a", **fields):
        return session(name, workflow=workflow, harness=harness, **fields)

    old = [worker(f"s{n}", f"w{n}", task=f"t{n}") for n in range(30)] + [worker("b", "w0", "b")]
    split_store(make_store(tmp_path, old), tmp_path / "study", SplitPolicy(test_harnesses=("b",)))
    first = open_study(tmp_path / "study")
    was, taught = first.by_session("split"), first.ids("development")[0][1:]
    more = [worker("b2", "w1", "b"), worker("b3", "w1", "b", task=f"t{taught}")]
    grow(tmp_path, [worker(f"n{n}", f"w{n}") for n in range(30)] + more)
    splits = extended(tmp_path).by_session("split")
    assert [splits[f"n{n}"] for n in range(30)] == [was[f"s{n}"] for n in range(30)]
    assert (splits["b2"], splits["b3"]) == ("test_harness", "excluded")


def test_a_stricter_rule_excludes_the_held_out_side(tmp_path, cli):
    old = [each | {"entities": {"user": n % 13}} for n, each in enumerate(OLD[::2])]
    loose = SplitPolicy(rule=GroupRule(link_users=False), shares=(40, 20, 40))
    split_store(make_store(tmp_path, old), tmp_path / "study", loose)
    command = ("traces", "split", tmp_path / "store", "--extend", tmp_path / "study", "--json")
    same = cli(*command, "--output", tmp_path / "same").json
    assert (same["policy"]["shares"], same["link_choices"]) == ([40, 20, 40], {"user": False})
    strict = cli(*command, "--output", tmp_path / "strict", "--link-users").json
    assert strict["exclusions"]["linked to development"] > 0
    assert strict["splits"]["development"]["sessions"] == same["splits"]["development"]["sessions"]
    assert not audit_traces(tmp_path / "strict").leaks
    assert cli(*command, "--output", tmp_path / "x", "--hold-out", "harness").status == 2


@pytest.mark.parametrize("seed", range(4))
def test_however_newcomers_are_linked_an_extension_keeps_its_splits_apart(study, tmp_path, seed):
    draw = random.Random(seed)
    newcomers = [
        session(
            f"n{n}",
            f"{prose(f's{draw.randrange(400)}')} {n}",
            task=f"t{draw.randrange(60)}",
            run=f"r{draw.randrange(120)}",
        )
        for n in range(40)
    ]
    grow(tmp_path, newcomers)
    splits = extended(tmp_path).by_session("split")
    assert splits.items() >= study.by_session("split").items()
    for field in ("task", "run"):
        used = [each for each in OLD + newcomers if splits[each["id"]] != "excluded"]
        pairs = {(each[field], splits[each["id"]]) for each in used}
        assert len(pairs) == len({value for value, _ in pairs})


def test_a_study_of_a_store_whose_path_is_not_utf8_can_be_extended(tmp_path):
    store = make_store(tmp_path, OLD).rename(tmp_path / os.fsdecode(b"caf\xe9"))
    split_store(store, tmp_path / "study")
    split_store(store, tmp_path / "next", extend=tmp_path / "study")
    assert open_study(tmp_path / "next").split.extension.kept == len(OLD)
