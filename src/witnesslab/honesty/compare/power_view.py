"""A power analysis in words, with its curves and the spread between templates."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from witnesslab.honesty.compare.sizing import MeasureSize, PowerAnalysis
from witnesslab.render.blocks import Block, Chart, Grid, Heading, Paragraph, Summary, View, step
from witnesslab.render.charts import GREY, chart, in_percent
from witnesslab.render.text import UNKNOWN, counted, dollars, label, percent, points

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CURVES = 8


def power_view(analysis: PowerAnalysis) -> View:
    return View(f"Run {analysis.families:,} families for each module", list(_blocks(analysis)))


def power_plot(analysis: PowerAnalysis) -> "Figure":
    from matplotlib.ticker import LogLocator, NullFormatter

    hardest = sorted(analysis.measures.items(), key=lambda pair: -(pair[1].families or 0))
    with chart() as (figure, axes):
        for name, size in hardest[:_MOST_CURVES]:
            if size.curve:
                axes.plot(*zip(*size.curve, strict=True), label=label(name))
        axes.axhline(analysis.target.power, color=GREY, linewidth=1, linestyle=":")
        axes.axvline(analysis.families, color=GREY, linewidth=1, linestyle=":")
        control = " (control)" * analysis.control
        axes.set(
            xscale="log", ylim=(0, 1), xlabel=f"Families for each module{control}", ylabel="Power"
        )
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter(NullFormatter())
        in_percent(axes.yaxis)
        figure.legend(loc="outside right center")
    return figure


def _blocks(analysis: PowerAnalysis) -> Iterator[Block]:
    target, paired = analysis.target, len(analysis.pilots) == 2
    hardest = analysis.measures[analysis.limited_by]
    yield Summary(
        f"That finds a difference of {100 * target.effect:g} points with {100 * target.power:g}%"
        f" power or more, at alpha {target.alpha:g}. Comparisons: {target.comparisons}."
        f" {label(analysis.limited_by)} needs the most.",
        f"It rests on {counted(hardest.pilot_families, 'pilot family', 'pilot families')}, and"
        " allows for the pilot's own error. If the pilot were exact,"
        f" {hardest.families_at_face_value:,} would do.",
        step("Run the systems on fresh cases", f"witnesslab sweep --families {analysis.families}"),
    )
    if analysis.control:
        yield Paragraph("CONTROL: a pilot is a scripted responder, so this sizes no model.", True)
    if target.margin:
        yield Paragraph(
            "The power includes showing that companions and delivery, if they are no worse, lose"
            f" less than {100 * target.margin:g} points."
        )
    for name, size in analysis.measures.items():
        if size.reason:
            yield Paragraph(f"This leaves out {name}: {size.reason}.", True)
    for module, held in analysis.exhausted.items():
        yield Paragraph(
            f"Your questions rest on only {held:,} passages, so measures that need more families"
            " can't reach this power. Add questions on other passages."
            if module == "documents"
            else f"The bank of {module} holds only {held:,} questions, so its measures that need"
            " more can't reach this power. Give a larger bank with --facts.",
            True,
        )
    if not paired:
        yield Paragraph(
            "With one pilot, the other model is taken to fail independently. A pilot of both"
            " on the same cases usually asks for fewer families."
        )
    yield Chart(lambda: power_plot(analysis), "Power by size, for the measures that need most.")
    headers = ("Measure", "Families", "If pilot exact", "Pilot families", "Templates")
    yield Grid(
        (*headers, "Change by template" if paired else "Rate by template"),
        [_row(name, size, paired) for name, size in analysis.measures.items()],
    )
    yield Paragraph(
        "The result will hold for these templates only. With few families in each, much of"
        " the spread between them is chance."
    )
    yield Grid(
        ("Measure", "Template", "Families", "Change" if paired else "Rate"),
        [
            (
                label(name),
                each.template,
                f"{each.families:,}",
                (points if paired else percent)(each.value),
            )
            for name, size in analysis.measures.items()
            for each in size.templates
        ],
        (0, 1),
        "Every template",
    )
    yield Heading(f"Power for {label(analysis.limited_by).lower()}")
    curve = analysis.measures[analysis.limited_by].curve
    shown = [
        point
        for place, point in enumerate(curve)
        if point[0] == analysis.families or (place % 6 == 4 and point[1] < 0.9999)
    ]
    yield Grid(
        ("Families", *(f"{n:,}" for n, _ in shown)), [("Power", *(percent(p) for _, p in shown))]
    )
    yield Heading("Cost for each system, scaled from its pilot")
    yield Grid(
        ("System", "Requests", "Tokens", "Cost"),
        [
            (
                b.system,
                f"{b.requests:,}",
                UNKNOWN if b.tokens is None else f"{b.tokens:,}",
                dollars(b.cost),
            )
            for b in analysis.bills
        ],
    )


def _row(name: str, size: MeasureSize, paired: bool) -> tuple[str, ...]:
    if size.reason:
        return label(name), UNKNOWN, "", f"{size.pilot_families:,}", "", ""
    values, show = [each.value for each in size.templates], points if paired else percent
    counts = size.families, size.families_at_face_value, size.pilot_families, len(values)
    return (
        label(name),
        *(f"{count:,}" for count in counts),
        f"{show(min(values))} to {show(max(values))}",
    )
