"""Calling a plugin in copies of this process, so that what it meets in one can't reach another."""

import multiprocessing
import os
import random
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextvars import copy_context
from typing import Any

import numpy as np

from witnesslab.records.errors import InputError
from witnesslab.stats.ranking import Counts
from witnesslab.traces.ranking.batch import Batch, step_rows
from witnesslab.traces.ranking.ranker import Scores

_PATIENCE = 60.0  # seconds for one session, after which a copy is taken to be deadlocked

Score = Callable[[Batch], Scores]


class NotIsolatedError(Exception):
    """The plugin doesn't work in a copy, as when it holds a GPU or a pool of threads."""


def require_isolation(score: Score, batch: Batch) -> None:
    """Try it on one session, before any more are paid for."""
    try:
        _in_copy(score, batch.take(np.arange(1)).bare(), _PATIENCE)
    except (InputError, ValueError, OSError) as error:
        raise NotIsolatedError from error


def scores_apart(score: Score, batch: Batch, sittings: Counts | None = None) -> Scores:
    """Sessions with one number in `sittings` share a fresh copy. By default all do."""
    sittings = np.zeros(len(batch), np.int64) if sittings is None else sittings
    scores = Scores.complete(np.empty(batch.sizes.sum()), batch)
    for sitting in np.unique(sittings):
        chosen = np.flatnonzero(sittings == sitting)
        rows = step_rows(batch.sizes, chosen)
        scores.values[rows], scores.missing[chosen] = _in_copy(score, batch.take(chosen).bare())
    return scores


def _in_copy(score: Score, batch: Batch, seconds: float | None = None) -> Scores:
    """A fork keeps all that was fitted, and needs nothing to be picklable."""
    context = multiprocessing.get_context("fork")
    results, sender = context.Pipe(duplex=False)
    copy = context.Process(target=_serve, args=(score, batch, sender, random.getstate()))
    with results:
        with sender, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            copy.start()  # Python warns of the deadlock that `require_isolation` looks for
        try:
            found: Scores | str = results.recv() if results.poll(seconds) else "It hung."
        except EOFError:
            found = "The process that ran the candidate died, perhaps for lack of memory."
        finally:
            copy.kill()
            copy.join()
    if isinstance(found, str):
        raise InputError(found)
    return found


def _serve(score: Score, batch: Batch, sender: Any, draws: tuple[Any, ...]) -> None:
    def work() -> None:
        try:
            found: Scores | str = score(batch)
        except BaseException as error:  # the user's code may exit
            found = str(error)
        try:
            sys.stdout.flush()
            sender.send(found)
        finally:
            sender.close()

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    random.setstate(draws)  # a fork reseeds it, and a seeded plugin must repeat its scores
    # OpenMP would wait for the threads that it started for this one before the fork.
    threading.Thread(target=copy_context().run, args=(work,)).start()
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(1)  # nothing goes on spending once the ranking has been killed
