"""Running an event loop in its own thread, which works in a notebook and makes Ctrl-C orderly."""

import asyncio
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any

_WATCH_SECONDS = 0.25


def run_in_background(
    work: Coroutine[Any, Any, None],
    watch: Callable[[], None],
    wind_down: Callable[[], None],
    *,
    only_our_code: bool = False,
) -> None:
    """Run `work` to its end, calling `watch` in this thread meanwhile.

    On Ctrl-C, or an error in `watch`, call `wind_down` and let the work finish; on a second one,
    cancel it. Either way the work has ended before the exception goes on.
    """
    loop = _quickest_loop() if only_our_code else asyncio.new_event_loop()
    task = loop.create_task(work)
    outcome: Future[None] = Future()

    def run() -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: loop):
                loop.run_until_complete(task)
        except BaseException as error:
            outcome.set_exception(_first_of(error))
        else:
            outcome.set_result(None)

    def wait_while(action: Callable[[], None]) -> None:
        while not wait([outcome], _WATCH_SECONDS).done:
            action()

    threading.Thread(target=run, name="witnesslab-calls", daemon=True).start()
    try:
        wait_while(watch)
    except BaseException as error:
        wind_down()
        try:
            wait_while(watch if isinstance(error, KeyboardInterrupt) else wind_down)
        except BaseException:
            with suppress(RuntimeError):  # The loop may have closed just now.
                loop.call_soon_threadsafe(task.cancel)
            wait([outcome])
        raise
    outcome.result()


def _quickest_loop() -> asyncio.AbstractEventLoop:
    """uvloop saves a sixth of an HTTP call's CPU, but others' code may patch asyncio's own."""
    if sys.platform == "win32":
        return asyncio.SelectorEventLoop()  # libcurl can't work with the default one there
    import uvloop

    return uvloop.new_event_loop()


def _first_of(error: BaseException) -> BaseException:
    return _first_of(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
