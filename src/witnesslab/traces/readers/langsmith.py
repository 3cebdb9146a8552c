"""LangSmith runs: exported, nested, or as the SDK posts and patches them. A trace is a session."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from witnesslab.records.tables.columns import folded
from witnesslab.traces.readers.content import decoded, first_of
from witnesslab.traces.readers.ids import with_ids
from witnesslab.traces.readers.payloads import prompt_in, reply_in
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.span_tree import SpanKind, TraceSpan, model_kind
from witnesslab.traces.readers.spans import session_from
from witnesslab.traces.readers.usage import tokens_in, tokens_of
from witnesslab.traces.store.parts import RecordedRun

_LISTS = ("post", "patch", "runs")
_KINDS: dict[str, SpanKind] = {"llm": "model", "tool": "tool", "embedding": "embedding"}
_COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens")

Run = dict[str, Any]


def _runs_in(record: Run, above: Run | None = None) -> Iterator[Run]:
    if above is None and any(name in record for name in _LISTS):
        for name in _LISTS:
            for run in record.get(name) or ():
                yield from _runs_in(run)
        return
    # A dotted order lists the run's ancestors and then itself, each as a time, "Z" and an id.
    line = [part.partition("Z")[2] for part in (record.get("dotted_order") or "").split(".")]
    run = {name: value for name, value in record.items() if value is not None}
    children = run.pop("child_runs", ())
    run["id"] = run.get("id") or line[-1] or record["id"]
    if parent := above["id"] if above else line[-2] if len(line) > 1 else None:
        run.setdefault("parent_run_id", parent)
    root = line[0] or (above or {}).get("trace_id") or first_of(run, "parent_run_id", "id")
    run.setdefault("trace_id", root)
    yield run
    for child in children:
        yield from _runs_in(child, run)


def _pieces(record: Any, _: Path) -> Iterator[tuple[str, Any]]:
    return ((run["trace_id"], run) for run in _runs_in(record))


def _metadata(run: Run) -> dict[str, Any]:
    return (decoded(run.get("extra")) or {}).get("metadata") or {}


def _bare(value: Any, name: str) -> Any:
    """Inputs and outputs must be objects, so the SDK wraps anything else."""
    return value[name] if isinstance(value, dict) and value.keys() == {name} else value


def _span(run: Run, source: SessionRecords) -> TraceSpan:
    given, made, metadata = decoded(run.get("inputs")), decoded(run.get("outputs")), _metadata(run)
    model = metadata.get("ls_model_name") or (given.get("model") if has(given, "model") else None)
    kind = _KINDS.get(folded(str(run.get("run_type"))), "other")
    kind = model_kind(model) if kind == "model" else kind
    given, made = _bare(given, "input"), _bare(_bare(made, "output"), "outputs")
    tokens = tokens_of({name: run.get(name) for name in _COUNTS})
    if kind == "model" and not any(tokens):
        tokens = tokens_in([made]) if any(tokens_in([made])) else tokens_in(metadata)
    if kind == "model":
        given = prompt_in(given, made)
        made = reply_in(made, given)
    return TraceSpan(
        id=run["id"],
        parent=run.get("parent_run_id"),
        kind=kind,
        name=run.get("name") or "tool",
        start=source.time(run.get("start_time")),
        end=source.time(run.get("end_time")),
        input=given,
        output=made,
        failed=bool(run.get("error")) or None,
        error=run.get("error"),
        model=model if kind == "model" else None,
        input_tokens=tokens[0],
        output_tokens=tokens[1],
        cost=float(run.get("total_cost") or 0),
    )


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    merged: dict[str, Run] = defaultdict(dict)
    # A patch can reach a log before its post, whose empty outputs must not replace it.
    for piece in source.each(lambda run: run):
        run = merged[piece["id"]]
        run |= {name: value for name, value in piece.items() if value or name not in run}
    source.note("LangSmith patches joined to their run", len(source.records) - len(merged))
    runs = sorted(merged.values(), key=lambda run: "parent_run_id" in run)
    session = session_from(runs[0]["trace_id"], [_span(run, source) for run in runs], source)
    # A run's own `session_id` is its project's. The conversation is in its metadata.
    example = {"reference_example_id": runs[0].get("reference_example_id")}
    feedback = runs[0].get("feedback_stats")
    yield RecordedRun(
        with_ids(session, example, *map(_metadata, runs)),
        {"feedback": feedback} if feedback else None,
    )


def _recognises(record: Any) -> bool:
    if has(record, "run_type", "id") or has(record, "dotted_order", "trace_id"):
        return True
    return any(_recognises(record[name][0]) for name in _LISTS if record.get(name))


READER = Reader(_recognises, _read, pieces=_pieces)
