"""The running account of an exchange: deliveries, tokens, cost and who answered."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec

from witnesslab.models.exchange import Exchange
from witnesslab.models.messages import Response, ResponseStatus
from witnesslab.models.unusable import RAISE_THE_LIMIT
from witnesslab.records.errors import StoppedEarlyError
from witnesslab.records.printable import Printable

_ENOUGH_TO_JUDGE = 8


class RunSummary(Printable, msgspec.Struct, frozen=True, kw_only=True):
    """The whole exchange, over all runs, before any reply is parsed. The counts sum to `scheduled`.

    A total is None unless every reply reported its part.
    """

    folder: str
    scheduled: int
    delivered: int
    malformed: int  # by the stop reason alone
    truncated: int
    refused: int
    failed: int
    missing: int
    new_responses: int  # journalled by this run
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    models: dict[str, int]  # replies by the model identity that they report
    notices: tuple[str, ...]
    last_error: str | None
    lost_calls: int = 0  # calls that brought no reply, but may have been billed
    lost_cost: float | None = 0.0  # the most that they can add to `cost`; None without a price
    committed: float | None = None  # under a cap: the cost, plus what may have been billed
    stopped: str | None = None  # why the run ended with work left
    stopped_at_cap: bool = False  # whether the cost cap was that reason

    @property
    def replies(self) -> int:
        return self.scheduled - self.failed - self.missing

    @property
    def complete(self) -> bool:
        return not (self.failed or self.missing)

    def require_complete(self) -> None:
        """Raise `StoppedEarlyError` (exit status 3) if running again has work to do."""
        if self.complete:
            return
        cause = self.stopped or f"The last failure: {self.last_error}"
        raise StoppedEarlyError(
            f"{self.folder}: {self.failed:,} of {self.scheduled:,} requests failed and"
            f" {self.missing:,} were not sent. {cause}\nEvery reply so far is kept. Run the same"
            " command again to send only the rest."
        )


class RunTally:
    def __init__(self, exchange: Exchange) -> None:
        self.folder: Path = exchange.folder
        self.scheduled = len(exchange.request_ids())
        self.status: dict[str, ResponseStatus] = {}
        self.failures: Counter[str] = Counter()
        self.counts: Counter[ResponseStatus] = Counter()
        self.models: Counter[str] = Counter()
        self.input_tokens = self.output_tokens = self.uncounted = self.unpriced = self.entries = 0
        self.paid = 0.0
        self.lost_calls, self._lost_unpriced, self._lost_cost = 0, False, 0.0
        self.lost: defaultdict[str, float] = defaultdict(float)  # dollars, by request
        self.last_error: str | None = None
        self.news: list[str] = []
        for response in exchange.journal.entries():
            self.add(response)
        self._entries_before = self.entries

    @property
    def replies(self) -> int:
        return len(self.status) - self.counts["failed"]

    def is_open(self, request_id: str) -> bool:
        return self.status.get(request_id, "failed") == "failed"

    def add(self, response: Response) -> None:
        self.entries += 1
        self.paid += response.cost or 0
        if response.lost_calls:
            self.lost_calls += response.lost_calls
            self.lost[response.id] += response.lost_cost or 0
            self._lost_cost += response.lost_cost or 0
            self._lost_unpriced |= response.lost_cost is None
        if not self.is_open(response.id):
            return
        self.counts["failed"] -= response.id in self.status
        self.counts[response.status] += 1
        self.status[response.id] = response.status
        if response.status == "failed":
            self.failures[response.id] += 1
            self.last_error = response.error
            return
        if response.model:
            self.models[response.model] += 1
        self.unpriced += response.cost is None
        if usage := response.usage:
            self.input_tokens += usage.input_tokens
            self.output_tokens += usage.output_tokens
        else:
            self.uncounted += 1

    def summary(self, *, running: bool = False) -> RunSummary:
        """Safe to call while another thread adds responses."""
        counts, models = dict(self.counts), dict(self.models)
        # Each notice is shown once, so one with a growing count waits for the end.
        losses = [self._losses()] if self.lost_calls and not running else []
        return RunSummary(
            folder=str(self.folder),
            scheduled=self.scheduled,
            delivered=counts.get("delivered", 0),
            malformed=counts.get("malformed", 0),
            truncated=counts.get("truncated", 0),
            refused=counts.get("refused", 0),
            failed=counts.get("failed", 0),
            missing=self.scheduled - sum(counts.values()),
            new_responses=self.entries - self._entries_before,
            input_tokens=None if self.uncounted else self.input_tokens,
            output_tokens=None if self.uncounted else self.output_tokens,
            cost=None if self.unpriced else self.paid,
            lost_calls=self.lost_calls,
            lost_cost=None if self._lost_unpriced else self._lost_cost,
            models=models,
            notices=(*self.news, *self._warnings(sorted(models)), *losses),
            last_error=self.last_error if counts.get("failed") else None,
        )

    def _losses(self) -> str:
        most = (
            ""
            if self._lost_unpriced
            else f" They may add up to ${self._lost_cost:.4f} to the cost."
        )
        return f"Calls that brought no reply but may have been billed: {self.lost_calls:,}.{most}"

    def _warnings(self, models: list[str]) -> Iterator[str]:
        if len(models) > 1:
            yield f"The model changed within this run. Replies came from: {', '.join(models[:5])}."
        enough = self.replies >= min(_ENOUGH_TO_JUDGE, self.scheduled)
        if enough and self.counts["truncated"] > self.replies / 2:
            yield f"Most replies are cut off at the token limit. {RAISE_THE_LIMIT}"
