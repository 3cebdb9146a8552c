import json
import zipfile

import pytest

from tests.traces.stores import imported, said, sessions_in, write_json, write_lines
from witnesslab.records.errors import InputError
from witnesslab.traces.sessions import ToolCall


def openai_call(name, call_id, arguments="{}"):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def test_openai_results_find_their_calls_when_ids_are_reused(tmp_path):
    result = {"role": "tool", "tool_call_id": "c", "content": "ok"}
    messages = [openai_call("f", "c", '{"b": 1, "a": 2}'), result, openai_call("g", "c"), result]
    (session,) = sessions_in(tmp_path, write_json(tmp_path / "chat.json", messages))
    assert session.steps[0].calls == (ToolCall("f", '{"a":2,"b":1}', "c"),)
    assert [(step.tool, step.call_step) for step in session.steps[1::2]] == [("f", 0), ("g", 2)]


def test_anthropic_results_become_steps_and_labels_move_with_them(tmp_path):
    calls = [{"type": "tool_use", "id": name, "name": name, "input": {}} for name in "fg"]
    results = [
        {"type": "tool_result", "tool_use_id": "g", "content": "no", "is_error": True},
        {"type": "tool_result", "tool_use_id": "f", "content": [{"type": "image", "source": {}}]},
    ]
    record = {
        "system": "Be brief.",
        "messages": [
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, *calls]},
            {"role": "user", "content": results},
            {"role": "assistant", "content": "Wrong."},
        ],
        "usage": {"input_tokens": 1, "cache_read_input_tokens": 20, "output_tokens": 300},
        "error_steps": [2],
    }
    done, store = imported(tmp_path, write_lines(tmp_path / "chat.jsonl", [record]))
    (session,) = store.traces.sessions()
    assert [step.text for step in session.steps] == ["Be brief.", "", "no", "[image]", "Wrong."]
    assert [(s.call_index, s.is_error) for s in session.steps[2:4]] == [(1, True), (0, None)]
    assert (done.tokens, store.labels().steps) == (321, {session.id: (4,)})


def test_equal_conversations_in_two_files_stay_two_so_that_an_audit_sees_them(tmp_path):
    shared, other = ([{"role": "user", "content": text}] for text in ("same", "other"))
    train = write_lines(tmp_path / "train.jsonl", [shared, other])
    test = write_lines(tmp_path / "test.jsonl", [shared, shared])
    assert len(sessions_in(tmp_path, train, test)) == 4


def test_a_log_of_messages_is_divided_by_its_session_ids(tmp_path):
    rows = [{"session_id": name, "role": "user", "content": name} for name in "aba"]
    found = sessions_in(tmp_path, write_lines(tmp_path / "log.jsonl", rows))
    assert {one.id: len(one.steps) for one in found} == {"a": 2, "b": 1}


def claude_row(kind, content, session="s", **fields):
    message = {"role": kind, "content": content, **fields.pop("message", {})}
    return {"type": kind, "sessionId": session, "message": message, **fields}


def test_claude_code_rows_of_one_message_merge_and_side_chains_stand_apart(tmp_path):
    def reply(block, output):
        usage = {"input_tokens": 10, "cache_read_input_tokens": 100, "output_tokens": output}
        return claude_row("assistant", [block], message={"id": "m1", "usage": usage})

    rows = [
        {"type": "summary", "summary": "x", "leafUuid": "u"},
        claude_row("user", "Fix it"),
        reply({"type": "text", "text": "Reading."}, 1),
        reply({"type": "tool_use", "id": "t", "name": "Read", "input": {}}, 7),
        claude_row("user", "Look around", isSidechain=True, agentId="a1"),
        claude_row("user", [{"type": "tool_result", "tool_use_id": "t", "content": "Error: x"}]),
    ]
    main, side = sessions_in(tmp_path, write_lines(tmp_path / "s.jsonl", rows))
    assert said(main) == [("user", "Fix it"), ("assistant", "Reading."), ("tool", "Error: x")]
    assert (main.steps[2].tool, main.steps[2].is_error) == ("Read", False)
    assert (main.input_tokens, main.output_tokens) == (110, 7)
    assert (side.id, side.parent, side.run) == ("s/agent-a1", "s", main.run)


def test_a_resumed_claude_code_session_links_back_and_pays_only_for_itself(tmp_path):
    rows = [
        claude_row("assistant", name, name, message={"id": name, "usage": {"output_tokens": used}})
        for name, used in [("old", 50), ("new", 3)]
    ]
    (session,) = sessions_in(tmp_path, write_lines(tmp_path / "new.jsonl", rows))
    assert (session.id, session.parent, session.output_tokens) == ("new", "old", 3)


