"""The dotted paths of `--map`, and the labels that one can give for each step."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.traces.readers.content import decoded
from witnesslab.traces.readers.json_records import RawRecord, parse, raw_records
from witnesslab.traces.readers.reader import MISFITS, SessionRecords, has


def value_at(value: Any, path: str) -> Any:
    """None if there is nothing there. A number indexes a list, and `*` gathers every item."""
    if isinstance(value, dict) and path in value:
        return value[path]
    value = decoded(value)
    name, _, rest = path.partition(".")
    if name == "*" and isinstance(value, list | dict):
        items = list(value.values()) if isinstance(value, dict) else value
        found = [value_at(item, rest) for item in items] if rest else items
        return [x for one in found for x in (one if isinstance(one, list) else [one])]
    if isinstance(value, list):
        if name.isdecimal() and int(name) < len(value):
            return value_at(value[int(name)], rest) if rest else value[int(name)]
        # OTLP lists attributes as pairs, each value under the name of its type.
        value = {one["key"]: _untyped(one["value"]) for one in value if has(one, "key", "value")}
    if not isinstance(value, dict):
        return None
    while rest:  # a key can hold dots of its own
        if name in value and (inner := value_at(value[name], rest)) is not None:
            return inner
        more, _, rest = rest.partition(".")
        name = f"{name}.{more}"
    return value.get(name)


def _untyped(value: Any) -> Any:
    return next(iter(value.values()), None) if isinstance(value, dict) else value


def nested_records(path: str, file: Path) -> Iterator[RawRecord]:
    """The items at the path in each record. Those of a dictionary get their name as `_key`."""
    for place, text in raw_records(file):
        try:
            found = parse(text) if path == "." else decoded(value_at(parse(text), path))
        except MISFITS:
            yield place, text  # its reader rejects it under its own line
            continue
        if isinstance(found, dict):
            found = [
                {"_key": key} | (one if isinstance(one, dict) else {"_value": one})
                for key, one in found.items()
            ]
        if not isinstance(found, list):
            raise InputError.at(file, place, f'"{path}" is missing, or is not a list of records.')
        for number, record in enumerate(found, 1):
            yield f"{place}, record {number}", msgspec.json.encode(record).decode()


def error_steps_in(
    labels: Any, mapping: Mapping[str, str], by_agent: Sequence[bool], source: SessionRecords
) -> list[int] | None:
    """The steps whose label marks an error. None if no step has a label."""
    path, labels = mapping["step_labels"], decoded(labels)
    own = [number for number, is_own in enumerate(by_agent) if is_own]
    if isinstance(labels, dict):
        if stray := next((key for key in labels if not key.strip().isdecimal()), None):
            raise ValueError(f'"{path}" has the key "{stray[:40]}", which is not a step number')
        by_step = {int(key): label for key, label in labels.items()}
        if by_step and max(by_step) >= len(by_agent):
            raise ValueError(
                f'"{path}" labels step {max(by_step)}, but has {len(by_agent)}, counted from 0'
            )
    elif isinstance(labels, list) and len(labels) in (0, len(by_agent), len(own)):
        numbers = range(len(labels)) if len(labels) == len(by_agent) else own
        by_step = dict(zip(numbers, labels, strict=False))
    elif labels is None:
        return None
    else:
        raise ValueError(
            f'"{path}" must be a dictionary by step number, or a list with a label for each of'
            f" the {len(by_agent)} steps or for each of the agent's {len(own)}"
        )
    marks = set(map(_spelled, mapping["error_label"].split("|")))
    spelled = {step: text for step, label in by_step.items() if (text := _spelled(label))}
    for text in spelled.values():
        source.note(f'step labels "{text[:40]}" read as {"an" if text in marks else "no"} error')
    return sorted(step for step, text in spelled.items() if text in marks) if spelled else None


def _spelled(label: Any) -> str:
    if isinstance(label, dict | list):
        raise ValueError("a step's label must be one value. Reach into it with PATH.*.FIELD")
    return "" if label is None else str(label).strip().casefold().removesuffix(".0")


def step_numbers(value: Any, path: str, steps: int) -> list[Any]:
    """`error_steps`, refusing a label for each step, whose 0 and 1 would pass for step numbers."""
    listed = value if isinstance(value := decoded(value), list) else [value]
    flags = 1 < len(listed) <= steps and all(one in (0, 1, -1, None) for one in listed)
    if any(isinstance(one, bool | dict) for one in listed) or (
        flags and len(set(listed)) < len(listed)
    ):
        raise ValueError(
            f'"{path}" holds a label for each step, not step numbers.'
            f" Use --map step_labels={path} error_label=VALUE"
        )
    return listed
