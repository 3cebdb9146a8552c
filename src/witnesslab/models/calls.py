"""Sending one round's open requests: concurrency, retries, the cost cap and when to stop."""

import asyncio
import time
from collections.abc import Awaitable, Iterator
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from witnesslab.models.failures import RETRYABLE, CallError, Cause, failed_response, timed_out
from witnesslab.models.files_read import FilesRead
from witnesslab.models.messages import Request, Response
from witnesslab.models.pacing import LONGEST_WAIT, Throttle, retry_delay
from witnesslab.models.providers import Call
from witnesslab.models.session import RunState
from witnesslab.models.unusable import PADDING_WORDS, cut_prompt, cut_to, looks_like_a_limit, padded

# A request that waits to be retried gives up its place, and another worker is added to take it.
_WORKERS_PER_PLACE = 4
_FAILURES_THAT_END_A_RUN = 32
_NOT_THE_REQUESTS = {Cause.SETUP, Cause.QUOTA}
# A call that timed out or was cut may have been billed, so it uses up several attempts.
_ATTEMPTS_USED = dict.fromkeys(RETRYABLE, 1) | {Cause.TIMEOUT: 3, Cause.CUT: 3}


async def send_requests(session: RunState) -> None:
    if not any(map(session.is_untried, session.exchange.request_ids())):
        return  # Opening a connection may mean loading a model.
    requests = session.untried_requests()
    async with session.connection.open() as call, asyncio.TaskGroup() as workers:
        if session.terms.config.provider == "python":
            call = partial(_watched, call, FilesRead(session.exchange.folder))
        sender = _Sender(session, call, requests, workers)
        for _ in range(session.options.concurrency):
            sender.add_worker()


async def _watched(call: Call, files: FilesRead, request: Request) -> Response:
    with files.watching():
        return await call(request)


