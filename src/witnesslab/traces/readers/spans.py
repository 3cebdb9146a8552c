"""Turns a tree of spans into a session, counting each call's usage once."""

from witnesslab.traces.readers.content import total
from witnesslab.traces.readers.conversation import steps_from
from witnesslab.traces.readers.reader import SessionRecords
from witnesslab.traces.readers.span_tree import NEVER, TraceSpan, innermost
from witnesslab.traces.sessions import Session


def session_from(name: str, found: list[TraceSpan], source: SessionRecords) -> Session:
    by_id = {span.id: span for span in found}
    source.note("spans exported twice, merged", len(found) - len(by_id))
    spans = sorted(by_id.values(), key=lambda span: span.start or NEVER)
    used = innermost(spans, lambda span: _tokens(span) > 0)
    if used and all(span.kind != "other" for span in used):
        calls = innermost(spans, lambda span: span.kind == "model")
        silent = max(0, len(calls) - sum(span.kind == "model" for span in used))
        source.note("model calls with no recorded usage left out of a token total", silent)
    used = list({span.response_id or span.id: span for span in used}.values())
    repeats = sum(_tokens(span) > 0 for span in spans) - len(used)
    source.note("spans that repeat another's token usage, merged", repeats)
    roots = [span for span in spans if span.parent not in by_id]
    if len(roots) == 1 and roots[0].kind == "other":
        source.compare("token", sum(map(_tokens, used)), _tokens(roots[0]))
    named = [span for span in used + spans if span.model and span.kind != "embedding"]
    return Session(
        id=name,
        steps=tuple(steps_from(spans, source)),
        model=min(named, key=lambda span: span.kind != "model").model if named else None,
        started=spans[0].start if spans else None,
        ended=max((span.end for span in spans if span.end), default=None),
        input_tokens=total(span.input_tokens for span in used),
        output_tokens=total(span.output_tokens for span in used),
        cost=total(span.cost for span in innermost(spans, lambda span: bool(span.cost))),
    )


def _tokens(span: TraceSpan) -> int:
    return (span.input_tokens or 0) + (span.output_tokens or 0)
