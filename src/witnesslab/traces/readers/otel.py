"""OpenTelemetry spans from OTLP JSON, Tempo, Jaeger, Phoenix or a list. A trace is a session."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from witnesslab.traces.readers import otel_attributes as meaning
from witnesslab.traces.readers.content import decoded, first_of, id_text
from witnesslab.traces.readers.ids import with_ids
from witnesslab.traces.readers.otel_attributes import Attributes
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.span_tree import TraceSpan
from witnesslab.traces.readers.spans import session_from
from witnesslab.traces.store.parts import RecordedRun

_ENVELOPES = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans"),
    *("instrumentationLibrarySpans", "spans", "data", "traces", "trace"),
)
_METADATA = (
    *("ai.telemetry.metadata.", "traceloop.association.properties.", "metadata."),
    *("langsmith.metadata.", "langfuse.trace.metadata."),
)


def _spans_in(value: Any, resource: Any = None) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _spans_in(item, resource)
    elif isinstance(value, dict) and _span_id(value):
        yield value if resource is None else {"resource": resource} | value
    elif isinstance(value, dict):
        for name in _ENVELOPES:
            yield from _spans_in(value.get(name), value.get("resource", resource))


def _span_id(span: dict[str, Any]) -> Any:
    context = span["context"] if isinstance(span.get("context"), dict) else span
    return first_of(context, "spanId", "span_id", "spanID", "context.span_id")


def _trace_id(span: dict[str, Any]) -> str:
    names = ("traceId", "trace_id", "traceID", "context.trace_id")
    name = id_text(first_of(span.get("context") or span, *names))
    if name is None:
        raise KeyError("traceId")
    # OTLP asks for hexadecimal, but protobuf's own JSON printer writes base64.
    return base64.b64decode(name).hex() if name.endswith("==") else name.removeprefix("0x")


def _pieces(record: Any, _: Path) -> Iterator[tuple[str, Any]]:
    spans = list(_spans_in(record))
    if not spans and not any(has(record, name) for name in _ENVELOPES):
        raise ValueError("this record holds no spans")
    return ((_trace_id(span), span) for span in spans)


def _attributes(holder: Any) -> Attributes:
    given = decoded(first_of(holder or {}, "attributes", "tags", "fields", "values")) or {}
    if isinstance(given, dict):
        return given
    return {pair["key"]: _plain(pair.get("value")) for pair in given}


def _plain(value: Any) -> Any:
    """The value inside OTLP's `{"intValue": "3"}`."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if kind.startswith("array"):
        return [_plain(item) for item in (inner or {}).get("values", ())]
    return _attributes(inner) if kind.startswith("kvlist") else inner


def _span(raw: dict[str, Any], source: SessionRecords) -> tuple[TraceSpan, Attributes]:
    listed = first_of(raw, "events", "span_events") or ()
    events = [(first_of(one, "name", "event_name") or "", _attributes(one)) for one in listed]
    # Phoenix keeps the kind beside the attributes, and its tables give each attribute a column.
    own = _attributes(raw) or {
        name.removeprefix("attributes."): value
        for name, value in raw.items()
        if name.startswith("attributes.") and value is not None
    }
    own = meaning.flattened(own)
    beside = first_of(raw, "span_kind", "spanKind")
    if str(beside).upper() in ("LLM", "TOOL", "EMBEDDING", "CHAIN", "AGENT", "RETRIEVER"):
        own = {"openinference.span.kind": beside} | own
    for name, body in events:
        own = body | own if name.startswith(("gen_ai.client.", "gen_ai.content.")) else own
    kind = meaning.kind_of(own)
    start = first_of(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
    end = first_of(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
    parents = [reference.get("spanID") for reference in raw.get("references") or ()]
    status = first_of(raw, "status", "status_code") or {}
    code = str(first_of(status, "code", "status_code") if isinstance(status, dict) else status)
    failed = (
        code.upper().endswith(("2", "ERROR")) or "error.type" in own or own.get("error") is True
    )
    name = meaning.tool_of(own) or first_of(raw, "name", "operationName")
    sent, received = meaning.usage_of(own)
    given = (meaning.prompt_of if kind == "model" else meaning.input_of)(own, events)
    made = (
        meaning.reply_of(own, events, given) if kind == "model" else meaning.output_of(own, events)
    )
    span = TraceSpan(
        id=_span_id(raw),
        parent=first_of(raw, "parentSpanId", "parent_span_id", "parent_id")
        or next(iter(parents), None),
        kind=kind,
        name=str(name).removeprefix("execute_tool "),
        start=source.time(start),
        end=source.time(start + raw["duration"] if end is None and "duration" in raw else end),
        input=given,
        output=made,
        # A span's status is OK whenever nothing was raised, even if the tool returned an error.
        failed=failed or None,
        error=status.get("message") if isinstance(status, dict) else raw.get("status_message"),
        call_id=meaning.call_id_of(own),
        response_id=own.get("gen_ai.response.id"),
        model=meaning.model_of(own),
        agent=first_of(own, "gen_ai.agent.name", "agent.name"),
        input_tokens=sent,
        output_tokens=received,
        cost=own.get("llm.cost.total"),
    )
    return span, _attributes(raw.get("resource")) | own


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    found = source.each(lambda raw: _span(raw, source))
    session = session_from(_trace_id(source.value), [span for span, _ in found], source)
    if not session.steps and session.input_tokens is None:
        source.note("OpenTelemetry traces with no model or tool span left out")
        return
    # The spans of model calls have the last word, since a trace can cross several services.
    shared: Attributes = {}
    for _, attributes in sorted(found, key=lambda pair: pair[0].kind == "model"):
        shared |= attributes
    service = next((own for span, own in found if span.kind == "model"), shared)
    harness = id_text(service.get("service.name")) or "unknown_service"
    named = None if harness.startswith("unknown_service") else harness
    session = replace(session, harness=named, version=id_text(service.get("service.version")))
    # Tracers put an application's own metadata under prefixes of their own.
    metadata = {
        name.rpartition(".")[2]: shared[name] for name in shared if name.startswith(_METADATA)
    }
    yield RecordedRun(with_ids(session, shared, metadata))


READER = Reader(lambda record: any(map(_trace_id, _spans_in(record))), _read, pieces=_pieces)
