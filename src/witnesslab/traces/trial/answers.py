"""What an arm answered, read back from its log and the journal of its model or agent."""

from typing import NamedTuple

import msgspec

from witnesslab.models.messages import Delivery, Response
from witnesslab.models.parsing import parse_response
from witnesslab.models.prices import tariff_of
from witnesslab.traces.trial.agent.contract import AgentRun
from witnesslab.traces.trial.arms.contract import UNKNOWN, Answer, Spend
from witnesslab.traces.trial.arms.prompts import DecisionReply, request_id
from witnesslab.traces.trial.formats import LogEntry, Scheduled, Trial


class ArmReply(NamedTuple):
    """Only a `delivered` case can have an answer, though others may have cost something."""

    delivery: Delivery
    answer: Answer | None = None
    spend: Spend = UNKNOWN
    entry: LogEntry | None = None
    response: Response | None = None
    run: AgentRun | None = None

    @property
    def error(self) -> str | None:
        return next((one.error for one in (self.run, self.response, self.entry) if one), None)


def answers_of(trial: Trial, arm: str) -> list[ArmReply]:
    """One for each scheduled case, in order."""
    folder, model = trial.arm(arm), trial.plan.setup.model
    entries, responses = folder.entries(), folder.exchange.responses()
    tariff = model and tariff_of(model, None)
    given, runs, failed = [], folder.latest_runs(), folder.failed_runs()
    for scheduled in trial.schedule.cases:
        entry = entries.get(scheduled.id)
        if entry is None:
            given.append(ArmReply("missing"))
        elif entry.answer:
            own = entry.answer.spend
            spend = Spend(
                own.dollars, own.input_tokens, own.output_tokens, entry.characters, entry.seconds
            )
            given.append(ArmReply("delivered", entry.answer, spend, entry))
        elif entry.status == "selected" and trial.plan.setup.agent:
            given.append(
                _from_agent(scheduled, entry, runs.get(scheduled.id), scheduled.id in failed)
            )
        elif entry.status == "selected":
            response = responses.get(request_id(arm, scheduled.id))
            if response and response.cost is None and response.usage and tariff:
                response = msgspec.structs.replace(response, cost=tariff.cost(response.usage))
            given.append(_from_model(entry, response))
        else:
            given.append(
                ArmReply("failed" if entry.status == "failed" else "malformed", entry=entry)
            )
    return given


def _from_agent(
    scheduled: Scheduled, entry: LogEntry, run: AgentRun | None, retried: bool
) -> ArmReply:
    """An invalid task is passed by declining it, so failing one is a false acceptance.

    A pass after a failed try is unknown, or an agent that crashes or hangs whenever it is losing
    could be run again until it had won every task.
    """
    if run is None or (report := run.report) is None:
        return ArmReply(run.delivery if run else "missing", entry=entry, run=run)
    declined = report.passed and scheduled.case.check.decision == "reject"
    seconds = None if run.seconds is None else run.seconds + (entry.seconds or 0)
    used = report.dollars, report.input_tokens, report.output_tokens
    answer = None if retried and report.passed else Answer("reject" if declined else "accept")
    return ArmReply("delivered", answer, Spend(*used, entry.characters, seconds), entry, run=run)


def _from_model(entry: LogEntry, response: Response | None) -> ArmReply:
    delivery, parsed = parse_response(response, DecisionReply)
    answer = Answer(parsed.value.decision, parsed.value.output) if parsed.value else None
    if response is None or delivery == "failed":
        return ArmReply(delivery, entry=entry, response=response)
    usage, latency = response.usage, response.latency
    spend = Spend(
        response.cost,
        usage.input_tokens if usage else None,
        usage.output_tokens if usage else None,
        entry.characters,
        None if latency is None else latency + (entry.seconds or 0),
    )
    return ArmReply(delivery, answer, spend, entry, response)
