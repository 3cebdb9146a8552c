"""OpenAI and Anthropic message lists: a file of messages, or a conversation in each record."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from witnesslab.traces.readers.content import first_of, id_text, text_of, total
from witnesslab.traces.readers.native import FIELDS, UNNAMED, recorded_from
from witnesslab.traces.readers.reader import Reader, SessionRecords, has
from witnesslab.traces.readers.transcript import Transcript
from witnesslab.traces.store.parts import RecordedRun

_SESSION_FIELDS = ("session_id", "conversation_id", "session", "thread_id")


def is_message(record: Any) -> bool:
    return has(record, "role") and any(
        name in record for name in ("content", "parts", "tool_calls")
    )


def tokens_of(usage: dict[str, Any]) -> tuple[int | None, int | None]:
    """Input and output tokens. Anthropic counts cached tokens apart, and OpenAI doesn't."""
    parts = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
    given = usage.get("prompt_tokens", total(usage.get(name) for name in parts))
    return given, first_of(usage, "completion_tokens", "output_tokens")


def _recognises(record: Any) -> bool:
    messages = record["messages"] if has(record, "messages") else record
    return is_message(record) or (isinstance(messages, list) and any(map(is_message, messages)))


def _read(source: SessionRecords) -> Iterator[RecordedRun]:
    if source.number:
        record = source.value
        yield _conversation({"messages": record} if isinstance(record, list) else record, source)
        return
    by_session = defaultdict(list)

    def keep(message: dict[str, Any]) -> None:
        Transcript().add_message(message)  # so that a bad message is rejected under its own line
        own = {name: value for name, value in message.items() if name not in _SESSION_FIELDS}
        by_session[id_text(first_of(message, *_SESSION_FIELDS))].append(own)

    source.each(keep)
    for name, messages in by_session.items():
        yield _conversation({"id": name, "messages": messages}, source)


def _conversation(record: dict[str, Any], source: SessionRecords) -> RecordedRun:
    native = {
        name: value
        for name, value in record.items()
        if name not in ("messages", "system", "usage", *_SESSION_FIELDS)
        and (name not in FIELDS or name in ("entities", "key") or not isinstance(value, dict))
    }
    if isinstance(record.get("usage"), dict):
        native["input_tokens"], native["output_tokens"] = tokens_of(record["usage"])
    own, run = record.get("id"), first_of(record, "run", *_SESSION_FIELDS)
    native |= {"id": UNNAMED if own is None else own, "run": run, "steps": record["messages"]}
    return recorded_from(native, source, text_of(record.get("system")))


READER = Reader(_recognises, _read, whole_file=lambda record: has(record, "role"), generality=2)
