import gzip
import json

import polars as pl
import pytest

from tests.traces.readers.test_producers import tau2_results
from tests.traces.stores import imported, said, sessions_in, write_lines
from witnesslab.records.errors import InputError
from witnesslab.traces.sessions import Entity
from witnesslab.traces.store import open_store

RECORD = {
    "meta": {"uid": 7, "ticket": "T1", "customer": "c9", "bad": [1]},
    "events": [{"who": "Customer", "msg": {"body": "Hi"}}, {"who": "bot", "msg": {"body": "Bye"}}],
}
NESTED = {"id": "meta.uid", "steps": "events", "role": "who", "text": "msg.body"}
ROWS = {"id": "run", "role": "who", "text": "message", "order": "turn", "task": "ticket"}


def test_a_mapping_reads_nested_records(tmp_path, cli):
    more = {"task": "meta.ticket", "entities.customer": "meta.customer", "error_steps": "meta.bad"}
    pairs = [f"{name}={path}" for name, path in (NESTED | more).items()]
    file = write_lines(tmp_path / "a.jsonl", [RECORD])
    cli("traces", "import", file, "--output", tmp_path / "s", "--map", *pairs, "role.customer=user")
    store = open_store(tmp_path / "s")
    (session,) = store.traces.sessions()
    assert said(session) == [("user", "Hi"), ("assistant", "Bye")]
    assert (session.task, session.entities) == ("T1", (Entity("customer", "c9"),))
    assert store.labels().steps == {"7": (1,)}


def test_a_table_with_a_step_in_each_row_is_gathered_and_ordered(tmp_path):
    file = tmp_path / "log.csv"
    file.write_text(
        "Run;Turn;Who;Message;Ticket\na;10;assistant;Bye;T\nb;1;user;Yo;U\na;9;user;Hi;\n"
    )
    first, second = sessions_in(tmp_path, file, mapping=ROWS)
    assert (first.task, said(first)) == ("T", [("user", "Hi"), ("assistant", "Bye")])
    assert second.id == "b"


@pytest.mark.parametrize("time", ["13/04/2025 14:30", "4/13/2025 2:30 PM", "1744554600"])
def test_times_are_read_as_spreadsheets_save_them(tmp_path, time):
    (tmp_path / "log.csv").write_text(f"run,who,message,at\na,User.,Hi,{time}\n")
    mapping = {"id": "run", "role": "who", "text": "message", "time": "at"}
    (step,) = sessions_in(tmp_path, tmp_path / "log.csv", mapping=mapping)[0].steps
    assert (step.role, step.time.isoformat()) == ("user", "2025-04-13T14:30:00+00:00")


def test_rows_of_one_session_must_agree(tmp_path):
    file = tmp_path / "log.csv"
    file.write_text("run,turn,who,message,ticket\na,1,user,Hi,T\na,2,user,Bye,U\n")
    with pytest.raises(InputError, match='disagree on "ticket"'):
        imported(tmp_path, file, mapping=ROWS)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": "msg.bdy"}, 'no step has "msg.bdy"'),
        ({"id": "meta.id"}, '"meta.id" is missing'),
        ({"steps": "evnts"}, '"evnts" is missing'),
        ({"role": "rol"}, 'a step has no "rol"'),
        ({"tsk": "meta.ticket"}, 'no field "tsk"'),
    ],
)
def test_a_mistyped_mapping_is_named(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        imported(tmp_path, write_lines(tmp_path / "a.jsonl", [RECORD]), mapping=NESTED | change)


TYPED = {"id": "run", "role": "who", "text": "message"} | {
    name: name for name in ("cost", "input_tokens", "error_steps", "reward")
}
HEADER = "run;who;message;cost;input_tokens;error_steps;reward\n"


def test_cells_are_read_as_in_every_other_table(tmp_path):
    rows = "a;user;Hi;0,5;1 200;0|1;Passed\na;assistant;Bye;;;;\nb;user;Yo;1;3;None;0\n"
    (tmp_path / "log.csv").write_text(HEADER + rows)
    store = imported(tmp_path, tmp_path / "log.csv", mapping=TYPED)[1]
    first = next(store.traces.sessions())
    assert (first.cost, first.input_tokens) == (0.5, 1200)
    assert store.labels().steps == {"a": (0, 1), "b": ()}
    assert [event.status for event in store.test_events()] == ["passed", "failed"]


def test_a_thousand_is_not_read_as_one(tmp_path):
    (tmp_path / "log.csv").write_text(HEADER + "a;user;Hi;1;1.000;0;1\nb;user;Yo;1;3;0;1\n")
    done, store = imported(tmp_path, tmp_path / "log.csv", mapping=TYPED, skip_bad=True)
    assert 'row 2: "input_tokens" is 1.000, where "." could mark thousands' in str(done.rejected[0])
    assert [each.id for each in store.traces.sessions()] == ["b"]


def test_rows_that_two_exports_repeat_are_reported(tmp_path):
    file = tmp_path / "log.csv"
    file.write_text("run,turn,who,message,ticket\n" + "a,1,user,Hi,T\n" * 2)
    notes = imported(tmp_path, file, mapping=ROWS)[0].notes
    assert notes == {"rows that repeat another, its order too, kept as steps": 1}


def test_a_gzipped_table_is_refused_with_the_cause(tmp_path):
    (tmp_path / "log.csv.gz").write_bytes(gzip.compress(HEADER.encode()))
    with pytest.raises(InputError, match="Unpack it first"):
        imported(tmp_path, tmp_path / "log.csv.gz", mapping=TYPED)


TALK = [
    {"role": "user", "content": "Go", "ok": None},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "name": "f"}], "ok": True},
    {"role": "tool", "tool_call_id": "c", "content": "Done", "ok": None},
    {"role": "assistant", "content": "Wrong", "ok": False},
]


