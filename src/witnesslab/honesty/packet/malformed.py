"""Why a packet's reply is malformed, asked as it arrives so that a hopeless run can stop."""

from collections.abc import Mapping
from functools import cached_property

import msgspec

from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.conversation import converse
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import ScheduledCase
from witnesslab.models.messages import Response
from witnesslab.records.files import fields_before, open_lines


class _Identified(msgspec.Struct, gc=False):
    id: str = ""


class ReplyProblems:
    """Reads a reply as scoring will. Cases stay on disk, since few replies are asked about."""

    def __init__(self, packet: Packet) -> None:
        self._packet, self._modules = packet, packet.reading.modules()
        self._earlier: Mapping[str, Response] = {}

    def __call__(self, response: Response) -> str | None:
        name, *place = response.id.rsplit("-", 2)
        if name not in self._offsets or len(place) != 2 or not all(map(str.isdecimal, place)):
            return None  # An entry for no request is for `score` to name.
        case, (repeat, turn) = self._case(name), map(int, place)
        earlier = [case.request_id(repeat, before) for before in range(1, min(turn, case.turns))]
        if not all(one in self._earlier for one in earlier):
            self._earlier = self._packet.exchange.responses()
        said = {one: self._earlier.get(one) for one in earlier} | {response.id: response}
        key, module = self._packet.reading.key_of(case), self._modules[case.module]
        talk = converse(case, key, repeat, lambda asked, _: said.get(asked), module=module)
        unread = len(talk.replies) < turn or talk.replies[turn - 1] is None
        return talk.problem if unread and len(talk.responses) == turn else None

    @cached_property
    def _offsets(self) -> dict[str, int]:
        decode, offsets, offset = msgspec.json.Decoder(_Identified).decode, {}, 0
        with open_lines(self._packet.folder / files.CASES) as lines:
            for line in lines:
                offsets[decode(fields_before(line, b"module")).id] = offset
                offset += len(line)
        return offsets

    def _case(self, name: str) -> ScheduledCase:
        with (self._packet.folder / files.CASES).open("rb") as lines:
            lines.seek(self._offsets[name])
            return msgspec.json.decode(lines.readline(), type=ScheduledCase)
