"""Langfuse exports: traces with their observations, or observations alone. A trace is a session."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from witnesslab.traces.readers import otel_attributes as meaning
from witnesslab.traces.readers.content import decoded, first_of, id_text
from witnesslab.traces.readers.ids import with_ids
from witnesslab.traces.readers.payloads import (
    messages_in,
    prompt_in,
    reply_in,
    unpacked,
    with_system,
)
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.span_tree import SpanKind, TraceSpan, is_text_only, model_kind
from witnesslab.traces.readers.spans import session_from
from witnesslab.traces.readers.usage import Tokens, tokens_in, tokens_of
from witnesslab.traces.store.parts import RecordedRun

_OLD_COUNTS = ("promptTokens", "completionTokens", "totalTokens")


def _is_observation(record: Any) -> bool:
    return has(record, "id", "type") and (
        has(record, "traceId", "startTime") or has(record, "trace_id", "start_time")
    )


def _pieces(record: Any, file: Path) -> Iterator[tuple[str, Any]]:
    if has(record, "data"):
        for item in record["data"]:
            yield from _pieces(item, file)
    elif _is_observation(record):
        yield first_of(record, "traceId", "trace_id"), record
    else:
        trace = record.get("trace", record)
        yield trace["id"], {name: value for name, value in trace.items() if name != "observations"}
        for observation in record.get("observations") or trace.get("observations") or ():
            if isinstance(observation, dict):  # a list of traces names them by id only
                yield trace["id"], {"traceId": trace["id"]} | observation


def _attributes(row: dict[str, Any]) -> dict[str, Any]:
    """What an observation that came through OpenTelemetry keeps of its span."""
    metadata = row.get("metadata")
    attributes = decoded(metadata.get("attributes")) if isinstance(metadata, dict) else None
    return attributes if isinstance(attributes, dict) else {}


def _kind(row: dict[str, Any], model: Any, attributes: dict[str, Any]) -> SpanKind:
    if row["type"] in ("TOOL", "EMBEDDING"):
        return "tool" if row["type"] == "TOOL" else "embedding"
    if meaning.kind_of(attributes) == "tool":
        return "tool"
    return model_kind(model) if row["type"] == "GENERATION" else "other"


def _usage(row: dict[str, Any]) -> Tokens:
    if usage := decoded(first_of(row, "usageDetails", "usage_details")):
        return tokens_of(usage)
    # The older fields hold 0 for a count that wasn't recorded, and can count other units.
    usage = decoded(row.get("usage")) or {name: row.get(name) for name in _OLD_COUNTS}
    if (usage.get("unit") or "TOKENS") != "TOKENS":
        return None, None
    return tokens_of({name: count for name, count in usage.items() if count})


def _span(row: dict[str, Any], source: SessionRecords) -> TraceSpan:
    given, made, attributes = row.get("input"), row.get("output"), _attributes(row)
    model = first_of(row, "model", "providedModelName", "provided_model_name") or None
    kind, tokens = _kind(row, model, attributes), _usage(row)
    if kind == "model":
        response = unpacked(made)
        tokens = tokens if any(tokens) else tokens_in(response)
        given = prompt_in(given, response) or meaning.prompt_of(attributes, [])
        given = with_system(attributes.get("gen_ai.system_instructions"), given)
        made = reply_in(made, given) or meaning.reply_of(attributes, [], given)
        # Of an AI SDK reply that has both text and calls, Langfuse can keep only the text.
        if "ai.response.toolCalls" in attributes and all(map(is_text_only, made)):
            made = made + messages_in(attributes["ai.response.toolCalls"], "assistant")
    elif kind == "tool":
        given = meaning.input_of(attributes, []) if given is None else given
        made = meaning.output_of(attributes, []) if made is None else made
    name = (kind == "tool" and meaning.tool_of(attributes)) or row.get("name") or "tool"
    return TraceSpan(
        id=row["id"],
        parent=first_of(row, "parentObservationId", "parent_observation_id"),
        kind=kind,
        name=name.removeprefix("running tool: ").removeprefix("execute_tool "),
        start=source.time(first_of(row, "startTime", "start_time")),
        end=source.time(first_of(row, "endTime", "end_time")),
        input=given,
        output=made,
        failed=row.get("level") == "ERROR" or None,
        error=first_of(row, "statusMessage", "status_message"),
        call_id=meaning.call_id_of(attributes),
        model=model,
        input_tokens=tokens[0],
        output_tokens=tokens[1],
        cost=float(first_of(row, "totalCost", "calculatedTotalCost", "total_cost") or 0),
    )


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    trace: dict[str, Any] = {}
    rows, spans = [], []

    def add(row: dict[str, Any]) -> None:
        if _is_observation(row):
            row["metadata"] = unpacked(row.get("metadata"))
            spans.append(_span(row, source))
            rows.append(row)
            trace.setdefault("id", first_of(row, "traceId", "trace_id"))
        else:
            trace.update(row)

    source.each(add)
    if not any(span.input or span.output for span in spans):
        own = {"type": "SPAN", "startTime": trace.get("timestamp"), "id": f"trace {trace['id']}"}
        spans.append(_span({name: trace.get(name) for name in ("input", "output")} | own, source))
    scores = trace.get("scores") or []
    source.note("Langfuse scores kept with the keys, not as test events", len(scores))
    # Newer exports have no row for the trace, and keep its ids on each observation.
    session = with_ids(session_from(trace["id"], spans, source), trace, *rows)
    version = next((one["version"] for one in (trace, *rows) if one.get("version")), None)
    source.compare("cost", session.cost, float(first_of(trace, "totalCost", "total_cost") or 0))
    session = replace(session, version=session.version or id_text(version))
    yield RecordedRun(session, {"scores": scores} if scores else None)


def _recognises(record: Any) -> bool:
    if has(record, "data"):
        return any(map(_recognises, record["data"][:1]))
    is_trace = has(record, "trace") or has(record, "id", "timestamp")
    return (is_trace and has(record, "observations")) or (
        _is_observation(record) and record["type"].isupper()
    )


READER = Reader(_recognises, _read, pieces=_pieces)
