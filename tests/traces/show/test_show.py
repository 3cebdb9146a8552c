import pytest

from tests.traces.stores import chat, make_store, prose, session, write_lines
from witnesslab import import_traces, list_sessions, show_sessions
from witnesslab.traces import freeze_study, open_study, split_store

PAYS = {
    "id": "pays-1",
    "task": "t1",
    "model": "m",
    "entities": {"user": "ann"},
    "steps": [
        {"role": "system", "text": f"{prose('policy')} last rule"},
        {"role": "user", "text": "Pay invoice 7."},
        {
            "role": "assistant",
            "speaker": "clerk",
            "calls": [{"name": "pay", "arguments": {"n": 8}}],
        },
        {"role": "tool", "text": "No such (invoice)", "is_error": True},
    ],
    "input_tokens": 1200,
    "output_tokens": 34,
    "error_steps": [2],
    "reward": 0,
    "key": "the secret key",
}
OTHERS = [
    PAYS | {"id": "pays-2", "steps": [*PAYS["steps"][:2], "Done."], "error_steps": [], "reward": 1},
    chat("cousin", run="r", entities={"user": "ann"}),
    chat("far", run="r"),
    session("stranger", steps=[]),
]


@pytest.fixture
def store(tmp_path):
    return make_store(tmp_path, [PAYS, *OTHERS])


@pytest.mark.parametrize(
    ("filters", "ids"),
    [
        ({}, ["pays-1", "pays-2", "cousin", "far", "stranger"]),
        ({"limit": 1}, ["pays-1"]),
        ({"task": "t1", "outcome": "passed"}, ["pays-2"]),
        ({"outcome": "unknown", "run": "r"}, ["cousin", "far"]),
        ({"labelled": "error"}, ["pays-1"]),
        ({"labelled": "clean"}, ["pays-2"]),
        ({"tool": "pay"}, ["pays-1"]),
        ({"contains": "SUCH (inv"}, ["pays-1"]),
        ({"contains": '"n":8'}, ["pays-1"]),
        ({"entity": "user=ann", "labelled": "none"}, ["cousin"]),
        ({"model": "other", "outcome": "failed", "labelled": "error"}, []),
    ],
)
def test_filters_narrow_the_list(store, filters, ids):
    assert [each.id for each in list_sessions(store, **filters).sessions] == ids


def test_the_list_counts_steps_calls_and_tokens(store, cli):
    row = next(line for line in cli("traces", "show", store).out.splitlines() if "pays-1" in line)
    assert row.split()[:8] == ["pays-1", "t1", "4", "1", "1,234", "failed", "2", "Pay"]


def test_a_session_has_numbered_steps_speakers_calls_labels_and_tokens(store, cli):
    out = cli("traces", "show", store, "pays-1").out
    assert "Tokens in: 1,200; out: 34" in out
    assert "2  assistant (clerk)  [error, by the trace file]\n  calls pay\n  │ n: 8\n" in out
    assert "3  tool (pay)  [answers step 2]  [the harness flagged an error]" in out
    assert "last rule" not in out
    for flag in ("--full", "--json"):
        whole = cli("traces", "show", store, "pays-1", flag).out
        assert ("last rule" in whole, "secret key" in whole) == (True, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["pays"], "fits pays-1"),
        (["nobody"], 'no session "nobody"'),
        (["far", "--tool", "pay"], "--tool is for the list"),
    ],
)
def test_an_unclear_request_is_refused(store, cli, arguments, cause):
    done = cli("traces", "show", store, *arguments)
    assert (done.status, cause in done.err) == (2, True)


def test_two_sessions_show_their_links_and_where_they_part(store, cli):
    pair = show_sessions(store, ["pays-1", "pays-2"]).pair
    assert pair.links == [("task", "t1"), ("user", "ann")]
    assert [(each.same, each.first, each.second) for each in pair.stretches] == [
        (True, (0, 2), (0, 2)),
        (False, (2, 4), (2, 3)),
    ]
    out = cli("traces", "show", store, "far", "pays-2").out
    assert "far shares run r with cousin, which shares user ann with pays-2" in out
    assert "not linked" in cli("traces", "show", store, "far", "stra").out


def test_similarity_is_the_share_of_five_word_runs_in_common(tmp_path):
    store = make_store(tmp_path, [session("a", prose(1, 24)), session("b", prose(1, 14))])
    assert show_sessions(store, ["a", "b"]).pair.similarity == 10 / 20


def test_what_a_study_holds_back_is_neither_listed_found_nor_printed(tmp_path, cli):
    store = make_store(tmp_path, [session(f"s{n:02}", task=f"t{n}") for n in range(10)])
    split_store(store, tmp_path / "study")
    freeze_study(tmp_path / "study")
    study = open_study(tmp_path / "study")
    held = study.ids("test")[0]
    import_traces(write_lines(tmp_path / "x.jsonl", [session("kin", task=f"t{held[2]}")]), store)
    for source, withheld in ((store, 5), (study.path, 4)):
        found = list_sessions(source)
        assert ([one.id for one in found.sessions], found.withheld) == (
            study.ids("development"),
            withheld,
        )
        assert list_sessions(source, contains=prose(held, 3)).matching == 0
        for name in (held, "kin"):
            done = cli("traces", "show", source, name, study.ids("development")[0])
            assert (done.status, done.out) == (2, "")
