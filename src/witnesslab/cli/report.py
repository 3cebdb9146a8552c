"""`report`"""

from pathlib import Path

from witnesslab.api.reports import write_report
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.records.errors import InputError
from witnesslab.render.blocks import (
    sentences,
)


def report(
    *paths: Path,
    output: Path | None = None,
    charts: Path | None = None,
    shareable: bool = False,
    show_text: bool = False,
    json: JsonFlag = False,
) -> None:
    """Write an offline HTML report for each path.

    Parameters
    ----------
    paths
        Packets, profile files or studies.
    output
        Where to write the report, if not beside its source.
    charts
        A folder in which to save each chart as SVG and PNG.
    shareable
        Write an honesty report with no case, answer key, document or configuration.
    show_text
        In a study's report, show each case's input, and each arm's context and reply.
    """
    if not paths:
        raise InputError("Name at least one packet, profile or study.")
    if len(paths) > 1 and (output or charts):
        raise InputError(
            "--output and --charts take one path. To set models side by side, use `compare`."
        )
    written = [
        write_report(path, output=output, charts=charts, shareable=shareable, show_text=show_text)
        for path in paths
    ]
    lines = [f"Report: {one.report}" for one in written]
    lines += [f"Charts: {one.charts}" for one in written if one.charts]
    print_result({"reports": written}, json, view=sentences(*lines))
