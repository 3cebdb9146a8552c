"""The files that a model function reads while it answers. With other contents it is another model.

Python reports each file that it opens to an audit hook. Compiled libraries and other processes
don't, so what they read is not seen.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from witnesslab.models.journal import Journal
from witnesslab.records.digests import file_digest
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.files import make_private_folder
from witnesslab.records.identity.sources import is_installed

_LARGEST_TO_DIGEST = 256 << 20
_OF_THE_SYSTEM = ("/dev/", "/etc/", "/proc/", "/run/", "/sys/", "/usr/share/")


class _Use(msgspec.Struct, frozen=True):
    path: str  # from the run's folder, so that a project can be moved whole
    contents: str | None  # None for a file that the function writes, such as a cache or a log


class FilesRead:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._journal = Journal(folder / "private" / "files-read.jsonl", _Use, "files-read/v1")
        self._known = {use.path: use.contents for use in self._journal.entries()}
        self._seen: set[tuple[str, bool]] = set()
        self._lock = threading.Lock()

    def require_unchanged(self) -> None:
        """A file that is gone shows nothing, since it may have been a temporary one."""
        paths = {(self._folder / name).resolve(): then for name, then in self._known.items()}
        read = (path for path, then in paths.items() if then and path.is_file())
        if changed := [str(path) for path in read if _contents(path) != paths[path]]:
            raise InputError.at(
                self._folder,
                None,
                f"its replies came from a function that read {some_of(changed)}, whose contents"
                " have changed. Use a new folder for this model. If the change makes no difference"
                f" to it, delete {self._journal.path}.",
            )

    def forget(self) -> None:
        self._journal.path.unlink(missing_ok=True)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Note what is opened in this context, and in copies of it."""
        _install_hook()
        token = _watcher.set(self)
        try:
            yield
        finally:
            _watcher.reset(token)

    def note(self, file: str, *, writes: bool) -> None:
        with self._lock:
            if (file, writes) in self._seen:
                return
            self._seen.add((file, writes))
            path = Path(file).resolve()
            name = os.path.relpath(path, self._folder)
            if not _is_users_data(path) or not (writes or path.is_file()):
                return
            if name not in self._known or (writes and self._known[name]):
                self._known[name] = None if writes else _contents(path)
                if not self._journal.path.parent.exists():
                    make_private_folder(self._journal.path.parent)
                with self._journal as journal:
                    journal.append(_Use(name, self._known[name]))


_watcher: ContextVar[FilesRead | None] = ContextVar("watcher", default=None)


@cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "os.rename") or not (watcher := _watcher.get()):
        return
    file = arguments[0] if event == "open" else arguments[1]
    writes = event != "open" or bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
    token = _watcher.set(None)  # Noting a file opens files too.
    try:
        with suppress(OSError, ValueError):  # The function's own call reports a bad path.
            if not isinstance(file, int):
                watcher.note(os.fsdecode(file), writes=writes)
    finally:
        _watcher.reset(token)


def _is_users_data(path: Path) -> bool:
    """Code has an identity of its own, and hidden files are mostly credentials and caches."""
    here = Path.cwd().parts
    hidden = any(part.startswith(".") and part not in here for part in path.parts)
    is_code = path.suffix == ".py" or "__pycache__" in path.parts
    return not (
        hidden or is_code or str(path).startswith(_OF_THE_SYSTEM) or is_installed(str(path))
    )


def _contents(path: Path) -> str:
    found = path.stat()
    if found.st_size > _LARGEST_TO_DIGEST:
        return f"{found.st_size} bytes at {found.st_mtime_ns}"
    return file_digest(path)
