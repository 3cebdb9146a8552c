"""Runs shards on a Dask cluster."""

import asyncio
import pickle
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from witnesslab.records.errors import InputError, StoppedEarlyError, WitnesslabError
from witnesslab.records.installation import differences, installation
from witnesslab.records.plugins import require_extra
from witnesslab.records.scheduler import connected
from witnesslab.records.shards import REMOTE, started_ahead

T = TypeVar("T")
R = TypeVar("R")

_SECONDS_FOR_A_FIRST_WORKER = 3
_SECONDS_FOR_WORKERS_TO_RETURN = 30
_INSTALL_THE_SAME = "Install the same versions everywhere, and restart the cluster."


@contextmanager
def use_scheduler(scheduler: Any) -> Iterator["Cluster"]:
    """Run all sharded work inside this block on a Dask cluster. Output is the same as without.

    `scheduler` is an address such as "tcp://127.0.0.1:8786", or a `distributed.Client`, which is
    left open. Answer keys and trace text travel to the scheduler and its workers.
    """
    require_extra("dask", "distributed")
    import dask
    from distributed import Client

    with ExitStack() as stack:
        # A shard is some megabytes by design, and only a few are under way at once.
        stack.enter_context(
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"})
        )
        given = isinstance(scheduler, Client)
        cluster = Cluster(scheduler if given else stack.enter_context(connected(scheduler)))
        cluster.require_ready()
        stack.callback(REMOTE.reset, REMOTE.set(cluster))
        yield cluster


@dataclass
class Cluster:
    """A connection to a scheduler."""

    client: Any
    shards_done: int = 0

    def __post_init__(self) -> None:
        self._name = f"scheduler at {self.client.scheduler.address}"

    def require_ready(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=_SECONDS_FOR_A_FIRST_WORKER)
        except TimeoutError:
            raise InputError(
                f"The {self._name} has no workers. Start some with `dask worker`."
            ) from None
        try:
            scheduler = self.client.run_on_scheduler(installation)
        except Exception as error:
            scheduler = error
        with self._failures_explained():
            workers = self.client.run(installation, on_error="return")
        found = {f"The {self._name}": scheduler}
        found |= {f"The worker at {address}": answer for address, answer in workers.items()}
        for who, theirs in found.items():
            if isinstance(theirs, dict):
                _require_same(who, installation(), theirs, InputError)
            elif not isinstance(theirs, OSError):  # one that has just died will be given no work
                raise InputError(f"{who} can't run witnesslab: {theirs}. {_INSTALL_THE_SAME}")

    def map(self, work: Callable[[T], R], shards: Iterable[T]) -> Iterator[R]:
        import cloudpickle

        # Dask looks inside lists and tuples for tasks, so it is given only bytes.
        versions, packed = pickle.dumps(installation()), cloudpickle.dumps(work)

        async def run(shard: bytes) -> Any:
            return await self.client.submit(_run_shard, versions, packed, shard, pure=False)

        def start(shard: bytes) -> Future[bytes]:
            # Unlike Dask's futures, this one fetches its result before anyone waits for it.
            return asyncio.run_coroutine_threadsafe(run(shard), self.client.loop.asyncio_loop)

        workers = max(1, self._worker_count())
        for _, future in started_ahead(start, map(cloudpickle.dumps, shards), workers):
            result, error = pickle.loads(self._awaited(future))
            if error:
                raise error
            self.shards_done += 1
            yield result

    def _awaited(self, future: Future[bytes]) -> bytes:
        """Dask reruns a dead worker's shards, but would wait for ever for a worker to do so."""
        last_seen = time.monotonic()
        while time.monotonic() - last_seen < _SECONDS_FOR_WORKERS_TO_RETURN:
            wait([future], timeout=1)
            if future.done():
                with self._failures_explained():
                    return future.result()
            if self._worker_count():
                last_seen = time.monotonic()
        future.cancel()
        raise StoppedEarlyError(f"The {self._name} has no workers left. Start some and run again.")

    def _worker_count(self) -> int:
        with self._failures_explained():
            return len(self.client.nthreads())

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        """The work's own errors come back as results, so whatever is raised is the cluster's."""
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker as error:
            raise StoppedEarlyError(
                "Several workers died on the same work, perhaps for lack of memory."
                " See their logs, and run this again."
            ) from error
        except (CancelledError, OSError) as error:
            raise StoppedEarlyError(
                f"The {self._name} was lost. Check the cluster, and run this again."
            ) from error
        except Exception as error:
            raise StoppedEarlyError(
                f"The {self._name} couldn't run the work: {error!r}."
                " See the cluster's logs, and run this again."
            ) from error


def _require_same(
    who: str, here: dict[str, str], there: dict[str, str], refusal: type[WitnesslabError]
) -> None:
    if found := differences(here, there):
        raise refusal(f"{who} has other versions: {'; '.join(found)}. {_INSTALL_THE_SAME}")


# A Dask worker has several threads by default, but solvers and plugins needn't be thread-safe.
_ONE_AT_A_TIME = threading.Lock()


def _run_shard(versions: bytes, work: bytes, shard: bytes) -> bytes:
    """Errors go back as results, since Dask would cut long ones and log the shard beside them."""
    import cloudpickle
    from distributed import get_worker

    outcome: tuple[Any, Exception | None]
    try:
        # A worker can join after the first check.
        who = f"The worker at {get_worker().address}"
        _require_same(who, pickle.loads(versions), installation(), StoppedEarlyError)
        with _ONE_AT_A_TIME:
            outcome = pickle.loads(work)(pickle.loads(shard)), None
    except Exception as error:
        if not isinstance(error, WitnesslabError):
            error.add_note(f"In a worker:\n{traceback.format_exc()}")
        outcome = None, error
    packed: bytes = cloudpickle.dumps(outcome)
    return packed
