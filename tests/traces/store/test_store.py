import stat
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.traces.stores import chat, store_of
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.traces.sessions import Entity, Session, Step, ToolCall
from witnesslab.traces.store import open_store
from witnesslab.traces.store.writing import changing


def test_every_field_of_a_session_comes_back(tmp_path):
    noon = datetime(2025, 4, 3, 12, 0, 0, 250, tzinfo=UTC)
    session = Session(
        id="../s1",
        steps=(
            Step("assistant", "a", "planner", "why", (ToolCall("f", '{"x":1}', "c1"),), time=noon),
            Step("tool", "no", tool="f", call_step=0, call_index=0, is_error=True),
            Step("assistant", calls=(ToolCall("g"),), observation="seen"),
        ),
        input="task",
        run="r",
        task="t",
        workflow="w",
        repository="repo",
        harness="h",
        version="1.10",
        model="m",
        parent="s0",
        corrections=("c",),
        entities=(Entity("user", "u"),),
        not_applicable=("time",),
        started=noon,
        ended=noon,
        input_tokens=5,
        output_tokens=0,
        cost=0.25,
        synthetic=True,
        source_id="1",
    )
    traces = store_of(tmp_path, [msgspec.to_builtins(session)]).traces
    assert list(traces.sessions()) == [session]
    assert [one for shard in traces.shards() for one in shard.sessions()] == [session]


@settings(max_examples=15)
@given(st.lists(st.lists(st.text(), max_size=3), min_size=1, max_size=4).filter(any))
def test_any_text_comes_back_in_its_own_session(tmp_path_factory, texts):
    records = [{"id": number, "steps": steps} for number, steps in enumerate(texts)]
    traces = store_of(tmp_path_factory.mktemp("any"), records).traces
    assert [[step.text for step in one.steps] for one in traces.sessions()] == texts
    rows = traces.step_table().select("session", "index", "text").collect().rows()
    assert rows == [(str(n), i, text) for n, own in enumerate(texts) for i, text in enumerate(own)]


def test_keys_labels_and_rewards_are_out_of_an_arms_reach(tmp_path):
    store = store_of(tmp_path, [chat("a", key="SECRET", error_steps=[1], reward=0.4321)])
    visible = f"{list(store.traces.sessions())} {store.traces.session_table().rows()}"
    assert "SECRET" not in visible
    assert "4321" not in visible
    assert store.keys() == {"a": "SECRET"}
    other = store_of(tmp_path / "other", [chat("a", key="ELSE", error_steps=[0], reward=1)])
    assert list(other.traces.shards()) == list(store.traces.shards())
    assert other.digest != store.digest


def test_a_narrowed_store_cannot_be_widened(tmp_path):
    store = store_of(tmp_path, [chat(n, key=n, error_steps=[], reward=1) for n in "abc"])
    narrow = store.only(["a", "b"]).only(["b", "c"])
    assert [one.id for one in narrow.traces.sessions()] == ["b"]
    assert set(next(narrow.traces.shards()).step_table()["session"]) == {"b"}
    assert (narrow.keys(), narrow.labels().steps) == ({"b": "b"}, {"b": ()})
    assert [event.session for event in narrow.test_events()] == ["b"]


def test_only_the_owner_can_read_a_store_and_git_ignores_it(tmp_path):
    store = store_of(tmp_path, [chat("a", error_steps=[1], reward=1)])
    for path in [store.path, *store.path.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
    assert (store.path / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize("pattern", ["traces/steps*", "labels/*", "keys/*", "store.json"])
def test_a_changed_byte_is_refused_by_name(tmp_path, pattern):
    store = store_of(tmp_path, [chat("a", error_steps=[1])])
    (file,) = store.path.glob(pattern)
    file.write_bytes(file.read_bytes() + b" ")
    with pytest.raises(CheckFailedError, match=file.name):
        open_store(store.path)


def test_clean_unlabelled_and_conflicting_sessions_are_told_apart(tmp_path):
    twins = [chat(name, "q", "a", error_steps=steps) for name, steps in [("x", [0]), ("y", [1])]]
    labels = store_of(tmp_path, [chat("clean", error_steps=[]), chat("bare"), *twins]).labels()
    assert labels.steps == {"clean": ()}
    conflict = "conflicting labels on the same trace"
    assert labels.excluded == {"bare": "no label", "x": conflict, "y": conflict}


def test_labels_with_different_targets_are_never_mixed(tmp_path):
    first = chat("a", error_steps=[1], error_target="first")
    store = store_of(tmp_path, [first, chat("b", error_steps=[0])])
    with pytest.raises(InputError, match="any and first"):
        store.labels()
    assert store.labels("first").steps == {"a": (1,)}


def test_two_writers_cannot_change_a_store_at_once(tmp_path):
    store = store_of(tmp_path, [chat("a")])
    with changing(store.path), pytest.raises(InputError, match="another command"):
        store_of(tmp_path, [chat("b")])
