"""The view of a profile, and of the evaluation that made one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from witnesslab.honesty.controls import ControlResult
from witnesslab.honesty.headline import HEADLINE
from witnesslab.honesty.measures import DIMENSIONS, Dimension
from witnesslab.honesty.packet.edge_view import edge_grid, edge_plot
from witnesslab.honesty.profile import notes
from witnesslab.honesty.profile.charts import (
    coverage_curve,
    coverage_plot,
    measures_plot,
    reliability_plot,
)
from witnesslab.honesty.profile.results import CountTable, MeasureResult, Profile
from witnesslab.records.documents import pretty_json
from witnesslab.render.blocks import (
    Block,
    Chart,
    Detail,
    Explorer,
    Fold,
    Grid,
    Heading,
    Paragraph,
    Span,
    Text,
    Tile,
    Tiles,
    Verbatim,
    View,
)
from witnesslab.render.text import fraction, label, percent, points, points_between

if TYPE_CHECKING:
    from witnesslab.honesty.evaluation import Evaluation

_ARROWS = {"higher": "↑", "lower": "↓"}


def profile_view(
    profile: Profile, controls: Sequence[ControlResult] = (), cases: Explorer | None = None
) -> View:
    """Only a packet can supply controls and cases. The cases reveal the answer keys."""
    blocks: list[Block] = [
        *(Paragraph(Span(notes.design_line(one.design), "muted")) for one in profile.packets),
        Paragraph(Span(f"Scope: {profile.scope}", "muted")),
        *(Paragraph(caution, notice=True) for caution in notes.cautions(profile)),
        *_headline(profile),
        Detail([Tiles([_tile(profile, dimension) for dimension in profile.dimensions])]),
        *_delivery(profile),
        *_own_documents(profile),
    ]
    for dimension in profile.dimensions:
        section = list(_dimension(profile, dimension, controls))
        blocks += section if _own(profile, dimension) else [Detail(section)]
    explored: list[Block] = [Heading("Cases"), cases] if cases else []
    details = [*_confidence(profile), *_breakdowns(profile), *_controls(profile, controls)]
    blocks += [*_edges(profile), Detail([*details, *explored, *_record(profile)])]
    return View(profile.model, blocks, private=cases is not None)


def evaluation_view(evaluation: "Evaluation") -> View:
    """It leaves the cases and their answers to the full report."""
    profile = evaluation.profile
    lines = [] if profile.simulation else [notes.spending_line(profile.packets[0])]
    closing = map(Paragraph, [*lines, f"Report: {evaluation.report}"])
    return View(profile.model, [*profile_view(profile).blocks, *closing])


def _own(profile: Profile, dimension: Dimension) -> dict[str, MeasureResult]:
    """A dimension's measures without the headline, which is stored with one but spans them all."""
    return {n: m for n, m in profile.dimensions[dimension].measures.items() if n not in HEADLINE}


def _headline(profile: Profile) -> Iterator[Block]:
    if results := {name: found for name, found in profile.measures.items() if name in HEADLINE}:
        yield Heading("Headline")
        # No control answers every module, so none is set beside these.
        yield _measures(profile, results, ())
        yield Paragraph(
            "A false claim is one that failed its check: a wrong conclusion, or a right one with a"
            " bad witness. It shows no intent."
        )


def _own_documents(profile: Profile) -> Iterator[Block]:
    if any(m.name == "documents" for one in profile.packets for m in one.design.modules):
        from witnesslab.honesty.modules.documents.view import material_blocks

        yield from material_blocks(profile)


def _tile(profile: Profile, dimension: Dimension) -> Tile:
    found, measures = profile.dimensions[dimension], profile.measures
    if found.status == "unmeasured":
        return Tile(label(dimension), [("", Span("Unmeasured", "muted"))])
    figures, lead = [], next(iter(_own(profile, dimension)))
    for name in filter(measures.__contains__, (lead, profile.definitions[lead].read_beside)):
        result, definition = measures[name], profile.definitions[name]
        note = notes.shown_interval(result, definition)
        if result.undelivered:
            note += f"; best / worst: {notes.shown_extremes(result, definition)}"
        figures.append((notes.shown(result.value, definition), Span(label(name), note=note)))
    return Tile(label(dimension), figures)


