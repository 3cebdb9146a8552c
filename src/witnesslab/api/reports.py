"""Writing reports and charts."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from witnesslab.honesty.packet.folder import Packet, is_packet, open_packet
from witnesslab.honesty.profile.baseline import is_manual
from witnesslab.honesty.profile.outcomes import Outcome
from witnesslab.honesty.profile.report import write_packet_report, write_shareable_report
from witnesslab.honesty.profile.results import Profile
from witnesslab.honesty.profile.scoring import build_profile, profile_to_report
from witnesslab.records.documents import read_document
from witnesslab.records.errors import InputError
from witnesslab.records.files import require_replaceable_page


class WrittenReport(msgspec.Struct, frozen=True):
    report: str
    charts: str | None  # the folder that they were saved in


def write_report(
    path: Path | str,
    *,
    output: Path | str | None = None,
    charts: Path | str | None = None,
    shareable: bool = False,
    show_text: bool = False,
) -> WrittenReport:
    """Write the offline HTML report of a packet (scored afresh), a profile file or a study.

    With `charts`, each chart is also saved in that folder as SVG and PNG. A `shareable` report of a
    packet or profile has its figures, and no case, key, document or configuration. `show_text`
    adds the input of each of a study's cases, and each arm's context and reply.
    """
    from witnesslab.honesty.profile.view import profile_view
    from witnesslab.render.charts import save_charts
    from witnesslab.render.html import write_page

    path = Path(path)
    if output:
        require_replaceable_page(Path(output))
    if show_text and (is_packet(path) or not path.is_dir()):
        raise InputError.at(path, None, "is no study, so --show-text would have no effect.")
    if is_packet(path):
        packet = open_packet(path)
        if not (output or os.access(path, os.W_OK)):
            raise InputError.at(path, None, "is read-only. Give --output FILE.html for the report.")
        # A report that goes elsewhere leaves the packet as it is.
        scorer = _unstored if output else profile_to_report
        write = write_shareable_report if shareable else write_packet_report
        profile, target = write(packet, Path(output) if output else None, scorer)
    elif path.is_dir():
        if shareable:
            raise InputError.at(path, None, "is no packet, and --shareable is for honesty reports.")
        return _study_report(path, output, charts, show_text)
    elif is_manual(path):
        raise InputError.at(path, None, "was written by hand, so it has no cases. Use `plan`.")
    else:
        profile, target = read_document(path, Profile), Path(output or path.with_suffix(".html"))
        write_page(target, profile_view(profile, shareable=shareable))
    if charts:
        save_charts(profile_view(profile), Path(charts))
    return WrittenReport(str(target), str(charts) if charts else None)


def _unstored(packet: Packet, outcomes: Iterable[Outcome]) -> Profile:
    return build_profile([packet], outcomes)


def _study_report(
    path: Path, output: Path | str | None, charts: Path | str | None, show_text: bool
) -> WrittenReport:
    from witnesslab.api.study_report import write_study_report
    from witnesslab.traces.study import is_study

    if not is_study(path):
        raise InputError.at(path, None, "is neither a packet nor a study.")
    return WrittenReport(
        str(write_study_report(path, output, charts, show_text=show_text)),
        str(charts) if charts else None,
    )
