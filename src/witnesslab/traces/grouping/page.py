"""An audit as an offline page, and its charts."""

from collections import Counter
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from witnesslab.records.files import require_replaceable_page, write_atomic
from witnesslab.render.charts import BLUE, GREY, chart, inline_svg, save_charts
from witnesslab.render.pages import render_page
from witnesslab.traces.grouping import view as trace_audit
from witnesslab.traces.grouping.audit import Audit

_LEAKS_SHOWN = 2000


def write_audit_files(audit: Audit, name: str, *, report: Path | None, charts: Path | None) -> None:
    if report:
        require_replaceable_page(report)
        write_atomic(report, audit_page(audit, name), private=True)
    if charts:
        save_charts(audit_charts(audit), charts)


def audit_page(audit: Audit, name: str) -> str:
    return render_page(
        "trace_audit.html",
        scripts=("trace_audit.js",) if audit.leaks else (),
        audit=audit,
        name=name,
        words=trace_audit,
        shown=_LEAKS_SHOWN,
        charts={title: inline_svg(figure) for title, figure in audit_charts(audit).items()},
    )


def audit_charts(audit: Audit) -> dict[str, Figure]:
    sessions: Counter[int] = Counter()
    for size, groups in audit.group_sizes.items():
        sessions[(size - 1).bit_length()] += size * groups
    bands = range(max(4, max(sessions) + 1))
    names = [f"{2 ** (n - 1) + 1:,}\nto {2**n:,}" if n > 1 else str(2**n) for n in bands]
    with chart(height=2.4) as (figure, axes):
        counts = [sessions[band] for band in bands]
        bars = axes.bar(names, counts, color=[BLUE if band else GREY for band in bands])
        axes.bar_label(bars, [f"{count:,}" if count else "" for count in counts])
        axes.set(xlabel="Size of the session's group", ylabel="Sessions")
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    return {"group-sizes": figure}
