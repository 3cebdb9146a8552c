"""Writing a view to the files that a command was asked for."""

from pathlib import Path

from witnesslab.records.files import require_replaceable_page
from witnesslab.render.blocks import View
from witnesslab.render.charts import save_charts
from witnesslab.render.junit import write_checks


def write_outputs(
    view: View,
    *,
    report: Path | None = None,
    charts: Path | None = None,
    junit: Path | None = None,
    summary: Path | None = None,
) -> None:
    if report:
        from witnesslab.render.html import write_page

        require_replaceable_page(report)
        write_page(report, view)
    if charts:
        save_charts(view, charts)
    write_checks(view, junit=junit, summary=summary)
