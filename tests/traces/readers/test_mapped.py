import gzip

import pytest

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
