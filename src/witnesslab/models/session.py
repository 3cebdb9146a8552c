"""The state of one run, shared by direct calls and batches: its terms, journal, budget and stop."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from witnesslab.models.budget import Budget, reservations_in
from witnesslab.models.exchange import Exchange
from witnesslab.models.failures import CallError, Cause
from witnesslab.models.messages import Request, Response
from witnesslab.models.options import RunOptions
from witnesslab.models.providers import provider_of
from witnesslab.models.tally import RunSummary, RunTally
from witnesslab.models.terms import RunTerms
from witnesslab.models.unusable import ProblemOf, UnusableReplies
from witnesslab.records.errors import InputError

_LONGEST_ERROR = 600
_STOP_CHECK_SECONDS = 0.1


class RunState:
    def __init__(
        self,
        exchange: Exchange,
        terms: RunTerms,
        options: RunOptions,
        problem_of: ProblemOf | None,
    ) -> None:
        self.exchange, self.options = exchange, options
        self.terms = terms
        self.provider = provider_of(terms.config)
        self.connection = self.provider.connect(self.terms.config, options.timeout)
        self.mask = self.connection.mask
        self.tally = RunTally(exchange)
        self.tally.news += self.terms.notices
        self._unusable = None if options.keep_going else UnusableReplies(problem_of)
        if self._unusable and self.tally.replies < self.tally.scheduled:
            for response in exchange.journal.entries():
                self._unusable.add(response)
        self.budget: Budget | None = None
        if self.terms.max_cost is not None:
            ledger = reservations_in(exchange.folder)
            self.budget = Budget(self.terms.max_cost, self.tally.paid, self.tally.lost, ledger)
        self.in_flight = 0
        self.stopping: str | None = None
        self._at_cap = False
        self.error: InputError | None = None
        self.unsaved: list[Response] = []  # replies that the disk had no room for
        self._failed_here: set[str] = set()

    def summary(self, *, running: bool = False) -> RunSummary:
        committed = self.budget.committed if self.budget else None
        return replace(
            self.tally.summary(running=running),
            committed=committed,
            stopped=self.stopping,
            stopped_at_cap=self._at_cap,
        )

    def is_untried(self, request_id: str) -> bool:
        """Whether the request is open, and has not yet failed in this run."""
        return self.tally.is_open(request_id) and request_id not in self._failed_here

    def untried_requests(self) -> Iterator[Request]:
        """Those that failed in fewest earlier runs come first, so that a few hopeless requests
        can't end every run before the rest are sent."""
        by_failures: defaultdict[int, set[str]] = defaultdict(set)
        for name in filter(self.is_untried, self.exchange.request_ids()):
            by_failures[self.tally.failures[name]].add(name)
        for count in sorted(by_failures):
            yield from self.exchange.requests(by_failures[count])

    def record(self, response: Response) -> Response:
        """Price the response, mask any credential in it, and journal it."""
        mask, tariff, cost = self.mask, self.terms.tariff, response.cost
        if cost is None and tariff and response.usage:
            cost = round(tariff.cost(response.usage), 10)
        response = replace(
            response,
            text=mask.in_reply(response.text),
            reasoning=response.reasoning and mask.in_reply(response.reasoning),
            finish_reason=response.finish_reason and mask.in_reply(response.finish_reason),
            error=response.error and self.shown(response.error),
            model=response.model and mask.in_reply(response.model),
            cost=cost,
        )
        try:
            self.exchange.journal.append(response)
        except OSError:
            self.unsaved.append(response)
            raise
        self.tally.add(response)
        if self._unusable:
            self._unusable.add(response)
        if response.status == "failed":
            self._failed_here.add(response.id)
        return response

    def shown(self, error: Exception | str) -> str:
        """An error's text, masked before it is shortened so that no half of a key survives."""
        return " ".join(self.mask(str(error)).split())[:_LONGEST_ERROR]

    def worst_case(self, request: Request) -> float:
        if self.terms.tariff is None:
            return 0.0
        return self.terms.tariff.most(request, self.terms.config.sampling.max_tokens or 0)

    def with_losses(self, response: Response, request: Request, calls: int) -> Response:
        """The response, noting earlier calls that brought nothing but may have been billed."""
        if not calls:
            return response
        bounded = self.terms.tariff and self.terms.config.sampling.max_tokens
        most = round(calls * self.worst_case(request), 10) if bounded else None
        return replace(response, lost_calls=calls, lost_cost=most)

    def settle(self, name: str, reserved: float, paid: float | None) -> None:
        """Give a reservation back, unless what was paid is unknown."""
        if self.budget and paid is not None:
            self.budget.settle(name, reserved, paid)

    def stop(self, reason: str) -> None:
        """Start no more calls. Those in flight are still awaited and journalled."""
        self.stopping = self.stopping or reason

    def stop_if_hopeless(self, error: CallError) -> None:
        if error.cause is Cause.SETUP:
            self.error = self.error or InputError(f"{self.terms.config.model}: {self.shown(error)}")
        if error.cause in {Cause.SETUP, Cause.QUOTA}:
            self.stop(self.shown(error))

    def stop_if_unusable(self) -> bool:
        """Asked before each call, so that a run with nothing left to pay for is never stopped."""
        if reason := self._unusable and self._unusable.reason_to_stop():
            self.stop(self.shown(reason))
        return bool(reason)

    def stop_at_cap(self, needed: float) -> None:
        assert self.budget
        self._at_cap = self._at_cap or not self.stopping
        self.stop(
            f"The cost cap of ${self.budget.cap:g} is reached: ${self.budget.committed:.4f} is"
            f" spent or may have been billed, and the next call could cost up to ${needed:.4f} at"
            " its token limit. Raise --max-cost to go on."
        )

    def stop_for_disk(self, error: OSError) -> None:
        self.stop(f"{error.filename or self.exchange.folder}: {error.strerror}. Make room.")

    async def sleep(self, seconds: float) -> None:
        """Wait, but no longer than the run lasts. Another thread may stop it."""
        end = time.monotonic() + seconds
        while not self.stopping and (left := end - time.monotonic()) > 0:
            await asyncio.sleep(min(left, _STOP_CHECK_SECONDS))
