"""Native JSON Lines: a session a line, of which only `id` and `steps` are needed."""

from collections.abc import Iterator
from typing import Any

import msgspec

from witnesslab.traces.labels.kinds import ErrorLabel, Target, check_step, reward_event
from witnesslab.traces.readers.content import (
    ROLES,
    call_of,
    decoded,
    id_text,
    known_role,
    text_of,
    time_of,
)
from witnesslab.traces.readers.ids import ID_FIELDS, with_ids
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.shapes import READ_FIELDS, chat_form, is_item
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.sessions import Entity, IdKind, Session, Step
from witnesslab.traces.store.parts import RecordedRun

# Stands for the id of a record from a format that has none.
UNNAMED = object()

_Id = str | int | None
_Time = str | float | None
_IDS = (
    "run",
    "task",
    "workflow",
    "repository",
    "harness",
    "version",
    "model",
    "parent",
    "source_id",
)


class _Line(msgspec.Struct):
    id: str | int
    steps: list[dict[str, Any] | str]
    input: Any = None
    run: _Id = None
    task: _Id = None
    workflow: _Id = None
    repository: _Id = None
    harness: _Id = None
    version: str | float | int | None = None
    model: _Id = None
    parent: _Id = None
    corrections: list[str | int] | None = None
    entities: dict[str, _Id | list[str | int]] | list[Entity] | None = None
    not_applicable: tuple[IdKind, ...] = ()
    started: _Time = None
    ended: _Time = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    synthetic: bool = False
    source_id: _Id = None
    error_steps: list[int] | None = None
    error_target: Target = "any"
    labelled_by: str | None = None
    reward: float | bool | None = None
    key: Any = None


FIELDS = frozenset(_Line.__struct_fields__)
# The commonest steps, which need none of the checks for other fields.
_CALLING, _SAYING = frozenset(["role", "text", "calls"]), frozenset(["role", "content"])
_MESSAGE_CONTENT = frozenset(["content", "parts", "blocks", "function_call", "refusal"])
_CONTENT = _MESSAGE_CONTENT | {"text", "calls", "tool_calls", "reasoning", "observation"}
_KNOWN = _CONTENT.union(
    Step.__struct_fields__,
    READ_FIELDS,
    ID_FIELDS,
    ["timestamp", "id", "lc", "kind", "usage", "usage_metadata", "response_metadata"],
)


def recorded_from(
    record: Any, source: SessionRecords, system: str = "", first: Any = None
) -> RecordedRun:
    """`first` is the first line of a log of messages, which can name the task or the user."""
    unnamed = isinstance(record, dict) and record.get("id") is UNNAMED
    line = msgspec.convert(record | {"id": ""} if unnamed else record, _Line, strict=False)
    others = record.keys() - FIELDS
    for name in others - ID_FIELDS - source.mapped:
        source.note(f'unknown field "{name}" left out')
    builder = StepBuilder(source.unread)
    if system:
        builder.add(Step("system", system))
    positions, steps = [], builder.steps
    for index, step in enumerate(line.steps):
        before = len(steps)
        try:
            _add_step(builder, step, source)
        except ValueError as error:
            raise ValueError(f"step {index}: {error}") from None
        # An item that joined the step before it added none.
        positions.append(before if before < len(steps) else max(0, before - 1))
    ids: dict[str, Any] = {
        name: id_text(value) for name in _IDS if (value := getattr(line, name)) is not None
    }
    session = Session(
        id=id_text(line.id) or "",
        steps=tuple(builder.steps),
        input=text_of(line.input),
        corrections=tuple(map(str, line.corrections or ())),
        entities=_entities(line.entities or []),
        not_applicable=line.not_applicable,
        started=time_of(line.started),
        ended=time_of(line.ended),
        input_tokens=line.input_tokens,
        output_tokens=line.output_tokens,
        cost=line.cost,
        synthetic=line.synthetic,
        **ids,
    )
    source.positions = positions
    if unnamed:
        session = source.named(session)
    if others or first:
        session = with_ids(session, record, first)
    events = (
        () if line.reward is None else (reward_event(session.id, float(line.reward), "harness"),)
    )
    return RecordedRun(session, line.key, _labels(line, session, positions), events)


