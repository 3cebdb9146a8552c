"""The one lock by which writers keep out of each other's way."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from witnesslab.records.errors import InputError

LOCK = ".lock"


@contextmanager
def locked(path: Path, *, wait: bool, is_file: bool = False, nests: bool = False) -> Iterator[None]:
    """Be the one writer of a folder or a file.

    Quick writes `wait` their turn; a long job is refused instead. A lock that `nests` can be taken
    again by the thread that holds it. It ends with its process.
    """
    from filelock import FileLock, Timeout

    place = path.resolve()
    file = place.with_name(f".{place.name}{LOCK}") if is_file else place / LOCK
    file.parent.mkdir(parents=True, exist_ok=True)
    # The file is as private as its folder. A nested lock must ask for the same mode again.
    mode = (file if file.exists() else file.parent).stat().st_mode & 0o666
    lock = FileLock(file, mode=mode, is_singleton=nests)
    try:
        lock.acquire(timeout=-1 if wait else 0)
    except Timeout:
        cause = "another command is writing to it. Wait for that one, or stop it."
        raise InputError.at(path, None, cause) from None
    try:
        yield
    finally:
        lock.release()
