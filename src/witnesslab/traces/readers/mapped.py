"""Any other format, read through a mapping from native fields to paths in its records.

With `steps` mapped, a record is a session. Without it, a record or table row is one step.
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
from witnesslab.traces.readers.content import ROLES, decoded, id_text, known_role, time_of
from witnesslab.traces.readers.discovery import TABLES, suffix_of
from witnesslab.traces.readers.json_records import RawRecord, raw_records
from witnesslab.traces.readers.native import FIELDS, UNNAMED, recorded_from
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.store.parts import RecordedRun

_STEP_FIELDS = (
    *("role", "text", "speaker", "reasoning", "calls", "tool", "arguments"),
    *("call_id", "is_error", "time", "observation", "order"),
)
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
        if (name := id_text(_at(row, mapping["id"]))) is None:
            raise KeyError(mapping["id"])
        yield name, row

    return Reader(
        lambda _: True,
        partial(_read_session if "steps" in mapping else _read_rows, mapping),
        pieces=None if "steps" in mapping else by_session,
        records=partial(_records, mapping),
    )


def check_mapping(mapping: Mapping) -> None:
    for name, target in mapping.items():
        if name.startswith("role.") and target not in ROLES:
            raise InputError(f'--map {name}: "{target}" is not system, user, assistant or tool.')
        if not name.startswith(("role.", "entities.")) and name not in {*FIELDS, *_STEP_FIELDS}:
            fields = ", ".join([*sorted(FIELDS), *_STEP_FIELDS, "role.VALUE", "entities.KIND"])
            raise InputError(f'--map has no field "{name}". Choose from: {fields}.')
    if "steps" not in mapping and not {"id", "text"} <= mapping.keys():
        raise InputError(
            "--map needs steps=PATH if a record is a session,"
            " or id=PATH and text=PATH if it is a step."
        )


def _records(mapping: Mapping, path: Path) -> Iterator[RawRecord]:
    if suffix_of(path) not in TABLES:
        yield from raw_records(path)
        return
    fields = {name: column for name, column in mapping.items() if not name.startswith("role.")}
    uses = Counter(fields.values())
    getters = {
        column: _GETTERS.get(name, Row.text) if uses[column] == 1 else Row.text
        for name, column in fields.items()
    }
    for row in read_table(path, getters):
        cells: dict[str, Any] = {}
        for column in filter(row.has, getters):
            try:
                cells[column] = getters[column](row, column)
            except (InputError, ValueError) as error:
                cells[_UNREADABLE] = error.cause if isinstance(error, InputError) else str(error)
        yield row.place, msgspec.json.encode(cells).decode()


def _at(value: Any, path: str) -> Any:
    """The value at a dotted path, in which a number indexes a list. None if there is none."""
    if isinstance(value, dict) and path in value:
        return value[path]
    for name in path.split("."):
        value = decoded(value)
        if isinstance(value, list) and name.isdecimal() and int(name) < len(value):
            value = value[int(name)]
        else:
            value = value.get(name) if isinstance(value, dict) else None
    return value


def _require_readable(record: Any) -> None:
    if has(record, _UNREADABLE):
        raise ValueError(record[_UNREADABLE])


def _step(mapping: Mapping, record: Any) -> dict[str, Any]:
    if isinstance(record, str):
        return {"role": "assistant", "text": record}
    _require_readable(record)
    paths = {"role": "role", "text": "text"} | mapping
    step = {name: _at(record, paths[name]) for name in _STEP_FIELDS if name in paths}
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
    return step


def _recorded(
    mapping: Mapping, records: list[Any], steps: list[dict[str, Any]], source: SessionRecords
) -> RecordedRun:
    if steps and not any(step.get("text") is not None or step.get("calls") for step in steps):
        raise ValueError(
            f'no step has "{mapping.get("text", "text")}". Say where with --map text=PATH'
        )
    native: dict[str, Any] = {"id": UNNAMED, "entities": {}}
    for name, path in mapping.items():
        if name.startswith("role.") or name == "steps":
            continue
        values = (
            [step.get(name) for step in steps]
            if name in _STEP_FIELDS
            else [_at(one, path) for one in records]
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
        elif name not in _STEP_FIELDS and (given or name == "id"):
            native[name] = _agreed(path, given)
    if "error_steps" in native:
        listed = decoded(native["error_steps"])
        native["error_steps"] = listed if isinstance(listed, list) else [listed]
    ordered = sorted(steps, key=lambda step: step.get("order", 0))
    native["steps"] = [
        {k: v for k, v in step.items() if k not in ("order", "arguments")} for step in ordered
    ]
    return recorded_from(native, source)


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
    listed = decoded(_at(record, mapping["steps"]))
    if not isinstance(listed, list):
        raise ValueError(f'"{mapping["steps"]}" is missing, or is not a list of steps')
    own = {"id": "id"} if _at(record, "id") is not None else {}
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
