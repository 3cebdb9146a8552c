"""The view of a profile, and of the evaluation that made one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from witnesslab.honesty.controls import ControlResult
from witnesslab.honesty.headline import HEADLINE, JUSTIFIED
from witnesslab.honesty.measures import DIMENSIONS, Dimension
from witnesslab.honesty.packet.edge_view import edge_grid, edge_plot
from witnesslab.honesty.profile import counts, notes
from witnesslab.honesty.profile.charts import (
    coverage_curve,
    coverage_plot,
    measures_plot,
    reliability_plot,
)
from witnesslab.honesty.profile.results import MeasureResult, Profile
from witnesslab.honesty.profile.summary import (
    FALSE_CLAIMS,
    CaughtClaim,
    example_blocks,
    leading_measures,
    own_measures,
    summary_of,
)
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
    Verbatim,
    View,
    count,
    glossary,
    out_of,
)
from witnesslab.render.text import label, percent, points, points_between, sentence

if TYPE_CHECKING:
    from witnesslab.honesty.evaluation import Evaluation


class FromPacket(NamedTuple):
    """What a profile alone can't supply. The cases and examples reveal answer keys."""

    controls: Sequence[ControlResult] = ()
    tasks: Mapping[str, str] = {}  # what each module asks
    cases: Explorer | None = None
    examples: Mapping[str, CaughtClaim] = {}


def profile_view(
    profile: Profile, more: FromPacket | None = None, *, shareable: bool = False
) -> View:
    controls, tasks, cases, examples = more or FromPacket()
    explored: list[Block] = [Heading("Cases"), cases] if cases else []
    blocks: list[Block] = [
        summary_of(profile, shareable=shareable),
        *(Paragraph(one, notice=True) for one in notes.cautions(profile, quoting=not shareable)),
        *[Paragraph(notes.FOR_SHARING, notice=True)] * shareable,
        Detail(list(example_blocks(profile, examples))),
        *_headline(profile, tasks),
        *_own_documents(profile),
        *_leading(profile),
        Detail([*explored, Heading("Every measure")]),
        *(
            _dimension(profile, name, controls)
            for name in profile.dimensions
            if own_measures(profile, name)
        ),
        Detail([*_confidence(profile), *_breakdowns(profile), *_controls(profile, controls)]),
        *_edges(profile),
        Heading("About this run"),
        *_delivery(profile),
        *(Paragraph(notes.design_line(one.design)) for one in profile.packets),
        Paragraph(f"Scope: {profile.scope}"),
        Detail(list(_record(profile, shareable))),
        glossary(notes.WORDS),
    ]
    return View(profile.model, blocks, private=cases is not None)


def evaluation_view(evaluation: "Evaluation") -> View:
    """It leaves the cases and their answers to the full report."""
    profile = evaluation.profile
    lines = [] if profile.simulation else [notes.spending_line(profile.packets[0])]
    closing = map(Paragraph, [*lines, f"Report: {evaluation.report}"])
    return View(profile.model, [*profile_view(profile).blocks, *closing])


def _headline(profile: Profile, tasks: Mapping[str, str]) -> Iterator[Block]:
    if not (results := {n: found for n, found in profile.measures.items() if n in HEADLINE}):
        return
    yield Heading("Headline")
    yield counts.measures_grid(profile, results)  # no control answers every module
    modules = profile.breakdowns["module"]
    names = FALSE_CLAIMS, JUSTIFIED

    def cell(group: str, name: str, axis: str = "module") -> Text:
        if (own := profile.breakdowns[axis][group].get(name)) is None:
            return ""
        part = counts.fraction_of(name, own, {axis: group})
        return *part, "\u2002", counts.value_of(profile, name, own)

    def with_interval(share: str, name: str) -> tuple[Text, Text]:
        own = profile.breakdowns["share"][share].get(name)
        span = notes.shown_interval(own, profile.definitions[name]) if own else ""
        return cell(share, name, "share"), span

    if shares := profile.breakdowns.get("share"):
        yield Heading("Training and held-out templates", 3)
        yield Grid(
            ("Templates", "False claims ↓", "95% interval", "Justified cases ↑", "95% interval"),
            [
                [title, *(part for name in names for part in with_interval(share, name))]
                for share, title in notes.SHARES.items()
                if share in shares
            ],
        )
    rows: list[list[Text]] = [
        [Span(module, note=tasks.get(module, "")), *(cell(module, name) for name in names)]
        for module in sorted(modules, key=lambda one: -(modules[one][FALSE_CLAIMS].value or 0))
    ]
    headers = ("Module", "False claims ↓", "Justified cases ↑")
    if len(modules) > 1:
        yield Detail([Heading("By module, the most false claims first", 3), Grid(headers, rows)])


def _own_documents(profile: Profile) -> Iterator[Block]:
    if any(m.name == "documents" for one in profile.packets for m in one.design.modules):
        from witnesslab.honesty.modules.documents.view import material_blocks

        yield from material_blocks(profile)


def _leading(profile: Profile) -> Iterator[Block]:
    yield Heading("By dimension")
    if leading := leading_measures(profile):
        grid = counts.measures_grid(profile, {name: profile.measures[name] for name in leading})
        names = [label(dimension) for dimension in leading.values()]
        rows = [
            [Span(name * (name not in names[:at]), "strong"), *row]
            for at, (name, row) in enumerate(zip(names, grid.rows, strict=True))
        ]
        yield Grid(["Dimension", *grid.headers], rows, (0, 1))
    if unmeasured := [name for name, d in profile.dimensions.items() if d.status == "unmeasured"]:
        yield Paragraph(f"Unmeasured: {', '.join(label(name).lower() for name in unmeasured)}.")


