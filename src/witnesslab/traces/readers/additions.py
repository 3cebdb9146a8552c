"""`--map` over a recognised format: ids, labels and rewards that its reader doesn't look for."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from witnesslab.traces.readers.json_records import parse
from witnesslab.traces.readers.native import FIELDS, recorded_from
from witnesslab.traces.readers.paths import error_steps_in, nested_records, step_numbers, value_at
from witnesslab.traces.readers.reader import MISFITS, Reader, SessionRecords
from witnesslab.traces.store.parts import RecordedRun

# No text can be added, so that no path can carry an answer key into what arms read.
ADDABLE = FIELDS - {"steps", "input"} | {"records", "step_labels", "error_label"}
_SETTINGS = ("records", "error_label")  # these are no paths inside a record


def with_additions(reader: Reader, mapping: Mapping[str, str]) -> Reader:
    paths = (path for name, path in mapping.items() if name not in _SETTINGS)
    fields = {"_key"}.union(*({path, *path.split(".")} for path in paths))

    def read(source: SessionRecords) -> Iterator[RecordedRun]:
        records, source.mapped = _readable(source), fields
        for recorded in reader.read(source):
            yield _amended(recorded, mapping, [source.within, *records], source)

    if "records" in mapping:
        reader = dataclasses.replace(reader, records=partial(nested_records, mapping["records"]))
    return dataclasses.replace(reader, read=read)


def _readable(source: SessionRecords) -> list[Any]:
    records = []
    for _, text in source.records:
        try:
            records.append(parse(text))
        except MISFITS:
            continue  # the format's own reader rejects it
    return records


def _amended(
    recorded: RecordedRun, mapping: Mapping[str, str], records: list[Any], source: SessionRecords
) -> RecordedRun:
    session = recorded.session
    found: dict[str, Any] = {}
    for name, path in mapping.items():
        if name not in _SETTINGS:
            values = (value_at(record, path) for record in records)
            value = next((one for one in values if one is not None), None)
            source.note(f'sessions with nothing at the mapped path "{path}"', value is None)
            found |= {} if value is None else {name: value}
    # Labels count the file's messages, of which one can be several steps.
    positions = source.positions or range(len(session.steps))
    if "error_steps" in found:
        path = mapping["error_steps"]
        found["error_steps"] = step_numbers(found["error_steps"], path, len(positions))
    if "step_labels" in found:
        by_agent = [session.steps[step].role == "assistant" for step in positions]
        found["error_steps"] = error_steps_in(found.pop("step_labels"), mapping, by_agent, source)
    kinds = [name for name in found if name.startswith("entities.")]
    if kinds:
        found["entities"] = {name.removeprefix("entities."): found.pop(name) for name in kinds}
    # The values are read as a native record's are, with a blank for each step.
    blank = {"id": session.id, "steps": [""] * len(positions)}
    added = recorded_from(blank | found, SessionRecords(source.file, []))
    changes = {name: getattr(added.session, name) for name in found if hasattr(session, name)}
    changes["entities"] = tuple(sorted({*session.entities, *added.session.entities}))
    session = replace(session, **changes)
    labels = [
        replace(label, steps=tuple(sorted({positions[step] for step in label.steps})))
        for label in added.labels
    ]
    return replace(
        recorded,
        session=session,
        key=recorded.key if added.key is None else added.key,
        labels=tuple(replace(one, session=session.id) for one in labels or recorded.labels),
        events=tuple(replace(one, session=session.id) for one in added.events or recorded.events),
    )
