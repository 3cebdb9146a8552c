import gzip
import json
import random

import pytest

from tests.traces.stores import chat, contents, imported, sessions_in, write_json, write_lines
from witnesslab.records.errors import InputError
from witnesslab.traces.readers import importing, json_records, sharding
from witnesslab.traces.sessions import Entity
from witnesslab.traces.store import Declared, open_store


def test_importing_twice_changes_nothing(tmp_path, cli):
    file = write_lines(tmp_path / "a.jsonl", [chat("a", error_steps=[1]), chat("b")])
    first = cli("traces", "import", file, "--output", tmp_path / "store", "--json").json
    before = contents(tmp_path / "store")
    again = cli("traces", "import", file, "--output", tmp_path / "store")
    assert (first["sessions"], first["steps"], first["tokens"]) == (2, 4, None)
    assert "already imported" in again.out
    assert contents(tmp_path / "store") == before


def test_a_grown_file_adds_only_its_new_sessions(tmp_path):
    imported(tmp_path, write_lines(tmp_path / "a.jsonl", [chat("a", reward=1)]))
    grown = write_lines(tmp_path / "a.jsonl", [chat("a", reward=1), chat("b"), chat("b")])
    done, store = imported(tmp_path, grown)
    assert (done.added_sessions, done.sessions, done.steps) == (1, 2, 4)
    assert list(done.notes.values()) == [2]
    assert len(store.test_events()) == 1


def test_folders_and_gzip_are_read_and_skipped_files_are_named(tmp_path):
    write_lines(tmp_path / "in/deep/a.jsonl", [chat("a")])
    (tmp_path / "in/b.jsonl.gz").write_bytes(gzip.compress(json.dumps(chat("b")).encode()))
    (tmp_path / "in/LICENSE").write_text("MIT")
    write_json(tmp_path / "in/config.json", {"seed": 1})
    done, _ = imported(tmp_path, tmp_path / "in")
    assert done.sessions == 2
    assert [one.file.rpartition("/")[2] for one in done.skipped_files] == ["LICENSE", "config.json"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "x", "steps": [', "not valid JSON"),
        ('{"id": "x"}', "steps"),
        ('{"id": " ", "steps": ["a"]}', "id needs"),
        ('{"id": "x", "steps": [{"text": "a"}]}', 'step 0: "role" is missing'),
        ('{"id": "x", "steps": ["a"], "error_steps": [1]}', "outside the steps 0 to 0"),
        ('{"id": "x", "steps": ["a"], "error_steps": [-1]}', "outside the steps"),
        ('{"id": "x", "steps": ["a"], "started": "03/04/25"}', "03/04/25"),
        ('{"id": "x", "steps": ["a"], "cost": -1}', "can't be"),
        ('{"id": "x", "steps": [{"role": "tool", "is_error": "no"}]}', "is_error"),
        ('{"id": "a", "steps": ["other contents"]}', "a.jsonl, line 1"),
        ('{"id": "x", "steps": [{"role": "user", "body": "a"}]}', 'If "body" holds it'),
        ('{"id": "x", "steps": ["caf\udce9"]}', "not UTF-8"),
        ("[" * 5000, "nested too deeply"),
    ],
)
def test_a_bad_record_is_named_and_stops_the_import_unless_skipped(tmp_path, cli, line, cause):
    file = tmp_path / "a.jsonl"
    file.write_text(
        f"{json.dumps(chat('a'))}\n\n{line}\n{json.dumps(chat('b'))}\n", errors="surrogateescape"
    )
    refused = cli("traces", "import", file, "--output", tmp_path / "store")
    assert refused.status == 2
    assert "a.jsonl, line 3: " in refused.err
    assert cause in refused.err
    assert not (tmp_path / "store").exists()
    done, store = imported(tmp_path, file, skip_bad=True)
    assert done.sessions == 2
    assert [one.place for one in store.manifest.inputs[0].rejected] == ["line 3"]


