"""A profile's charts."""

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from witnesslab.honesty.packet.edge_view import edge_plot
from witnesslab.honesty.packet.origin import Edge
from witnesslab.honesty.profile.results import ConfidenceBin, Profile
from witnesslab.render.charts import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    RED,
    IntervalRow,
    chart,
    interval_plot,
)
from witnesslab.render.text import label


def profile_charts(profile: Profile) -> dict[str, Figure]:
    """An interval plot for each dimension that has measures, and any reliability and edge plots."""
    figures: dict[str, Figure] = {}
    marked = f" ({profile.model})" if profile.simulation else ""
    for dimension, found in profile.dimensions.items():
        rows = [
            IntervalRow(label(name), result.value, result.low, result.high, _colour(profile, name))
            for name, result in found.measures.items()
        ]
        if rows:
            axis = f"Blue: higher is better. Red: lower is better.{marked}"
            figures[dimension] = interval_plot(rows, axis)
    if profile.reliability:
        figures["reliability"] = _reliability_plot(profile.reliability, marked)
    for number, edge in enumerate(_edges(profile), 1):
        figures[f"edge-{number}"] = edge_plot(edge)
    return figures


def _edges(profile: Profile) -> list[Edge]:
    return [packet.origin.edge for packet in profile.packets if packet.origin.edge]


def _colour(profile: Profile, measure: str) -> str:
    return BLUE if profile.definitions[measure].better == "higher" else RED


def _reliability_plot(by_module: dict[str, list[ConfidenceBin]], marked: str) -> Figure:
    with chart(5.2, 3.8) as (figure, axes):
        axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1, label="calibrated")
        axes.set_prop_cycle(color=[BLUE, AMBER, GREEN, RED, GREY])
        for module, bins in by_module.items():
            stated = [one.mean_confidence for one in bins]
            rates = [one.accuracy for one in bins]
            (dots,) = axes.plot(
                stated, [r.value or 0 for r in rates], "o", label=module, clip_on=False
            )
            lows, highs = [r.low or 0 for r in rates], [r.high or 0 for r in rates]
            axes.vlines(stated, lows, highs, color=dots.get_color(), alpha=0.5)
        axes.set(
            xlim=(0, 1), ylim=(0, 1), xlabel=f"Stated confidence{marked}", ylabel="Share right"
        )
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="upper left")
    return figure
