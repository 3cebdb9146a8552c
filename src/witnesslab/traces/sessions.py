"""A recorded agent run, as an arm or ranker may see it: no field can hold a key or a label."""

from datetime import datetime
from typing import Literal, get_args

import msgspec

Role = Literal["system", "user", "assistant", "tool"]

# The ids that can be declared for a whole import, or declared not applicable.
IdKind = Literal["run", "task", "workflow", "entity", "repository", "harness", "version", "time"]
ID_KINDS: tuple[IdKind, ...] = get_args(IdKind)


class Declared(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the user says of a whole import. It applies where a session records nothing itself."""

    run: str | None = None
    """The run of every session that records none."""
    task: str | None = None
    """The task of every session that records none."""
    workflow: str | None = None
    """The workflow of every session that records none."""
    repository: str | None = None
    """The repository of every session that records none."""
    harness: str | None = None
    """The harness of every session that records none."""
    version: str | None = None
    """The harness version of every session that records none."""
    not_applicable: tuple[IdKind, ...] = ()
    """Kinds of id that these sessions don't have."""
    synthetic: bool = False
    """Mark the sessions as made-up fixtures."""


class ToolCall(msgspec.Struct, frozen=True, gc=False):
    name: str
    arguments: str = "{}"  # JSON with sorted keys, or the text as written if it wasn't JSON
    id: str | None = None  # as recorded; some harnesses reuse ids


class Step(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """One message. Each tool result is a step of its own, with the role `tool`."""

    role: Role
    text: str = ""
    speaker: str | None = None  # the agent's name, where several take part
    reasoning: str = ""
    calls: tuple[ToolCall, ...] = ()
    tool: str | None = None  # on a result: the tool that gave it,
    call_step: int | None = None  # the step that called it,
    call_index: int | None = None  # and which of that step's calls it answers
    is_error: bool | None = None  # the harness's own flag or exit code; None if it recorded none
    time: datetime | None = None
    observation: str | None = None  # the result, in a format whose step is a call and its result


class Entity(msgspec.Struct, frozen=True, gc=False, order=True):
    """Something that sessions can share, such as a customer."""

    kind: str
    value: str


class Session(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One agent run. An id that was neither recorded nor declared is None, never a guess."""

    id: str
    steps: tuple[Step, ...] = ()
    input: str = ""  # the task's statement, where the format keeps it outside the steps
    run: str | None = None  # shared by a session, its subagents and its continuations
    task: str | None = None
    workflow: str | None = None
    repository: str | None = None
    harness: str | None = None
    version: str | None = None  # of the harness
    model: str | None = None
    parent: str | None = None  # the id of the session that this one branches from or continues
    corrections: tuple[str, ...] = ()  # ids of the corrections that it took part in
    entities: tuple[Entity, ...] = ()
    not_applicable: tuple[IdKind, ...] = ()
    started: datetime | None = None
    ended: datetime | None = None
    input_tokens: int | None = None  # cached tokens included
    output_tokens: int | None = None
    cost: float | None = None  # US dollars
    synthetic: bool = False
    source_id: str | None = None  # the source's own name for it, where `id` had to be longer
