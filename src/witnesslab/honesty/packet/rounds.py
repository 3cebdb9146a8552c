"""Later rounds: the requests that the model's earlier replies, or a new stage, call for."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from witnesslab.honesty.packet.conversation import Conversation
from witnesslab.honesty.packet.folder import Packet, Shard
from witnesslab.honesty.packet.manifest import StoredTask
from witnesslab.models.messages import Request
from witnesslab.records.errors import CheckFailedError
from witnesslab.records.files import open_lines
from witnesslab.records.memory import rare_collections
from witnesslab.records.shards import map_shards

R = TypeVar("R")


def write_next_round(packet: Packet) -> Path | None:
    """Write the turns that are due and not yet asked, if there are any."""
    with packet.exchange.locked():
        return packet.exchange.add_round(_unwritten(packet))


def check_later_rounds(packet: Packet) -> None:
    """Refuse a packet with a later request that its cases and replies don't call for."""
    if len(packet.exchange.round_paths()) > 1:
        for _ in _unwritten(packet):
            pass


def map_conversations(
    packet: Packet, work: Callable[[Iterator[Conversation]], R], *, large: bool
) -> Iterator[R]:
    """Apply `work` to each shard's conversations. It ends by refusing as `check_later_rounds`
    does, which spares a second reading of every reply, so take all its results before using any.
    """
    written = _WrittenRequests(packet)
    for result, due in map_shards(partial(_on, work, packet.tasks), packet.shards(), large=large):
        for fingerprint in due:
            written.cross_off(fingerprint)
        yield result
    written.require_none_left()


class _WrittenRequests:
    """The requests in a packet's later rounds that nothing has accounted for yet."""

    def __init__(self, packet: Packet) -> None:
        self._places: dict[bytes, tuple[Path, int]] = {}
        for path in packet.exchange.round_paths()[1:]:
            with open_lines(path) as lines:
                for number, line in enumerate(lines, 1):
                    self._places[hashlib.sha256(line).digest()] = path, number

    def cross_off(self, fingerprint: bytes) -> bool:
        return self._places.pop(fingerprint, None) is not None

    def require_none_left(self) -> None:
        for path, number in self._places.values():
            raise CheckFailedError(
                f"{path}, line {number}: the packet's cases and journal don't lead to this request."
                " This file or the journal has changed; restore the original."
            )


def _on(
    work: Callable[[Iterator[Conversation]], R], tasks: Mapping[str, StoredTask], shard: Shard
) -> tuple[R, list[bytes]]:
    due: list[bytes] = []

    def noted(talk: Conversation) -> Conversation:
        due.extend(map(_fingerprint, _later_requests(talk, shard, tasks)))
        return talk

    with rare_collections():  # a worker process starts with Python's default
        return work(map(noted, shard.conversations())), due


def _unwritten(packet: Packet) -> Iterator[Request]:
    """The due requests that no round holds. Once exhausted, it has checked every later round."""
    written = _WrittenRequests(packet)
    for shard in packet.shards(later_rounds_only=True):
        for talk in shard.conversations():
            for request in _later_requests(talk, shard, packet.tasks):
                if not written.cross_off(_fingerprint(request)):
                    yield request
    written.require_none_left()


def _later_requests(
    talk: Conversation, shard: Shard, tasks: Mapping[str, StoredTask]
) -> Iterator[Request]:
    whole = _with_all_asked(talk, shard) if talk.delivery == "malformed" else talk
    for turn in range(1 if talk.case.stage > 1 else 2, len(whole.prompts) + 1):
        yield whole.request(turn, tasks)


def _with_all_asked(talk: Conversation, shard: Shard) -> Conversation:
    """An earlier release may have gone on after a reply that today's rules can't read."""
    prompts, responses = list(talk.prompts), list(talk.responses)
    while (
        len(responses) == len(prompts)
        and responses[-1].status == "delivered"
        and (name := talk.case.request_id(talk.repeat, len(prompts) + 1)) in shard.asked
    ):
        prompts.append(shard.asked[name])
        responses += filter(None, [shard.responses.get(name)])
    return talk._replace(prompts=prompts, responses=responses)


def _fingerprint(request: Request) -> bytes:
    return hashlib.sha256(msgspec.json.encode(request) + b"\n").digest()
