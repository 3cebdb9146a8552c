"""How many calls run at once, and how long a failed one waits."""

import asyncio
import random
import time
from collections import deque

from witnesslab.models.failures import CallError, Cause

LONGEST_WAIT = 300.0
_SMALLEST_WINDOW = 8


def retry_delay(failure: CallError, attempts: int) -> float:
    """Exponential backoff with jitter, and never less than the server asked for."""
    growth = 1 << min(attempts - 1, 16)
    if failure.retry_after is not None:
        return max(failure.retry_after, min(0.25 * growth, 8)) * random.uniform(1, 1.25)
    first = 1.0 if failure.cause is Cause.THROTTLED else 0.1
    return min(first * growth, 60) * random.uniform(0.5, 1)


class Throttle:
    """Admits calls up to a limit that halves under throttling and grows back without it.

    It judges by the share of a window of calls, so that scattered 429s don't strangle a run.
    """

    def __init__(self, most: int) -> None:
        self.limit = self._most = most
        self._admitted = self._seen = self._throttled = 0
        self._shut_until = self._cut_at = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def enter(self) -> None:
        if self._admitted < self.limit and not self._waiting:
            self._admitted += 1
        else:
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            await turn

    def pause(self) -> float:
        """The seconds for which no call should start."""
        return self._shut_until - time.monotonic()

    def leave(self) -> None:
        self._admitted -= 1
        while self._waiting and self._admitted < self.limit:
            if not (turn := self._waiting.popleft()).cancelled():
                self._admitted += 1
                turn.set_result(None)

    def observe(self, started: float, failure: CallError | None) -> None:
        if started < self._cut_at:
            return  # It was sent under the old limit.
        self._seen += 1
        self._throttled += failure is not None and failure.cause is Cause.THROTTLED
        if self._seen < max(self.limit, _SMALLEST_WINDOW):
            return
        if self._throttled > self._seen / 3:
            self.limit, self._cut_at = max(1, self.limit // 2), time.monotonic()
            if self._throttled == self._seen and failure:
                self._shut_until = self._cut_at + min(failure.retry_after or 1, LONGEST_WAIT)
        else:
            self.limit = min(self._most, self.limit + max(1, self.limit // 4))
        self._seen = self._throttled = 0
