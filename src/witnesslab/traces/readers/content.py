"""Roles, text, calls, times and ids, however a format spells them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, TypeVar, cast

from dateutil import parser

from witnesslab.records.digests import canonical_json
from witnesslab.records.tables.columns import folded
from witnesslab.records.tables.values import parse_date
from witnesslab.traces.readers.json_records import parse
from witnesslab.traces.sessions import Role, ToolCall
from witnesslab.traces.store.parts import in_utc

_UNIX_TIME = re.compile(r"\d{9,}(?:\.\d+)?")
_CLOCK = re.compile(
    r"[,\s]+(\d\d?:\d\d(?::[\d.]+)?(?:\s?[AaPp][Mm])?(?:\s?(?:Z|UTC|[+-][\d:]+))?)$"
)

_TOOL_NAMES = ("name", "function", "function_name", "toolName", "tool_name")
_TEXT = re.compile(r"(?:.*[_-])?text|refusal")
_MEDIA = re.compile("(?<![a-z])(?:image|audio|video|file|document|blob|media|screenshot)")
_MEDIA_FIELD = re.compile(f"{_MEDIA.pattern}|source|data|ur[li]|base64|mime|content")

N = TypeVar("N", int, float)

ROLES: dict[str, Role] = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "agent", "ai", "model", "gpt"], "assistant"),
    **dict.fromkeys(["tool", "function", "observation", "environment"], "tool"),
}


def known_role(name: str) -> Role | None:
    """The role that a name stands for, whatever its case and punctuation."""
    return ROLES.get(name) or ROLES.get(folded(str(name)))


def role_of(name: str) -> Role:
    if role := known_role(name):
        return role
    raise ValueError(f"the role {name!r} is not system, user, assistant or tool")


def call_of(call: dict[str, Any]) -> ToolCall:
    function = call.get("function") or call.get("server_tool_call")
    inner = function if isinstance(function, dict) else call
    name = first_of(inner, *_TOOL_NAMES)
    if name is None and call.get("type") == "web_search_call":
        name = "web_search"
    elif name is None and isinstance(call.get("custom"), dict):
        name = (inner := call["custom"]).get("name")
    if not isinstance(name, str):
        raise ValueError("a tool call has no name")
    return ToolCall(
        name,
        arguments_of(first_of(inner, "arguments", "input", "args", "tool_kwargs", "action")),
        id_text(first_of(call, "call_id", "tool_call_id", "toolCallId", "toolUseId", "id")),
    )


def arguments_of(arguments: Any) -> str:
    value = decoded(arguments)
    return value if isinstance(value, str) else canonical_json(value or {}).decode()


def decoded(value: Any) -> Any:
    """The object or list that a string holds as JSON, and anything else as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return parse(value)
        except ValueError:
            return value
    return value


def text_of(content: Any) -> str:
    """Content as text. An image, sound or file leaves only its kind: `[image]`."""
    if isinstance(content, str) or content is None:
        return content or ""
    if isinstance(content, list) and all(map(_is_block, content)):
        return joined([text_of(item) for item in content])
    if isinstance(content, dict) and isinstance(kind := content.get("type"), str):
        if _is_text(content):
            return text_of(first_of(content, "text", "content", "refusal"))
        if _is_media(content):
            return f"[{kind}]"
    if isinstance(content, dict) and content.keys() == {"text"}:
        return text_of(content["text"])
    return canonical_json(content).decode()


def is_plain(block: dict[str, Any]) -> bool:
    """Whether a typed block is text, or something that leaves a marker."""
    return _is_text(block) or _is_media(block)


def _is_text(block: dict[str, Any]) -> bool:
    is_named = block["type"] == "text" or _TEXT.fullmatch(block["type"])
    return bool(is_named) and ("text" in block or "content" in block or "refusal" in block)


def _is_media(block: dict[str, Any]) -> bool:
    """An application's own `{"type": "file", "name": "a"}` holds no file, and is kept whole."""
    is_named = _MEDIA.search(block["type"])
    return bool(is_named) and (len(block) == 1 or any(map(_MEDIA_FIELD.search, block)))


def time_of(value: Any) -> datetime | None:
    """An ISO 8601 time, or Unix time in seconds, milliseconds, microseconds or nanoseconds."""
    if value is None or value == "":
        return None
    if isinstance(value, str) and not _UNIX_TIME.fullmatch(value):
        try:
            return in_utc(datetime.fromisoformat(value.strip()))
        except ValueError:
            return in_utc(_written_time(value.strip()))
    number = float(value)
    per_second = next((unit for unit in (1, 1e3, 1e6) if abs(number) < 1e11 * unit), 1e9)
    return datetime.fromtimestamp(number / per_second, UTC)


def _written_time(text: str) -> datetime:
    """A time whose date is spelled as a spreadsheet saves it."""
    clock = _CLOCK.search(text)
    try:
        day = parse_date(text[: clock.start()] if clock else text)
        midnight = datetime(day.year, day.month, day.day)
        return parser.parse(clock[1], default=midnight) if clock else midnight
    except ValueError:
        raise ValueError(
            f"the time {text!r} is unclear. Write it as 2025-04-03T10:00:00Z"
        ) from None


def id_text(value: Any) -> str | None:
    """An id as a table would spell it: without outer spaces, and with accents composed."""
    if value is None or (isinstance(value, str) and value.isascii()):
        return (value and value.strip()) or None
    if isinstance(value, dict | list | bool):
        raise ValueError(
            f"an id must be text or a number, not {canonical_json(value).decode():.40}"
        )
    return unicodedata.normalize("NFC", str(value)).strip() or None


def repository_of(url: str | None) -> str | None:
    """A git remote as `host/owner/name`, without the credentials that one can hold."""
    if not url:
        return None
    place = url.split("://")[-1].rpartition("@")[2]
    return place.replace(":", "/").rstrip("/").removesuffix(".git")


def first_of(record: dict[str, Any], *names: str) -> Any:
    for name in names:
        if (value := record.get(name)) is not None:
            return value
    return None


def total(amounts: Iterable[N | None]) -> N | None:
    """The sum of the amounts that were recorded, or None if none was."""
    known = [amount for amount in amounts if amount is not None]
    return cast(N, sum(known)) if known else None


def joined(texts: list[str]) -> str:
    return "\n".join(filter(None, texts))


def _is_block(item: Any) -> bool:
    return (
        item is None
        or isinstance(item, str)
        or (isinstance(item, dict) and ("type" in item or item.keys() == {"text"}))
    )