class _Sender:
    def __init__(
        self, session: RunState, call: Call, requests: Iterator[Request], workers: asyncio.TaskGroup
    ) -> None:
        self._session, self._call = session, call
        self._requests, self._workers = requests, workers
        self._spare_workers = _WORKERS_PER_PLACE * session.options.concurrency
        self._gate = Throttle(session.options.concurrency)
        self._failures_in_a_row = 0
        self._call_ended = asyncio.Event()
        self._prompt_limit: int | None = None  # the count that this server has cut a prompt to

    def add_worker(self) -> None:
        if self._spare_workers:
            self._spare_workers -= 1
            self._workers.create_task(self._work())

    async def _work(self) -> None:
        for request in self._requests:
            # Judged only before new work: a round's last requests to end are always its failures.
            if self._failures_in_a_row >= _FAILURES_THAT_END_A_RUN:
                last = self._session.tally.last_error
                self._session.stop(f"{self._failures_in_a_row} in a row failed. The last: {last}")
            if self._session.stopping:
                return
            try:
                await self._deliver(request)
            except OSError as error:
                self._session.stop_for_disk(error)

    async def _deliver(self, request: Request) -> None:
        """Journal the request's reply, or its failure once retries are used up."""
        session, attempts, allowance = self._session, 0, self._session.options.max_attempts
        failure: CallError | None = None
        lost = 0
        while allowance > 0:
            if failure:
                self.add_worker()
                await session.sleep(retry_delay(failure, attempts))
            try:
                response = await self._attempt(request, attempts + 1, lost)
            except CallError as error:
                failure, attempts, lost = error, attempts + 1, lost + error.maybe_billed
                allowance -= _ATTEMPTS_USED.get(error.cause, allowance)
                session.stop_if_hopeless(error)
            else:
                if response:
                    failed = response.status == "failed"
                    self._failures_in_a_row = self._failures_in_a_row + 1 if failed else 0
                    return
                break
        if failure and (lost > failure.maybe_billed or failure.cause not in _NOT_THE_REQUESTS):
            response = failed_response(request.id, failure, attempts)
            session.record(session.with_losses(response, request, lost))
            self._failures_in_a_row += 1
            if failure.cause is Cause.UNREACHABLE and not session.in_flight:
                session.stop(session.shown(failure))

    async def _attempt(self, request: Request, attempt: int, lost: int) -> Response | None:
        """Make one call and journal its reply. None if the run stopped before the call."""
        await self._gate.enter()
        try:
            while (pause := self._gate.pause()) > 0 and not self._session.stopping:
                await self._session.sleep(pause)
            reserved = await self._reserve(request)
            if reserved is None:
                return None
            return await self._call_and_record(request, attempt, lost, reserved)
        finally:
            self._gate.leave()

    async def _reserve(self, request: Request) -> float | None:
        """Wait until the request's worst case fits under the cap. None if the run is stopping."""
        session = self._session
        while not (session.stopping or session.stop_if_unusable()):
            if session.budget is None:
                return 0.0
            if session.budget.fits(worst := session.worst_case(request)):
                session.budget.reserve(request.id, worst)
                return worst
            if not session.in_flight:
                session.stop_at_cap(worst)
            else:
                self._call_ended.clear()
                await self._call_ended.wait()
        return None

    async def _call_and_record(
        self, request: Request, attempt: int, lost: int, reserved: float
    ) -> Response:
        session, started = self._session, time.monotonic()
        failure: CallError | None = None
        session.in_flight += 1
        try:
            response = await self._reply_to(request)
        except CallError as error:
            failure = error
            if not error.maybe_billed:
                session.settle(request.id, reserved, 0)
            raise
        except asyncio.CancelledError:
            abandoned = Response(request.id, "failed", error="It was abandoned.", attempts=attempt)
            with suppress(OSError):
                session.record(session.with_losses(abandoned, request, lost + 1))
            raise
        else:
            latency = round(time.monotonic() - started, 4)
            response = replace(response, latency=latency, attempts=attempt)
            cut, probes = await self._cut_in(request, response)
            lost += probes if session.terms.tariff else 0
            if cut:
                response = replace(response, status="failed", error=cut)
            response = session.record(session.with_losses(response, request, lost))
            with suppress(OSError):  # The reply is safe, and an unreturned reservation is too.
                session.settle(request.id, reserved, response.cost)
            return response
        finally:
            session.in_flight -= 1
            self._call_ended.set()
            # Retries of a few unlucky requests say nothing about the server's capacity.
            if attempt == 1:
                self._gate.observe(started, failure)

    async def _cut_in(self, request: Request, response: Response) -> tuple[str | None, int]:
        """Why the model didn't see the whole prompt, if so, and the probes that it took to say."""
        cut = cut_prompt(request, response)
        seen = response.usage.input_tokens if response.usage else 0
        # Vendors refuse a prompt that doesn't fit, so only other addresses are suspected.
        if cut or not (looks_like_a_limit(seen) and self._session.terms.config.base_url):
            return cut, 0
        if is_new := seen != self._prompt_limit:
            await self._probe(request, seen)
        return cut_to(seen) if seen == self._prompt_limit else None, int(is_new)

    async def _probe(self, request: Request, seen: int) -> None:
        """Take the count for the server's limit, unless it reads more of a longer prompt."""
        longer, budget = padded(request), self._session.budget
        if budget:
            if not budget.fits(worst := self._session.worst_case(longer)):
                self._session.stop_at_cap(worst)
                self._prompt_limit = seen
                return
            budget.reserve(request.id, worst)
        try:
            usage = (await self._reply_to(longer)).usage
            is_whole = usage is not None and usage.input_tokens >= seen + PADDING_WORDS
        except CallError as error:
            is_whole = error.cause is Cause.REQUEST  # It refuses what doesn't fit.
        if not is_whole:
            self._prompt_limit = seen

    async def _reply_to(self, request: Request) -> Response:
        try:
            if deadline := self._session.options.deadline:
                response = await _within(deadline, self._call(request))
            else:
                response = await self._call(request)
        except CallError as error:
            if error.cause is Cause.REFUSED:
                return failed_response(request.id, error)
            if (error.retry_after or 0) > LONGEST_WAIT:
                message = f"The server asks for a wait of {error.retry_after:,.0f} s. {error}"
                raise CallError(Cause.QUOTA, message) from None
            raise
        if response.status == "failed":
            raise CallError(Cause.TRANSIENT, response.error or "No reply.", maybe_billed=True)
        return response


async def _within(seconds: float, calling: Awaitable[Response]) -> Response:
    try:
        return await asyncio.wait_for(calling, seconds)
    except TimeoutError:
        raise timed_out(seconds) from None
