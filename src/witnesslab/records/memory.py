"""Keeping Python's cycle collector out of the way of jobs that hold many records."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_collections() -> Iterator[None]:
    """Our records rarely form cycles. At Python's default threshold the collector walks them so
    often that it costs a tenth of a run's throughput, and half of a large decision's time."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 100_000))
    try:
        yield
    finally:
        gc.set_threshold(*before)
