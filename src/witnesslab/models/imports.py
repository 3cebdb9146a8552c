"""Reading replies that were obtained elsewhere, and checking them against the schedule."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from witnesslab.models.batches.formats import ResultLine, custom_id
from witnesslab.models.batches.submissions import submissions_of
from witnesslab.models.credentials import Redactor
from witnesslab.models.exchange import Exchange
from witnesslab.models.failures import CallError, Cause, failed_response
from witnesslab.models.messages import Response, Usage
from witnesslab.models.settings import keys_in_environment
from witnesslab.models.stop_reasons import response_of, status_of
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.files import read_jsonl
from witnesslab.records.tables import Column, Row, read_table

_COLUMNS = [
    Column("id"),
    Column("text"),
    Column("reasoning", ("reasoning content",), required=False),
    *(Column(name, required=False) for name in ("finish_reason", "usage", "model", "error")),
]
_KNOWN_REASONS = "which is not a known reason. Write stop, length, refusal, error or malformed."


class ImportSummary(msgspec.Struct, frozen=True):
    imported: int
    already_held: int  # the same reply had been imported before
    failed: int  # imported as failures, so their requests stay open
    missing: tuple[str, ...]  # scheduled ids that still have no reply


def import_into(exchange: Exchange, files: Sequence[Path | str]) -> ImportSummary:
    """Add the replies in these files, or nothing at all if any file has a fault.

    Files may cover only some requests. Importing the same reply twice changes nothing.
    """
    with exchange.locked():
        scheduled, held = exchange.request_ids(), exchange.responses()
        replies = checked_replies(exchange, [Path(file) for file in files], set(scheduled), held)
        fresh = [reply for reply in replies if _is_news(reply, held.get(reply.id))]
        exchange.record(fresh)
        settled = exchange.settled_ids()
    return ImportSummary(
        imported=len(fresh),
        already_held=len(replies) - len(fresh),
        failed=sum(reply.status == "failed" for reply in fresh),
        missing=tuple(name for name in scheduled if name not in settled),
    )


def _is_news(reply: Response, held: Response | None) -> bool:
    return held is None or (held.status == "failed" and reply != held)


def checked_replies(
    exchange: Exchange, files: list[Path], scheduled: set[str], held: Mapping[str, Response]
) -> list[Response]:
    """The files' replies, or an error that names every kind of fault in their ids."""
    replies: dict[str, Response] = {}
    faults = []
    names = cache(partial(_custom_ids, exchange, scheduled))
    for path in files:
        foreign, repeated, answered = [], [], []
        found = list(_results_in(path, names()) if _is_batch_file(path) else _replies_in(path))
        for reply in found:
            if isinstance(reply, str):
                foreign += [reply] * (reply not in scheduled)
                continue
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
    mask = Redactor(keys_in_environment())
    return [replace(one, error=mask(one.error)) if one.error else one for one in replies.values()]


def _contradicts(reply: Response, held: Response | None) -> bool:
    if held is None or "failed" in {held.status, reply.status}:
        return False
    return (reply.status, reply.text) != (held.status, held.text)


def _is_batch_file(path: Path) -> bool:
    with path.open("rb") as file:
        return b'"custom_id"' in file.read(1_000_000).lstrip().partition(b"\n")[0]


def _custom_ids(exchange: Exchange, scheduled: set[str]) -> dict[str, str]:
    """The request behind each id that an exported or submitted batch may have used."""
    names = {custom_id(name): name for name in scheduled}
    for submission in submissions_of(exchange):
        names |= submission.custom_ids()
    return names


def _results_in(path: Path, names: dict[str, str]) -> Iterator[Response]:
    for number, line in read_jsonl(path, ResultLine):
        name = names.get(line.custom_id, line.custom_id)
        try:
            outcome = line.outcome(name)
        except msgspec.DecodeError as error:
            raise InputError.at(path, f"line {number}", f"is not a chat reply: {error}.") from None
        yield failed_response(name, outcome) if isinstance(outcome, CallError) else outcome


def _replies_in(path: Path) -> Iterator[Response | str]:
    """A row that nobody has filled in yet gives only its id, and its request stays open."""
    for row in read_table(path, _COLUMNS):
        if row.has("error") and row.raw("error") and not row.has("text"):
            yield failed_response(row.key("id"), CallError(Cause.REQUEST, str(row.raw("error"))))
            continue
        reason, model = (row.key(n) if row.has(n) else None for n in ("finish_reason", "model"))
        if row.raw("text") is None and reason is None and not row.has("reasoning"):
            yield failed_response(row.key("id"), CallError(Cause.REQUEST, "The text is null."))
            continue
        # Taken for malformed, a misspelt reason would spoil a reply that can never be replaced.
        if status_of(reason) is None:
            raise row.invalid("finish_reason", _KNOWN_REASONS)
        text, reasoning, usage = row.text("text"), row.text("reasoning"), _usage_in(row)
        if text.strip() or reasoning.strip() or usage or status_of(reason) != "delivered":
            yield response_of(row.key("id"), text, reason, model, usage, reasoning)
        else:
            yield row.key("id")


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
            msgspec.json.decode(cell) if isinstance(cell, str) else cell, _Usage, strict=False
        )
    except (msgspec.DecodeError, RecursionError):
        raise row.invalid("usage", needed) from None
    sent = usage.prompt_tokens if usage.input_tokens is None else usage.input_tokens
    received = usage.completion_tokens if usage.output_tokens is None else usage.output_tokens
    if sent is None or received is None or min(sent, received) < 0:
        raise row.invalid("usage", needed)
    return Usage(sent, received, usage.reasoning_tokens)
