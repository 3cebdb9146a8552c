"""The one seam through which work is spread over processes and machines."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Protocol, TypeVar

from witnesslab.records.errors import StoppedEarlyError

T = TypeVar("T")
R = TypeVar("R")

_ATTEMPTS = 3


class Workers(Protocol):
    """Somewhere other than this machine to run shards."""

    def map(self, work: Callable[[T], R], shards: Iterable[T]) -> Iterator[R]: ...


REMOTE: ContextVar[Workers | None] = ContextVar("remote workers", default=None)


def map_shards(work: Callable[[T], R], shards: Iterable[T], *, large: bool) -> Iterator[R]:
    """Apply a pure, picklable function to each shard, yielding results in shard order.

    Results can't depend on where they were computed, so output is the same for any worker count.
    `large` says that the job is worth the half second that starting local processes takes. Inside
    `use_scheduler`, every job goes to the cluster, whose workers can't read this machine's files.
    """
    if remote := REMOTE.get():
        return remote.map(work, shards)
    if large:
        import loky

        if (processes := loky.cpu_count()) > 1:
            return _in_processes(work, shards, processes)
    return map(work, shards)


def started_ahead(
    start: Callable[[T], Future[Any]], shards: Iterable[T], workers: int
) -> Iterator[tuple[T, Future[Any]]]:
    """Each shard with its future, in order, with enough later ones started to keep workers busy."""
    # Executor.map would read every shard at once; a window keeps memory flat.
    running: deque[tuple[T, Future[Any]]] = deque()
    try:
        for shard in shards:
            running.append((shard, start(shard)))
            if len(running) >= 2 * workers:
                yield running.popleft()
        while running:
            yield running.popleft()
    finally:
        for _, future in running:
            future.cancel()


def _in_processes(work: Callable[[T], R], shards: Iterable[T], processes: int) -> Iterator[R]:
    import loky

    def start(shard: T) -> Future[R]:
        future: Future[R] = Future()
        try:
            # This replaces a pool that a death has broken.
            future = loky.get_reusable_executor(processes).submit(work, shard)
        except BrokenExecutor as error:
            future.set_exception(error)
        return future

    def finish(shard: T, future: Future[R]) -> R:
        for attempt in range(_ATTEMPTS):
            with suppress(BrokenExecutor):
                return (start(shard) if attempt else future).result()
        raise StoppedEarlyError(
            f"A worker process died {_ATTEMPTS} times on the same work, perhaps for lack of memory."
            " Run this again, with fewer workers if need be: LOKY_MAX_CPU_COUNT=1 starts none."
        )

    for shard, future in started_ahead(start, shards, processes):
        yield finish(shard, future)
