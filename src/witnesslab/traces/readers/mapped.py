"""Any other format, read through a mapping from native fields to paths in its records.

With `steps` mapped, a record is a session. With `text` alone, a record or table row is one step.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.tables import Row, read_table
from witnesslab.traces.labels.cells import reward_in, steps_in
from witnesslab.traces.readers.additions import ADDABLE
from witnesslab.traces.readers.content import ROLES, decoded, first_of, id_text, known_role, time_of
from witnesslab.traces.readers.discovery import TABLES, suffix_of
from witnesslab.traces.readers.json_records import RawRecord, raw_records
from witnesslab.traces.readers.native import FIELDS, UNNAMED, recorded_from
from witnesslab.traces.readers.paths import error_steps_in, nested_records, step_numbers, value_at
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.shapes import READ_FIELDS, chat_form, is_item, is_message
from witnesslab.traces.store.parts import RecordedRun

_STEP_FIELDS = (
    *("role", "text", "speaker", "reasoning", "calls", "tool", "arguments"),
    *("call_id", "is_error", "time", "observation", "order"),
)
# These say how to read the records, and are no fields of a session.
_SETTINGS = ("records", "error_label")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_GETTERS: dict[str, Callable[[Row, str], Any]] = {
    **dict.fromkeys(["order", "cost"], Row.number),
    **dict.fromkeys(["input_tokens", "output_tokens"], Row.whole),
    **dict.fromkeys(["is_error", "synthetic"], Row.yes_no),
    "reward": reward_in,
    "error_steps": steps_in,
}
# Holds why a cell can't be read, so that its row is rejected along with the rest of its session.
_UNREADABLE = "\0unreadable"

Mapping = dict[str, str]


def mapped_reader(mapping: Mapping) -> Reader:
    def by_session(row: Any, _: Path) -> Iterator[tuple[str, Any]]:
        if (name := id_text(value_at(row, mapping["id"]))) is None:
            raise KeyError(mapping["id"])
        yield name, row

    return Reader(
        lambda _: True,
        partial(_read_session if "steps" in mapping else _read_rows, mapping),
        pieces=None if "steps" in mapping else by_session,
        records=partial(_records, mapping),
    )


def describes_format(mapping: Mapping) -> bool:
    """Whether the mapping says where the steps are. If not, it adds to a recognised format."""
    return "steps" in mapping or "text" in mapping


def check_mapping(mapping: Mapping) -> None:
    names = [*sorted(FIELDS | ADDABLE), *_STEP_FIELDS]
    for name, target in mapping.items():
        if name.startswith("role.") and target not in ROLES:
            raise InputError(f'--map {name}: "{target}" is not system, user, assistant or tool.')
        if not name.startswith(("role.", "entities.")) and name not in names:
            fields = ", ".join([*names, "role.VALUE", "entities.KIND"])
            raise InputError(f'--map has no field "{name}". Choose from: {fields}.')
    if ("step_labels" in mapping) != ("error_label" in mapping):
        raise InputError(
            "--map step_labels=PATH goes with error_label=VALUE, the label that marks an error."
        )
    if {"step_labels", "error_steps"} <= mapping.keys():
        raise InputError("--map step_labels and error_steps both give labels. Give one of them.")
    adds = all(name in ADDABLE or name.startswith("entities.") for name in mapping)
    if not (adds or "steps" in mapping or {"id", "text"} <= mapping.keys()):
        raise InputError(
            "--map needs steps=PATH if a record is a session,"
            " or id=PATH and text=PATH if it is a step."
        )


def _records(mapping: Mapping, path: Path) -> Iterator[RawRecord]:
    fields = _paths(mapping)
    is_flat = {"steps", "records"}.isdisjoint(mapping) and "." not in "".join(fields.values())
    if suffix_of(path) not in TABLES and not (suffix_of(path) == ".parquet" and is_flat):
        nested = mapping.get("records")
        yield from nested_records(nested, path) if nested else raw_records(path)
        return
    uses = Counter(fields.values())
    getters = {
        column: _GETTERS.get(name, Row.text) if uses[column] == 1 else Row.text
        for name, column in fields.items()
    }
    for row in read_table(path, getters):
        cells: dict[str, Any] = {}
        for column in filter(row.has, getters):
            try:
                is_nested = isinstance(row.raw(column), list | dict)
                cells[column] = (Row.raw if is_nested else getters[column])(row, column)
            except (InputError, ValueError) as error:
                cells[_UNREADABLE] = error.cause if isinstance(error, InputError) else str(error)
        yield row.place, msgspec.json.encode(cells).decode()


def _paths(mapping: Mapping) -> Mapping:
    return {
        name: path
        for name, path in mapping.items()
        if not name.startswith("role.") and name not in _SETTINGS
    }


def _require_readable(record: Any) -> None:
    if has(record, _UNREADABLE):
        raise ValueError(record[_UNREADABLE])


def _step(mapping: Mapping, record: Any) -> dict[str, Any]:
    if isinstance(record, str):
        return {"role": "assistant", "text": record}
    _require_readable(record)
    if is_item(record) and "text" not in mapping:
        return dict(record)
    # A message of a known shape keeps its calls and results, unless its text is elsewhere.
    is_known = mapping.get("text", "content") == "content" and is_message(record)
    record = chat_form(record) if is_known else record
    paths = {"role": "role", "text": "text"} | mapping
    step = {name: value_at(record, paths[name]) for name in _STEP_FIELDS if name in paths}
    if step["role"] is None and ("role" in mapping or not step.get("speaker")):
        raise ValueError(
            f'a step has no "{paths["role"]}". Say where its role is with --map role=PATH'
        )
    role = str(step["role"] or step["speaker"]).strip()
    renamed = {name[5:].casefold(): to for name, to in mapping.items() if name.startswith("role.")}
    step["role"] = renamed.get(role.casefold(), role)
    if (flag := step.get("is_error")) is not None:
        if (known := _FLAGS.get(str(flag).strip().lower())) is None:
            raise ValueError(f'"{paths["is_error"]}" is {flag!r}, but it must be true or false')
        step["is_error"] = known
    step["time"], step["calls"] = time_of(step.get("time")), decoded(step.get("calls"))
    step["time"] = step["time"] and step["time"].isoformat()
    if "order" in step:
        if not _NUMBER.fullmatch(str(step["order"]).strip()):
            raise ValueError(f'"{paths["order"]}" is {step["order"]!r}, not a number')
        step["order"] = float(step["order"])
    if step.get("tool") and known_role(step["role"]) != "tool":
        call = {
            "name": step.pop("tool"),
            "arguments": step.get("arguments"),
            "id": step.get("call_id"),
        }
        step["calls"] = [call]
    if is_known and "observation" not in mapping:
        message = {name: value for name, value in record.items() if name in READ_FIELDS}
        return message | {name: x for name, x in step.items() if x is not None and name != "text"}
    return step


def _recorded(
    mapping: Mapping, records: list[Any], steps: list[dict[str, Any]], source: SessionRecords
) -> RecordedRun:
    if steps and not any(
        first_of(step, "text", "calls", "content", "parts", "type") is not None for step in steps
    ):
        raise ValueError(
            f'no step has "{mapping.get("text", "text")}". Say where with --map text=PATH'
        )
    native: dict[str, Any] = {"id": UNNAMED, "entities": {}}
    for name, path in _paths(mapping).items():
        if name == "steps":
            continue
        values = (
            [step.get(name, step.get("content") if name == "text" else None) for step in steps]
            if name in _STEP_FIELDS
            else [value_at(one, path) for one in records]
        )
        given = [value for value in values if value is not None]
        source.note(
            f'sessions with nothing at the mapped path "{path}"',
            not given and name not in ("tool", "arguments"),
        )
        if name.startswith("entities."):
            kind = name.removeprefix("entities.")
            native["entities"][kind] = [
                x for v in given for x in (v if isinstance(v, list) else [v])
            ]
        elif name not in (*_STEP_FIELDS, "step_labels") and (given or name == "id"):
            native[name] = _agreed(path, given)
    if "error_steps" in native:
        path = mapping["error_steps"]
        native["error_steps"] = step_numbers(native["error_steps"], path, len(steps))
    order = sorted(range(len(steps)), key=lambda number: steps[number].get("order", 0))
    ordered = [steps[number] for number in order]
    if path := mapping.get("step_labels", ""):
        each = [value_at(one, path) for one in records]
        labels = each[0] if "steps" in mapping else [each[number] for number in order]
        roles = (known_role(step.get("role") or "") or "assistant" for step in ordered)
        by_agent = [role == "assistant" for role in roles]
        native["error_steps"] = error_steps_in(labels, mapping, by_agent, source)
    native["steps"] = [
        step
        if is_item(step)
        else {k: v for k, v in step.items() if k not in ("order", "arguments")}
        for step in ordered
    ]
    return recorded_from(native, source, first=records[0])


def _agreed(path: str, values: list[Any]) -> Any:
    if not values:
        raise KeyError(path)
    for value in values:
        if str(value).strip() != str(values[0]).strip():
            raise ValueError(
                f'this session\'s rows disagree on "{path}": {values[0]!r} and {value!r}'
            )
    return values[0]


def _read_session(mapping: Mapping, source: SessionRecords) -> Iterator[RecordedRun]:
    _require_readable(record := source.value)
    listed = decoded(value_at(record, mapping["steps"]))
    if not isinstance(listed, list):
        raise ValueError(f'"{mapping["steps"]}" is missing, or is not a list of steps')
    own = {"id": "id"} if value_at(record, "id") is not None else {}
    yield _recorded(own | mapping, [record], [_step(mapping, one) for one in listed], source)


def _read_rows(mapping: Mapping, source: SessionRecords) -> Iterator[RecordedRun]:
    rows = source.each(lambda row: (row, _step(mapping, row)))
    if len(rows) < len(source.records):
        # The steps after a missing one would shift, and labels would point at the wrong ones.
        source.note("sessions with a bad row left out")
        return
    if "order" in mapping:
        # Exports that overlap repeat rows, but so can two results of one turn.
        repeats = len(rows) - len({text for _, text in source.records})
        source.note("rows that repeat another, its order too, kept as steps", repeats)
    yield _recorded(mapping, [row for row, _ in rows], [step for _, step in rows], source)
