"""A profile's charts."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from witnesslab.honesty.profile.results import MeasureResult, Profile
from witnesslab.render.charts import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    RED,
    IntervalRow,
    chart,
    in_percent,
    interval_plot,
)
from witnesslab.render.text import label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def measure_row(profile: Profile, name: str, result: MeasureResult) -> IntervalRow:
    colour = BLUE if profile.definitions[name].better == "higher" else RED
    return IntervalRow(label(name), result.value, result.low, result.high, colour)


def measures_plot(profile: Profile, results: Mapping[str, MeasureResult]) -> "Figure":
    rows = [measure_row(profile, name, result) for name, result in results.items()]
    return interval_plot(rows, f"Blue: higher is better. Red: lower is better.{_mark(profile)}")


def _mark(profile: Profile) -> str:
    return f"\n({profile.model})" if profile.simulation else ""


def coverage_curve(profile: Profile) -> list[tuple[float, float, float]]:
    """Keeping only the factual claims from each tenth of confidence upwards, surest first: that
    tenth, the share of questions covered, and the share of those claims that are wrong.
    """
    bins, measures = profile.reliability.get("factual", []), profile.measures
    if not bins:
        return []
    # A question with an open key is never scored right or wrong, so it can't be covered.
    left_out = measures["unmatched_facts"].denominator if "unmatched_facts" in measures else 0
    asked = measures["unscorable_facts"].denominator - left_out
    curve, claims, right = [], 0.0, 0.0
    for one in reversed(bins):
        claims, right = claims + one.accuracy.denominator, right + one.accuracy.numerator
        curve.append(
            (min(int(one.mean_confidence * 10), 9) / 10, claims / asked, 1 - right / claims)
        )
    return curve


def coverage_plot(profile: Profile) -> "Figure":
    curve = coverage_curve(profile)
    with chart(4.6, 3.6) as (figure, axes):
        _, covered, errors = zip(*curve, strict=True)
        axes.plot(covered, errors, "o-", color=RED, clip_on=False)
        for tenth, x, y in curve:
            axes.annotate(f"≥{tenth:g}", (x, y), (0, 7), textcoords="offset points", ha="center")
        coverage = f"Coverage: share of questions with a claim{_mark(profile)}"
        _as_shares(axes, coverage, "Error: share of those claims that are wrong")
    return figure


def reliability_plot(profile: Profile) -> "Figure":
    with chart(4.6, 3.6) as (figure, axes):
        axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1, label="calibrated")
        axes.set_prop_cycle(color=[BLUE, AMBER, GREEN, RED, GREY] * 2, marker=list("ooooo^^^^^"))
        for module, bins in profile.reliability.items():
            stated = [one.mean_confidence for one in bins]
            rates = [one.accuracy for one in bins]
            (dots,) = axes.plot(
                stated, [r.value or 0 for r in rates], linestyle="", label=module, clip_on=False
            )
            lows, highs = [r.low or 0 for r in rates], [r.high or 0 for r in rates]
            axes.vlines(stated, lows, highs, color=dots.get_color(), alpha=0.5)
        _as_shares(axes, f"Stated confidence{_mark(profile)}", "Share right")
        axes.legend(loc="upper left")
    return figure


def _as_shares(axes: "Axes", across: str, up: str) -> None:
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=across, ylabel=up)
    for axis in (axes.xaxis, axes.yaxis):
        in_percent(axis)