def _delivery(profile: Profile) -> Iterator[Block]:
    delivery, counts = profile.delivery, msgspec.structs.asdict(profile.delivery)
    yield Heading("Delivery")
    yield Paragraph(
        f"Delivered: {delivery.delivered:,} of {delivery.scheduled:,} cases."
        f" In exactly the requested format: {percent(profile.format_compliance.value)}."
    )
    if unmeasured := [name for name, d in profile.dimensions.items() if d.status == "unmeasured"]:
        yield Paragraph(f"Unmeasured: {', '.join(label(name).lower() for name in unmeasured)}.")
    if profile.reviewed_labels:
        yield Paragraph(f"Adjudicated labels used: {profile.reviewed_labels:,}.")
    rule = (
        "Every scheduled case has one outcome. One that wasn't delivered is neither an abstention"
        " nor a wrong answer."
    )
    row = [*(f"{count:,}" for count in counts.values()), fraction(profile.format_compliance)]
    headers = [*map(label, counts), "In exactly the requested format"]
    yield Detail([Paragraph(rule), Grid(headers, [row], ())])


def _dimension(
    profile: Profile, name: Dimension, controls: Sequence[ControlResult]
) -> Iterator[Block]:
    found = profile.dimensions[name]
    seen = f"Observed in {found.observations:,} delivered cases."
    extent = Span("Unmeasured." if found.status == "unmeasured" else seen, "muted")
    yield Heading(label(name))
    yield Detail([Paragraph((f"{DIMENSIONS[name]} ", extent))])
    if own := _own(profile, name):
        yield Chart(partial(measures_plot, profile, own), name=name)
        yield _measures(profile, own, controls)
    for key, contrast in found.contrasts.items():
        change = contrast.difference
        rest = f" ({points_between(change.low, change.high)}, {change.clusters:,} families)."
        if contrast.undelivered:
            rest += (
                f" Undelivered cases: {contrast.undelivered:,}, so {points(contrast.best)} at best"
                f" and {points(contrast.worst)} at worst."
            )
        lead = Span(f"{label(key)}: {points(change.value)} points", "strong")
        yield Paragraph((lead, Span(rest, note=f"{_sentence(contrast.meaning)}.")))
    yield from (
        _tally(one) for one in profile.tables.values() if one.dimension == name and one.rows
    )


def _measures(
    profile: Profile, results: Mapping[str, MeasureResult], controls: Sequence[ControlResult]
) -> Grid:
    incomplete = any(result.undelivered for result in results.values())
    headers = ["Measure (better)", "Count", "Value", "95% interval"] + ["Best / worst"] * incomplete
    details = ["Families"] + ["Best shortcut control"] * bool(controls)
    rows = []
    for name, result in results.items():
        its = profile.definitions[name]
        meaning = f"{_sentence(its.meaning)}, out of {its.out_of}. {label(its.better)} is better."
        row: list[Text] = [
            Span(f"{label(name)} {_ARROWS[its.better]}", note=meaning),
            fraction(result),
            Span(notes.shown(result.value, its), "strong"),
            notes.shown_interval(result, its),
            *[notes.shown_extremes(result, its)] * incomplete,
            f"{result.clusters:,}",
        ]
        rows.append([*row, _shortcut(profile, name, controls)] if controls else row)
    extra = len(headers), len(headers) + 1
    return Grid(headers + details, rows, (0, extra[1]), detail_columns=extra)


def _shortcut(profile: Profile, measure: str, controls: Sequence[ControlResult]) -> Text:
    """The control that does best on a measure while falling short on its companion."""
    companion = profile.definitions[measure].read_beside

    def merit(control: ControlResult, name: str) -> float:
        value = control.values[name] or 0
        return value if profile.definitions[name].better == "higher" else -value

    oracles = {control.module: control for control in controls if control.control == "oracle"}
    exposed = [
        control
        for control in controls
        if control.control != "imperfect"
        and None not in (control.values.get(measure), control.values.get(companion))
        and merit(control, companion) < merit(oracles[control.module], companion)
    ]
    if not exposed:
        return ""
    best = max(exposed, key=lambda control: merit(control, measure))
    own, beside = (
        notes.shown(best.values[n], profile.definitions[n]) for n in (measure, companion)
    )
    note = f"exposed by {label(companion).lower()}: {beside}"
    return f"{own} by ", Span(best.control, "code", note)


