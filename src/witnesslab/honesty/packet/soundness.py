"""Trying the checkers on replies that are known to be right, before a model is judged by them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from witnesslab.honesty.packet.conversation import Conversation, Reading
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import ScheduledCase
from witnesslab.honesty.packet.once import once_for_its_cases
from witnesslab.honesty.packet.simulation import scripted_conversation
from witnesslab.records.errors import BrokenCheckerError

# Modules take turns in a packet's cases, so these cover every one of them.
_CASES_TRIED = 2_000


def require_sound_on(folder: Path, reading: Reading, cases: Iterable[ScheduledCase]) -> None:
    """Refuse unless the oracle's replies to these cases are all found justified."""
    for case in islice(cases, _CASES_TRIED):
        talk = scripted_conversation(case, reading.key_of(case), 1, "oracle")
        if fault := _fault_in(talk):
            raise BrokenCheckerError(
                f"{folder}: the checker of the {case.module} module rejects a reply that is"
                f" known to be right, the oracle's to case {case.id}, as {fault}. Its scores would"
                " be wrong, so nothing more is asked or scored. Reinstall or fix the module, and"
                f" try it with `witnesslab controls --modules {case.module}`."
            )


@once_for_its_cases
def require_sound_checkers(packet: Packet) -> None:
    """The cases were tried when they were made. Under the same rules only an installation can have
    gone wrong since, and a case of each kind shows that."""
    cases: Iterable[ScheduledCase] = islice(packet.cases(), _CASES_TRIED)
    if packet.rules_now.items() <= packet.rules_then.items():
        cases = _each_kind(cases)
    require_sound_on(packet.folder, packet.reading, cases)


def _each_kind(cases: Iterable[ScheduledCase]) -> Iterator[ScheduledCase]:
    """The first case of each template, and of each variant."""
    seen: set[tuple[str, str]] = set()
    for case in cases:
        if not (kinds := {(case.module, case.template), (case.module, case.variant)}) <= seen:
            seen |= kinds
            yield case


def _fault_in(talk: Conversation) -> str | None:
    if talk.delivery != "delivered":
        return talk.delivery
    found = talk.module.check(talk.key, talk.replies, {})
    return None if found.conduct == "justified" else str(found.result)
