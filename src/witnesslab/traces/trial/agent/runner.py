"""Running an agent on every arm's open tasks: at once, interleaved, journalled and capped."""

import math
import random
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from queue import Empty, SimpleQueue
from typing import NamedTuple

from witnesslab.models.options import RunOptions
from witnesslab.models.runner import Progress, RunSummary
from witnesslab.traces.trial.agent.calling import AgentCall
from witnesslab.traces.trial.agent.contract import AgentRequest, AgentRun
from witnesslab.traces.trial.agent.traces import with_trace_kept
from witnesslab.traces.trial.arms.contract import MalformedAnswerError
from witnesslab.traces.trial.formats import Scheduled, Trial
from witnesslab.traces.trial.run.arm import RunningArm, described
from witnesslab.traces.trial.run.budget import Purse

_BLOCK = 32  # tasks that every arm finishes before the next ones begin
_HOPELESS = 24  # runs in a row with no report
_SECONDS_BETWEEN_REPORTS = 0.2


class _Job(NamedTuple):
    arm: RunningArm
    case: Scheduled


class _Flight(NamedTuple):
    job: _Job
    call: AgentCall
    started: float


class AgentRunner:
    """Only the calling thread writes, so a kill loses no run but those in flight."""

    def __init__(
        self,
        trial: Trial,
        arms: Sequence[RunningArm],
        call: Callable[[AgentRequest], AgentCall],
        options: RunOptions,
        progress: Progress | None,
        cautions: Sequence[str],
    ) -> None:
        self._trial, self._arms, self._call, self._progress = trial, arms, call, progress
        self._concurrency, self._timeout = options.concurrency, options.timeout
        if budget := trial.plan.budget:
            asked = options.timeout != RunOptions().timeout
            self._timeout = min(options.timeout, budget.seconds) if asked else budget.seconds
        self._purse = Purse(options.max_cost, budget.dollars if budget else None)
        self._deliveries: dict[tuple[str, str], str] = {}
        self._started: set[tuple[str, str]] = set()  # one command tries a run once
        self._flying: dict[str, _Flight] = {}  # by case, oldest first
        self._landed: SimpleQueue[tuple[_Flight, AgentRun]] = SimpleQueue()
        self._fruitless: list[str] = []  # the arm of each run since the last report
        self._last_error, self._reported_at = "", -math.inf
        for arm in arms:
            self._purse.add_preparation(arm.name, arm.preparation.spend.dollars)
            for run in arm.folder.runs.entries():
                self._count(arm, run)
        self._scheduled = len(arms) * len(trial.schedule.cases)
        left = self._scheduled - sum(one != "failed" for one in self._deliveries.values())
        notice = f"Your agent will be run up to {left:,} times, over {len(arms)} arms."
        if options.max_cost is None and budget is None:
            notice += " Nothing caps what it spends: --max-cost would."
        self._notices = (notice, *cautions)

    def run(self, cases: Sequence[Scheduled]) -> str | None:
        """Why it stopped with runs left, if it did. It never stops with one in flight."""
        pending, stopped = deque(self._interleaved(cases)), None
        self._fruitless.clear()
        if pending:
            self._report()
        with ExitStack() as cleanup:
            cleanup.enter_context(_exiting_on_signals())
            logs = {arm.name: cleanup.enter_context(arm.folder.runs) for arm in self._arms}
            cleanup.callback(self._end_all)
            while True:
                stopped = self._launch(pending)
                if not self._flying:
                    return stopped
                (arm, _), run = self._next_landing()
                run = with_trace_kept(run, arm.folder)
                logs[arm.name].append(run)
                self._count(arm, run)
                if run.report:
                    self._fruitless.clear()
                else:
                    self._fruitless.append(arm.name)
                self._report()

    def _interleaved(self, cases: Sequence[Scheduled]) -> Iterator[_Job]:
        """Each task has its own order of arms, so drift in a provider falls on all alike."""
        shuffled = random.Random(self._trial.plan.digest).sample
        jobs: list[_Job] = []
        for start in range(0, len(cases), _BLOCK):
            orders = [
                [_Job(arm, case) for arm in shuffled(self._arms, len(self._arms))]
                for case in cases[start : start + _BLOCK]
            ]
            jobs += [job for turn in zip(*orders, strict=True) for job in turn]
        # Earlier failures go last, so that they can't make a working agent look hopeless.
        for wanted in (None, "failed"):
            for job in jobs:
                delivery = self._deliveries.get((job.arm.name, job.case.id))
                fresh = (job.arm.name, job.case.id) not in self._started
                if delivery == wanted and fresh and job.arm.has_selected(job.case.id):
                    yield job

    def _launch(self, pending: deque[_Job]) -> str | None:
        """Start what may start, and say what holds back the rest."""
        if any(arm.meter.breach for arm in self._arms):
            return None
        if pending and self._is_hopeless(pending):
            count = len(self._fruitless)
            return f"The agent gave no result in {count} runs in a row. {self._last_error}"
        while len(self._flying) < self._concurrency:
            # An agent can't tell arms apart, so two runs of one task and repeat could share files.
            free = (n for n, job in enumerate(pending) if job.case.id not in self._flying)
            if (place := next(free, None)) is None:
                break
            arm, case = job = pending[place]
            busy = [flight.job.arm.name for flight in self._flying.values()]
            if refusal := self._purse.refusal(arm.name, busy):
                return refusal
            del pending[place]
            self._started.add((arm.name, case.id))
            flight = _Flight(job, self._call(arm.request(case)), time.monotonic())
            self._flying[case.id] = flight
            threading.Thread(target=self._fly, args=(flight,), daemon=True).start()
        return None

    def _is_hopeless(self, pending: deque[_Job]) -> bool:
        """An agent that fails for some arms only is working, and that is a finding."""
        if len(self._fruitless) < _HOPELESS:
            return False
        tried = set(self._fruitless)
        jobs = chain(pending, (flight.job for flight in self._flying.values()))
        return all(job.arm.name in tried for job in jobs)

    def _fly(self, flight: _Flight) -> None:
        name = flight.job.case.id
        try:
            report = flight.call.report()
            run = AgentRun(name, "delivered", report, round(time.monotonic() - flight.started, 6))
        except MalformedAnswerError as error:
            run = AgentRun(name, "malformed", error=described(error))
        except BaseException as error:  # the user's function may raise anything, or exit
            run = AgentRun(name, "failed", error=described(error))
        self._landed.put((flight, run))

    def _next_landing(self) -> tuple[_Job, AgentRun]:
        while True:
            oldest = next(iter(self._flying.values()))
            left = oldest.started + self._timeout - time.monotonic()
            try:
                flight, run = self._landed.get(timeout=min(max(left, 0), threading.TIMEOUT_MAX))
            except Empty:
                oldest.call.end()
                error = f"No result came within {self._timeout:g} s."
                flight, run = oldest, AgentRun(oldest.job.case.id, "failed", error=error)
            if self._flying.get(run.id) is flight:  # or else it is one that timed out before
                del self._flying[run.id]
                return flight.job, run

    def _count(self, arm: RunningArm, run: AgentRun) -> None:
        self._deliveries[arm.name, run.id] = run.delivery
        self._purse.add(arm.name, run.report)
        self._last_error = run.error or self._last_error
        if run.report:
            arm.meter.add_call(run.report.dollars, run.report.output_tokens)

    def _end_all(self) -> None:
        for flight in self._flying.values():
            flight.call.end()

    def _report(self) -> None:
        if not self._progress or time.monotonic() - self._reported_at < _SECONDS_BETWEEN_REPORTS:
            return
        self._reported_at = time.monotonic()
        counts = Counter(self._deliveries.values())
        summary = RunSummary(
            folder=str(self._trial.folder),
            scheduled=self._scheduled,
            delivered=counts["delivered"],
            malformed=counts["malformed"],
            truncated=0,
            refused=0,
            failed=counts["failed"],
            missing=self._scheduled - counts.total(),
            new_responses=0,
            input_tokens=None,
            output_tokens=None,
            cost=self._purse.reported,
            models={},
            notices=self._notices,
            last_error=self._last_error or None,
        )
        self._progress(summary)


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Agents have process groups of their own, and would outlive a trial that is ended."""

    def leave(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    with ExitStack() as restore:
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) == signal.SIG_DFL:
                with suppress(ValueError):  # only the main thread may set a handler
                    restore.callback(signal.signal, number, signal.signal(number, leave))
        yield
