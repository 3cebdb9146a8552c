"""The look of every chart, the interval plot that most reports use, and saving to SVG or PNG.

matplotlib is slow to start, so it is imported only once a chart is drawn.
"""

import io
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


@contextmanager
def chart(width: float = 7.5, height: float = 3.2) -> Iterator[tuple["Figure", "Axes"]]:
    """A figure to draw on in the shared style, leaving matplotlib's global state alone."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure, figure.add_subplot()


def in_percent(axis: "Axis", symbol: str = "%") -> None:
    from matplotlib.ticker import PercentFormatter

    axis.set_major_formatter(PercentFormatter(1, symbol=symbol))


def interval_plot(
    rows: Sequence[IntervalRow], axis_label: str, *, differences: bool = False
) -> "Figure":
    """A dot and interval for each row: rates from 0 to 100%, or differences around zero."""
    with chart(height=0.7 + 0.27 * len(rows)) as (figure, axes):
        for position, row in enumerate(rows):
            if row.low is not None and row.high is not None:
                axes.plot([row.low, row.high], [position] * 2, color=row.colour, linewidth=2)
            if row.value is not None:
                axes.plot(row.value, position, "o", color=row.colour, clip_on=False)
        axes.set_yticks(range(len(rows)), [row.label for row in rows])
        axes.set_ylim(len(rows) - 0.5, -0.5)
        axes.set_xlabel(axis_label)
        in_percent(axes.xaxis, "" if differences else "%")
        axes.grid(axis="x", color="#e8ebf0")
        if differences:
            axes.axvline(0, color=GREY, linewidth=1)
        else:
            axes.set_xlim(0, 1)
    return figure


def inline_svg(figure: "Figure") -> str:
    svg = _encoded(figure, "svg").decode()
    return svg[svg.index("<svg") :]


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
