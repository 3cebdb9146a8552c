"""What the harnesses write at their edges: forks, crashes, subagents and answer keys."""

import json

import pytest

from tests.traces.readers.test_formats import atif, claude_row
from tests.traces.stores import imported, said, sessions_in, write_json, write_lines
from witnesslab.records.errors import InputError
from witnesslab.traces.readers.json_records import zstd
from witnesslab.traces.readers.swe_agent import instance_of
from witnesslab.traces.sessions import Entity, ToolCall


def test_claude_code_keeps_what_arrives_mid_turn_under_its_true_speaker(tmp_path):
    def queued(prompt, mode):
        attachment = {"type": "queued_command", "prompt": prompt, "commandMode": mode}
        return {"type": "attachment", "sessionId": "s", "attachment": attachment}

    rows = [
        claude_row("user", "Go"),
        queued([{"type": "text", "text": "Stop"}], "prompt"),
        queued("Build done", "task-notification"),
    ]
    (session,) = sessions_in(tmp_path, write_lines(tmp_path / "s.jsonl", rows))
    assert said(session) == [("user", "Go"), ("user", "Stop"), ("system", "Build done")]


def test_a_claude_code_fork_links_to_its_origin_and_pays_only_for_itself(tmp_path):
    def reply(name, session, used, **fields):
        message = {"id": name, "usage": {"input_tokens": used, "output_tokens": 1}}
        return claude_row("assistant", name, session, message=message, **fields)

    copy = reply("m1", "new", 100, forkedFrom={"sessionId": "old", "messageUuid": "u"})
    write_lines(tmp_path / "in/a.jsonl", [reply("m1", "old", 100)])
    write_lines(tmp_path / "in/b.jsonl", [copy, reply("m2", "new", 20)])
    done, store = imported(tmp_path, tmp_path / "in")
    origin, fork = store.traces.sessions()
    assert (fork.id, fork.parent, fork.run, done.tokens) == ("new", "old", origin.run, 122)


