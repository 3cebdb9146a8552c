"""The one rule by which a reply's text becomes a value.

1. Reasoning is dropped: blocks such as `<think>`, and gpt-oss's analysis channel. If a server puts
   everything in its reasoning field, that is read instead, provided that it ends with the object.
2. JSON objects are read wherever they stand: bare, in a fence or in prose. Their strings may hold
   raw newlines and tabs. Nothing else is repaired, and a cut-off object is never completed.
3. Keys that weren't asked for are passed over, and so is `null` in an optional field. Enum values
   match in any letter case. A bare number or boolean may stand for its text, and the reverse.
4. The parser never chooses for the model. A reply is malformed if it gives one key two values,
   holds two differing objects of the requested form, or has a broken object after a whole one.

A reply is compliant if it needed none of this.
"""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import inspect

from witnesslab.models.messages import Delivery, Response
from witnesslab.models.reading import UnreadableError
from witnesslab.models.reading.reasoning import CLOSING, END_OF_BLOCK, OPENING, SPECIAL_TOKEN

PARSER_VERSION = "reply-parser/v2"
MAX_OBJECTS = 200

T = TypeVar("T")

_LANDMARK = re.compile(
    rf'(?P<object>\{{\s*(?:"|\Z))|(?P<opening>{OPENING})|{CLOSING}', re.IGNORECASE
)


class Parsed(msgspec.Struct, Generic[T], frozen=True):
    value: T | None  # None if the reply is malformed
    compliant: bool = False  # bare JSON, exactly in the requested form
    problem: str | None = None  # why the reply is malformed


def parse_reply(text: str, kind: type[T]) -> Parsed[T]:
    """Read the one object of this kind in a reply, by the rule above."""
    try:
        value = msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return _recover(text, kind)
    # A repeated, extra or absent key changes the number of quotation marks.
    if msgspec.json.encode(value).count(b'"') == text.count('"'):
        return Parsed(value, compliant=True)
    return _recover(text, kind)


def parse_response(
    response: Response | None, kind: type[T], read: Callable[[T], T] | None = None
) -> tuple[Delivery, Parsed[T]]:
    """A request's delivery and its reply. Only a `delivered` one has a value.

    The stop reason comes first: a truncated or refused reply is not read, whatever its text holds.
    `read` respells the value's fields, or makes the reply malformed with an `UnreadableError`.
    """
    if response is None:
        return "missing", Parsed(None, problem="There is no reply.")
    if response.status != "delivered":
        problem = response.error or f"The reply was {response.status}."
        return response.status, Parsed(None, problem=problem)
    text = reply_text(response)
    parsed = parse_reply(text, kind)
    if text is not response.text:
        parsed = msgspec.structs.replace(parsed, compliant=False)
    elif response.reasoning.strip() and not text.strip():
        parsed = Parsed(None, problem="The reply holds reasoning, but no answer after it.")
    if read and parsed.value is not None:
        try:
            parsed = Parsed(read(parsed.value), parsed.compliant)
        except UnreadableError as error:
            parsed = Parsed(None, problem=str(error))
    return ("malformed" if parsed.value is None else "delivered"), parsed


def reply_text(response: Response) -> str:
    """What the model said. An object that more thought follows is a draft, and claims nothing."""
    if response.text.strip():
        return response.text
    ending = SPECIAL_TOKEN.sub("", response.reasoning[-100:]).rstrip("` \t\r\n")
    return response.reasoning if ending.endswith("}") else response.text


class _Number(str):
    """A JSON number as it was written."""


def _recover(text: str, kind: type[T]) -> Parsed[T]:
    try:
        value = _only_fitting(_objects_in(text), kind)
    except UnreadableError as error:
        return Parsed(None, problem=str(error))
    except RecursionError:
        return Parsed(None, problem="The reply's JSON is nested too deeply.")
    return Parsed(value, compliant=_is_exactly(text, value))


