"""The files behind a model that runs in this process. With other contents it is another model.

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

from witnesslab.models.functions import imported_function
from witnesslab.models.journal import Journal
from witnesslab.models.settings import ModelConfig
from witnesslab.records.digests import file_digest
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.files import make_private_folder
from witnesslab.records.identity import checkpoint_of, identify
from witnesslab.records.identity.sources import is_installed

_JOURNAL = "private/files-read.jsonl"
_LARGEST_TO_DIGEST = 256 << 20
_OF_THE_SYSTEM = ("/dev/", "/etc/", "/proc/", "/run/", "/sys/", "/usr/share/")


class _Use(msgspec.Struct, frozen=True):
    path: str  # from the run's folder, so that a project can be moved whole
    contents: str | None  # None for a file that the function writes, such as a cache or a log


def bind_files(folder: Path, config: ModelConfig, *, started: bool) -> None:
    """Refuse to go on with replies from other files, and note those that are known beforehand."""
    is_function = config.provider == "python"
    if not (is_function or config.provider == "hf") or config.unstored.vouched_for:
        return
    if not started:
        (folder / _JOURNAL).unlink(missing_ok=True)
    files = FilesRead(folder)
    known = [] if is_function else list(Path(config.name).glob("[!.]*"))
    if is_function:
        function = config.unstored.function or imported_function(config.name)
        if checkpoint_of(function):
            return
        if not config.checkpoint.startswith(f"{config.name}@"):  # Every config must name one.
            known = list(identify(function).files)
    files.require_unchanged()
    for path in filter(Path.is_file, known):
        files.note(path.resolve(), writes=False)


class FilesRead:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._journal = Journal(folder / _JOURNAL, _Use, "files-read/v1")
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
                f"its replies came from a model that read {some_of(changed)}, whose contents"
                " have changed. Use a new folder for this model. If the change makes no difference"
                f" to it, delete {self._journal.path}.",
            )

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Note what is opened in this context, and in copies of it."""
        _install_hook()
        token = _watcher.set(self)
        try:
            yield
        finally:
            _watcher.reset(token)

    def opened(self, file: str, *, writes: bool) -> None:
        with self._lock:
            if (file, writes) not in self._seen:
                self._seen.add((file, writes))
                if _is_users_data(path := Path(file).resolve()) and (writes or path.is_file()):
                    self.note(path, writes=writes)

    def note(self, path: Path, *, writes: bool) -> None:
        name = os.path.relpath(path, self._folder)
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
                watcher.opened(os.fsdecode(file), writes=writes)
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
