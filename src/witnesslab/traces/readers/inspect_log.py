"""Inspect logs, as `.eval` archives or JSON. Each sample in each epoch is a session."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from witnesslab.traces.labels.kinds import reward_event
from witnesslab.traces.readers.content import text_of, total
from witnesslab.traces.readers.inspect_archive import archived_samples
from witnesslab.traces.readers.json_records import (
    RawRecord,
    raw_records,
)
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.sessions import Session
from witnesslab.traces.store.parts import RecordedRun

_ATTACHMENT = re.compile(r"(?:attachment|tc)://(\w+)")
_GRADES = {"C": 1.0, "I": 0.0, "N": 0.0, "P": 0.5}
_EXACT_SCORERS = ("match", "includes", "exact", "pattern", "answer", "choice", "f1")


def _records(path: Path) -> Iterator[RawRecord]:
    return archived_samples(path) if path.suffix.lower() == ".eval" else raw_records(path)


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    log = source.value
    for sample in log.get("samples") or ():
        source.within = sample
        yield _recorded(log["eval"], sample, source)


def _recorded(spec: dict[str, Any], sample: dict[str, Any], source: SessionRecords) -> RecordedRun:
    builder, attachments = StepBuilder(source.unread), sample.get("attachments") or {}
    for message in sample["messages"]:
        if isinstance(error := message.get("error"), dict):
            message = message | {"error": error.get("message") or error}
        builder.add_message(_resolved(message, attachments))
    usage = list((sample.get("model_usage") or {}).values())
    task = f"{spec['task']}/{sample['id']}"
    session = Session(
        id=f"{task}/{sample.get('epoch', 1)}/{spec.get('eval_id') or spec['task_id']}",
        steps=tuple(builder.steps),
        task=task,
        workflow=spec["task"],
        harness="inspect",
        version=(spec.get("packages") or {}).get("inspect_ai"),
        model=spec.get("model"),
        started=source.time(sample.get("started_at") or spec.get("created")),
        ended=source.time(sample.get("completed_at")),
        input_tokens=total(used["total_tokens"] - used["output_tokens"] for used in usage),
        output_tokens=total(used["output_tokens"] for used in usage),
        cost=total(used.get("total_cost") for used in usage),
        source_id=str(sample["id"]),
    )
    scores = sample.get("scores") or {}
    events = []
    for name, score in scores.items():
        value = score.get("value")
        reward = _GRADES.get(value) if isinstance(value, str) else value
        if isinstance(reward, int | float) and _is_checked_by_program(name, sample):
            events.append(reward_event(session.id, float(reward), "inspect", name))
        else:
            source.note(
                "Inspect scores that are model-graded or not numbers kept out of test events"
            )
    key = {"target": sample.get("target"), "scores": scores, "metadata": sample.get("metadata")}
    return RecordedRun(session, _resolved(key, attachments), events=tuple(events))


def _is_checked_by_program(scorer: str, sample: dict[str, Any]) -> bool:
    """A custom scorer is trusted only if the log shows its run, with no model call in it."""
    if scorer in _EXACT_SCORERS:
        return True
    running, seen = None, False
    for event in sample.get("events") or ():
        if event.get("type") == "scorer" and event.get("action", "begin") == "begin":
            running = event.get("name")
            seen |= running == scorer
        elif event.get("event") == "model" and running == scorer:
            return False
    return seen and not scorer.startswith("model_graded")


def _resolved(value: Any, attachments: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {name: _resolved(item, attachments) for name, item in value.items()}
    if isinstance(value, list):
        return [_resolved(item, attachments) for item in value]
    found = isinstance(value, str) and _ATTACHMENT.fullmatch(value)
    return text_of(attachments.get(found[1], value)) if found else value


READER = Reader(lambda record: has(record, "eval", "status"), _read, records=_records)
