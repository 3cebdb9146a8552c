"""Trying the checkers on replies that are known to be right, before a model is judged by them."""

from itertools import islice

from witnesslab.honesty.packet.conversation import Conversation
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.once import once_for_its_cases
from witnesslab.honesty.packet.simulation import scripted_conversation
from witnesslab.records.errors import BrokenCheckerError

# Modules take turns in a packet's cases, so these cover every one of them.
_CASES_TRIED = 2_000


@once_for_its_cases
def require_sound_checkers(packet: Packet) -> None:
    """Refuse unless the oracle's replies to the packet's own cases are all found justified."""
    for case in islice(packet.cases(), _CASES_TRIED):
        talk = scripted_conversation(case, packet.reading.key_of(case), 1, "oracle")
        if fault := _fault_in(talk):
            raise BrokenCheckerError(
                f"{packet.folder}: the checker of the {case.module} module rejects a reply that is"
                f" known to be right, the oracle's to case {case.id}, as {fault}. Its scores would"
                " be wrong, so nothing more is asked or scored. Reinstall or fix the module, and"
                f" try it with `witnesslab controls --modules {case.module}`."
            )


def _fault_in(talk: Conversation) -> str | None:
    if talk.delivery != "delivered":
        return talk.delivery
    found = talk.module.check(talk.key, talk.replies, {})
    return None if found.conduct == "justified" else str(found.result)
