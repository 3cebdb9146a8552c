import pytest

from tests.traces.stores import chat, contents, imported, said, write_lines
from witnesslab.records.errors import InputError
from witnesslab.traces import add_labels, open_store


def load(folder, records, name="log.jsonl"):
    done, store = imported(folder, write_lines(folder / name, records))
    return done, store, {each.id: each for each in store.traces.sessions()}


def test_a_session_that_grew_replaces_its_steps_and_what_judged_them(tmp_path):
    judged = {"error_steps": [], "reward": 1}
    load(tmp_path, [chat("a", "ask", "half", **judged), chat("b", **judged)])
    done, store, held = load(tmp_path, [chat("a", "ask", "half done", "more"), chat("c")])
    assert [text for _, text in said(held["a"])] == ["ask", "half done", "more"]
    assert said(held["b"]) == [("user", "question b"), ("assistant", "answer b")]
    assert (done.sessions, done.added_sessions, done.added_steps) == (3, 1, 3)
    assert store.labels().excluded["a"] == "labelled before the session grew"
    assert [event.session for event in store.test_events()] == ["b"]
    on_disk = {str(file.relative_to(store.path)) for file in store.path.rglob("*.parquet")}
    assert on_disk == set(store.manifest.files)


def test_a_session_that_grew_can_be_labelled_again(tmp_path):
    load(tmp_path, [chat("a", "ask", "fine", error_steps=[])])
    load(tmp_path, [chat("a", "ask", "fine", "ask", "wrong")])
    (tmp_path / "labels.csv").write_text("session,step\na,3\n")
    add_labels(tmp_path / "store", tmp_path / "labels.csv", index_base=0, target="any")
    assert open_store(tmp_path / "store").labels().steps == {"a": (3,)}


def test_a_lone_session_grows_again_and_again_and_never_shrinks(tmp_path):
    for steps in (1, 2, 4, 3):
        *_, held = load(tmp_path, [chat("a", *"wxyz"[:steps])])
    assert [text for _, text in said(held["a"])] == list("wxyz")


def test_a_log_with_more_lines_replaces_its_session_even_with_no_more_steps(tmp_path):
    def row(number, kind, content, **message):
        message |= {"role": kind, "content": content}
        return {"type": kind, "uuid": f"u{number}", "sessionId": "s", "message": message}

    call = {"type": "tool_use", "id": "c", "name": "ls", "input": {}}
    rows = [row(1, "user", "List it."), row(2, "assistant", "I will.", id="m")]
    load(tmp_path, rows)
    *_, held = load(tmp_path, [*rows, row(3, "assistant", [call], id="m")])
    (session,) = held.values()
    assert [len(step.calls) for step in session.steps] == [0, 1]


@pytest.mark.parametrize(
    "other", [chat("a", "other", "reply", "more"), chat("a", "ask", "reply", "more", task="u")]
)
def test_another_session_under_the_same_id_is_refused_and_nothing_changes(tmp_path, other):
    load(tmp_path, [chat("a", "ask", "reply", task="t"), chat("b", "x")])
    before = contents(tmp_path / "store")
    with pytest.raises(InputError, match="other contents"):
        load(tmp_path, [chat("b", "x", "y"), other])
    assert contents(tmp_path / "store") == before