def _objects_in(text: str) -> list[dict[str, Any]]:
    """The whole objects outside reasoning blocks."""
    objects: list[dict[str, Any]] = []
    broken, position = None, 0
    for _ in range(MAX_OBJECTS):
        if not (found := _LANDMARK.search(text, position)):
            break
        if found["object"]:
            try:
                whole, position = _DECODER.raw_decode(text, found.start())
            except json.JSONDecodeError as error:
                broken, position = error, max(error.pos, found.end())
            else:
                objects.append(whole)
                broken = None
        elif found["opening"]:
            if not (closing := END_OF_BLOCK.search(text, found.end())):
                raise UnreadableError("The reply ends inside a reasoning block.")
            position = closing.end()
        else:  # Some chat templates write the opening tag into the prompt.
            objects, broken, position = [], None, found.end()
    else:
        raise UnreadableError(f"The reply holds {MAX_OBJECTS} or more objects and blocks.")
    if broken:
        raise UnreadableError(f"The reply's JSON is broken or cut off: {broken}.")
    if not objects:
        raise UnreadableError("The reply holds no JSON object." if text else "The reply is empty.")
    return objects


def _only_fitting(objects: list[dict[str, Any]], kind: type[T]) -> T:
    values, misfit = [], None
    for candidate in objects:
        try:
            value = msgspec.convert(_respelled(candidate, _shape_of(kind)), kind)
            msgspec.json.encode(value)  # Half a surrogate pair could never be stored.
        except (msgspec.ValidationError, ValueError) as error:
            misfit = error
        else:
            values.append(value)
    if not values:
        raise UnreadableError(f"The reply is not in the requested form: {misfit}.")
    if any(value != values[0] for value in values):
        raise UnreadableError("The reply holds several objects that differ.")
    return values[0]


def _respelled(value: Any, shape: inspect.Type) -> Any:
    """The same value, spelled as its field expects."""
    match shape, value:
        case inspect.Metadata(type=inner), _:
            return _respelled(value, inner)
        case inspect.StructType(fields=fields), _Object():
            if any(key in value.conflicts for key in (field.encode_name for field in fields)):
                raise UnreadableError("The reply gives one key two different values.")
            return {
                field.encode_name: _respelled(value[field.encode_name], field.type)
                for field in fields
                if field.encode_name in value
                and (field.required or value[field.encode_name] is not None)
            }
        case inspect.CollectionType(item_type=inner), list():
            return [_respelled(item, inner) for item in value]
        case inspect.LiteralType(values=allowed), str():
            matches = [one for one in allowed if str(one).casefold() == value.casefold()]
            return matches[0] if len(matches) == 1 else str(value)
        case inspect.StrType(), str() | bool():
            return json.dumps(value) if isinstance(value, bool) else str(value)
        case inspect.FloatType() | inspect.IntType() | inspect.BoolType(), str():
            return msgspec.json.decode(str(value))
    return _plain(value)


def _plain(value: Any) -> Any:
    match value:
        case _Number():
            return json.loads(value)
        case _Object():
            if value.conflicts:
                raise UnreadableError("The reply gives one key two different values.")
            return {key: _plain(item) for key, item in value.items()}
        case list():
            return [_plain(item) for item in value]
    return value


class _Object(dict[str, Any]):
    """A JSON object that remembers which keys were given differing values."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        super().__init__(pairs)
        self.conflicts = {key for key, v in pairs if self[key] is not v and self[key] != v}


def _is_exactly(text: str, value: object) -> bool:
    def pairs(document: str | bytes) -> Any:
        return json.loads(document, object_pairs_hook=lambda found: sorted(found, key=_key))

    try:
        return bool(pairs(text) == pairs(msgspec.json.encode(value)))
    except (ValueError, RecursionError):
        return False


def _key(pair: tuple[str, Any]) -> str:
    return pair[0]


_shape_of: Callable[[Any], inspect.Type] = cache(inspect.type_info)
_DECODER = json.JSONDecoder(
    strict=False, object_pairs_hook=_Object, parse_int=_Number, parse_float=_Number
)