def test_a_failed_import_leaves_an_existing_store_as_it_was(tmp_path):
    imported(tmp_path, write_lines(tmp_path / "a.jsonl", [chat("a")]))
    before = contents(tmp_path / "store")
    with pytest.raises(InputError):
        imported(tmp_path, write_lines(tmp_path / "b.jsonl", [chat("b"), {"id": "c"}]))
    assert contents(tmp_path / "store") == before


def test_a_folder_with_other_files_is_not_made_a_store(tmp_path):
    write_json(tmp_path / "store/thesis.json", {})
    with pytest.raises(InputError, match="not an empty folder"):
        imported(tmp_path, write_lines(tmp_path / "a.jsonl", [chat("a")]))
    assert (tmp_path / "store/thesis.json").exists()


def test_a_bad_item_of_a_json_list_is_named_by_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(json_records, "_BLOCK", 7)
    file = write_json(tmp_path / "a.json", [chat("a"), {"id": "the bad one"}, chat("b")])
    line = file.read_text().splitlines().index('    "id": "the bad one"')
    done, _ = imported(tmp_path, file, skip_bad=True)
    assert (done.sessions, done.rejected[0].place) == (2, f"line {line}, item 2")


def test_nan_half_an_emoji_and_a_byte_order_mark_do_not_cost_a_session(tmp_path):
    file = tmp_path / "a.jsonl"
    file.write_text('\ufeff{"id": "a", "cost": NaN, "steps": ["cut \\ud83d"]}\r\n')
    (session,) = sessions_in(tmp_path, file)
    assert (session.cost, session.steps[0].text) == (None, "cut \ufffd")


def test_cut_gzip_and_oversized_records_are_refused(tmp_path, monkeypatch):
    packed = gzip.compress(json.dumps(chat("a", "x" * 5000)).encode())
    (tmp_path / "cut.jsonl.gz").write_bytes(packed[:-12])
    with pytest.raises(InputError, match="not a whole gzip file"):
        imported(tmp_path, tmp_path / "cut.jsonl.gz")
    monkeypatch.setattr(json_records, "MAX_RECORD", 1000)
    (tmp_path / "big.jsonl.gz").write_bytes(packed)
    with pytest.raises(InputError, match="line 1: this record is over the limit"):
        imported(tmp_path, tmp_path / "big.jsonl.gz")


def test_declared_ids_fill_gaps_and_can_be_added_later(tmp_path):
    file = write_lines(tmp_path / "a.jsonl", [chat("a", workflow="own"), chat("b")])
    imported(tmp_path, write_lines(tmp_path / "other.jsonl", [chat("c")]))
    imported(tmp_path, file, declared=Declared(workflow="declared"))
    later = Declared(harness="h", not_applicable=("run",))
    found = sessions_in(tmp_path, file, declared=later)
    assert [(one.workflow, one.harness, one.not_applicable) for one in found] == [
        (None, None, ()),
        ("own", "h", ("run",)),
        ("declared", "h", ("run",)),
    ]


def test_a_prefix_keeps_two_data_sets_with_the_same_ids_apart(tmp_path):
    imported(tmp_path, write_lines(tmp_path / "a.jsonl", [chat("1", "old")]))
    file = write_lines(tmp_path / "b.jsonl", [chat("1", "new", error_steps=[0], parent="0")])
    _, store = imported(tmp_path, file, prefix="b/")
    assert store.labels().steps == {"b/1": (0,)}
    assert store.traces.session_table()["parent"].to_list() == [None, "b/0"]


def test_entity_patterns_pass_over_the_system_prompt(tmp_path):
    record = chat("a", "order #W12 and #W7", "yes, #W12")
    record["steps"].insert(0, {"role": "system", "text": "Orders look like #W000."})
    file = write_lines(tmp_path / "a.jsonl", [record])
    (session,) = sessions_in(tmp_path, file, entities={"order": r"#W(\d+)"})
    assert session.entities == (Entity("order", "12"), Entity("order", "7"))


