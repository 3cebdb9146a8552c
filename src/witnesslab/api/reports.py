"""Writing reports and charts."""

from pathlib import Path

import msgspec

from witnesslab.honesty.floors import packet_floors
from witnesslab.honesty.packet.folder import Packet, is_packet, open_packet
from witnesslab.honesty.packet.manifest import REPORT
from witnesslab.honesty.profile import Profile
from witnesslab.honesty.scoring import score_and_store
from witnesslab.records.documents import read_document
from witnesslab.records.errors import InputError
from witnesslab.records.files import write_atomic


class WrittenReport(msgspec.Struct, frozen=True):
    report: str
    charts: list[str]


def write_report(
    path: Path | str, *, output: Path | str | None = None, charts: Path | str | None = None
) -> WrittenReport:
    """Write the offline HTML report of a packet, which is scored afresh, or of a profile file.

    With `charts`, each chart is also saved in that folder as SVG and PNG.
    """
    from witnesslab.report.charts import save_charts
    from witnesslab.report.profile_charts import profile_charts
    from witnesslab.report.profile_page import profile_page

    path = Path(path)
    if is_packet(path):
        packet = open_packet(path)
        profile = score_and_store(packet)
        target = write_packet_report(packet, profile, Path(output) if output else None)
    elif path.is_dir():
        raise InputError.at(path, None, "is not a packet. Give a packet's folder, or a profile.")
    else:
        profile, target = read_document(path, Profile), Path(output or path.with_suffix(".html"))
        write_atomic(target, profile_page(profile))
    saved = save_charts(profile_charts(profile), Path(charts)) if charts else []
    return WrittenReport(str(target), [str(chart) for chart in saved])


def write_packet_report(packet: Packet, profile: Profile, output: Path | None = None) -> Path:
    from witnesslab.report.explorer import explorer_data
    from witnesslab.report.profile_page import profile_page

    target = output or packet.folder / REPORT
    write_atomic(target, profile_page(profile, packet_floors(packet), explorer_data(packet)))
    return target
