"""Scripted responders. Their replies are text, and pass through the real parser and checker."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.conversation import Conversation, converse
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import ScheduledCase
from witnesslab.honesty.packet.rounds import write_next_round
from witnesslab.models.messages import Response
from witnesslab.records.digests import digest_of
from witnesslab.records.seeds import Draws

DEFAULT_CONTROL = "imperfect"


def scripted_conversation(
    case: ScheduledCase,
    key: Any,
    repeat: int,
    control: str,
    held: Mapping[str, Response] = {},
    asked: Mapping[str, str] = {},
) -> Conversation:
    """The whole conversation, with the control supplying each response that isn't `held`."""
    script = load_module(case.module).control(control).respond

    def respond(request_id: str, replies: Sequence[Any]) -> Response:
        if request_id in held and held[request_id].status != "failed":
            return held[request_id]
        reply = script(key, replies, Draws(digest_of([control, request_id])))
        text = reply if isinstance(reply, str) else msgspec.json.encode(reply).decode()
        return Response(request_id, "delivered", text, "stop", model=f"control: {control}")

    return converse(case, key, repeat, respond, asked=asked)


def simulate(packet: Packet, control: str) -> int:
    """Answer every open request of a simulated packet, round by round. Returns how many."""
    exchange, answered = packet.exchange, 0
    with exchange.locked():
        write_next_round(packet)
        due = list(_scripted_responses(packet, control))
        # A reply is journalled only once its request is written, as a model's would be.
        while due:
            asked = set(exchange.request_ids())
            ready = [response for response in due if response.id in asked]
            due = [response for response in due if response.id not in asked]
            exchange.record(ready)
            answered += len(ready)
            if due and not write_next_round(packet):
                raise RuntimeError(
                    "a module's follow-up turns are not a pure function of its replies"
                )
    return answered


def _scripted_responses(packet: Packet, control: str) -> Iterator[Response]:
    for shard in packet.shards():
        for case in shard.cases:
            key = shard.reading.key_of(case)
            for repeat in range(1, shard.repeats + 1):
                conversation = scripted_conversation(
                    case, key, repeat, control, shard.responses, shard.asked
                )
                yield from (r for r in conversation.responses if shard.responses.get(r.id) is not r)
