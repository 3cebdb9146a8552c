"""OpenTelemetry spans in OTLP JSON, Tempo, Jaeger or a plain list. A trace is a session."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from witnesslab.traces.readers import otel_attributes as meaning
from witnesslab.traces.readers.content import first_of, id_text
from witnesslab.traces.readers.otel_attributes import Attributes
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.spans import TraceSpan, session_from
from witnesslab.traces.sessions import Entity
from witnesslab.traces.store.parts import RecordedRun

_ENVELOPES = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans"),
    *("instrumentationLibrarySpans", "spans", "data", "traces", "trace"),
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
    return first_of(context, "spanId", "span_id", "spanID")


def _trace_id(span: dict[str, Any]) -> str:
    name = id_text(first_of(span.get("context") or span, "traceId", "trace_id", "traceID"))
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
    given = first_of(holder or {}, "attributes", "tags", "fields", "values") or {}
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
    own = _attributes(raw)
    for name, body in events:
        own = body | own if name.startswith(("gen_ai.client.", "gen_ai.content.")) else own
    kind = meaning.kind_of(own)
    start = first_of(raw, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime")
    end = first_of(raw, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
    parents = [reference.get("spanID") for reference in raw.get("references") or ()]
    status = raw.get("status") or {}
    code = str(first_of(status, "code", "status_code") if isinstance(status, dict) else status)
    failed = (
        code.upper().endswith(("2", "ERROR")) or "error.type" in own or own.get("error") is True
    )
    name = first_of(own, "gen_ai.tool.name", "tool.name") or first_of(raw, "name", "operationName")
    span = TraceSpan(
        id=_span_id(raw),
        parent=first_of(raw, "parentSpanId", "parent_span_id", "parent_id")
        or next(iter(parents), None),
        kind=kind,
        name=str(name).removeprefix("execute_tool "),
        start=source.time(start),
        end=source.time(start + raw["duration"] if end is None and "duration" in raw else end),
        input=(meaning.prompt_of if kind == "model" else meaning.input_of)(own, events),
        output=(meaning.reply_of if kind == "model" else meaning.output_of)(own, events),
        # A span's status is OK whenever nothing was raised, even if the tool returned an error.
        failed=failed or None,
        call_id=first_of(own, "gen_ai.tool.call.id", "tool_call.id", "tool.id"),
        response_id=own.get("gen_ai.response.id"),
        model=first_of(own, "gen_ai.response.model", "gen_ai.request.model", "llm.model_name"),
        agent=first_of(own, "gen_ai.agent.name", "agent.name"),
        input_tokens=meaning.tokens_of(own, "input"),
        output_tokens=meaning.tokens_of(own, "output"),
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
    user = id_text(shared.get("user.id"))
    yield RecordedRun(
        replace(
            session,
            run=id_text(first_of(shared, "gen_ai.conversation.id", "session.id")),
            harness=None if harness.startswith("unknown_service") else harness,
            version=id_text(service.get("service.version")),
            entities=(Entity("user", user),) if user else (),
        )
    )


READER = Reader(lambda record: any(map(_trace_id, _spans_in(record))), _read, pieces=_pieces)
