"""SHA-256 digests of values and files."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from witnesslab.records.errors import ChangedFilesError

LINE_ENDINGS = (
    "its line endings were changed, as git does at a checkout with core.autocrlf. Put `* -text` in"
    " the folder's .gitattributes, delete the file, and check it out again."
)


def canonical_json(value: object) -> bytes:
    """Compact UTF-8 JSON with sorted keys, so that equal values give equal bytes."""
    return msgspec.json.encode(value, order="sorted")


def digest_of(value: object) -> str:
    return hashlib.sha256(canonical_json(value)).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def differs_in_line_endings(path: Path, digest: str) -> bool:
    """Whether the file would have this digest with LF, or with CRLF, at the end of each line."""
    plain, windows = hashlib.sha256(), hashlib.sha256()
    with path.open("rb") as file:
        for line in file:
            plain.update(line := line.replace(b"\r\n", b"\n"))
            windows.update(line.replace(b"\n", b"\r\n"))
    return digest in (plain.hexdigest(), windows.hexdigest())


def changed_files(folder: Path, digests: dict[str, str]) -> list[str]:
    """One message for each bound file that is gone or differs from its recorded digest."""

    def problem(name: str) -> str | None:
        path = folder / name
        if not path.is_file():
            return f"{path}: this bound file is missing."
        if file_digest(path) == digests[name]:
            return None
        if differs_in_line_endings(path, digests[name]):
            return f"{path}: {LINE_ENDINGS}"
        return f"{path}: changed since its digest was recorded."

    with ThreadPoolExecutor(4) as threads:  # hashing releases the interpreter's lock
        return list(filter(None, threads.map(problem, digests)))


def require_unchanged(folder: Path, digests: dict[str, str]) -> None:
    if problems := changed_files(folder, digests):
        raise ChangedFilesError(problems, "Restore the original, or start afresh.")
