"""An append-only file of JSON lines that survives a kill, a torn last line and a full disk."""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, Self, TypeVar

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.files import open_lines, write_atomic

T = TypeVar("T")


class Journal(Generic[T]):
    """Its first line names the format. Enter it to append, while holding the folder's lock."""

    def __init__(self, path: Path, kind: type[T], format_name: str) -> None:
        self.path = path
        self._kind = kind
        self._header = msgspec.json.encode({"format": format_name}) + b"\n"
        self._encode = msgspec.json.Encoder().encode

    def entries(self) -> Iterator[T]:
        """Every whole entry. A last line without its newline was torn, and doesn't count."""
        if not self.path.exists():
            return
        decode = msgspec.json.Decoder(self._kind).decode
        with open_lines(self.path) as file:
            if file.readline() != self._header:
                raise InputError.at(self.path, "line 1", f"is not {self._header.decode().strip()}.")
            for number, line in enumerate(file, 2):
                if not line.endswith(b"\n"):
                    return
                try:
                    yield decode(line)
                except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                    cause = f"this entry is damaged ({error}). Restore it, or delete the line."
                    raise InputError.at(self.path, f"line {number}", cause) from None

    def __enter__(self) -> Self:
        if not self.path.exists() or not self.path.stat().st_size:
            write_atomic(self.path, self._header)
        self._file = self.path.open("r+b", buffering=0)
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            self._end, size = content.rfind(b"\n") + 1, len(content)
        if self._end < size:
            self._file.truncate(self._end)
        self._file.seek(self._end)
        return self

    def append(self, entry: T) -> None:
        """Hand the entry to the operating system, so that it outlives this process."""
        line = self._encode(entry) + b"\n"
        try:
            written = self._file.write(line)
            while written < len(line):
                written += self._file.write(line[written:])
        except OSError as error:
            # Later entries must not follow half of this one.
            self._file.truncate(self._end)
            self._file.seek(self._end)
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self._end += len(line)

    def sync(self) -> None:
        """Make the entries so far outlive a power cut too."""
        os.fsync(self._file.fileno())

    def __exit__(self, *_: object) -> None:
        with self._file:
            self.sync()
