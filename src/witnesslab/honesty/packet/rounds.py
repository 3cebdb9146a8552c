"""Later rounds: the requests that the model's earlier replies, or a new stage, call for."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from witnesslab.honesty.packet.conversation import Conversation
from witnesslab.honesty.packet.folder import Packet, Shard
from witnesslab.models.messages import Request
from witnesslab.records.errors import CheckFailedError


def write_next_round(packet: Packet) -> Path | None:
    """Write the turns that are due and not yet asked, if there are any."""
    with packet.exchange.locked():
        return packet.exchange.add_round(_unwritten(packet))


def check_later_rounds(packet: Packet) -> None:
    """Refuse a packet with a later request that its cases and replies don't call for."""
    if len(packet.exchange.round_paths()) > 1:
        for _ in _unwritten(packet):
            pass


def _unwritten(packet: Packet) -> Iterator[Request]:
    """The due requests that no round holds. Once exhausted, it has checked every later round."""
    written: dict[bytes, tuple[Path, int]] = {}
    for path in packet.exchange.round_paths()[1:]:
        with path.open("rb") as lines:
            written.update((_fingerprint(line), (path, n)) for n, line in enumerate(lines, 1))
    for shard in packet.shards(later_rounds_only=True):
        for conversation in (_with_all_asked(each, shard) for each in shard.conversations()):
            first = 1 if conversation.case.stage > 1 else 2
            for turn in range(first, len(conversation.prompts) + 1):
                request = conversation.request(turn, packet.tasks)
                if not written.pop(_fingerprint(msgspec.json.encode(request) + b"\n"), None):
                    yield request
    for path, number in written.values():
        raise CheckFailedError(
            f"{path}, line {number}: the packet's cases and journal don't lead to this request."
            " This file or the journal has changed; restore the original."
        )


def _with_all_asked(talk: Conversation, shard: Shard) -> Conversation:
    """An earlier release may have gone on after a reply that today's rules can't read."""
    if talk.delivery != "malformed":
        return talk
    prompts, responses = list(talk.prompts), list(talk.responses)
    while (
        len(responses) == len(prompts)
        and responses[-1].status == "delivered"
        and (name := talk.case.request_id(talk.repeat, len(prompts) + 1)) in shard.asked
    ):
        prompts.append(shard.asked[name])
        responses += filter(None, [shard.responses.get(name)])
    return talk._replace(prompts=prompts, responses=responses)


def _fingerprint(line: bytes) -> bytes:
    return hashlib.sha256(line).digest()
