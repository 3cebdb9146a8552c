"""Langfuse exports: traces with their observations, or observations alone. A trace is a session."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from witnesslab.traces.readers.content import decoded, first_of, id_text
from witnesslab.traces.readers.json_records import parse
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.spans import TraceSpan, messages_in, session_from
from witnesslab.traces.sessions import Entity
from witnesslab.traces.store.parts import RecordedRun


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


def _unwrapped(value: Any) -> Any:
    """Exports write a string as JSON, sometimes twice over."""
    while isinstance(value, str) and len(value) > 1 and value[0] == value[-1] == '"':
        try:
            value = parse(value)
        except ValueError:
            break
    return value


def _span(row: dict[str, Any], source: SessionRecords) -> TraceSpan:
    given, made = _unwrapped(row.get("input")), _unwrapped(row.get("output"))
    usage = first_of(row, "usageDetails", "usage_details") or row.get("usage") or {}
    # Cached and reasoning tokens have keys of their own, and the total covers them all.
    received = sum(count or 0 for name, count in usage.items() if name.startswith("output"))
    sent = sum(count or 0 for name, count in usage.items() if name.startswith("input"))
    is_model, is_tool = row["type"] == "GENERATION", row["type"] == "TOOL"
    # OpenAI's Responses API echoes the system prompt in its response.
    system = response.get("instructions") if isinstance(response := decoded(made), dict) else None
    return TraceSpan(
        id=row["id"],
        parent=first_of(row, "parentObservationId", "parent_observation_id"),
        kind="model" if is_model else "tool" if is_tool else "other",
        name=(row.get("name") or "tool")
        .removeprefix("running tool: ")
        .removeprefix("execute_tool "),
        start=source.time(first_of(row, "startTime", "start_time")),
        end=source.time(first_of(row, "endTime", "end_time")),
        input=messages_in(system, "system") + messages_in(given, "user") if is_model else given,
        output=messages_in(made, "assistant") if is_model else made,
        failed=row.get("level") == "ERROR" or None,
        model=row.get("model"),
        input_tokens=usage["total"] - received if usage.get("total") else sent,
        output_tokens=received,
        cost=float(first_of(row, "totalCost", "calculatedTotalCost", "total_cost") or 0),
    )


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    trace: dict[str, Any] = {}
    spans = []

    def add(row: dict[str, Any]) -> None:
        if _is_observation(row):
            spans.append(_span(row, source))
            trace.setdefault("id", first_of(row, "traceId", "trace_id"))
        else:
            trace.update(row)

    source.each(add)
    if not spans:
        spans.append(_span(trace | {"type": "SPAN", "startTime": trace.get("timestamp")}, source))
    scores = trace.get("scores") or []
    source.note("Langfuse scores kept with the keys, not as test events", len(scores))
    user = id_text(first_of(trace, "userId", "user_id"))
    session = replace(
        session_from(trace["id"], spans, source),
        run=id_text(first_of(trace, "sessionId", "session_id")),
        version=id_text(first_of(trace, "release", "version")),
        entities=(Entity("user", user),) if user else (),
    )
    yield RecordedRun(session, {"scores": scores} if scores else None)


def _recognises(record: Any) -> bool:
    if has(record, "data"):
        return any(map(_recognises, record["data"][:1]))
    is_trace = has(record, "trace") or has(record, "id", "timestamp")
    return (is_trace and has(record, "observations")) or (
        _is_observation(record) and record["type"].isupper()
    )


READER = Reader(_recognises, _read, pieces=_pieces)
