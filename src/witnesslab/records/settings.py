"""Small files of settings that people type, in TOML or JSON."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from witnesslab.records.errors import InputError
from witnesslab.records.files import syntax_fault

T = TypeVar("T")

MAX_BYTES = 1_000_000
MAX_DEPTH = 50

_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep, the limit for a file of settings."
_NOT_BLANK = r"`str` matching regex '\\S'"


def read_typed_text(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError.at(path, None, "is over 1 MB, the limit for a file of settings.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise InputError.at(path, None, "is not UTF-8 text. Save it as UTF-8.") from None


def read_settings(path: Path) -> dict[str, Any]:
    """The fields of a TOML file, or of a JSON object."""
    text = read_typed_text(path)
    try:
        fields = _json_object(text) if text.lstrip()[:1] == "{" else tomllib.loads(text)
    except RecursionError:
        raise InputError.at(path, None, _TOO_DEEP) from None
    except ValueError as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1 :][:1] if place else [text]
        raise InputError.at(path, None, syntax_fault(error, "".join(line).encode())) from None
    level: list[Any] = [fields]
    for _ in range(MAX_DEPTH):
        level = [v for one in level for v in _inside(one) if isinstance(v, dict | list)]
    if level:
        raise InputError.at(path, None, _TOO_DEEP)
    return fields


def _inside(container: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return container.values() if isinstance(container, dict) else container


def _json_object(text: str) -> dict[str, Any]:
    # The standard parser sees repeated keys and counts lines, but lets NaN through.
    json.loads(text, object_pairs_hook=_refuse_repeats)
    return msgspec.json.decode(text, type=dict)


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"{key!r} is given twice")


def settings_as(fields: object, kind: type[T], path: Path | str, place: str | None = None) -> T:
    """The fields as a typed record, or an error that names the file and the field."""
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        cause = f"{error}.".replace("`$.", "`").replace(_NOT_BLANK, "text that is not blank")
        if field := re.match(r"Invalid enum value .* - at `.*?(\w+)[\[\]\d.]*`$", str(error)):
            choices = ", ".join(dict.fromkeys(_choices(inspect.type_info(kind), field[1])))
            cause += f" Choose from: {choices}." * bool(choices)
        raise InputError.at(path, place, cause) from None


def _choices(shape: inspect.Type, wanted: str, field: str = "") -> Iterator[str]:
    """The values that the fields of this name may take."""
    match shape:
        case inspect.LiteralType(values) if field == wanted:
            yield from map(str, values)
        case inspect.StructType(fields=fields):
            for each in fields:
                yield from _choices(each.type, wanted, each.encode_name)
        case inspect.UnionType(types):
            for inner in types:
                yield from _choices(inner, wanted, field)
        case inspect.CollectionType(item_type=inner) | inspect.DictType(value_type=inner):
            yield from _choices(inner, wanted, field)


def flattened(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        name = prefix + key
        flat |= flattened(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat
