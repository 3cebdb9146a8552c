"""The look of every chart, the interval plot that most reports use, and saving to SVG or PNG.

matplotlib is slow to start, so it is imported only once a chart is drawn.
"""

import io
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from witnesslab.records.errors import InputError
from witnesslab.records.files import write_atomic
from witnesslab.render.blocks import Chart, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

BLUE, GREEN, RED, AMBER, GREY = "#1f5fa8", "#1a7047", "#b3362b", "#c98a00", "#8792a2"
_GRID = "#e8ebf0"
_THEMED = {
    BLUE: "var(--accent)",
    GREEN: "var(--good)",
    RED: "var(--bad)",
    _GRID: "var(--line)",
    "#eef1f5": "var(--wash)",
    "#000000": "var(--ink)",
    "#ffffff": "var(--paper)",
}
_LABEL_WIDTH = 40  # characters

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": GREY,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "witnesslab",  # the same chart gives the same bytes
    "text.parse_math": False,  # a label with dollar signs stays text
}


class IntervalRow(NamedTuple):
    label: str
    value: float | None
    low: float | None
    high: float | None
    colour: str = BLUE


class Intervals(NamedTuple):
    rows: Sequence[IntervalRow]
    axis: str
    differences: bool = False
    margin: float = 0  # shaded on both sides of zero


@contextmanager
def chart(width: float = 5.2, height: float = 3.2) -> Iterator[tuple["Figure", "Axes"]]:
    """A figure to draw on in the shared style, leaving matplotlib's global state alone."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure, figure.add_subplot()


def in_percent(axis: "Axis", symbol: str = "%") -> None:
    from matplotlib.ticker import PercentFormatter

    axis.set_major_formatter(PercentFormatter(1, symbol=symbol))


def interval_chart(intervals: Intervals, caption: str = "", name: str = "chart") -> Chart:
    return Chart(lambda: interval_plot(*intervals), caption, name, intervals)


def interval_plot(
    rows: Sequence[IntervalRow], axis: str, differences: bool = False, margin: float = 0
) -> "Figure":
    """A dot and interval for each row: rates from 0 to 100%, or differences around zero."""
    labels = [_wrapped(row.label) for row in rows]
    lines = max((label.count("\n") for label in labels), default=0)
    with chart(7.5, 0.8 + (0.27 + 0.14 * lines) * len(rows)) as (figure, axes):
        for position, row in enumerate(rows):
            if row.low is not None and row.high is not None:
                axes.plot([row.low, row.high], [position] * 2, color=row.colour, linewidth=2)
            if row.value is not None:
                axes.plot(row.value, position, "o", color=row.colour, clip_on=False)
        axes.set_yticks(range(len(rows)), labels)
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlabel(textwrap.fill(axis, 2 * _LABEL_WIDTH))
        in_percent(axes.xaxis, "" if differences else "%")
        axes.grid(axis="x", color=_GRID)
        if differences:
            axes.axvline(0, color=GREY, linewidth=1)
        else:
            axes.set_xlim(0, 1)
        if margin:
            axes.axvspan(-margin, margin, color=BLUE, alpha=0.08, linewidth=0)
    return figure


def _wrapped(label: str) -> str:
    """Long names tend to differ at their ends, so it is the middle that goes."""
    if len(label) > 3 * _LABEL_WIDTH:
        label = f"{label[: 2 * _LABEL_WIDTH - 1]}…{label[-_LABEL_WIDTH:]}"
    return textwrap.fill(label, _LABEL_WIDTH)


def inline_svg(figure: "Figure") -> str:
    """In the page's own colours, so that it follows the theme."""
    svg = _encoded(figure, "svg").decode()
    return re.sub(r"<[^>]+>", lambda tag: themed(tag[0]), svg[svg.index("<svg") :])


def themed(style: str) -> str:
    return re.sub(r"#\w{6}\b", lambda found: _THEMED.get(found[0], found[0]), style)


def save_chart(figure: "Figure", path: Path) -> None:
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("svg", "png"):
        raise InputError.at(path, None, "a chart is saved as .svg or .png.")
    write_atomic(path, _encoded(figure, kind))


def save_charts(view: View, folder: Path) -> None:
    """Save each of a view's charts under its name, as SVG and as PNG."""
    for each in view.every(Chart):
        figure = each.draw()
        for kind in ("svg", "png"):
            save_chart(figure, folder / f"{each.name}.{kind}")


def _encoded(figure: "Figure", kind: str) -> bytes:
    import matplotlib

    buffer = io.BytesIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type")) if kind == "svg" else None
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        if kind == "svg":  # the browser's fonts draw the text
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure.savefig(buffer, format=kind, dpi=160, metadata=metadata)
    return buffer.getvalue()
