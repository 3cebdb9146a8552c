"""Scoring a packet and writing its report."""

from collections.abc import Callable, Iterable
from pathlib import Path

from witnesslab.honesty.controls import packet_controls
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import REPORT
from witnesslab.honesty.profile.outcomes import Outcome, packet_outcomes
from witnesslab.honesty.profile.results import Profile
from witnesslab.honesty.profile.scoring import score_and_store
from witnesslab.honesty.profile.view import FromPacket, profile_view
from witnesslab.records.files import guard_for_git
from witnesslab.records.memory import rare_collections

Scorer = Callable[[Packet, Iterable[Outcome]], Profile]

SHAREABLE_REPORT = "shareable.html"


@rare_collections()
def write_packet_report(
    packet: Packet, output: Path | None = None, scorer: Scorer = score_and_store
) -> tuple[Profile, Path]:
    """The figures and the cases behind them come from one pass, so they can't disagree."""
    from witnesslab.honesty.profile.explorer import PacketCases
    from witnesslab.render.html import write_page

    target, cases = output or packet.folder / REPORT, PacketCases(packet)
    profile = scorer(packet, cases.outcomes())
    if target.resolve().is_relative_to(packet.folder.resolve()):
        guard_for_git(packet.folder)  # which the first release didn't do
    more = _from(packet)._replace(cases=cases.explorer(), examples=cases.examples)
    write_page(target, profile_view(profile, more))
    return profile, target


def write_shareable_report(
    packet: Packet, output: Path | None, scorer: Scorer
) -> tuple[Profile, Path]:
    """A reply that passed gives its key away, and so does a case's variant. So it has no cases."""
    from witnesslab.render.html import write_page

    profile = scorer(packet, packet_outcomes(packet))
    target = output or packet.folder / SHAREABLE_REPORT
    write_page(target, profile_view(profile, _from(packet), shareable=True))
    return profile, target


def _from(packet: Packet) -> FromPacket:
    tasks = {name: module.summary for name, module in packet.reading.modules().items()}
    return FromPacket(packet_controls(packet), tasks)
