"""Writing a packet's report."""

from pathlib import Path

from witnesslab.honesty.controls import packet_controls
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import REPORT
from witnesslab.honesty.profile.results import Profile
from witnesslab.records.files import guard_for_git


def write_packet_report(packet: Packet, profile: Profile, output: Path | None = None) -> Path:
    from witnesslab.honesty.profile.explorer import explorer_data
    from witnesslab.honesty.profile.view import profile_view
    from witnesslab.render.html import write_page

    target = output or packet.folder / REPORT
    if target.resolve().is_relative_to(packet.folder.resolve()):
        guard_for_git(packet.folder)  # which the first release didn't do
    write_page(target, profile_view(profile, packet_controls(packet), explorer_data(packet)))
    return target