def _add_step(builder: StepBuilder, step: dict[str, Any] | str, source: SessionRecords) -> None:
    if isinstance(step, str):
        builder.add(Step("assistant", step))
        return
    role, text = step.get("role"), step.get("text")
    if len(step) == 2 and isinstance(text, str) and isinstance(role, str) and role in ROLES:
        if ROLES[role] == "tool":
            builder.add_result(text)
        else:
            builder.add(Step(ROLES[role], text))
    elif step.keys() == _CALLING and role == "assistant" and isinstance(text, str):
        calls = tuple(map(call_of, decoded(step["calls"]) or ()))
        builder.add(Step("assistant", text, calls=calls))
    elif (step.keys() == _SAYING and role in ("user", "assistant")) or is_item(step):
        builder.add_message(step)
    else:
        step = chat_form(step)
        _add_full_step(builder, step if step.keys() <= _KNOWN else _noted(step, source), source)


def _noted(step: dict[str, Any], source: SessionRecords) -> dict[str, Any]:
    unknown = sorted(step.keys() - _KNOWN)
    if _CONTENT.isdisjoint(step):
        raise ValueError(f'it has no "text". If "{unknown[0]}" holds it, say so with --map')
    for name in (name for name in unknown if name not in source.mapped):
        source.note(f'unknown step field "{name}" left out')
    return step


def _add_full_step(builder: StepBuilder, step: dict[str, Any], source: SessionRecords) -> None:
    get = step.get
    name, speaker = get("role"), get("speaker") or get("name")
    if not (isinstance(name, str) and name.strip()):
        raise ValueError('"role" is missing')
    role = known_role(name)
    if role is None and "content" in step and builder.open_call(None, name):
        role, speaker = "tool", name  # LangChain.js puts the tool's name in place of the role
    elif role is None:
        source.note(f'steps of the role "{name}" read as an assistant of that name')
        role, speaker = "assistant", speaker or name
    time = time_of(get("time") or get("timestamp"))
    calls = get("calls") or get("tool_calls") or ()
    call_id = id_text(get("call_id") or get("tool_call_id"))
    speaker = get("tool") or speaker if role == "tool" else speaker
    if get("text") is None and not _MESSAGE_CONTENT.isdisjoint(step):
        own = {"role": role, "name": speaker, "tool_calls": calls or None, "tool_call_id": call_id}
        builder.add_message(step | own, time)
    elif role == "tool":
        text = text_of(get("text"))
        builder.add_result(text, call_id, tool=speaker, is_error=get("is_error"), time=time)
    else:
        builder.add(
            Step(
                role,
                text_of(get("text")),
                speaker,
                text_of(get("reasoning")),
                tuple(map(call_of, decoded(calls))),
                get("tool"),
                is_error=get("is_error"),
                time=time,
                observation=get("observation"),
            )
        )


def _entities(given: dict[str, Any] | list[Entity]) -> tuple[Entity, ...]:
    if isinstance(given, list):
        return tuple(sorted(set(given)))
    found = {
        Entity(kind, text)
        for kind, values in given.items()
        for value in (values if isinstance(values, list) else [values])
        if (text := id_text(value))
    }
    return tuple(sorted(found))


def _labels(line: _Line, session: Session, positions: list[int]) -> tuple[ErrorLabel, ...]:
    """The record's label, moved as messages were split into steps and items merged into one."""
    if line.error_steps is None:
        return ()
    for step in line.error_steps:
        check_step(step, len(positions))
    steps = tuple(sorted({positions[step] for step in line.error_steps}))
    by = line.labelled_by or "the trace file"
    return (ErrorLabel(session=session.id, target=line.error_target, steps=steps, labelled_by=by),)


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    yield recorded_from(source.value, source)


READER = Reader(lambda record: has(record, "id", "steps"), _read, generality=1)
