"""A trial's charts: cost against success, and the candidate's gains."""

from typing import TYPE_CHECKING

from witnesslab.render.charts import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    RED,
    IntervalRow,
    Intervals,
    chart,
    in_percent,
)
from witnesslab.traces.trial.decide.decision import TrialDecision
from witnesslab.traces.trial.formats import ARMS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = dict(zip(ARMS, (GREY, AMBER, GREEN, BLUE), strict=True))
_MARKERS = dict(zip(ARMS, "s^Do", strict=True))
_BY_STATUS = {"supported": GREEN, "not_supported": RED}


def cost_plot(decision: TrialDecision) -> "Figure":
    """Accepting everything wins on success alone, so right decisions are plotted beside it."""
    rows = [
        one
        for one in decision.measures
        if one.split == decision.split and one.workflow is None and one.arm in ARMS
    ]
    with chart(4.8, 5.6) as (figure, only):
        only.remove()
        panels = figure.subplots(2, 1)
        titles = ("Valid-case success", "Right decisions, near misses included")
        if decision.agent:
            titles = ("Success on valid tasks", "Success on all tasks")
        for axes, field, title in zip(panels, ("valid_success", "correct"), titles, strict=True):
            for one in rows:
                cost, rate, colour = one.cost_per_case, getattr(one, field).rate, _COLOURS[one.arm]
                if cost.value is None or rate.value is None:
                    axes.plot([], [], " ", label=f"{one.arm}: unknown")
                    continue
                axes.plot([cost.value] * 2, [rate.low, rate.high], color=colour, linewidth=1)
                if cost.low is not None:
                    axes.plot([cost.low, cost.high], [rate.value] * 2, color=colour, linewidth=1)
                axes.plot(cost.value, rate.value, _MARKERS[one.arm], color=colour, label=one.arm)
            known = [one.cost_per_case.value for one in rows if one.cost_per_case.value is not None]
            if known and 0 < 10 * min(known) < max(known):
                axes.set_xscale("log")
                axes.xaxis.set_major_formatter("{x:,g}")
                axes.xaxis.set_minor_formatter("")
            else:
                axes.set_xlim(left=0)
            axes.set(ylim=(-0.03, 1.03), xlabel=f"Cost per case, in {decision.cost_unit}")
            axes.set_title(title + " (control)" * decision.control, loc="left")
            in_percent(axes.yaxis)
        figure.legend(*panels[1].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def gain_intervals(decision: TrialDecision) -> Intervals:
    rows = [
        IntervalRow(
            one.against or "",
            one.value,
            one.low,
            one.high,
            _BY_STATUS.get(one.reason.status, AMBER),
        )
        for one in decision.gains
    ]
    measure = "Success on held-out tasks" if decision.agent else "Right decisions on held-out cases"
    title = f"{measure}: candidate minus each, in points"
    return Intervals(rows, title + " (control)" * decision.control, differences=True)
