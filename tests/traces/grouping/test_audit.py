import csv
from xml.etree import ElementTree

import pytest

from tests.browsing import all_text, visit
from tests.traces.stores import make_store, prose, session
from witnesslab.traces import GroupRule
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.study.audit import audit_traces
from witnesslab.traces.synthetic import LEAK_KINDS
from witnesslab.traces.synthetic.suite import write_suite

SECRET = "<img src=x onerror=alert(1)> a private remark"


def write_split(folder, text):
    (folder / "split.csv").write_text(text)
    return folder / "split.csv"


@pytest.fixture
def chained(tmp_path):
    """`c` in test reaches `a` in train only through `b`, which is in no split."""
    sessions = [session("a", SECRET, task="<t>"), session("b", task="<t>", run="r")]
    store = make_store(tmp_path, [*sessions, session("c", run="r"), session("d")])
    return store, write_split(tmp_path, "session,split\na,Train\nc,test\nd, TEST.\n")


@pytest.mark.parametrize("seed", range(3))
def test_every_planted_leak_is_found_with_its_kind_and_nothing_else(cli, tmp_path, seed):
    suite = cli(
        "traces", "synthesise", "--output", tmp_path / "suite", "--seed", seed, "--json"
    ).json
    import_traces(suite["traces"], tmp_path / "store")
    flags = ("--split", suite["leaky_split"], "--entities", "customer", "--json")
    done = cli("traces", "audit", tmp_path / "store", *flags)
    with (tmp_path / "suite/planted-leaks.csv").open(encoding="utf-8-sig") as file:
        planted = {row["session"]: [row["kind"]] for row in csv.DictReader(file)}
    leaks = done.json["leakage"]["leaks"]
    assert done.status == 1
    assert {leak["session"]: [link["kind"] for link in leak["chain"]] for leak in leaks} == planted
    by_kind = done.json["leakage"]["splits"]["test"]["by_kind"]
    assert by_kind == dict.fromkeys(LEAK_KINDS, 2) | {"request": 4}  # the copies open alike
    assert done.json["groups"] == 300


def test_the_suite_depends_on_its_seed_alone(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        write_suite(tmp_path / name, seed=seed)
    first, again, other = ((tmp_path / name / "traces.jsonl").read_bytes() for name in "abc")
    assert first == again != other


def test_counts_and_unknown_tokens(cli, tmp_path):
    sessions = [session("a", task="t"), session("b", task="t"), session("c")]
    done = cli("traces", "audit", make_store(tmp_path, sessions), "--json")
    keys = ("sessions", "steps", "tokens", "groups", "largest_group")
    assert (done.status, [done.json[key] for key in keys]) == (0, [3, 3, None, 2, 2])
    assert done.json["random_split_leakage"] == pytest.approx(2 / 3 * 0.8)
    sessions[0] |= {"input_tokens": 10, "output_tokens": 5}
    assert (
        "Tokens: 15 (unknown for 2"
        in cli("traces", "audit", make_store(tmp_path, sessions, "s")).out
    )


def test_a_chain_passes_through_sessions_in_no_split(cli, chained, tmp_path):
    store, split = chained
    done = cli("traces", "audit", store, "--split", split, "--junit", tmp_path / "checks.xml")
    assert done.status == 1
    assert (
        "c [test] shares run r with b [no split], which shares task <t> with a [train]" in done.out
    )
    assert "1 (50.0%)" in done.out
    assert ElementTree.parse(tmp_path / "checks.xml").find("testsuite").get("failures") == "2"


def test_a_clean_split_exits_0(cli, chained, tmp_path):
    split = write_split(tmp_path, "id;Fold\na;1\nb;1\nc;1\nd;2\n")
    done = cli("traces", "audit", chained[0], "--split", split)
    assert (done.status, "No leakage" in done.out) == (0, True)


def test_a_session_listed_in_two_splits_is_a_leak(chained, tmp_path):
    split = write_split(tmp_path, "session,split\nd,train\nd,test\n")
    audit = audit_traces(chained[0], split=split)
    assert audit.leaks
    assert [(leak.session, leak.split) for leak in audit.leakage.leaks] == [("d", "test")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("session,split\na,train\nz,test\n", 'row 3: the store has no session "z"'),
        ("session,split\na,train\nb,train\n", "names 1 (train)"),
        ("session,split\n", "names none"),
    ],
)
def test_a_split_that_cannot_be_checked_is_refused(cli, chained, tmp_path, text, message):
    done = cli("traces", "audit", chained[0], "--split", write_split(tmp_path, text))
    assert (done.status, message in done.err) == (2, True)