def rollout(meta, *counts):
    """Each count is its second, the total input and the last call's input."""
    rows = [(0, "session_meta", meta), (0, "response_item", {"role": "user", "content": "Go"})]
    for second, whole, last in counts:
        info = {
            f"{name}_token_usage": {"input_tokens": used, "output_tokens": used // 100}
            for name, used in [("total", whole), ("last", last)]
        }
        rows.append((second, "event_msg", {"type": "token_count", "info": info}))
    return [
        {"timestamp": f"2026-01-01T00:00:{second:02}Z", "ordinal": n, "type": kind, "payload": body}
        for n, (second, kind, body) in enumerate(rows)
    ]


FORK = {"id": "child", "forked_from_id": "parent"}
SUBAGENT = {"id": "child", "source": {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}}
PAID = [(5, 40_000, 40_000), (9, 100_000, 60_000)]
COPIED = [(0, *count[1:]) for count in PAID]
OWN = (20, 105_000, 5_000)


@pytest.mark.parametrize(
    ("child", "with_parent"),
    [
        (rollout(FORK, *PAID, OWN), True),
        (rollout(SUBAGENT, *COPIED, (0, *OWN[1:])), True),
        (rollout(FORK, *COPIED, OWN), False),
        (rollout(SUBAGENT | {"subagent_history_start_ordinal": 4}, *PAID, OWN), False),
        (rollout(FORK, OWN), False),
        (rollout(SUBAGENT, (5, 2_000, 2_000), (9, 5_000, 3_000)), True),
    ],
    ids=["by parent", "all at once", "by clock", "by ordinal", "counter only", "fresh counter"],
)
def test_a_codex_fork_pays_only_for_its_own_calls(tmp_path, child, with_parent):
    write_lines(tmp_path / "in/a.jsonl", child)
    if with_parent:
        lines = "\n".join(map(json.dumps, rollout({"id": "parent"}, *PAID)))
        (tmp_path / "in/b.jsonl.zst").write_bytes(zstd.compress(lines.encode()))
    done, store = imported(tmp_path, tmp_path / "in")
    fork = next(store.traces.sessions())
    assert (fork.input_tokens, fork.output_tokens, fork.parent) == (5_000, 50, "parent")
    assert done.tokens == 5_050 + 101_000 * with_parent


def test_a_cut_zstandard_file_is_refused(tmp_path):
    (tmp_path / "a.jsonl.zst").write_bytes(zstd.compress(b'{"id": "a", "steps": ["x"]}')[:-4])
    with pytest.raises(InputError, match="not a whole Zstandard file"):
        imported(tmp_path, tmp_path / "a.jsonl.zst")


def test_a_file_of_empty_sessions_is_refused_when_named_and_skipped_in_a_folder(tmp_path):
    empty = write_lines(tmp_path / "in/a.jsonl", [{"id": "a", "steps": []}])
    full = write_lines(
        tmp_path / "in/b.jsonl", [{"id": "b", "steps": []}, {"id": "c", "steps": ["x"]}]
    )
    with pytest.raises(InputError, match=r"a\.jsonl: .*native.* no steps"):
        imported(tmp_path, empty, full)
    done, store = imported(tmp_path, tmp_path / "in")
    assert [one.id for one in store.traces.sessions()] == ["b", "c"]
    assert [one.file for one in done.skipped_files] == [str(empty)]


def test_tau_bench_react_actions_are_calls_and_a_crash_is_no_failed_test(tmp_path):
    texts = [
        ("system", "# Retail agent policy"),
        ("assistant", 'Thought:\nLook.\nAction:\n{"name": "find", "arguments": {"id": 1}}'),
        ("user", "API output: found"),
        ("assistant", 'Action:\n{"name": "respond", "arguments": {"content": "Found"}}'),
        ("user", "Thanks"),
    ]
    runs = [
        {"task_id": 3, "reward": 1, "traj": [{"role": r, "content": t} for r, t in texts]},
        {"task_id": 3, "reward": 0, "traj": [], "info": {"error": "429", "traceback": ""}},
    ]
    done, store = imported(tmp_path, write_json(tmp_path / "runs.json", runs))
    (session,) = store.traces.sessions()
    assert [step.calls for step in session.steps[1::2]] == [(ToolCall("find", '{"id":1}'),), ()]
    assert said(session)[2::2] == [("tool", "found"), ("user", "Thanks")]
    assert [event.status for event in store.test_events()] == ["passed"]
    assert list(done.warnings) == ["runs in which the harness crashed, left out"]


def tau2_results():
    call = {"id": "c", "name": "toggle", "arguments": {"user_id": "u1"}, "requestor": "user"}
    messages = [
        {"role": "user", "tool_calls": [call], "usage": {"prompt_tokens": 900}},
        {"role": "tool", "id": "c", "content": "On", "requestor": "user", "error": False},
        {"role": "assistant", "content": "Ok", "usage": {"prompt_tokens": 7}},
    ]
    judged = {"reward": 1, "reward_basis": ["NL_ASSERTION"], "nl_assertions": [{"met": True}]}
    runs = [
        ("user_stop", {"reward": 1, "info": "SECRET"}),
        ("infrastructure_error", {"reward": 0}),
        ("user_stop", judged),
    ]
    return {
        "info": {"environment_info": {"domain_name": "telecom"}},
        "tasks": [{"id": "t", "evaluation_criteria": "SECRET"}],
        "simulations": [
            {"id": f"s{n}", "task_id": "t", "trial": n, "messages": messages}
            | {"termination_reason": reason, "reward_info": scored}
            for n, (reason, scored) in enumerate(runs)
        ],
    }


def test_tau2_hides_its_tasks_and_trusts_only_rewards_that_a_program_gave(tmp_path):
    _, store = imported(tmp_path, write_json(tmp_path / "results.json", tau2_results()))
    sessions = list(store.traces.sessions())
    first = sessions[0]
    assert (first.task, first.input_tokens, first.entities) == (
        "telecom-t",
        7,
        (Entity("user", "u1"),),
    )
    assert (first.steps[1].call_step, first.steps[1].speaker) == (0, "user")
    assert "SECRET" not in str(sessions)
    assert store.keys()["s0"]["task"]["evaluation_criteria"] == "SECRET"
    assert [event.session for event in store.test_events()] == ["s0"]


def test_atif_subagents_cost_counts_once_and_a_wrong_total_is_reported(tmp_path):
    reply = {"source": "agent", "message": "Go"}
    helper = atif(reply | {"message": "Help"}, final_metrics={"total_cost_usd": 0.25})
    whole = atif(reply, final_metrics={"total_cost_usd": 1.0}, subagent_trajectories=[helper])
    wrong = atif(
        reply | {"metrics": {"prompt_tokens": 5}}, final_metrics={"total_prompt_tokens": 9}
    )
    done, store = imported(tmp_path, write_lines(tmp_path / "a.jsonl", [whole, wrong]))
    assert [one.cost for one in store.traces.sessions()] == [0.75, 0.25, None]
    assert done.warnings["token totals that disagree with the file's own"].count == 1


@pytest.mark.parametrize("ending", ["-12", "-i1", ".0a1b2c3d.func_basic__x1"])
def test_an_instance_id_gives_its_repository(ending):
    assert instance_of(f"my-team__app-2{ending}", "x")[1] == "my-team/app-2"


def openhands_events():
    calls = [{"id": name, "function": {"name": "bash", "arguments": "{}"}} for name in "ab"]
    response = {
        "id": "r",
        "choices": [{"message": {"role": "assistant", "content": "Both", "tool_calls": calls}}],
        "usage": {"prompt_tokens": 10, "completion_tokens": 2},
    }
    events = [{"source": "user", "action": "message", "args": {"content": "Go"}}]
    events += [{"source": "environment", "action": "change_agent_state", "args": {}}] * 7
    for code, name in enumerate("ab"):
        shared = {"tool_call_metadata": {"tool_call_id": name, "model_response": response}}
        seen = {"observation": "run", "content": name, "extras": {"metadata": {"exit_code": code}}}
        events += [
            {"source": "agent"} | shared | one for one in ({"action": "run", "args": {}}, seen)
        ]
    return [event | {"id": number} for number, event in enumerate(events)]


@pytest.mark.parametrize("layout", ["list", "folder", "history"])
def test_openhands_actions_of_one_response_are_one_step(tmp_path, layout):
    events = openhands_events()
    if layout == "folder":
        for event in events:
            write_json(tmp_path / f"in/talk/events/{event['id']}.json", event)
    else:
        run = {"instance_id": "a__b-1", "instance": "SECRET", "report": {"resolved": False}}
        write_json(
            tmp_path / "in/a.json", events if layout == "list" else run | {"history": events}
        )
    done, store = imported(tmp_path, tmp_path / "in")
    (session,) = store.traces.sessions()
    assert said(session) == [("user", "Go"), ("assistant", "Both"), ("tool", "a"), ("tool", "b")]
    assert [(s.call_index, s.is_error) for s in session.steps[2:]] == [(0, False), (1, True)]
    assert (done.tokens, done.warnings) == (12, {})
    if layout == "history":
        assert (session.repository, store.test_events()[0].status) == ("a/b", "failed")
        assert "SECRET" not in str(session)


def test_the_events_of_the_openhands_sdk_are_read(tmp_path):
    call = {"id": "c", "name": "terminal", "arguments": '{"command": "ls"}'}
    events = [
        {"kind": "MessageEvent", "llm_message": {"role": "user", "content": [{"text": "Go"}]}},
        {"kind": "ActionEvent", "thought": [{"type": "text", "text": "So"}], "tool_call": call},
        {"kind": "AgentErrorEvent", "tool_call_id": "c", "error": "No"},
    ]
    rows = [event | {"id": f"e{n}", "source": "agent"} for n, event in enumerate(events)]
    (session,) = sessions_in(tmp_path, write_json(tmp_path / "a.json", rows))
    assert said(session) == [("user", "Go"), ("assistant", "So"), ("tool", "No")]
    assert (session.steps[2].tool, session.steps[2].is_error) == ("terminal", True)


def test_a_langsmith_patch_finds_its_run_and_the_project_is_no_conversation(tmp_path):
    place = {"trace_id": "r", "dotted_order": "20250101T000000000000Zr"}
    post = {"id": "r", "run_type": "llm", "session_id": "project", "outputs": {}}
    post |= {"inputs": {"prompt": "Hi"}, "extra": {"metadata": {"thread_id": "talk"}}}
    usage = {"input_tokens": 4, "output_tokens": 1}
    patch = {
        "outputs": {"choices": [{"text": "Yo", "finish_reason": "stop"}], "usage_metadata": usage}
    }
    file = write_lines(tmp_path / "a.jsonl", [{"patch": [patch | place]}, {"post": [post | place]}])
    done, store = imported(tmp_path, file)
    (session,) = store.traces.sessions()
    assert (said(session), session.run, done.tokens) == (
        [("user", "Hi"), ("assistant", "Yo")],
        "talk",
        5,
    )