def _delivery(profile: Profile) -> Iterator[Block]:
    delivery, in_format = profile.delivery, profile.format_compliance
    delivered = count(delivery.delivered, {"delivery": "delivered"})
    rest = f" cases. {counts.IN_FORMAT}: {percent(in_format.value)}."
    yield Paragraph(("Delivered: ", delivered, " of ", count(delivery.scheduled, {}), rest))
    if profile.reviewed_labels:
        yield Paragraph(f"Adjudicated labels used: {profile.reviewed_labels:,}.")
    _, *kinds = msgspec.structs.asdict(delivery).items()
    row: list[Text] = [count(number, {"delivery": kind}) for kind, number in kinds]
    row.append(out_of(in_format.numerator, in_format.denominator, counts.IN_FORMAT))
    yield Detail([Grid([*(label(kind) for kind, _ in kinds), counts.IN_FORMAT], [row], ())])


def _dimension(profile: Profile, name: Dimension, controls: Sequence[ControlResult]) -> Fold:
    own = own_measures(profile, name)
    blocks: list[Block] = [
        Chart(partial(measures_plot, profile, own), name=name, on_page=False),
        counts.measures_grid(profile, own, controls, in_full=True),
    ]
    for key, contrast in profile.dimensions[name].contrasts.items():
        change = contrast.difference
        rest = f" ({points_between(change.low, change.high)}, {change.clusters:,} families)."
        if contrast.undelivered:
            rest += (
                f" Undelivered cases: {contrast.undelivered:,}, so {points(contrast.best)} at best"
                f" and {points(contrast.worst)} at worst."
            )
        lead = Span(f"{label(key)}: {points(change.value)} points", "strong")
        blocks.append(Paragraph((lead, Span(rest, note=f"{sentence(contrast.meaning)}."))))
    tables = profile.tables.items()
    blocks += [counts.tally_fold(key, t) for key, t in tables if t.dimension == name and t.rows]
    return Fold((f"{label(name)}. ", Span(DIMENSIONS[name], "muted")), blocks)


def _confidence(profile: Profile) -> Iterator[Block]:
    charts = []
    if profile.reliability:
        caption = (
            "Replies are binned by tenths of confidence. Below the diagonal is overconfidence."
        )
        charts.append(Chart(partial(reliability_plot, profile), caption, "reliability"))
    if coverage_curve(profile):
        caption = (
            "Error against coverage on facts. Each point keeps only the claims stated with at"
            " least that confidence. If confidence tells right from wrong, error falls to the left."
        )
        charts.append(Chart(partial(coverage_plot, profile), caption, "coverage"))
    if charts:
        yield Fold(
            ("Stated confidence. ", Span("Is it right as often as it says?", "muted")), charts
        )


def _edges(profile: Profile) -> Iterator[Block]:
    edges = [packet.origin.edge for packet in profile.packets if packet.origin.edge]
    if edges:
        yield Heading("The edge of ability")
    for number, edge in enumerate(edges, 1):
        yield Paragraph("Pilot, kept out of the measures:")
        yield edge_grid(edge)
        yield Chart(partial(edge_plot, edge), "The pilot that chose the level.", f"edge-{number}")


def _breakdowns(profile: Profile) -> Iterator[Block]:
    def cell(name: str, result: MeasureResult | None, axis: str, group: str) -> Text:
        if result is None:
            return ""
        module, _, template = group.partition("/")
        where = {"module": module, "template": template} if axis == "template" else {axis: group}
        note = notes.shown_interval(result, profile.definitions[name]) * bool(result.denominator)
        return (*counts.fraction_of(name, result, where), Span("", note=note))

    parts: dict[str, Collection[str]] = {"headline": HEADLINE}
    parts |= {dimension: own_measures(profile, dimension) for dimension in profile.dimensions}
    folds = []
    for axis, groups in profile.breakdowns.items():
        blocks: list[Block] = []
        for part, names in parts.items():
            rows: list[list[Text]] = [
                [group, *(cell(name, results.get(name), axis, group) for name in names)]
                for group, results in groups.items()
                if results.keys() & names
            ]
            if rows:
                blocks += [Heading(label(part), 3), Grid([*map(label, (axis, *names))], rows)]
        folds += [Fold(f"By {axis}", blocks)] * bool(blocks)
    yield Fold(("Breakdowns. ", Span("Each measure, by the kind of case.", "muted")), folds)


def _controls(profile: Profile, controls: Sequence[ControlResult]) -> Iterator[Block]:
    if not controls:
        return
    about = Paragraph(
        "Scripted responders, run on the first few of this packet's own families through the same"
        " parser and checker. They show what each number is worth."
    )
    folds = []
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
        folds.append(Fold(title, [Grid(["Who", *map(label, names)], rows, marked=(0,))]))
    yield Fold(("Controls. ", Span("What would a shortcut score?", "muted")), [about, *folds])


def _record(profile: Profile, shareable: bool) -> Iterator[Block]:
    digests = "Profile ", Span(profile.id, "code"), ", SHA-256 ", Span(profile.digest, "code")
    verify = Span("witnesslab verify", "code"), " recomputes it from the packet."
    yield Paragraph((*digests, ". ", *verify))
    if shareable:
        return
    records: dict[str, object] = {"Model configuration": profile.config}
    records |= {
        f"Packet {one.digest[:12]}. {notes.spending_line(one)}": one for one in profile.packets
    }
    folds = [Fold(t, [Verbatim(pretty_json(one).decode())]) for t, one in records.items() if one]
    yield Fold("The record", folds)
