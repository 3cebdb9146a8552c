"""A sweep's page: every system by every measure, a curve over checkpoints, and the comparison."""

import re
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from witnesslab.honesty.compare import counts
from witnesslab.honesty.compare.counts import PairedCases
from witnesslab.honesty.compare.results import MeasureComparison
from witnesslab.honesty.compare.tables import leading, measure_name, toned
from witnesslab.honesty.compare.view import comparison_blocks, opening
from witnesslab.honesty.sweep.results import Outlay, Sweep, SweepEstimate, SweptSystem
from witnesslab.render.blocks import (
    Block,
    Chart,
    Detail,
    Grid,
    Heading,
    Paragraph,
    Query,
    Span,
    Summary,
    Text,
    View,
    count,
)
from witnesslab.render.charts import chart, in_percent
from witnesslab.render.text import dollars, interval, percent

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CURVES = 6
_NUMBER = re.compile(r"(\d+)")


def sweep_view(sweep: Sweep, cases: PairedCases | None = None, *, shareable: bool = False) -> View:
    title = f"{len(sweep.systems)} systems on the same cases"
    return View(title, list(_blocks(sweep, cases, shareable)), private=not shareable)


def sweep_estimate_view(estimate: SweepEstimate) -> View:
    outlays = {"Expected": estimate.expected}
    notes = ["Later turns are counted in full, and priced as first ones."]
    if staging := estimate.staging:
        outlays = {} if staging.is_gate else {"Expected, at the effect": estimate.expected}
        outlays["Expected, if they are equal"] = estimate.expected_if_equal
        notes.append(
            f"It has {len(staging.families)} stages. The expected sizes assume that the systems"
            " disagree on 30% of cases, and that the first measure decides."
        )
    rows = [_outlay(*each) for each in (outlays | {"Greatest": estimate.greatest}).items()]
    grid = Grid(("", "Families", "Requests", "Cost"), rows)
    most = estimate.greatest
    cost = "an unknown cost" if most.cost is None else f"a cost of up to {dollars(most.cost)}"
    finding = f"Nothing was called. It would send at most {most.requests:,} requests, at {cost}."
    summary = Summary(finding, " ".join(notes), "Run it without --dry-run.")
    return View(f"Left to send to {', '.join(estimate.systems)}", [summary, grid])


def checkpoints_in_order(sweep: Sweep) -> list[str]:
    """As given if declared so. Otherwise only names that differ in one whole number, by it."""
    names = list(dict.fromkeys(system.checkpoint for system in sweep.systems))
    if len(names) < 2 or sweep.ordered:
        return names * (len(names) > 1)
    parts = [_NUMBER.split(name) for name in names]
    if len({tuple(each[::2]) for each in parts}) > 1:
        return []
    varying = [at for at in range(1, len(parts[0]), 2) if len({each[at] for each in parts}) > 1]
    if len(varying) != 1:
        return []
    return sorted(names, key=lambda name: int(_NUMBER.split(name)[varying[0]]))


def curve_plot(sweep: Sweep, row: MeasureComparison) -> "Figure":
    order = checkpoints_in_order(sweep)
    prompts = list(dict.fromkeys(system.prompt for system in sweep.systems))
    with chart(height=2.4) as (figure, axes):
        for place, prompt in enumerate(prompts):
            points = sorted(
                (order.index(each.checkpoint) + place / 40, rate.value, rate.low, rate.high)
                for each in sweep.systems
                if each.prompt == prompt and (rate := each.rates[row.measure]).value is not None
            )
            if points:
                at, values, lows, highs = zip(*points, strict=True)
                (line,) = axes.plot(at, values, "o-", label=prompt or "no prompt", clip_on=False)
                axes.vlines(at, lows, highs, color=line.get_color())
        axes.set_xticks(range(len(order)), [name.rpartition("/")[2] for name in order])
        axes.set(ylim=(0, 1), xlim=(-0.4, len(order) - 0.6), title=measure_name(row))
        in_percent(axes.yaxis)
        if len(prompts) > 1 and axes.lines:
            figure.legend(loc="outside right center")
    return figure


def _blocks(sweep: Sweep, cases: PairedCases | None, shareable: bool) -> Iterator[Block]:
    comparison = sweep.comparison
    yield from opening(comparison, cases, shareable=shareable)
    rows = [comparison.candidates[0].measures[name] for name in leading(comparison)]
    places = [(side, counts.only(comparison, one)) for _, side, one in counts.sides(comparison)]
    verdicts = [{}, *(candidate.measures for candidate in comparison.candidates)]
    yield Heading("Each system")
    yield Grid(
        ("System", "Name", "Checkpoint", "System prompt"),
        [
            (
                _role(place),
                Span(each.name, link="" if shareable else each.report),
                "as named" if each.checkpoint == each.name else each.checkpoint,
                each.prompt or "none",
            )
            for place, each in enumerate(sweep.systems)
        ],
        range(4),
    )
    yield Grid(
        ("Measure (better)", *map(_role, range(len(sweep.systems)))),
        [
            [
                measure_name(row),
                *(
                    _cell(system, row, own.get(row.measure), *place)
                    for system, own, place in zip(sweep.systems, verdicts, places, strict=True)
                ),
            ]
            for row in rows
        ],
        range(len(sweep.systems) + 1),
    )
    yield Paragraph(
        f"Each system's own rate has a {100 * (1 - comparison.criteria.alpha):.4g}% interval."
        " Verdicts come from the paired tests against the baseline, below."
    )
    if any(row.both_decided_only for row in rows):
        yield Paragraph("* Among the cases that count for that system, such as those it decided.")
    if checkpoints_in_order(sweep):
        curves = (Chart(partial(curve_plot, sweep, row)) for row in rows[:_MOST_CURVES])
        yield Detail([Heading("By checkpoint"), *curves])
    yield Heading("Against the baseline")
    yield from comparison_blocks(comparison, cases, shareable=shareable)


def _role(place: int) -> str:
    return f"Candidate {place}" if place else "Baseline"


def _cell(
    system: SweptSystem,
    row: MeasureComparison,
    own: MeasureComparison | None,
    side: str,
    where: Query,
) -> Text:
    rate, lost = system.rates[row.measure], system.undelivered.get(row.measure)
    value, span = percent(rate.value), interval(rate) if rate.denominator else "no case counts"
    if row.is_loss and rate.value is not None:
        value, span = f"{rate.value:.3f}", f"{rate.low:.3f} to {rate.high:.3f}"
    behind = {"show": counts.own(row.measure, side), **where}
    shown: tuple[str | Span, ...] = (
        Span(value, opens=behind if rate.value and not row.is_loss else None),
        Span(f" ({span})", "muted"),
    )
    if lost:
        unknown = {"show": counts.undelivered(counts.own(row.measure, side)), **where}
        shown += "; ", count(lost, unknown), " undelivered"
    decided = own and own.verdict != "inconclusive" and own.verdict
    return (toned(decided), " ", *shown) if decided else shown


def _outlay(title: str, outlay: Outlay) -> tuple[str, ...]:
    return title, f"{outlay.families:,}", f"{outlay.requests:,}", dollars(outlay.cost)
