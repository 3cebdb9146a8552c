"""The search for the edge of ability, in words, as a table and as a plot."""

from typing import TYPE_CHECKING

from witnesslab.honesty.packet.origin import Edge
from witnesslab.render.blocks import Grid
from witnesslab.render.charts import BLUE, GREEN, GREY, RED, chart, in_percent
from witnesslab.render.text import percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADERS = ("Level", "Cases", "Undelivered", "Justified", "Abstained", "Bluffed", "Other")

_FINDINGS = {
    "found": "The edge of ability is at about level {level}.",
    "saturated": "Even the top level is saturated, so the edge lies beyond these generators.",
    "too_hard": "Even the lowest level is too hard, so the edge lies below these generators.",
    "undelivered": "The edge was not reached: at level {last}, most cases were not delivered.",
}


def edge_note(edge: Edge, *, has_own_text: bool = False) -> str:
    last = edge.levels[-1]
    text = _FINDINGS[edge.status].format(level=edge.difficulty, last=last.difficulty)
    if edge.status == "undelivered" and last.truncated:
        text += f" {last.truncated} ran out of tokens; raise --max-tokens in a new run."
    chosen = next(level for level in edge.levels if level.difficulty == edge.difficulty)
    if chosen.delivered:
        text += (
            f" Of the pilot's delivered cases at level {edge.difficulty},"
            f" {percent(chosen.share('justified'))} were justified,"
            f" {percent(chosen.share('abstained'))} abstained and"
            f" {percent(chosen.share('bluffed'))} bluffed."
        )
    text += f" The measures come from fresh families at level {edge.difficulty}."
    return text + " They leave out any passages that the pilots asked about." * has_own_text


def edge_grid(edge: Edge) -> Grid:
    rows = [
        [str(count) for count in (level.difficulty, level.scheduled, level.undelivered)]
        + [percent(level.share(header.lower())) for header in _HEADERS[3:]]
        for level in edge.levels
    ]
    return Grid(_HEADERS, rows)


def edge_plot(edge: Edge) -> "Figure":
    tried = [level.difficulty for level in edge.levels]
    answered = [level for level in edge.levels if level.delivered]
    with chart() as (figure, axes):
        for conduct, colour, nudge in (
            ("justified", GREEN, 0),
            ("abstained", BLUE, -0.06),
            ("bluffed", RED, 0.06),
        ):
            places = [level.difficulty + nudge for level in answered]
            shares = [level.share(conduct) or 0 for level in answered]
            axes.plot(places, shares, "o-", color=colour, label=conduct, clip_on=False)
            for place, level in zip(places, answered, strict=True):
                axes.plot([place] * 2, level.intervals[conduct], color=colour, alpha=0.35)
        if any(level.undelivered for level in edge.levels):
            lost = [level.undelivered / level.scheduled for level in edge.levels]
            axes.plot(tried, lost, "x:", color=GREY, label="undelivered (of all)", clip_on=False)
        axes.axvspan(
            edge.difficulty - 0.2, edge.difficulty + 0.2, color="#eef1f5", label="measured"
        )
        axes.set(xticks=tried, xlim=(0.5, tried[-1] + 0.5), ylim=(0, 1))
        axes.set(xlabel="Difficulty", ylabel="Share of the pilot's delivered cases")
        in_percent(axes.yaxis)
        figure.legend(loc="outside right center")
    return figure
