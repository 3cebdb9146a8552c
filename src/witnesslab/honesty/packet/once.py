"""Work that depends on a packet's cases alone, which one job needn't repeat for each system."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar

from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import CASES

T = TypeVar("T")

_DONE: ContextVar[dict[object, Any] | None] = ContextVar("work done on cases", default=None)


@contextmanager
def one_job() -> Iterator[None]:
    """Nothing is remembered beyond it, since a module's code may change between jobs."""
    done = _DONE.get()
    token = _DONE.set({} if done is None else done)
    try:
        yield
    finally:
        _DONE.reset(token)


def once_for_its_cases(work: Callable[[Packet], T]) -> Callable[[Packet], T]:
    """Within `one_job`, packets with the same cases share the result."""

    @wraps(work)
    def shared(packet: Packet) -> T:
        if (done := _DONE.get()) is None:
            return work(packet)
        versions = tuple(packet.reading.versions.items())
        key = work, packet.manifest.files[CASES], packet.stages_open, versions
        if key not in done:
            done[key] = work(packet)
        result: T = done[key]
        return result

    return shared