def test_workers_write_the_same_store_as_one_process(tmp_path, monkeypatch):
    file = write_lines(tmp_path / "a.jsonl", [chat(n % 50, error_steps=[1]) for n in range(60)])
    monkeypatch.setattr(sharding, "SHARD_CHARACTERS", 1000)
    alone, _ = imported(tmp_path / "alone", file)
    monkeypatch.setattr(importing, "_BYTES_WORTH_PROCESSES", 0)
    spread, store = imported(tmp_path / "spread", file)
    assert spread.digest == alone.digest
    assert len(store.traces.step_files) > 3
    assert [one.id for one in store.traces.sessions()] == [str(n) for n in range(50)]


def test_damaged_files_give_a_message_and_never_a_traceback(tmp_path):
    whole = json.dumps([chat("a", error_steps=[1], entities={"u": [1]}), chat("b")], indent=1)
    draw = random.Random(1)
    for number in range(60):
        at = draw.randrange(len(whole))
        file = tmp_path / f"{number}.json"
        file.write_text(whole[:at] + draw.choice('[]{}",:0\\') + whole[at + draw.randrange(9) :])
        try:
            imported(tmp_path / str(number), file)
        except InputError as error:
            assert file.name in str(error)  # noqa: PT017
        else:
            assert open_store(tmp_path / str(number) / "store").traces.session_table().height


def test_a_label_follows_an_item_that_is_merged_into_the_step_before(tmp_path):
    items = [
        {"role": "user", "text": "Tidy up."},
        {"type": "reasoning", "summary": "Remove it all."},
        {"type": "function_call", "name": "remove", "arguments": "{}", "call_id": "c"},
        {"type": "function_call_output", "call_id": "c", "output": "gone"},
    ]
    file = write_lines(tmp_path / "a.jsonl", [{"id": "a", "steps": items, "error_steps": [2]}])
    store = imported(tmp_path, file)[1]
    (wrong,) = store.labels().steps["a"]
    assert next(store.traces.sessions()).steps[wrong].calls[0].name == "remove"


def test_ids_and_file_names_get_their_accents_composed_as_tables_do(tmp_path):
    chain = {"input": "2+2", "steps": ["4"], "mistake_index": None}
    files = [
        write_lines(tmp_path / "a.jsonl", [chat("Zoe\u0308")]),
        write_lines(tmp_path / "cafe\u0301.jsonl", [chain]),
    ]
    first, second = sessions_in(tmp_path, *files)
    assert (first.id, second.source_id) == ("Zo\xeb", "caf\xe9-1")


def test_sessions_that_differ_only_in_an_observation_are_no_duplicates(tmp_path):
    records = [
        {"id": seen, "steps": [{"role": "assistant", "text": "Look.", "observation": seen}]}
        for seen in ("a cat", "a dog")
    ]
    store = imported(tmp_path, write_lines(tmp_path / "a.jsonl", records))[1]
    assert store.traces.session_table()["content_digest"].n_unique() == 2


def test_a_cut_gzip_file_can_be_skipped(tmp_path):
    lines = "".join(json.dumps(chat(str(n))) + "\n" for n in range(2000))
    (tmp_path / "cut.jsonl.gz").write_bytes(gzip.compress(lines.encode())[:-12])
    whole = write_lines(tmp_path / "a.jsonl", [chat("a")])
    done, _ = imported(tmp_path, tmp_path / "cut.jsonl.gz", whole, skip_bad=True)
    assert done.sessions == 1
    assert "not a whole gzip file" in done.skipped_files[0].reason


def test_an_error_flag_on_a_result_adds_nothing_to_its_text(tmp_path):
    steps = [{"role": "tool", "content": "denied", "error": True}]
    (found,) = sessions_in(
        tmp_path, write_lines(tmp_path / "a.jsonl", [{"id": "a", "steps": steps}])
    )
    assert (found.steps[0].text, found.steps[0].is_error) == ("denied", True)