def test_codex_content_and_cumulative_usage_count_once_and_no_credential_is_kept(tmp_path):
    def count(sent, received):
        info = {"total_token_usage": {"input_tokens": sent, "output_tokens": received}}
        return "event_msg", {"type": "token_count", "info": info}

    remote = {"repository_url": "https://me:token@git.example.org/team/app.git"}
    rows = [
        ("session_meta", {"id": "c1", "git": remote}),
        ("response_item", {"type": "message", "role": "user", "content": "Run it"}),
        ("event_msg", {"type": "user_message", "message": "Run it"}),
        (
            "response_item",
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "So"}]},
        ),
        ("response_item", {"type": "function_call", "name": "shell", "call_id": "1"}),
        count(100, 10),
        (
            "response_item",
            {"type": "function_call_output", "call_id": "1", "output": "Exit code: 2"},
        ),
        count(250, 30),
        count(250, 30),
    ]
    file = write_lines(tmp_path / "r.jsonl", [{"type": k, "payload": body} for k, body in rows])
    (session,) = sessions_in(tmp_path, file)
    assert [step.role for step in session.steps] == ["user", "assistant", "tool"]
    assert (session.steps[1].reasoning, session.steps[2].is_error) == ("So", True)
    assert (session.input_tokens, session.output_tokens) == (250, 30)
    assert session.repository == "git.example.org/team/app"


def atif(*steps, **fields):
    header = {"schema_version": "ATIF-v1.7", "session_id": "PLACEHOLDER", "agent": {"name": "a"}}
    return header | {"steps": list(steps), **fields}


def test_an_atif_continuation_joins_its_trajectory_and_a_placeholder_joins_nothing(tmp_path):
    task = {"source": "user", "message": "Task"}
    reply = {"source": "agent", "message": "Go", "metrics": {"prompt_tokens": 5}}
    write_json(tmp_path / "in/1/trajectory.json", atif(task, reply, continued_trajectory_ref="x"))
    later = atif(task | {"is_copied_context": True}, reply | {"message": "On"})
    write_json(tmp_path / "in/1/trajectory.cont-1.json", later)
    write_json(tmp_path / "in/2/trajectory.json", atif(task | {"message": "Other"}))
    joined, other = sessions_in(tmp_path, tmp_path / "in")
    assert [step.text for step in joined.steps] == ["Task", "Go", "On"]
    assert (joined.input_tokens, other.run) == (10, None)


def test_swe_agent_leaves_out_the_demonstration_and_reads_zero_cost_as_unknown(tmp_path):
    run = {
        "trajectory": [{"action": "ls\n", "thought": "Look.", "observation": "a.py"}],
        "history": [
            {"role": "user", "content": "Another task", "is_demo": True},
            {"role": "user", "content": "This task"},
        ],
        "info": {"model_stats": {"instance_cost": 0, "tokens_sent": 0, "tokens_received": 0}},
    }
    (session,) = sessions_in(tmp_path, write_json(tmp_path / "team__app-7.traj", run))
    assert (session.input, session.task, session.repository) == (
        "This task",
        "team__app-7",
        "team/app",
    )
    assert (session.steps[0].observation, session.cost, session.input_tokens) == (
        "a.py",
        None,
        None,
    )


@pytest.mark.parametrize("wrapped", [False, True])
def test_mini_swe_agent_commands_and_return_codes_are_calls_and_results(tmp_path, wrapped):
    messages = [
        {"role": "user", "content": "Fix it"},
        {"role": "assistant", "content": "Try:\n```bash\npytest\n```"},
        {"role": "user", "content": "<returncode>1</returncode>"},
    ]
    run = {"trajectory_format": "mini-swe-agent-1.1", "messages": [*messages, {"role": "exit"}]}
    (session,) = sessions_in(
        tmp_path, write_json(tmp_path / "a.json", run if wrapped else messages)
    )
    assert session.steps[1].calls == (ToolCall("bash", '{"command":"pytest"}'),)
    assert [(step.role, step.is_error) for step in session.steps[2:]] == [("tool", True)]


