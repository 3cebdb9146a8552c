"""A folder's requests, in rounds, and the journal of their responses."""

from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import AbstractContextManager
from itertools import chain, count, takewhile
from pathlib import Path

import msgspec

from witnesslab.models.journal import Journal
from witnesslab.models.messages import Request, Response
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.files import read_jsonl, write_jsonl
from witnesslab.records.locks import locked

JOURNAL_NAME = "responses.jsonl"


class _Identified(msgspec.Struct, gc=False):
    id: str


class Exchange:
    """A view of the files, which hold all the state. Methods that write take the lock."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self.journal = Journal(self.folder / JOURNAL_NAME, Response, "responses/v1")
        self._ids: dict[Path, list[str]] = {}
        self._responses: Mapping[str, Response] = {}
        self._read_at: tuple[int, int] | None = None  # the journal's size and time then

    def round_path(self, number: int) -> Path:
        return self.folder / "public" / f"requests-{number}.jsonl"

    def round_paths(self) -> list[Path]:
        """The request files that exist, from round 1 on."""
        return list(takewhile(Path.exists, map(self.round_path, count(1))))

    def paths(self) -> list[Path]:
        """The files whose digests bind the exchange: its rounds, then its journal if it has one."""
        return self.round_paths() + [path for path in [self.journal.path] if path.exists()]

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.folder, wait=False, nests=True)

    def add_round(self, requests: Iterable[Request]) -> Path | None:
        """Write the next round, whole or not at all. Without requests it writes nothing."""
        stream = iter(requests)
        if (first := next(stream, None)) is None:
            return None
        with self.locked():
            path = self.round_path(len(self.round_paths()) + 1)
            write_jsonl(path, _with_new_ids(chain([first], stream), set(self.request_ids())))
        return path

    def requests(self, among: Set[str] | None = None) -> Iterator[Request]:
        """The requests in order: all of them, or those with these ids."""
        for path in self.round_paths():
            if among is None or not among.isdisjoint(self._ids_in(path)):
                found = (request for _, request in read_jsonl(path, Request))
                yield from found if among is None else (one for one in found if one.id in among)

    def request_ids(self) -> list[str]:
        return [name for path in self.round_paths() for name in self._ids_in(path)]

    def _ids_in(self, path: Path) -> list[str]:
        if path not in self._ids:  # A round never changes once it is written.
            lines = read_jsonl(path, _Identified, before=b"messages")
            self._ids[path] = [line.id for _, line in lines]
        return self._ids[path]

    def responses(self) -> Mapping[str, Response]:
        """Each request's response: its first reply or, if it has none, its latest failure."""
        if not self.journal.path.exists():
            return {}
        file = self.journal.path.stat()
        if (state := (file.st_size, file.st_mtime_ns)) != self._read_at:
            held: dict[str, Response] = {}
            for response in self.journal.entries():
                if response.id not in held or held[response.id].status == "failed":
                    held[response.id] = response
            self._responses, self._read_at = held, state
        return self._responses

    def settled_ids(self) -> set[str]:
        """Requests that the model has replied to, well or badly. They are never sent again."""
        return {response.id for response in self.journal.entries() if response.status != "failed"}

    def open_requests(self) -> Iterator[Request]:
        """Requests with no response yet, or only failures."""
        return self.requests(set(self.request_ids()) - self.settled_ids())

    def record(self, responses: Iterable[Response]) -> None:
        """Journal responses that were made without the runner, as a scripted responder's are."""
        with self.locked(), self.journal as journal:
            for response in responses:
                journal.append(response)


def _with_new_ids(requests: Iterable[Request], taken: set[str]) -> Iterator[Request]:
    repeated = []
    for request in requests:
        if request.id in taken:
            repeated.append(request.id)
        taken.add(request.id)
        yield request
    if repeated:
        raise InputError(f"These request ids are scheduled twice: {some_of(repeated)}.")
