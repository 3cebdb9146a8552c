"""The one seam through which work is spread over processes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def map_shards(work: Callable[[T], R], shards: Iterable[T], *, large: bool) -> Iterator[R]:
    """Apply a pure, picklable function to each shard, yielding results in shard order.

    Results can't depend on where they were computed, so output is the same for any worker count.
    `large` says that the job is worth the half second that starting processes takes.
    """
    if large:
        import loky

        if (workers := loky.cpu_count()) > 1:
            return _in_order(loky.get_reusable_executor(workers), work, shards, 2 * workers)
    return map(work, shards)


def _in_order(
    executor: Executor, work: Callable[[T], R], shards: Iterable[T], window: int
) -> Iterator[R]:
    # Executor.map would read every shard at once; a window keeps memory flat.
    running: deque[Future[R]] = deque()
    for shard in shards:
        running.append(executor.submit(work, shard))
        if len(running) >= window:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
