"""Running open requests through a batch API, one batch at a time: submit, poll, collect."""

import secrets
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from witnesslab.models.batches.formats import FORMATS, BatchFile, ResultLine
from witnesslab.models.batches.services import SERVICES, FinishedBatch
from witnesslab.models.batches.submissions import (
    Submission,
    marked_id,
    pending_batch,
    submissions_log,
)
from witnesslab.models.failures import RETRYABLE, CallError, Cause, failed_response
from witnesslab.models.pacing import retry_delay
from witnesslab.models.providers.http import HttpProvider
from witnesslab.models.session import RunState

T = TypeVar("T")

_FIRST_POLL_SECONDS = 0.25


class _StoppedError(Exception):
    pass


async def run_batches(session: RunState) -> None:
    run = _BatchRun(session)
    try:
        async with run.client:
            with run.log:
                if pending := pending_batch(session.exchange):
                    await run.finish(pending)
                while not session.stopping and (submission := await run.submit()):
                    await run.finish(submission)
    except CallError as error:
        session.stop_if_hopeless(error)
        session.stop(session.shown(error))
    except OSError as error:
        session.stop_for_disk(error)
    except _StoppedError:
        pass


class _BatchRun:
    def __init__(self, session: RunState) -> None:
        provider, config = session.provider, session.terms.config
        assert isinstance(provider, HttpProvider)
        assert provider.batch_format
        self.client = provider.client(config, session.options.timeout)
        self.log = submissions_log(session.exchange)
        wire = provider.wire_for(config)
        self._session, self._body, self._path = session, wire.body(config), wire.path
        self._form = FORMATS[provider.batch_format]
        self._service = SERVICES[provider.batch_format](self.client)
        self._unconfirmed = 0

    async def submit(self) -> Submission | None:
        """Send as many open requests as the provider's limits and the cost cap allow."""
        session, token = self._session, secrets.token_hex(8)
        file, request_ids, worst = self._fill(token)
        if not request_ids:
            return None
        body = await self._patiently(partial(self._service.stage, file.finish(), token, self._path))
        submission = self._write(Submission(token, time.time(), request_ids))
        if session.budget:
            session.budget.reserve(token, worst)
        try:
            batch_id = await self._patiently(partial(self._service.create, body), _never_arrived)
        except CallError as error:
            if error.cause in {Cause.TRANSIENT, Cause.TIMEOUT}:
                return submission  # It may exist, so `finish` looks for it.
            self._close(submission, paid=0)
            raise
        return self._write(replace(submission, batch_id=batch_id))

    def _fill(self, token: str) -> tuple[BatchFile, tuple[str, ...], float]:
        session, file, total = self._session, BatchFile(self._form), 0.0
        request_ids: list[str] = []
        for request in session.untried_requests():
            if session.stop_if_unusable():
                break
            worst = session.worst_case(request) if session.budget else 0.0
            if session.budget and not session.budget.fits(total + worst):
                if not request_ids:
                    session.stop_at_cap(worst)
                break
            if not file.add(marked_id(token, len(request_ids)), self._body(request)):
                break
            request_ids.append(request.id)
            total += worst
        return file, tuple(request_ids), total

    async def finish(self, submission: Submission) -> None:
        """Wait for the batch and journal its results, finding it first if its id was lost."""
        session, paid_before = self._session, self._session.tally.paid
        unpriced_before = session.tally.unpriced
        if submission.batch_id:
            await self._collect(submission, submission.batch_id)
        elif not await self._recover(submission):
            self._unconfirmed += 1
            if self._unconfirmed >= session.options.max_attempts:
                session.stop("The provider accepts no batch.")
        known = session.tally.unpriced == unpriced_before
        self._close(submission, paid=session.tally.paid - paid_before if known else None)

    async def _recover(self, submission: Submission) -> bool:
        look = partial(self._service.candidates, submission)
        seen: set[str] = set()
        # A batch that was being created may take a moment to be listed.
        for moment in (0, submission.planned_at + self._session.options.poll_seconds):
            await self._sleep(min(moment - time.time(), self._session.options.poll_seconds))
            for batch_id in await self._patiently(look):
                if batch_id not in seen and await self._collect(submission, batch_id):
                    return True
                seen.add(batch_id)
        return False

    async def _collect(self, submission: Submission, batch_id: str) -> bool:
        """False if the batch turns out to be someone else's."""
        session, names = self._session, submission.custom_ids()
        ended = await self._wait_for(batch_id)
        if ended.problem:
            self._note_rejection(submission, ended.problem)
            return True
        for path in ended.result_paths:
            if not await self._patiently(partial(self._journal_results, path, names)):
                if submission.batch_id is None:
                    return False
                raise CallError(Cause.REQUEST, f"Batch {batch_id} holds results of other requests.")
        absent = CallError(Cause.TRANSIENT, f"Batch {batch_id} ended without this result.")
        for name in submission.request_ids:
            if session.is_untried(name):
                session.record(failed_response(name, absent))
        return True

    async def _wait_for(self, batch_id: str) -> FinishedBatch:
        gap, look = _FIRST_POLL_SECONDS, partial(self._service.ended, batch_id)
        news = self._session.mask(f"Waiting for batch {batch_id}.")
        self._session.tally.news.append(f"{news} You can stop, and collect it by running again.")
        while not (ended := await self._patiently(look)):
            await self._sleep(min(gap, self._session.options.poll_seconds))
            gap *= 1.5
        return ended

    async def _journal_results(self, path: str, names: dict[str, str]) -> bool:
        session = self._session
        async for text in self.client.lines(path):
            try:
                line = msgspec.json.decode(text, type=ResultLine)
                if (name := names.get(line.custom_id)) is None:
                    return False
                outcome = line.outcome(name)
            except (msgspec.DecodeError, UnicodeError) as error:
                raise CallError(Cause.TRANSIENT, f"A result can't be read: {error}.") from None
            if isinstance(outcome, CallError):
                session.stop_if_hopeless(outcome)
                outcome = failed_response(name, outcome)
            if session.is_untried(name):
                session.record(outcome)
        return True

    def _note_rejection(self, submission: Submission, problem: str) -> None:
        """An account may queue only so many tokens at once, so try a smaller batch for that."""
        if "token_limit_exceeded" in problem and len(submission.request_ids) > 1:
            self._form = replace(self._form, max_requests=len(submission.request_ids) // 2)
        else:
            self._session.stop(self._session.shown(f"The provider rejected the batch: {problem}"))

    async def _patiently(
        self,
        action: Callable[[], Awaitable[T]],
        may_repeat: Callable[[CallError], bool] = lambda error: error.cause in RETRYABLE,
    ) -> T:
        attempts = 0
        while True:
            try:
                return await action()
            except CallError as error:
                attempts += 1
                if not may_repeat(error) or attempts >= self._session.options.max_attempts:
                    raise
                await self._sleep(retry_delay(error, attempts))

    async def _sleep(self, seconds: float) -> None:
        await self._session.sleep(seconds)
        if self._session.stopping:
            raise _StoppedError

    def _close(self, submission: Submission, paid: float | None) -> None:
        if budget := self._session.budget:
            self._session.settle(submission.token, budget.held[submission.token], paid)
        self._session.exchange.journal.sync()
        self._write(replace(submission, closed=True))

    def _write(self, submission: Submission) -> Submission:
        self.log.append(submission)
        self.log.sync()
        return submission


def _never_arrived(error: CallError) -> bool:
    return error.cause in {Cause.THROTTLED, Cause.UNREACHABLE}
