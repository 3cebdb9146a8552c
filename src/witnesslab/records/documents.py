"""Stored JSON documents that name their format, and sealed ones that also bind their own bytes."""

import hashlib
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from witnesslab.records.digests import LINE_ENDINGS
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import HOLDS_SOMETHING_ELSE, UTF8_BOM, write_atomic


class Document(msgspec.Struct, frozen=True, kw_only=True, tag_field="format"):
    """A stored file. Each subclass names its format and version: `tag="packet/v1"`."""


class Sealed(Document, frozen=True, kw_only=True):
    """A document whose `digest` is the SHA-256 of its own file with that value left empty."""

    digest: str = ""


D = TypeVar("D", bound=Document)
S = TypeVar("S", bound=Sealed)

# Two spaces of indent single out the top-level field from those of nested documents.
_OWN_DIGEST = re.compile(rb'(?m)^(  "digest": ")([0-9a-f]{64})"')
_SURROGATE = re.compile("[\ud800-\udfff]")


def pretty_json(value: object) -> bytes:
    try:
        encoded = msgspec.json.encode(value)
    except UnicodeEncodeError:  # a file's name that isn't UTF-8 is shown as the terminal shows it
        text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
        encoded = _SURROGATE.sub(lambda found: f"\\\\u{ord(found[0]):x}", text).encode()
    return msgspec.json.format(encoded, indent=2) + b"\n"


def stored_path(text: str) -> str:
    """A path from a document, with the bytes that `pretty_json` had to escape."""
    return re.sub(r"\\u(dc[89a-f][0-9a-f])", lambda found: chr(int(found[1], 16)), text)


def seal(document: S) -> S:
    blank = msgspec.structs.replace(document, digest="")
    return msgspec.structs.replace(blank, digest=hashlib.sha256(pretty_json(blank)).hexdigest())


def write_document(path: Path, document: D, *, private: bool = False) -> D:
    """Write atomically, sealing a `Sealed` document. Returns the document as stored."""
    if isinstance(document, Sealed):
        document = seal(document)
    write_atomic(path, pretty_json(document), private=private)
    return document


def save_document(path: Path, document: D) -> D:
    """Write to a path that the user chose, replacing only a document of the same format."""
    require_same_format(path, document)
    return write_document(path, document)


def require_same_format(path: Path, document: Document) -> None:
    if path.is_file() and path.stat().st_size:
        with suppress(InputError):
            if format_of(path) == document.__struct_config__.tag:
                return
        raise InputError.at(path, None, HOLDS_SOMETHING_ELSE)


def read_document(path: Path, kind: type[D]) -> D:
    """Read a document of this kind, refusing a sealed one in which any byte has changed."""
    content = path.read_bytes()
    expected = kind.__struct_config__.tag
    if issubclass(kind, Sealed) and not seal_holds(content):
        raise broken_seal(path, f"not a {expected} file. Restore the original")
    if (found := _format_in(content, path)) != expected:
        raise InputError.at(path, None, f'its "format" is {found!r}, but {expected!r} is needed.')
    return _decode(content, path, kind)


def broken_seal(path: Path, otherwise: str) -> CheckFailedError:
    if seal_holds(path.read_bytes().replace(b"\r\n", b"\n")):
        return CheckFailedError(f"{path}: {LINE_ENDINGS}")
    return CheckFailedError(f"{path}: changed since it was sealed, or {otherwise}.")


def format_of(path: Path) -> str | None:
    """The format that a JSON document declares, if any."""
    return _format_in(path.read_bytes(), path)


class _Header(msgspec.Struct):
    format: str | None = None


_T = TypeVar("_T")


def _format_in(content: bytes, path: Path) -> str | None:
    return _decode(content, path, _Header).format


def _decode(content: bytes, path: Path, kind: type[_T]) -> _T:
    try:
        return msgspec.json.decode(content.removeprefix(UTF8_BOM), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError.at(path, None, f"{error}.") from None


def seal_holds(content: bytes) -> bool:
    found = _OWN_DIGEST.search(content)
    if found is None:
        return False
    blank = content[: found.start(2)] + content[found.end(2) :]
    return hashlib.sha256(blank).hexdigest().encode() == found[2]
