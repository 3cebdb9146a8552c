"""What an arm answered, read back from its log and its model's journal."""

from typing import NamedTuple

import msgspec

from witnesslab.models.messages import Delivery, Response
from witnesslab.models.parsing import parse_response
from witnesslab.models.prices import tariff_of
from witnesslab.traces.trial.arms.contract import UNKNOWN, Answer, Spend
from witnesslab.traces.trial.arms.prompts import DecisionReply, request_id
from witnesslab.traces.trial.formats import LogEntry, Trial


class ArmReply(NamedTuple):
    """Only a `delivered` case has an answer, though others may have cost something."""

    delivery: Delivery
    answer: Answer | None = None
    spend: Spend = UNKNOWN
    entry: LogEntry | None = None
    response: Response | None = None


def answers_of(trial: Trial, arm: str) -> list[ArmReply]:
    """One for each scheduled case, in order."""
    folder, model = trial.arm(arm), trial.plan.setup.model
    entries, responses = folder.entries(), folder.exchange.responses()
    tariff = model and tariff_of(model, None)
    given = []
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
