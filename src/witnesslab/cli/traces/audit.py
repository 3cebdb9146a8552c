"""`traces audit`."""

from pathlib import Path
from typing import Annotated, Any

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.cli.gate_options import JunitFile, SummaryFile
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.traces.grouping.rule import GroupRule


@with_flags
def audit(
    source: Path,
    /,
    *,
    split: Path | None = None,
    against: Path | None = None,
    links: Annotated[dict[str, Any], Flags(GroupRule)],
    report: Path | None = None,
    charts: Path | None = None,
    include_text: bool = False,
    junit: JunitFile = None,
    summary: SummaryFile = None,
    json: JsonFlag = False,
) -> int:
    """Count sessions and groups, and find leakage. Exits 1 if a split leaks.

    Parameters
    ----------
    source
        A store, or a study whose split to check.
    split
        Check your own split: a table with the columns session and split.
    against
        Check a second store for overlap with this one.
    report
        Write an HTML report to this file.
    charts
        Save the report's charts in this folder, as SVG and PNG.
    include_text
        Show leaked sessions' text. Without it, no output holds trace text.
    """
    from witnesslab.render.files import write_outputs
    from witnesslab.traces.grouping.view import audit_view
    from witnesslab.traces.study.audit import audit_traces, default_rule

    rule = default_rule(source).changed(**links) if links else None
    found = audit_traces(
        source, split=split, against=against, rule=rule, include_text=include_text, report=report
    )
    view = audit_view(found, source.resolve().name, source=str(source))
    write_outputs(view, charts=charts, junit=junit, summary=summary)
    print_result(found, json, f"Report: {report}" if report else "", view=view)
    return int(found.leaks)
