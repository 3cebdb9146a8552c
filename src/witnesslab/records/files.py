"""Atomic writes, private folders and JSON Lines."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from witnesslab.records.errors import InputError

T = TypeVar("T")

UTF8_BOM = b"\xef\xbb\xbf"
MAX_LINE_BYTES = 2**28
HOLDS_SOMETHING_ELSE = "holds something else. Choose another name."

_READ_AHEAD = 2**18
_AS_IT_IS = b"* -text\n"
# Reports, review pages and exported outcomes all show keys, under whatever name they were given.
_WITH_KEYS = b"private/\n*.html\n*.htm\n*.csv\n*.parquet\n.*.partial\n*.lock\n"
_PAGES_AND_TABLES = (".html", ".htm", ".md", ".csv", ".parquet")
_WHY_IGNORED = b"# Private output of witnesslab, which can show answer keys or trace text."

_SLIPS = {
    "^```": "Remove the Markdown fence.",
    r"^\s*(//|#)": "Remove the comment.",
    r"\}\r\{": "Lines end in a carriage return alone. Save the file with ordinary line ends.",
    r'": ?(NaN|-?Infinity)\b': "JSON has no NaN or Infinity. Write null for a gap.",
    r"^\s*\{'": "JSON needs double quotation marks. In Python, write it with json.dumps.",
    r"^\s*[}\]],?\s*$": "Look for a stray comma before this bracket.",
    "[=:]\u00a0|\u00a0[=:]": "Replace the no-break space with a plain one.",
    "[=:] ?(\u2018|\u201c)": "Replace the curly quotation marks with straight ones.",
}


@contextmanager
def atomic_writer(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    mode = 0o600 if private else 0o666
    if private and path.suffix.lower() in _PAGES_AND_TABLES:
        _keep_out_of_git(path)
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomic(path: Path, content: bytes | str, *, private: bool = False) -> None:
    with atomic_writer(path, private=private) as file:
        file.write(
            content.encode(errors="backslashreplace") if isinstance(content, str) else content
        )


def make_private_folder(path: Path) -> None:
    """Create a folder that only its owner can enter and that git ignores."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.chmod(0o700)
    write_atomic(path / ".gitignore", "*\n", private=True)
    write_atomic(path / ".gitattributes", _AS_IT_IS, private=True)


def guard_for_git(folder: Path, *also_ignored: str) -> None:
    """Keep git from staging a folder's answer keys, or changing the bytes that digests bind."""
    ignored = _WITH_KEYS + "\n".join(also_ignored).encode()
    for name, rules in ((".gitignore", ignored), (".gitattributes", _AS_IT_IS)):
        _add_rules(folder / name, rules.splitlines())


def _keep_out_of_git(path: Path) -> None:
    """In a checkout, name the file in a `.gitignore` beside it, unless a rule covers it."""
    folder, covering = path.parent.resolve(), {b"*", os.fsencode(f"*{path.suffix}")}
    for above in (folder, *folder.parents):
        if covering.intersection(_git_rules(above / ".gitignore").splitlines()):
            return
        if (above / ".git").exists():
            name = re.sub(r"[\\*?[ ]", r"\\\g<0>", path.name).replace("\n", "?")
            _add_rules(folder / ".gitignore", [_WHY_IGNORED, os.fsencode(f"/{name}")])
            return


def _git_rules(path: Path) -> bytes:
    """A symbolic link would bring another file's text into the folder."""
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def _add_rules(path: Path, rules: Iterable[bytes]) -> None:
    held = _git_rules(path)
    if missing := [rule for rule in rules if rule not in held.splitlines()]:
        write_atomic(path, b"\n".join([*filter(None, [held.removesuffix(b"\n")]), *missing, b""]))


def require_empty_folder(path: Path) -> None:
    """A lock file, which an interrupted start leaves behind, doesn't count."""
    if path.exists() and (not path.is_dir() or any(p.name != ".lock" for p in path.iterdir())):
        raise InputError.at(path, None, "is not an empty folder. Choose a new one for --output.")


def require_replaceable(path: Path, *suffixes: str) -> None:
    """Refuse to write over a file of another kind, such as a journal named by mistake."""
    if path.is_file() and path.stat().st_size and path.suffix.lower() not in suffixes:
        raise InputError.at(path, None, HOLDS_SOMETHING_ELSE)


def require_replaceable_page(path: Path) -> None:
    require_replaceable(path, ".html", ".htm")


def write_jsonl(path: Path, records: Iterable[object], *, private: bool = False) -> None:
    encode = msgspec.json.Encoder().encode
    with atomic_writer(path, private=private) as file:
        file.writelines(encode(record) + b"\n" for record in records)


def open_lines(path: Path) -> BinaryIO:
    """Python's own buffer is smaller than one prompt, so each line would cost a system call."""
    return path.open("rb", buffering=_READ_AHEAD)


def fields_before(line: bytes, field: bytes) -> bytes:
    """An object that we wrote, cut short before a long field, which spares scanning its text."""
    end = line.find(b',"' + field + b'":')
    return line if end < 0 else line[:end] + b"}"


def read_jsonl(path: Path, kind: type[T], *, before: bytes = b"") -> Iterator[tuple[int, T]]:
    """Stream the records of a JSON Lines file with their line numbers, passing blank lines.

    `before` is as for `fields_before`.
    """
    decode = msgspec.json.Decoder(kind).decode
    with open_lines(path) as file:
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                cause = f"is over {MAX_LINE_BYTES >> 20} MiB, the limit for one line."
                raise InputError.at(path, f"line {number}", cause)
            if line.isspace():
                continue
            try:
                part = fields_before(line, before) if before else line
                yield number, decode(part.removeprefix(UTF8_BOM))
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise InputError.at(path, f"line {number}", syntax_fault(error, line)) from None


def syntax_fault(error: Exception, line: bytes) -> str:
    """A parser's message with its likely cause. The line is not quoted, as it could hold a key."""
    if isinstance(error, msgspec.ValidationError):
        return f"{error}."
    causes = (cause for sign, cause in _SLIPS.items() if re.search(sign.encode(), line))
    return f"{error}. {next(causes, '')}".rstrip()
