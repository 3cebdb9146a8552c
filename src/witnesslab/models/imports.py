"""Reading replies that were obtained elsewhere, and checking them against the schedule."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from witnesslab.models.messages import Response, Usage
from witnesslab.models.stop_reasons import response_of
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.tables import Column, Row, read_table

_COLUMNS = [
    Column("id"),
    Column("text"),
    *(Column(name, required=False) for name in ("finish_reason", "usage", "model")),
]


def checked_replies(
    files: list[Path], scheduled: set[str], held: dict[str, Response]
) -> list[Response]:
    """The files' replies, or an error that names every kind of fault in their ids."""
    replies: dict[str, Response] = {}
    faults = []
    for path in files:
        foreign, repeated, answered = [], [], []
        found = list(_replies_in(path))
        for reply in found:
            if reply.id not in scheduled:
                foreign.append(reply.id)
            elif reply.id in replies:
                repeated.append(reply.id)
            elif _contradicts(reply, held.get(reply.id)):
                answered.append(reply.id)
            replies[reply.id] = reply
        kinds = {
            "foreign ids, which no request here has": foreign,
            "duplicate ids": repeated,
            "ids that already have a different reply, which is never replaced": answered,
        }
        faults += [f"{path}: {kind}: {some_of(ids)}." for kind, ids in kinds.items() if ids]
        if not found:
            faults.append(f"{path}: holds no replies.")
    if faults:
        if missing := sorted(scheduled - replies.keys() - held.keys()):
            faults.append(f"Missing ids, which have no reply yet: {some_of(missing)}.")
        raise InputError("\n".join([*faults, "Nothing was imported."]))
    return list(replies.values())


def _contradicts(reply: Response, held: Response | None) -> bool:
    if held is None or "failed" in {held.status, reply.status}:
        return False
    return (reply.status, reply.text) != (held.status, held.text)


def _replies_in(path: Path) -> Iterator[Response]:
    for row in read_table(path, _COLUMNS):
        reason, model = (row.key(n) if row.has(n) else None for n in ("finish_reason", "model"))
        yield response_of(row.key("id"), row.text("text"), reason, model, _usage_in(row))


class _Usage(msgspec.Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    reasoning_tokens: int | None = None


def _usage_in(row: Row) -> Usage | None:
    if not row.has("usage") or (cell := row.raw("usage")) == {}:
        return None
    needed = "but it needs input_tokens and output_tokens, or prompt_tokens and completion_tokens."
    try:
        usage = msgspec.convert(
            msgspec.json.decode(cell) if isinstance(cell, str) else cell, _Usage
        )
    except msgspec.DecodeError:
        raise row.invalid("usage", needed) from None
    sent = usage.prompt_tokens if usage.input_tokens is None else usage.input_tokens
    received = usage.completion_tokens if usage.output_tokens is None else usage.output_tokens
    if sent is None or received is None or min(sent, received) < 0:
        raise row.invalid("usage", needed)
    return Usage(sent, received, usage.reasoning_tokens)
