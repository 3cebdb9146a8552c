"""The records of a JSON, JSON Lines or Parquet file, streamed with their places."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any, TextIO

import msgspec

from witnesslab.records.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKINGS: dict[str, Any] = {".gz": gzip, ".zst": zstd}
MAX_RECORD = 256 * 2**20
MAX_EXPANSION = 500
_BLOCK = 2**20
_SNIFFED = 16 * 2**20
_NOT_UTF8 = "not UTF-8 text. Save the file as UTF-8"
_SPACE = re.compile(r"\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")

RawRecord = tuple[str, str]  # its place in the file, and its JSON


def parse(text: str) -> Any:
    """Parse a record, raising ValueError with the cause."""
    try:
        return msgspec.json.decode(text)
    except UnicodeError:
        raise ValueError(_NOT_UTF8) from None
    except msgspec.DecodeError:
        # Python writes NaN, and JavaScript cuts emoji in half. Real logs hold both.
        try:
            value = json.loads(text, parse_constant=lambda _: None)
        except json.JSONDecodeError as error:
            raise ValueError(_invalid(error)) from None
        return json.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def raw_records(path: Path) -> Iterator[RawRecord]:
    """Each line of JSON Lines, each item of an array, or each document of the file."""
    if path.suffix.lower() == ".parquet":
        from witnesslab.records.tables.parquet import parquet_records

        for number, row in enumerate(parquet_records(path), 1):
            yield f"row {number}", msgspec.json.encode(row).decode()
        return
    with _opened(path) as file:
        by_line = _is_json_lines(file, path)
        file.seek(0)
        yield from _lines(file, path) if by_line else _Values(file, path)


def unpacked_name(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix.lower() in PACKINGS else path


def check_packed(path: Path) -> None:
    """Refuse a damaged file, or one that expands without end, before time goes into parsing it."""
    room, packing = room_for(path), PACKINGS[path.suffix.lower()]
    try:
        with packing.open(path) as file:
            while block := file.read(_BLOCK):
                if (room := room - len(block)) < 0:
                    cause = f"expands to over {MAX_EXPANSION} times its size. Unpack it first."
                    raise InputError.at(path, None, cause)
    except (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError) as error:
        kind = "gzip" if packing is gzip else "Zstandard"
        raise InputError.at(path, None, f"is not a whole {kind} file ({error}).") from None


def room_for(path: Path) -> int:
    """The most that a compressed file may unpack to."""
    return max(MAX_RECORD, MAX_EXPANSION * path.stat().st_size)


def _opened(path: Path) -> TextIO:
    # Undecodable bytes pass through, so that `parse` can refuse them under their own line.
    opener = PACKINGS.get(path.suffix.lower(), io).open
    file: TextIO = opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape")
    return file


def _is_json_lines(file: TextIO, path: Path) -> bool:
    """Whether records are lines, in which case a bad one doesn't hide those after it."""
    first = _next_line(file)
    if first.lstrip().startswith("["):
        return _is_whole(first) and bool(_next_line(file))
    named_so = {".jsonl", ".ndjson"} & {suffix.lower() for suffix in path.suffixes}
    return _is_whole(first) or (bool(named_so) and first.strip() != "{")


def _next_line(file: TextIO) -> str:
    return next((line for line in iter(lambda: file.readline(_SNIFFED), "") if line.strip()), "")


def _is_whole(line: str) -> bool:
    try:
        parse(line)
    except (ValueError, RecursionError):
        return False
    return True


def _lines(file: TextIO, path: Path) -> Iterator[RawRecord]:
    for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD), ""), 1):
        if len(line) >= MAX_RECORD:
            raise _too_large(path, number)
        if not line.isspace():
            yield f"line {number}", line


def _too_large(path: Path, line: int) -> InputError:
    cause = f"this record is over the limit of {MAX_RECORD >> 20} MB. Write one session a line."
    return InputError.at(path, f"line {line}", cause)


def _invalid(error: json.JSONDecodeError) -> str:
    return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"


class _Values:
    """Walks documents that follow one another, entering top-level arrays."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self.file, self.path = file, path
        self.text, self.at, self.line = "", 0, 1
        self.scan = json.JSONDecoder().raw_decode

    def __iter__(self) -> Iterator[RawRecord]:
        if self._peek() == "{" and self._is_one_document():
            yield f"line {self.line}", self._take(len(self.text))
        while opening := self._peek():
            if opening == "[":
                yield from self._items()
            else:
                yield f"line {self.line}", self._value()

    def _is_one_document(self) -> bool:
        """Most files are, and msgspec tells so several times faster than the scan below."""
        try:
            msgspec.json.decode(self.text[self.at :], type=msgspec.Raw)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return False
        return len(self.text) < MAX_RECORD

    def _items(self) -> Iterator[RawRecord]:
        self.at += 1
        count = 0
        while self._peek() != "]":
            if count and self._peek() != ",":
                cause = 'not valid JSON (the list needs "," or "]" here).'
                raise InputError.at(self.path, f"line {self.line}", cause)
            self.at += bool(count)
            self._peek()
            count += 1
            yield f"line {self.line}, item {count}", self._value()
        self.at += 1

    def _peek(self) -> str:
        while True:
            space = _SPACE.match(self.text, self.at)
            self._take(space.end() if space else self.at)
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def _value(self) -> str:
        while True:
            try:
                return self._take(self.scan(self.text, self.at)[1])
            except RecursionError:
                raise InputError.at(self.path, f"line {self.line}", "nested too deeply.") from None
            except json.JSONDecodeError as error:
                line = self.line + self.text.count("\n", self.at, error.pos)
                if _SURROGATE.match(self.text, error.pos):
                    raise InputError.at(self.path, f"line {line}", f"{_NOT_UTF8}.") from None
                cut_short = "Unterminated" in error.msg or error.pos > len(self.text) - 16
                if not (cut_short and self._read_more()):
                    raise InputError.at(self.path, f"line {line}", f"{_invalid(error)}.") from None
            except ValueError as error:
                raise InputError.at(self.path, f"line {self.line}", f"{error}.") from None

    def _take(self, end: int) -> str:
        taken, self.at = self.text[self.at : end], end
        self.line += taken.count("\n")
        return taken

    def _read_more(self) -> bool:
        held = len(self.text) - self.at
        if held >= MAX_RECORD:
            raise _too_large(self.path, self.line)
        more = self.file.read(max(_BLOCK, held))
        self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)
