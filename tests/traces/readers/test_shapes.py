import json
import random

import pytest

from tests.traces.readers.message_shapes import CONTAINERS, SHAPES
from tests.traces.stores import imported, said, sessions_in, write_json, write_lines
from witnesslab.traces.readers.discovery import recognise
from witnesslab.traces.readers.parsing import ParseOptions, parse_shard
from witnesslab.traces.readers.reprs import from_repr
from witnesslab.traces.readers.sharding import PlannedFile, shards_of
from witnesslab.traces.readers.usage import tokens_of
from witnesslab.traces.sessions import Entity
from witnesslab.traces.store.traces import TraceShard

# Few enough to repeat, and like enough to JSON and to Python to tempt a reader.
TEXTS = ["yes", "yes", "Käse ✓", 'He said "no".', "[1] is a note", "x='1' y=2", "a\nb", "42"]


def conversation(draw):
    turns = []
    for _ in range(draw.randint(1, 3)):
        turns.append(("user", draw.choice(TEXTS)))
        for _ in range(draw.randint(0, 3)):
            calls = [
                (
                    f"c{len(turns)}-{n}",
                    draw.choice(["pay", "find"]),
                    {"n": draw.randrange(2)},
                    result,
                )
                for n, result in enumerate(draw.choices(TEXTS, k=draw.randint(1, 3)))
            ]
            turns.append(("assistant", draw.choice(["", *TEXTS]), calls))
        turns.append(("assistant", draw.choice(TEXTS), []))
    return turns


def expected_steps(turns):
    steps = []
    for role, text, *rest in turns:
        calls, at = rest[0] if rest else [], len(steps)
        steps.append((role, text, [(call[1], call[2]) for call in calls], None, None))
        steps += [("tool", call[3], [], at, index) for index, call in enumerate(calls)]
    return steps


def read_back(path):
    """The import without the writing of a store, which would take most of the test's time."""
    file, options = PlannedFile(0, path, *recognise(path, None)), ParseOptions()
    (shard,) = shards_of([file], options, path.parent, [])
    parsed = parse_shard(options, shard)
    assert (parsed.rejected, parsed.warnings) == ([], {})
    tables = parsed.part.tables
    (session,) = TraceShard(tables["traces/sessions"], tables["traces/steps"]).sessions()
    return [
        (
            s.role,
            s.text,
            [(c.name, json.loads(c.arguments)) for c in s.calls],
            s.call_step,
            s.call_index,
        )
        for s in session.steps
    ]


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_conversation_reads_back_from_each_shape_in_each_container(tmp_path, shape, container):
    draw = random.Random(f"{shape.__name__} {container.__name__}")
    for tool_spans in (None, "with ids", "without ids"):
        turns = conversation(draw)
        assert read_back(container(tmp_path, shape, turns, tool_spans)) == expected_steps(turns)


def steps_in(tmp_path, messages):
    (session,) = sessions_in(tmp_path, write_lines(tmp_path / "a.jsonl", [{"messages": messages}]))
    return session.steps


SERVER_TOOLS = {
    "anthropic": [
        {"type": "server_tool_use", "id": "s", "name": "run", "input": {}},
        {"type": "code_execution_tool_result", "tool_use_id": "s", "content": "4"},
    ],
    "gemini": [
        {"executableCode": {"code": "2+2"}},
        {"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": "4"}},
    ],
    "langchain": [
        {"type": "server_tool_call", "id": "s", "name": "run", "args": {}},
        {"type": "server_tool_result", "tool_call_id": "s", "output": "4", "status": "success"},
    ],
    "inspect": [{"type": "tool_use", "id": "s", "name": "run", "arguments": "", "result": "4"}],
}


@pytest.mark.parametrize("blocks", SERVER_TOOLS.values(), ids=SERVER_TOOLS)
def test_a_tool_that_the_server_ran_stands_before_the_answer(tmp_path, blocks):
    call, result, answer = steps_in(tmp_path, [{"role": "assistant", "content": [*blocks, "Four"]}])
    assert (len(call.calls), result.text, result.call_step, answer.text) == (1, "4", 0, "Four")


def test_a_responses_item_can_hold_its_own_result(tmp_path):
    item = {"type": "mcp_call", "id": "m", "name": "ask", "arguments": "{}", "error": "Down"}
    listing = {"type": "mcp_list_tools", "tools": [{"name": "ask"}]}
    _, call, result = steps_in(tmp_path, [{"role": "user", "content": "Go"}, listing, item])
    assert (call.calls[0].name, result.text, result.is_error) == ("ask", "Down", True)


def test_thoughts_are_reasoning_and_failed_results_are_flagged(tmp_path):
    parts = [{"text": "Hm", "thought": True}, {"functionCall": {"name": "f", "args": {}}}]
    failure = {"type": "tool-result", "output": {"type": "error-text", "value": "No"}}
    messages = [{"role": "model", "parts": parts}, {"role": "tool", "content": [failure]}]
    call, result = steps_in(tmp_path, messages)
    assert (call.text, call.reasoning, result.text, result.is_error) == ("", "Hm", "No", True)