@pytest.mark.parametrize("described", [{}, {"steps": "messages"}], ids=["added", "described"])
@pytest.mark.parametrize(
    ("path", "labels", "mark"),
    [
        ("marks", [0, 0, 0, 1], "1"),
        ("marks", ["good", "Bad"], "bad|awful"),
        ("marks", {"1": 1, "3": -1}, "-1"),
        ("messages.*.ok", None, "false"),
    ],
)
def test_labels_for_each_step_come_as_a_list_or_a_dictionary(
    tmp_path, described, path, labels, mark
):
    record = {"id": "a", "system": "Be brief.", "messages": TALK, "marks": labels}
    mapping = {"step_labels": path, "error_label": mark} | described
    _, store = imported(tmp_path, write_lines(tmp_path / "a.jsonl", [record]), mapping=mapping)
    (session,) = store.traces.sessions()
    assert [session.steps[step].text for step in store.labels().steps["a"]] == ["Wrong"]
    assert session.steps[-2].tool == "f"


@pytest.mark.parametrize(
    ("mapping", "labels", "cause"),
    [
        ({"error_steps": "marks"}, [0, 0, 0, 1], "a label for each step"),
        ({"error_steps": "marks"}, {"3": -1}, "a label for each step"),
        ({"step_labels": "marks"}, [0, 0, 0, 1], "goes with error_label"),
        ({"step_labels": "marks", "error_label": "1"}, [0, 0, 1], "each of the 4 steps"),
        ({"step_labels": "marks", "error_label": "1"}, {"4": 1}, "labels step 4"),
        ({"input": "marks"}, "the answer key", "needs steps=PATH"),
    ],
)
def test_labels_that_could_be_misread_are_refused(tmp_path, mapping, labels, cause):
    file = write_lines(tmp_path / "a.jsonl", [{"messages": TALK, "marks": labels}])
    with pytest.raises(InputError, match=cause):
        imported(tmp_path, file, mapping=mapping)


def test_a_table_can_label_each_of_its_rows(tmp_path):
    file = tmp_path / "log.csv"
    file.write_text(
        "run,turn,who,message,ticket,ok\na,2,ai,Bye,T,No\na,1,ai,Hi,T,yes\nb,1,ai,Yo,U,\n"
    )
    mapping = ROWS | {"step_labels": "ok", "error_label": "no"}
    assert imported(tmp_path, file, mapping=mapping)[1].labels().steps == {"a": (1,)}


def test_a_mapping_adds_to_nested_records_of_a_recognised_format(tmp_path):
    runs = {name: {"messages": TALK, "meta": {"ticket": "T", "who": name}} for name in "ab"}
    mapping = {
        "records": "data.runs",
        "id": "_key",
        "task": "meta.ticket",
        "entities.user": "meta.who",
    }
    file = write_lines(tmp_path / "a.json", [{"data": {"runs": runs}}])
    done, store = imported(tmp_path, file, mapping=mapping)
    found = [(one.id, one.task, one.entities[0].value) for one in store.traces.sessions()]
    assert (found, done.formats) == ([("a", "T", "a"), ("b", "T", "b")], {"messages": 2})


def test_only_fields_that_no_mapped_path_reads_are_reported_as_left_out(tmp_path):
    record = {"messages": TALK, "meta": {"ticket": "T"}, "flow": "F", "colour": "red"}
    file = write_lines(tmp_path / "a.json", [{"runs": {"a": record}}])
    mapping = {"records": "runs", "task": "meta.ticket", "workflow": "flow"}
    done, _ = imported(tmp_path, file, mapping=mapping | {"key": "messages.*.ok"})
    assert done.notes == {'unknown field "colour" left out': 1}


def test_an_added_path_starts_at_the_session_where_a_record_holds_several(tmp_path):
    file = write_lines(tmp_path / "results.json", [tau2_results()])
    found = sessions_in(tmp_path, file, mapping={"run": "trial"}, format="tau2")
    assert [one.run for one in found] == ["0", "1", "2"]


def test_an_added_path_reaches_the_attributes_of_a_span(tmp_path):
    named = {"gen_ai.prompt.0.role": "user", "gen_ai.prompt.0.content": "Hi", "app.ticket": "T"}
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in named.items()]
    file = write_lines(tmp_path / "a.jsonl", [{"traceId": "t", "spanId": "s", "attributes": pairs}])
    assert sessions_in(tmp_path, file, mapping={"task": "attributes.app.ticket"})[0].task == "T"


def test_parquet_rows_lose_the_nulls_that_other_rows_fields_give_them(tmp_path):
    calls = [{"id": name, "name": name, "args": {name: 1}} for name in "fg"]
    messages = [{"role": "user", "content": "Go"}, {"role": "assistant", "tool_calls": calls}]
    pl.read_ndjson(json.dumps({"id": 7, "messages": messages}).encode()).write_parquet(
        tmp_path / "a.parquet"
    )
    (session,) = sessions_in(tmp_path, tmp_path / "a.parquet")
    assert [call.arguments for call in session.steps[1].calls] == ['{"f":1}', '{"g":1}']


def test_a_parquet_table_of_steps_is_read_as_any_other_table(tmp_path):
    columns = {"Run": [1.0, 1.0], "Turn": [2, 1], "Who": ["ai", "user"], "Message": ["Bye", "Hi"]}
    pl.DataFrame(columns | {"Ticket": ["T", None]}).write_parquet(tmp_path / "a.parquet")
    (session,) = sessions_in(tmp_path, tmp_path / "a.parquet", mapping=ROWS)
    assert (session.id, session.task, session.steps[0].text) == ("1", "T", "Hi")
