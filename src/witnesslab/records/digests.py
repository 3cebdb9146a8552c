"""SHA-256 digests of values and files."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from witnesslab.records.errors import ChangedFilesError


def canonical_json(value: object) -> bytes:
    """Compact UTF-8 JSON with sorted keys, so that equal values give equal bytes."""
    return msgspec.json.encode(value, order="sorted")


def digest_of(value: object) -> str:
    return hashlib.sha256(canonical_json(value)).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def changed_files(folder: Path, digests: dict[str, str]) -> list[str]:
    """One message for each bound file that is gone or differs from its recorded digest."""

    def problem(name: str) -> str | None:
        path = folder / name
        if not path.is_file():
            return f"{path}: this bound file is missing."
        unchanged = file_digest(path) == digests[name]
        return None if unchanged else f"{path}: changed since its digest was recorded."

    with ThreadPoolExecutor(4) as threads:  # hashing releases the interpreter's lock
        return list(filter(None, threads.map(problem, digests)))


def require_unchanged(folder: Path, digests: dict[str, str]) -> None:
    if problems := changed_files(folder, digests):
        raise ChangedFilesError(problems, "Restore the original, or start afresh.")
