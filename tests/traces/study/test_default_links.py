import pytest

from tests.traces.stores import make_store, prose, session
from witnesslab.traces import open_study
from witnesslab.traces.study.audit import audit_traces


def asked(name, *turns, **fields):
    steps = [{"role": "user", "text": turn} for turn in turns]
    return session(name, steps=[*steps, prose(name)], **fields)


@pytest.mark.parametrize(
    "shared",
    [
        lambda name, n: asked(name, f"What is {n} times 23?"),
        lambda name, n: asked(name, "Hi", f"Cancel order {n}{' ' * len(name)}for me."),
        lambda name, n: session(name, entities={"user": f"u{n}"}),
    ],
)
def test_a_request_or_user_keeps_its_sessions_in_one_split(tmp_path, cli, shared):
    store = make_store(tmp_path, [shared(f"s{n}", n % 10) for n in range(40)])
    assert cli("traces", "split", store, "--output", tmp_path / "study").status == 0
    splits = open_study(tmp_path / "study").by_session("split")
    assert len({(n % 10, splits[f"s{n}"]) for n in range(40)}) == 10
    assert audit_traces(store).groups == 10


@pytest.mark.parametrize("kind", ["request", "user"])
def test_a_giant_group_needs_a_choice_which_is_recorded(tmp_path, cli, kind):
    common = {"entities": {"user": "bot"}} if kind == "user" else {"input": prose("ask", 9)}
    store = make_store(tmp_path, [session(f"s{n}", **common if n < 15 else {}) for n in range(40)])
    command = ("traces", "split", store, "--output", tmp_path / "study")
    stopped = cli(*command)
    assert (stopped.status, (tmp_path / "study").exists()) == (2, False)
    assert "one group of 15 of the 40" in stopped.err
    for flag, linked, groups in ((f"--link-{kind}s", True, 26), (f"--no-link-{kind}s", False, 40)):
        assert flag in stopped.err
        assert cli(*command, flag, "--json").json["link_choices"] == {kind: linked}
        assert audit_traces(tmp_path / "study").groups == groups
    assert f"Add --link-{kind}s to check them" in cli("traces", "audit", tmp_path / "study").out


def test_a_giant_that_tasks_make_needs_no_choice(tmp_path, cli):
    one_task = [asked(f"s{n}", prose("ask", 9), task="t") for n in range(15)]
    store = make_store(tmp_path, one_task + [session(f"o{n}") for n in range(25)])
    assert cli("traces", "split", store, "--output", tmp_path / "study").status == 0


def test_an_audit_names_what_it_could_not_check(tmp_path):
    sessions = [asked("a", prose(1), task="t", entities={"user": "u", "order": 1}), session("b")]
    *lacking, entities, paraphrases = audit_traces(make_store(tmp_path, sessions)).not_checked
    assert [line.split(", for the 1 of 2 sessions")[0] for line in lacking] == [
        "Shared tasks",
        "Opening requests",
        "Shared users",
    ]
    assert "order" in entities
    assert paraphrases.startswith("Paraphrases")


@pytest.fixture
def labelled(tmp_path):
    steps = {"error_steps": [1]}
    return make_store(tmp_path, [asked(f"s{n}", prose(n), **steps) for n in range(30)])


def test_exploring_a_bare_store_leaves_a_test_that_can_confirm(labelled, tmp_path, cli):
    for seed in (0, 1):
        done = cli("traces", "rank", labelled, "--cross-validate", 2, "--seed", seed)
        assert "6 sessions were not scored" in done.out
    cli("traces", "split", labelled, "--output", tmp_path / "study", "--seed", 7)
    study = open_study(tmp_path / "study")
    assert (len(study.ids("test")), study.exposed_test_groups()) == (6, 0)


def test_exploring_a_store_spares_its_unfrozen_study_unless_told_not_to(labelled, tmp_path, cli):
    cli("traces", "split", labelled, "--output", tmp_path / "study", "--seed", 7)
    for consent, spoiled in (([], 0), (["--use-all"], 6)):
        assert cli("traces", "rank", labelled, "--cross-validate", 2, *consent).status == 0
        assert open_study(tmp_path / "study").exposed_test_groups() == spoiled
