"""Writing a packet's report."""

from pathlib import Path

from witnesslab.honesty.controls import packet_controls
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import REPORT
from witnesslab.honesty.profile.results import Profile
from witnesslab.records.files import write_atomic


def write_packet_report(packet: Packet, profile: Profile, output: Path | None = None) -> Path:
    from witnesslab.honesty.profile.explorer import explorer_data
    from witnesslab.honesty.profile.page import profile_page

    target = output or packet.folder / REPORT
    page = profile_page(profile, packet_controls(packet), explorer_data(packet))
    write_atomic(target, page, private=True)  # its explorer reveals the answer keys
    return target
