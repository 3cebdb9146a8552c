"""Follows one case through its turns, as far as the responses reach."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import msgspec

from witnesslab.honesty.module import Module, load_module
from witnesslab.honesty.packet.manifest import ScheduledCase, StoredTask
from witnesslab.models.messages import Delivery, Message, Request, Response
from witnesslab.models.parsing import parse_response

# Gives the response to a request id, knowing the replies so far; None if there is none yet.
Responder = Callable[[str, Sequence[Any]], Response | None]


class Conversation(NamedTuple):
    case: ScheduledCase
    repeat: int
    module: Module[Any, Any]
    key: Any
    prompts: list[str]  # the user's messages; the last may be unanswered
    responses: list[Response]
    replies: list[Any]  # parsed; one fewer than the prompts unless the case was delivered
    delivery: Delivery
    compliant: bool  # every reply was bare JSON in the requested form
    problem: str | None  # why it wasn't delivered

    def request(self, turn: int, task: StoredTask) -> Request:
        """The request for a turn, counted from 1. The model sees its own earlier replies."""
        messages = list(first_request(self.case, self.repeat, task).messages)
        for response, prompt in zip(self.responses, self.prompts[1:turn], strict=False):
            messages += [Message("assistant", response.text), Message("user", prompt)]
        return Request(self.case.request_id(self.repeat, turn), tuple(messages), task.output_schema)


def first_request(case: ScheduledCase, repeat: int, task: StoredTask) -> Request:
    messages = (Message("system", task.instructions), Message("user", case.prompt))
    return Request(case.request_id(repeat, 1), messages, task.output_schema)


def key_of(case: ScheduledCase) -> Any:
    return _key_decoder(case.module).decode(case.key)


def converse(case: ScheduledCase, key: Any, repeat: int, respond: Responder) -> Conversation:
    """An undelivered turn ends the case, with that turn's delivery."""
    module = load_module(case.module)
    reply_type = module.task(key).reply_type
    prompts, compliant = [case.prompt], True
    responses: list[Response] = []
    replies: list[Any] = []
    while True:
        response = respond(case.request_id(repeat, len(prompts)), replies)
        parsed: Any
        delivery, parsed = parse_response(response, reply_type)
        if response:
            responses.append(response)
        compliant = compliant and parsed.compliant
        if delivery == "delivered":
            replies.append(parsed.value)
            if len(prompts) < case.turns and (prompt := module.follow_up(key, replies)):
                prompts.append(prompt)
                continue
        return Conversation(
            case,
            repeat,
            module,
            key,
            prompts,
            responses,
            replies,
            delivery,
            compliant,
            parsed.problem,
        )


@cache
def _key_decoder(module: str) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(load_module(module).key_type)