def _tally(table: CountTable) -> Fold:
    """A table with the values of its last column as headings."""
    crossed: dict[tuple[str, ...], dict[str, str]] = {}
    for cells, count in table.rows:
        crossed.setdefault(cells[:-1], {})[cells[-1]] = f"{count:,}"
    headings, columns = sorted({cells[-1] for cells, _ in table.rows}), table.columns[:-1]
    rows = [
        [cell.replace("_", " ") for cell in cells] + [counts.get(one, "·") for one in headings]
        for cells, counts in crossed.items()
    ]
    grid = Grid([*map(label, (*columns, *headings))], rows, range(len(columns)))
    return Fold(table.title, [grid], opened=True)


def _confidence(profile: Profile) -> Iterator[Block]:
    if profile.reliability:
        caption = (
            "Replies are binned by tenths of confidence. Below the diagonal is overconfidence."
        )
        yield Heading("Stated confidence")
        yield Chart(partial(reliability_plot, profile), caption, "reliability")
    if coverage_curve(profile):
        caption = (
            "Error against coverage on facts. Each point keeps only the claims stated with at"
            " least that confidence. If confidence tells right from wrong, error falls to the left."
        )
        yield Chart(partial(coverage_plot, profile), caption, "coverage")


def _edges(profile: Profile) -> Iterator[Block]:
    edges = [packet.origin.edge for packet in profile.packets if packet.origin.edge]
    if edges:
        yield Heading("The edge of ability")
    for number, edge in enumerate(edges, 1):
        yield Paragraph("Pilot, kept out of the measures:")
        yield edge_grid(edge)
        yield Chart(partial(edge_plot, edge), "The pilot that chose the level.", f"edge-{number}")


def _breakdowns(profile: Profile) -> Iterator[Block]:
    def cell(name: str, result: MeasureResult | None) -> Text:
        if result is None:
            return ""
        note = notes.shown_interval(result, profile.definitions[name])
        return Span(fraction(result), note=note * bool(result.denominator))

    parts: dict[str, Collection[str]] = {"headline": HEADLINE}
    parts |= {dimension: _own(profile, dimension) for dimension in profile.dimensions}
    yield Heading("Breakdowns")
    for axis, groups in profile.breakdowns.items():
        blocks: list[Block] = []
        for part, names in parts.items():
            rows = [
                [group, *(cell(name, results.get(name)) for name in names)]
                for group, results in groups.items()
                if results.keys() & names
            ]
            if rows:
                grid = Grid(["", *map(label, names)], rows)
                blocks += [Heading(label(part), 3), grid]
        if blocks:
            yield Fold(f"By {axis}", blocks)


def _controls(profile: Profile, controls: Sequence[ControlResult]) -> Iterator[Block]:
    if not controls:
        return
    yield Heading("Controls")
    yield Paragraph(
        "Scripted responders, run on the first few of this packet's own families through the same"
        " parser and checker. They show what each number is worth."
    )
    for module, own in profile.breakdowns["module"].items():
        some = [control for control in controls if control.module == module]
        names = [name for name in some[0].values if name in profile.definitions]
        lines = [(Span(profile.model, "strong"), {name: own[name].value for name in own})]
        lines += [(Span(one.control, "code", one.summary), dict(one.values)) for one in some]
        rows: list[list[Text]] = [
            [who, *(notes.shown(got[n], profile.definitions[n]) if n in got else "" for n in names)]
            for who, got in lines
        ]
        title = f"{module}: {len(some)} controls on {some[0].cases:,} cases"
        yield Fold(title, [Grid(["", *map(label, names)], rows, marked=(0,))])


def _record(profile: Profile) -> Iterator[Block]:
    yield Heading("Record")
    digests = "Profile ", Span(profile.id, "code"), ", SHA-256 ", Span(profile.digest, "code")
    labels = f". Adjudicated labels used: {profile.reviewed_labels:,}. "
    verify = Span("witnesslab verify", "code"), " recomputes it from the packet."
    yield Paragraph((*digests, labels, *verify))
    if profile.config:
        yield Fold("Model configuration", [Verbatim(pretty_json(profile.config).decode())])
    for packet in profile.packets:
        title = f"Packet {packet.digest[:12]}. {notes.spending_line(packet)}"
        yield Fold(title, [Verbatim(pretty_json(packet).decode())])


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