def test_a_logged_gemini_request_has_its_system_prompt_reply_and_usage(tmp_path):
    logged = {
        "systemInstruction": {"parts": [{"text": "Be brief."}]},
        "contents": [{"parts": [{"text": "Hi"}]}],
        "response": {
            "candidates": [{"content": {"role": "model", "parts": [{"text": "Yo"}]}}],
            "usageMetadata": {"promptTokenCount": 5, "candidatesTokenCount": 1},
        },
    }
    done, store = imported(tmp_path, write_lines(tmp_path / "a.jsonl", [logged]))
    (session,) = store.traces.sessions()
    assert said(session) == [("system", "Be brief."), ("user", "Hi"), ("assistant", "Yo")]
    assert (done.tokens, done.notes) == (6, {})


@pytest.mark.parametrize("key", [{"output": ["42"]}, {"response": {"text": "42"}}])
def test_a_data_sets_answer_beside_its_messages_is_no_reply(tmp_path, key):
    record = {"messages": [{"role": "user", "content": "6 x 7?"}]} | key
    (session,) = sessions_in(tmp_path, write_lines(tmp_path / "a.jsonl", [record]))
    assert said(session) == [("user", "6 x 7?")]


def test_the_ids_that_splits_link_on_are_kept_and_placeholders_are_not(tmp_path):
    messages = [{"from": "human", "value": "Hi"}]
    rows = [
        {"task_id": 7, "metadata": {"user_id": "u", "thread_id": "r"}, "conversations": messages},
        {"user_id": "Anonymous", "session_id": "s", "conversations": messages},
    ]
    first, second = sessions_in(tmp_path, write_lines(tmp_path / "a.jsonl", rows))
    assert (first.task, first.run, first.entities) == ("7", "r", (Entity("user", "u"),))
    assert (second.task, second.run, second.entities) == (None, "s", ())


@pytest.mark.parametrize(
    ("usage", "tokens"),
    [
        ({"input_tokens": 3, "cache_read_input_tokens": 2, "output_tokens": 1}, (5, 1)),
        ({"prompt_tokens": 5, "cache_read_input_tokens": 2, "completion_tokens": 1}, (5, 1)),
        ({"input_tokens": 5, "cached_input_tokens": 2, "output_tokens": 1}, (5, 1)),
        ({"input": 3, "input_cached_tokens": 2, "output": 1, "output_reasoning": 7}, (5, 8)),
        ({"input": 5, "prompt_details.cache_read": 2, "output": 1, "total": 6}, (5, 1)),
        ({"input": 3, "cache_read_input_tokens": 90, "output": 1, "total": 4}, (93, 1)),
        ({"input": 5, "output": 1, "total": 13}, (5, 8)),
        ({"promptTokenCount": 5, "candidatesTokenCount": 1, "thoughtsTokenCount": 7}, (5, 8)),
        ({"inputTokens": 5, "outputTokens": 8, "reasoningTokens": 7, "totalTokens": 13}, (5, 8)),
        ({"input": 5}, (5, None)),
        ({"input": 0, "output": 0, "total": 0}, (None, None)),
    ],
)
def test_cached_tokens_are_input_and_thinking_is_output_each_once(usage, tokens):
    assert tokens_of(usage) == tokens


def test_a_repr_is_read_without_being_run(tmp_path):
    mark = tmp_path / "ran"
    text = f"role=<Role.USER: 'user'> content='a b=c' at=<T at 0x1> x=open({str(mark)!r}, 'w')"
    assert from_repr(text) == {"role": "user", "content": "a b=c", "at": None, "x": {}}
    assert not mark.exists()


def test_an_import_reports_what_looks_misread_and_where(tmp_path, cli):
    messages = [
        {"role": "tool", "content": "orphan"},
        {"role": "assistant", "tool_calls": [{"id": "c", "name": "f"}]},
        {"role": "user", "content": ""},
        {"role": "user", "content": [{"type": "hologram", "beam": 1}]},
        {"role": "assistant", "content": "{'role': 'assistant', 'content': 'Hi'}"},
    ]
    file = write_json(tmp_path / "a.json", {"id": "s", "messages": messages})
    done, _ = imported(tmp_path, file)
    assert {what: (one.count, one.examples[-1]) for what, one in done.warnings.items()} == {
        "tool results with no call": (1, "s step 0"),
        "calls with no result": (1, "s step 1"),
        "empty steps": (1, "s step 2"),
        "unread payloads, kept as raw text": (2, "s step 4"),
    }
    shown = cli("traces", "import", file, "--output", tmp_path / "other")
    assert "calls with no result: 1 (first in s step 1)" in shown.out


@pytest.mark.parametrize("prompt", ["Weather?", '{"city": "Oslo"}', "[1, 2]"])
def test_a_responses_request_can_give_its_prompt_as_a_string(tmp_path, prompt):
    reply = {"type": "message", "role": "assistant", "content": "Rain"}
    file = write_lines(tmp_path / "a.jsonl", [{"input": prompt, "output": [reply]}])
    (session,) = imported(tmp_path, file)[1].traces.sessions()
    assert said(session) == [("user", prompt), ("assistant", "Rain")]


def test_ollamas_tool_name_is_read_and_not_reported_as_left_out(tmp_path):
    calls = [{"function": {"name": name, "arguments": {}}} for name in "ab"]
    results = [{"role": "tool", "tool_name": name, "content": "ok"} for name in "ba"]
    record = {"messages": [{"role": "assistant", "tool_calls": calls}, *results]}
    done, store = imported(tmp_path, write_lines(tmp_path / "a.jsonl", [record]))
    (session,) = store.traces.sessions()
    assert ([step.tool for step in session.steps[1:]], done.notes) == (["b", "a"], {})
