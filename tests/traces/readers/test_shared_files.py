"""The public samples, against counts taken from the raw files."""

from collections import Counter

import pytest

from tests.traces.stores import imported
from witnesslab.traces.labels.jobs import add_labels
from witnesslab.traces.labels.trusted import outcomes
from witnesslab.traces.readers.checks import NO_CALL, NO_RESULT


@pytest.fixture
def traces(shared):
    return shared / "data/traces"


def test_every_file_imports_as_the_format_of_its_folder(tmp_path, traces):
    done, store = imported(tmp_path, traces / "formats")
    skipped = {one.file.rpartition("/")[2] for one in done.skipped_files}
    assert skipped == {"LICENSE", "codex_050_legacy.jsonl"}  # which holds only a token count
    assert len(store.manifest.inputs) == len(list(traces.glob("formats/*/*/*.*")))
    for one in store.manifest.inputs:
        assert f"/formats/{one.format}/" in one.path


# Prompts (the system's and the user's), replies, results, calls and tokens.
SAMPLES = {
    "atif/*/openhands*": (4, 2, 1, 2, 300),
    "atif/*/terminus*": (2, 7, 7, 0, 2252 + 160 + 1700 + 3 * 850 + 420 + 40 + 40 + 30),
    "claude_code/*/0a1b*": (1, 1, 0, 1, None),
    "claude_code/*/agent-a0*": (1, 1, 1, 1, None),
    "claude_code/*/small*": (10, 5, 3, 3, 15),  # an eleventh prompt repeats a row and its id
    "claude_code/*/claude_agent*": (1, 1, 0, 0, 617),
    "claude_code/*/claude_session*": (5, 6, 4, 4, 99_629),
    "claude_code/*/agent-atest*": (1, 2, 1, 1, 260),
    "claude_code/*/agent_session*": (1, 2, 1, 1, 380),
    "claude_code/*/clear*": (3, 2, 0, 0, 137),
    "claude_code/*/compaction*": (3, 2, 0, 0, 220),
    "claude_code/*/tool_call*": (1, 2, 1, 1, 690),
    "codex/*/small*": (2, 8, 7, 8, 16_422),
    "codex/*/codex_session*": (3, 7, 5, 5, 27_148),
    "inspect/*/*theory*": (100, 100, 0, 0, 118_086),
    "inspect/*/*websearch*": (1, 1, 0, 0, 620),
    "langfuse/*/agno*": (2, 2, 1, 1, 183 + 888),
    "langfuse/*/koog*": (2, 2, 2, 2, 153 + 187),
    "langfuse/*/langgraph*": (2, 2, 1, 1, 75 + 159),
    "langfuse/*/openai*": (2, 2, 1, 1, 70 + 114),
    "langfuse/*/pydantic*": (5, 4, 3, 4, 338 + 470 + 516 + 200),
    "langfuse/*/vercel*": (1, 1, 1, 1, 147),
    "langsmith/*/*.json": (1, 1, 0, 0, 18),
    "mini_swe_agent/*/*.json": (2, 2, 2, 2, None),
    "openhands/*/basic*": (1, 2, 1, 2, 4621 + 4823),
    "openhands/*/output*": (2, 26, 24, 24, None),
    "otel/agentevals/*.json": (2, 2, 1, 1, 2269 + 2508),
    "otel/evals/openai*": (4, 5, 4, 4, 239 + 243 + 261 + 337 + 342),
    "otel/evals/smolagents*": (2, 2, 2, 2, 6419),
    "swe_agent/*/marshmallow*": (0, 11, 0, 11, None),
    "swe_agent/*/pydicom*": (0, 12, 0, 12, 122_612 + 1369),
    "tau2/*/*.json": (25, 37, 15, 15, 13_193),
    "../tau_bench/*.json": (1690, 2454, 1164, 1164, None),
    "../agentrx/*failed.json": (277, 503, 284, 284, None),
    "../../../faults/ai_sdk_v5*": (1, 1, 1, 1, None),
    "../../../faults/langgraph_js*": (1, 2, 1, 1, None),
    "../../../faults/langgraph_py*": (1, 2, 1, 1, None),
    "../../../faults/phoenix_ui*": (1, 1, 0, 0, 11),
    "../../../faults/hf.parquet": (1, 1, 0, 0, None),
    "../../../faults/same_request*": (100, 100, 0, 0, None),
}
WARNINGS = {
    "atif/*/terminus*": {NO_CALL: 7},  # this agent writes its commands as text
    # These two are rows cut from many logs, with their ids blanked.
    "claude_code/*/small*": {NO_CALL: 1, NO_RESULT: 1},
    "codex/*/small*": {NO_CALL: 1},
}


@pytest.mark.parametrize("pattern", SAMPLES)
def test_each_step_call_and_token_counts_once(tmp_path, traces, pattern):
    done, store = imported(tmp_path, *sorted((traces / "formats").glob(pattern)))
    steps = [step for session in store.traces.sessions() for step in session.steps]
    roles = Counter(step.role for step in steps)
    counts = (roles["system"] + roles["user"], roles["assistant"], roles["tool"])
    assert (*counts, sum(len(step.calls) for step in steps), done.tokens) == SAMPLES[pattern]
    assert {what: one.count for what, one in done.warnings.items()} == WARNINGS.get(pattern, {})


def test_tau2(tmp_path, traces):
    _, store = imported(tmp_path, traces / "formats/tau2")
    assert sorted(outcomes(store).passed.values()) == [False] * 2 + [True] * 8


def test_big_bench_mistake(tmp_path, traces):
    done, store = imported(tmp_path, traces / "big_bench_mistake")
    assert (done.sessions, done.steps) == (2186, 33_306)
    assert [(what, one.count) for what, one in done.warnings.items()] == [("empty steps", 1)]
    assert list(store.labels().steps.values()).count(()) == 478
    assert store.traces.session_table()["workflow"].drop_nulls().n_unique() == 5


def test_tau_bench(tmp_path, traces):
    done, store = imported(tmp_path, traces / "tau_bench")
    sessions = list(store.traces.sessions())
    assert (done.sessions, len({one.task for one in sessions})) == (200, 50)
    assert len({one.entities for one in sessions}) == 34
    assert len(outcomes(store).passed) == 200
    results = [(n, step) for one in sessions for n, step in enumerate(one.steps) if step.tool]
    assert all(step.call_step == number - 1 for number, step in results)


def test_agentrx_labels_count_from_one(tmp_path, traces):
    _, store = imported(tmp_path, traces / "agentrx")
    labels = [traces / "agentrx/tau_ground_truth.json"]
    held = add_labels(store.path, labels, index_base=1, target="decisive")
    assert held.labels["decisive"].imported == 29
