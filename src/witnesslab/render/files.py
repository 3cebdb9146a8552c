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
    """The page is readable by its owner only, since a view may hold trace text."""
    if report:
        from witnesslab.render.html import write_page

        require_replaceable_page(report)
        write_page(report, view, private=True)
    if charts:
        save_charts(view, charts)
    write_checks(view, junit=junit, summary=summary)
