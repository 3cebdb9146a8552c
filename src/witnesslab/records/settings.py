"""Small files of settings that people type, in TOML or JSON."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from witnesslab.records.errors import InputError

T = TypeVar("T")

MAX_BYTES = 1_000_000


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
        return (
            msgspec.json.decode(text, type=dict)
            if text.lstrip()[:1] == "{"
            else tomllib.loads(text)
        )
    except (ValueError, RecursionError) as error:
        raise InputError.at(path, None, f"{error}.") from None


def settings_as(fields: object, kind: type[T], path: Path | str, place: str | None = None) -> T:
    """The fields as a typed record, or an error that names the file and the field."""
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise InputError.at(path, place, f"{error}.".replace("`$.", "`")) from None


def flattened(fields: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in fields.items():
        name = prefix + key
        flat |= flattened(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return flat