def test_two_data_sets_are_checked_against_each_other(cli, tmp_path):
    old = make_store(tmp_path, [session("a", prose(1)), session("b")], "old")
    new = make_store(tmp_path, [session("c", prose(1) + " too"), session("d")], "new")
    done = cli("traces", "audit", old, "--against", new)
    assert done.status == 1
    assert f"c [new] is a near duplicate ({56 / 57:.3f}) of a [old]" in done.out
    assert cli("traces", "audit", old, "--against", new, "--threshold", 0.99).status == 0


def test_a_giant_group_is_explained_and_not_cut(tmp_path):
    sessions = [session(f"s{n}", entities={"agent": "planner"}) for n in range(12)]
    sessions += [session("x", prose(1), entities={"agent": "planner"}), session("y", prose(1, 50))]
    store = make_store(tmp_path, sessions)
    assert audit_traces(store).undeclared_entities[0].largest_group == 14
    audit = audit_traces(store, rule=GroupRule(entities=("agent",)))
    giant = audit.giant
    assert (audit.groups, giant.values[0].value, giant.values[0].sessions) == (
        1,
        "agent=planner",
        13,
    )
    assert {s.rule: s.largest_group for s in giant.without_kind} == {
        "entity": 2,
        "near_duplicate": 13,
    }
    by_threshold = {sizes.rule: sizes.groups for sizes in giant.by_threshold}
    assert by_threshold == {"0.7": 1, "0.8": 1, "0.9": 2, "0.95": 2, "1": 2}  # the pair is at 46/56


def test_no_output_holds_trace_text_unless_asked(cli, chained, tmp_path):
    store, split = chained
    for extra in ([], ["--json"], ["--include-text"], ["--include-text", "--json"]):
        done = cli(
            "traces", "audit", store, "--split", split, "--report", tmp_path / "r.html", *extra
        )
        for output in (done.out, all_text(tmp_path / "r.html")):
            assert ("private remark" in output) == ("--include-text" in extra)
    assert (tmp_path / "r.html").stat().st_mode & 0o077 == 0


def test_the_page_shows_text_as_text_and_filters_leaks(cli, chained, tmp_path, page):
    store, split = chained
    cli(
        "traces",
        "audit",
        store,
        "--split",
        split,
        "--report",
        tmp_path / "r.html",
        "--include-text",
    )
    visit(page, tmp_path / "r.html")
    assert SECRET in page.inner_text("main")


def test_tau_bench_forms_its_tasks_and_splits_without_a_leak(cli, shared, tmp_path):
    store, study = tmp_path / "store", tmp_path / "study"
    import_traces(shared / "data/traces/tau_bench", store, entities={"flight": r"HAT\d+"})
    audit = audit_traces(store)
    assert (audit.sessions, audit.groups) == (200, 32)  # 34 users, two pairs of whom open alike
    assert {each.rule: each.groups for each in audit.undeclared_entities} == {"flight": 1}
    assert cli("traces", "split", store, "--output", study).status == 0
    assert cli("traces", "audit", study, "--entities", "user").status == 0
    released = ("--no-link-users", "--no-link-requests")
    assert audit_traces(store, rule=GroupRule(link_users=False, link_requests=False)).groups == 50
    assert cli("traces", "split", store, "--output", study, *released).status == 0
    assert cli("traces", "audit", study).status == 0
    assert cli("traces", "audit", study, "--link-users").status == 1
