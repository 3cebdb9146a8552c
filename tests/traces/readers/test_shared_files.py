"""The public samples, against the counts that their README gives or that their sources record."""

from pathlib import Path

import pytest

from tests.traces.stores import imported
from witnesslab.records.plugins import plugin_names
from witnesslab.traces.labels.jobs import add_labels
from witnesslab.traces.labels.trusted import outcomes


@pytest.fixture
def traces(shared):
    return shared / "data/traces"


def test_every_file_imports_as_the_format_of_its_folder(tmp_path, traces):
    folders = [traces / "formats" / name for name in plugin_names("reader")]
    done, store = imported(tmp_path, *filter(Path.is_dir, folders))
    assert {one.file.rpartition("/")[2] for one in done.skipped_files} == {"LICENSE"}
    files = [path for folder in folders for path in folder.rglob("*.*") if path.is_file()]
    assert len(store.manifest.inputs) == len(files)
    for one in store.manifest.inputs:
        assert f"/formats/{one.format}/" in one.path


@pytest.mark.parametrize(
    ("pattern", "replies", "tokens"),
    [
        ("claude_code/agtrace/claude_session.jsonl", 6, 99_629),
        ("codex/agtrace/codex_session.jsonl", 7, 27_148),
        ("otel/agentevals/*.json", 2, 2269 + 2508),
        ("otel/evals/smolagents*", 2, 6419),
        ("otel/evals/openai*", 5, 239 + 243 + 261 + 337 + 342),
        ("atif/*/terminus*", 7, 2252 + 160 + 1700 + 3 * 850 + 420 + 40 + 40 + 30),
        ("swe_agent/*/pydicom*", 12, 122_612 + 1369),
        ("swe_agent/*/marshmallow*", 11, None),
        ("mini_swe_agent/*/*.json", 2, None),
        ("inspect/*/*theory*", 100, 118_086),
        ("langfuse/*/openai*", 2, 70 + 114),
        ("langfuse/*/pydantic*", 4, 338 + 470 + 516 + 200),
    ],
)
def test_each_reply_and_token_counts_once(tmp_path, traces, pattern, replies, tokens):
    done, store = imported(tmp_path, *sorted((traces / "formats").glob(pattern)))
    roles = store.traces.step_table().collect()["role"].to_list()
    assert (roles.count("assistant"), done.tokens) == (replies, tokens)


def test_big_bench_mistake(tmp_path, traces):
    done, store = imported(tmp_path, traces / "big_bench_mistake")
    assert (done.sessions, done.steps) == (2186, 33_306)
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
