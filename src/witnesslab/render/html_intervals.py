"""Dots and intervals laid out by the page itself, so that their text is legible at any width."""

import math

from markupsafe import Markup

from witnesslab.render.charts import IntervalRow, Intervals, themed
from witnesslab.render.text import percent, points

_STEPS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0)


def interval_html(row: IntervalRow, least: float = 0, most: float = 1, behind: str = "") -> Markup:
    """Only a picture: the same figures always stand beside it as text."""

    def place(value: float) -> float:
        return min(max((value - least) / (most - least), 0), 1)

    marks = Markup(behind)
    if row.low is not None and row.high is not None:
        line = Markup('<i style="left: {:.1%}; right: {:.1%}"></i>')
        marks += line.format(place(row.low), 1 - place(row.high))
    if row.value is not None:
        marks += Markup('<b style="left: {:.1%}"></b>').format(place(row.value))
    return Markup('<span class="track" style="color: {}">{}</span>').format(
        themed(row.colour), marks
    )


def intervals_html(intervals: Intervals) -> Markup:
    rows, axis, differences, margin = intervals
    ends = [end for row in rows for end in row[1:4] if end is not None] + [-margin, margin]
    low, high = (min(ends), max(ends)) if differences else (0, 1)
    step = next((each for each in _STEPS if high - low <= 4 * each), _STEPS[-1])
    first = math.floor(low / step)
    last = max(math.ceil(high / step), first + 1)
    least, width = first * step, (last - first) * step
    behind = Markup('<u style="left: {:.1%}; width: {:.1%}"></u>').format(
        (-margin - least) / width, 2 * margin / width
    )
    shown = points if differences else percent
    lines = [
        Markup('<span>{}</span>{}<span class="number">{}</span>').format(
            row.label, interval_html(row, least, least + width, behind), shown(row.value)
        )
        for row in rows
    ]
    ticks = Markup().join(
        Markup("<span>{:g}</span>").format(round(100 * step * tick, 1))
        for tick in range(first, last + 1)
    )
    return Markup(
        '<div class="intervals">{}<span class="ticks">{}</span><span class="axis">{}</span></div>'
    ).format(Markup().join(lines), ticks, axis)
