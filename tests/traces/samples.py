"""The records of one small, valid file in each trace format."""

import json

TIME = "2025-04-03T10:00:00Z"
CALL = {"id": "c1", "type": "function", "function": {"name": "bash", "arguments": '{"cmd": "ls"}'}}
OPENAI = [
    {"role": "system", "content": "# Retail agent policy"},
    {"role": "user", "content": [{"type": "text", "text": "List the files."}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "name": "bash", "content": "Error: denied"},
]
USE = {"type": "tool_use", "id": "c1", "name": "Edit", "input": {"command": "pytest -q"}}
RESULT = {"type": "tool_result", "tool_use_id": "c1", "content": "ok", "is_error": False}
USAGE = {"input_tokens": 10, "output_tokens": 2, "total_tokens": 12}


def _row(kind, name, **message):
    return {"type": kind, "uuid": name, "sessionId": "s", "timestamp": TIME, "message": message}


def _event(row, **payload):
    return {"type": row, "timestamp": TIME, "payload": payload}


def _span(name, parent, attributes):
    return {
        "traceId": "ab" * 16,
        "spanId": name,
        "parentSpanId": parent,
        "name": name,
        "startTimeUnixNano": "1743674400000000000",
        "endTimeUnixNano": "1743674401000000000",
        "status": {"code": 1},
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
    }


NATIVE = {
    "id": "s",
    "task": "t",
    "parent": "p",
    "version": 1.5,
    "corrections": ["c"],
    "entities": {"customer": ["c9"]},
    "started": TIME,
    "cost": 0.5,
    "input_tokens": 10,
    "output_tokens": 2,
    "steps": [
        {"role": "user", "text": "Fix it.", "time": TIME},
        {"role": "assistant", "calls": [{"name": "edit", "arguments": {"path": "a"}, "id": "c1"}]},
        {"role": "tool", "text": "ok", "call_id": "c1", "is_error": False},
        {"role": "assistant", "text": "All tests pass.", "speaker": "coder", "observation": "x"},
    ],
    "error_steps": [3],
    "labelled_by": "example",
    "reward": 1,
    "key": {"answer": 4},
}
SPANS = [
    _span(
        "chat",
        "",
        {
            "gen_ai.operation.name": "chat",
            "gen_ai.input.messages": json.dumps(OPENAI[:2]),
            "llm.output_messages.0.message.content": "Listing.",
            "gen_ai.usage.input_tokens": "10",
        },
    ),
    _span("bash", "chat", {"openinference.span.kind": "TOOL", "output.value": "a.py"}),
]
SAMPLE = {
    "id": 1,
    "epoch": 1,
    "messages": OPENAI,
    "target": "4",
    "model_usage": {"m": USAGE},
    "scores": {"match": {"value": "C"}, "own": {"value": 1}},
    "events": [{"type": "scorer", "name": "own"}],
}
SPEC = {"task": "sums", "task_id": "x", "created": TIME, "packages": {"inspect_ai": "1"}}

SAMPLES = {
    "native": [NATIVE],
    "messages": [{"id": "s", "system": "Be brief.", "messages": OPENAI[1:], "usage": USAGE}],
    "claude_code": [
        _row("user", "u1", content="Fix it."),
        _row("assistant", "u2", id="m1", model="m", content=[USE], usage=USAGE),
        _row("user", "u3", content=[RESULT]),
    ],
    "codex": [
        _event("session_meta", id="s", git={"repository_url": "git@example.org:a/b.git"}),
        _event("response_item", type="message", role="user", content="Fix it."),
        _event("response_item", type="function_call", name="sh", arguments="{}", call_id="c"),
        _event("response_item", type="function_call_output", call_id="c", output="Exit code: 1"),
        _event("event_msg", type="token_count", info={"total_token_usage": USAGE}),
    ],
    "otel": [{"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": SPANS}]}]}],
    "langfuse": [
        {
            "id": "t",
            "timestamp": TIME,
            "userId": "u",
            "scores": [{"value": 1}],
            "observations": [
                {
                    "id": "o",
                    "type": "GENERATION",
                    "startTime": TIME,
                    "input": OPENAI[:2],
                    "output": OPENAI[2],
                    "usageDetails": {"input": 10, "output": 2, "total": 12},
                }
            ],
        }
    ],
    "atif": [
        {
            "schema_version": "ATIF-v1.4",
            "session_id": "0a1b2c3d",
            "agent": {"name": "a", "version": "1"},
            "steps": [
                {"step_id": 1, "source": "user", "message": "Fix it."},
                {
                    "step_id": 2,
                    "source": "agent",
                    "message": "Listing.",
                    "tool_calls": [{"tool_call_id": "c", "function_name": "sh", "arguments": {}}],
                    "observation": {"results": [{"source_call_id": "c", "content": "a.py"}]},
                    "metrics": {"prompt_tokens": 10, "completion_tokens": 2},
                },
            ],
        }
    ],
    "swe_agent": [
        {
            "history": OPENAI[:2],
            "trajectory": [{"thought": "Look.", "action": "ls", "observation": "a.py"}],
            "info": {"model_stats": {"tokens_sent": 10, "instance_cost": 0.1}},
        }
    ],
    "mini_swe_agent": [
        {
            "trajectory_format": "mini-swe-agent-1",
            "instance_id": "a__b-1",
            "messages": [
                {"role": "assistant", "content": "```bash\nls\n```", "usage": USAGE},
                {"role": "user", "content": "<returncode>1</returncode>"},
            ],
        }
    ],
    "inspect": [{"status": "success", "eval": SPEC, "samples": [SAMPLE]}],
    "tau_bench": [{"task_id": 1, "reward": 1, "info": {"task": {"user_id": "u"}}, "traj": OPENAI}],
    "big_bench_mistake": [{"input": "2+2", "steps": ["5", "5"], "mistake_index": 0, "target": "4"}],
    "who_and_when": [
        {
            "history": [{"role": "user", "name": "Planner", "content": "It is 5."}],
            "question": "2+2",
            "question_ID": "q",
            "mistake_step": "0",
            "mistake_agent": "Planner",
        }
    ],
}
