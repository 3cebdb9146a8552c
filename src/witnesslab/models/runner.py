"""Answering an exchange's requests, round by round, until none is left or the run must stop."""

import errno
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING

from witnesslab.models.config import ModelConfig
from witnesslab.models.exchange import Exchange
from witnesslab.models.options import RunOptions
from witnesslab.models.tally import RunSummary, RunTally
from witnesslab.models.unusable import ProblemOf
from witnesslab.records.errors import StoppedEarlyError
from witnesslab.records.memory import rare_collections

if TYPE_CHECKING:
    from witnesslab.models.session import RunState

__all__ = ["Progress", "RunOptions", "RunSummary", "run_exchange", "summarise"]

# Called in the caller's thread, several times a second, with the account so far.
Progress = Callable[[RunSummary], None]


def run_exchange(
    exchange: Exchange,
    config: ModelConfig,
    options: RunOptions | None = None,
    *,
    advance: Callable[[], bool] | None = None,
    progress: Progress | None = None,
    problem_of: ProblemOf | None = None,
) -> RunSummary:
    """Send every open request, journalling each response as it arrives. Run it again to resume.

    Whenever no request is left to send, `advance` may write another round, and says if it did. A
    request that fails in one run may be answered in the next, so `advance` should schedule whatever
    the replies allow and is not scheduled yet.

    The run stops early if most replies are truncated or malformed. `problem_of` says why a
    delivered reply is malformed, if it is.

    A bad key, model or setting raises `InputError`. Failed requests, the cost cap, a spent quota
    and a full disk leave the summary incomplete: see `RunSummary.require_complete`. Ctrl-C waits
    for the calls in flight, then raises `KeyboardInterrupt`. It works inside a running event loop.
    """
    from witnesslab.models.batches.submissions import pending_batch, require_no_pending_batch
    from witnesslab.models.binding import Binding, bind
    from witnesslab.models.files_read import bind_files
    from witnesslab.models.session import RunState
    from witnesslab.models.terms import terms_of

    with exchange.locked(), rare_collections():
        options, pending = options or RunOptions(), bool(pending_batch(exchange))
        terms = terms_of(exchange, config, options, batch_pending=pending)
        session = RunState(exchange, terms, options, problem_of)
        destination = session.connection.destination
        binding = Binding(config=terms.config, destination=destination, max_cost=terms.max_cost)
        if not session.options.batch:
            require_no_pending_batch(exchange)
        try:
            bind(exchange, binding, started=bool(session.tally.replies or pending))
            bind_files(exchange.folder, config, started=bool(session.tally.replies))
            _run_rounds(session, advance or (lambda: False), progress or (lambda _: None))
        except OSError as error:
            if error.errno not in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
                raise
            session.stop_for_disk(error)
            raise StoppedEarlyError(f"{session.stopping} Then run the same command.") from None
    summary = session.summary()
    if progress:
        progress(summary)
    return summary


def summarise(exchange: Exchange) -> RunSummary:
    """The account of an exchange as its files stand. It calls nothing."""
    return RunTally(exchange).summary()


def _run_rounds(session: "RunState", advance: Callable[[], bool], progress: Progress) -> None:
    while True:
        if not session.stopping:
            _run_round(session, progress)
        if session.error:
            raise session.error
        # Even a stopped run writes the turns that are due, so that they count as missing.
        if session.unsaved or not advance():
            return
        session.tally.scheduled = len(session.exchange.request_ids())


def _run_round(session: "RunState", progress: Progress) -> None:
    from witnesslab.models.background import run_in_background
    from witnesslab.models.providers.http import HttpProvider

    if session.options.batch:
        from witnesslab.models.batches.running import run_batches as send
    else:
        from witnesslab.models.calls import send_requests as send

    def watch() -> None:
        journal.sync()
        progress(session.summary(running=True))

    def wind_down() -> None:
        session.stop("Interrupted.")
        if session.in_flight:
            news = "Waiting for the calls in flight. Press Ctrl-C again to abandon them."
            session.tally.news.append(news)

    with ExitStack() as files:
        journal = files.enter_context(session.exchange.journal)
        if session.budget:
            files.enter_context(session.budget.ledger)
        over_http = isinstance(session.provider, HttpProvider)
        run_in_background(send(session), watch, wind_down, only_our_code=over_http)
        with suppress(OSError):
            for response in session.unsaved.copy():
                session.record(response)
