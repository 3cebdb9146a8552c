"""Plain messages of any shape: a file of them, or a conversation in each record."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from witnesslab.traces.readers.content import decoded, first_of, id_text, text_of, total
from witnesslab.traces.readers.native import FIELDS, UNNAMED, recorded_from
from witnesslab.traces.readers.payloads import SYSTEM_FIELDS, messages_in, system_in
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.shapes import content_of, is_item, is_message
from witnesslab.traces.readers.step_builder import StepBuilder
from witnesslab.traces.readers.usage import tokens_in
from witnesslab.traces.store.parts import RecordedRun

_SESSION_FIELDS = ("session_id", "conversation_id", "session", "thread_id")
_LISTS = ("messages", "contents", "conversations", "conversation", "input")
_REPLIES = ("response", "choices", "candidates", "output")
_READ = frozenset([*_SESSION_FIELDS, *SYSTEM_FIELDS, "usage", "usageMetadata", "usage_metadata"])
_USAGE = frozenset(["usage", "usage_metadata", "response_metadata", "kwargs", "data"])


def _list_in(record: Any) -> str | None:
    for name in _LISTS:
        listed = decoded(record.get(name))
        if isinstance(listed, list) and any(map(is_message, listed)):
            return name
    # The Responses API takes a lone prompt as a string.
    is_prompt = isinstance(record.get("input"), str) and isinstance(record.get("output"), list)
    return (
        "input"
        if is_prompt and any(is_message(x) or is_item(x) for x in record["output"])
        else None
    )


def _is_response(record: dict[str, Any], name: str) -> bool:
    """Only an API's own response counts, since a data set keeps its answer key under such names."""
    value: Any = record.get(name)
    if isinstance(value, list):
        return all(map(has, value)) and (name != "output" or "input" in record)
    return has(value) and any(field in value for field in _REPLIES[1:])


def _recognises(record: Any) -> bool:
    if isinstance(record, list):
        return any(map(is_message, record))
    return is_message(record) or _list_in(record) is not None


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    if source.number:
        record = source.value
        yield _conversation({"messages": record} if isinstance(record, list) else record, source)
        return
    by_session = defaultdict(list)

    def keep(message: dict[str, Any]) -> None:
        StepBuilder().add_message(message)  # so that a bad message is rejected under its own line
        own = {name: value for name, value in message.items() if name not in _SESSION_FIELDS}
        by_session[id_text(first_of(message, *_SESSION_FIELDS))].append(own)

    source.each(keep)
    for name, messages in by_session.items():
        source.within = messages[0] | {"messages": messages}
        yield _conversation({"id": name, "messages": messages}, source, messages[0])


def _conversation(record: dict[str, Any], source: SessionRecords, first: Any = None) -> RecordedRun:
    held = _list_in(record) or "messages"
    messages = decoded(record[held])
    if held == "input" and not (isinstance(messages, list) and any(map(is_message, messages))):
        messages = [{"role": "user", "content": record[held]}]
    # A logged request has its reply beside it. After a finished conversation, that is a copy.
    reply = next((name for name in _REPLIES if _is_response(record, name)), None)
    replies = messages_in({reply: record[reply]}, "assistant", strictly=True) if reply else []
    if replies and messages[-1].get("role") != "assistant":
        messages = messages + replies
    native = {
        name: value
        for name, value in record.items()
        if name not in _READ
        and name not in (held, replies and reply)
        and (name not in FIELDS or name in ("entities", "key") or not isinstance(value, dict))
    }
    usage = [tokens_in(record)]
    if not any(usage[0]):
        usage = [tokens_in(one) for one in messages if has(one) and not _USAGE.isdisjoint(one)]
    for side, name in enumerate(("input_tokens", "output_tokens")):
        if native.get(name) is None:
            native[name] = total(used[side] for used in usage)
    own, run = record.get("id"), first_of(record, "run", *_SESSION_FIELDS)
    native |= {"id": UNNAMED if own is None else own, "run": run, "steps": messages}
    system: Any = system_in(record) or None
    return recorded_from(
        native, source, text_of(content_of(system) if has(system) else system), first
    )


READER = Reader(_recognises, _read, whole_file=is_message, generality=2)