def test_inspect_epochs_share_a_task_and_only_programs_scores_are_trusted(tmp_path):
    def scoring(name, *events):
        return [{"event": "span_begin", "type": "scorer", "name": name}, *events]

    sample = {
        "id": 1,
        "target": "2",
        "messages": [{"role": "assistant", "content": "attachment://ab12"}],
        "attachments": {"ab12": "Two"},
        "scores": {name: {"value": "C"} for name in ("match", "unit_tests", "judge", "unseen")},
        "events": scoring("unit_tests") + scoring("judge", {"event": "model"}),
    }
    with zipfile.ZipFile(tmp_path / "log.eval", "w") as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": {"task": "t", "task_id": "x"}}))
        archive.writestr("_journal/summaries/1.json", json.dumps([sample]))
        for epoch in (1, 2):
            archive.writestr(f"samples/1_epoch_{epoch}.json", json.dumps(sample | {"epoch": epoch}))
    _, store = imported(tmp_path, tmp_path / "log.eval")
    assert [(one.task, said(one)) for one in store.traces.sessions()] == [
        ("t/1", [("assistant", "Two")])
    ] * 2
    assert {event.name for event in store.test_events()} == {"match", "unit_tests"}
    assert {key["target"] for key in store.keys().values()} == {"2"}


def test_a_chunked_inspect_sample_is_put_together(tmp_path):
    members = {
        "sample": {"id": 1, "message_refs": [[0, 1], [2, 3]]},
        "skeleton": {},
        "messages/0": [{"role": "user", "content": "Q"}, {"role": "user", "content": "Grade"}],
        "messages/2": [{"role": "assistant", "content": "attachment://0"}],
        "attachments/0": ["A"],
        "events/stats": {},
    }
    with zipfile.ZipFile(tmp_path / "log.eval", "w") as archive:
        archive.writestr("header.json", json.dumps({"eval": {"task": "t", "task_id": "x"}}))
        for name, value in members.items():
            archive.writestr(f"samples/1_epoch_1/{name}.json", json.dumps(value))
    (session,) = sessions_in(tmp_path, tmp_path / "log.eval")
    assert said(session) == [("user", "Q"), ("assistant", "A")]


def test_a_damaged_inspect_archive_is_named(tmp_path):
    (tmp_path / "log.eval").write_bytes(b"PK not really")
    with pytest.raises(InputError, match=r"log\.eval: is not a whole Inspect log"):
        imported(tmp_path, tmp_path / "log.eval")


def test_who_and_when_reuses_file_names_and_a_label_must_fit_its_speaker(tmp_path):
    def run(text, agent):
        history = [
            {"role": "human", "content": "Question"},
            {"role": "Orchestrator (thought)", "content": text},
            {"role": "user", "name": "Coder", "content": "Code"},
        ]
        label = {"mistake_step": "1", "mistake_agent": agent, "ground_truth": "42"}
        return {"history": history, "question": "Q", "question_ID": "q1", **label}

    write_json(tmp_path / "in/a/1.json", run("Plan", "Orchestrator"))
    write_json(tmp_path / "in/b/1.json", run("Other plan", "Coder"))
    done, store = imported(tmp_path, tmp_path / "in")
    right, wrong = store.traces.sessions()
    assert (right.task, wrong.task) == ("q1", "q1")
    assert (right.steps[2].role, right.steps[2].speaker) == ("assistant", "Coder")
    assert store.labels("decisive").steps == {right.id: (1,)}
    assert 'blames "Coder"' in done.labels_set_aside[wrong.id]


def test_tau_bench_domains_number_their_tasks_apart_and_the_key_is_hidden(tmp_path):
    runs = [
        {
            "task_id": 0,
            "reward": 1.0,
            "info": {"task": {"user_id": "u1", "instruction": "SECRET"}},
            "traj": [{"role": "system", "content": f"# {domain} Agent Policy"}],
        }
        for domain in ("Airline", "Retail")
    ]
    _, store = imported(tmp_path, write_json(tmp_path / "runs.json", runs))
    sessions = list(store.traces.sessions())
    assert [one.task for one in sessions] == ["airline-0", "retail-0"]
    assert "SECRET" not in str(sessions)
    assert [event.status for event in store.test_events()] == ["passed", "passed"]


def test_big_bench_mistake_keeps_its_indices_and_null_means_no_error(tmp_path):
    rows = [{"input": f"q{n}", "steps": ["a", "b"], "mistake_index": n} for n in (0, None)]
    _, store = imported(tmp_path, write_lines(tmp_path / "word_sorting.jsonl", rows))
    assert list(store.labels("first").steps.values()) == [(0,), ()]
    assert {(one.workflow, len(one.steps)) for one in store.traces.sessions()} == {
        ("word_sorting", 2)
    }


def test_format_overrides_what_is_recognised(tmp_path):
    file = write_lines(
        tmp_path / "a.jsonl", [{"id": "a", "input": "q", "steps": ["x"], "mistake_index": 0}]
    )
    done, _ = imported(tmp_path, file, format="native")
    assert done.formats == {"native": 1}
    assert done.notes == {'unknown field "mistake_index" left out': 1}
