"""Connects to a Dask scheduler, or says quickly why it can't."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from witnesslab.records.errors import InputError

_SECONDS_TO_ANSWER = 5


def connected(address: str) -> Any:
    """A `distributed.Client`, with any TLS settings from Dask's own configuration."""
    from distributed import Client

    # Given no address, Dask would start a cluster of its own.
    if not isinstance(address, str) or not address.rpartition(":")[2].isdecimal():
        raise InputError(f'"{address}" is not a scheduler\'s address, such as tcp://HOST:8786.')
    try:
        with ThreadPoolExecutor(1) as thread:  # this one may have an event loop running
            thread.submit(asyncio.run, _greet(address)).result()
        return Client(address, timeout=_SECONDS_TO_ANSWER, set_as_default=False)
    except Exception as error:  # a server of another kind can make Dask raise anything
        waited = isinstance(error, TimeoutError)
        cause = f"waited {_SECONDS_TO_ANSWER} s" if waited else str(error).rstrip(".")
        raise InputError(
            f"No Dask scheduler answered at {address} ({cause})."
            ' Give the address that `dask scheduler` prints after "Scheduler at".'
        ) from error


async def _greet(address: str) -> None:
    """A client's own timeout doesn't cover a server that accepts and then stays silent."""
    from distributed import Security, rpc

    settings = Security().get_connection_args("client")
    async with asyncio.timeout(_SECONDS_TO_ANSWER), rpc(address, connection_args=settings) as peer:
        kind = (await peer.identity())["type"]
    if kind != "Scheduler":
        raise ValueError(f"it is a {kind.lower()}")
