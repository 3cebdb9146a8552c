"""A comparison in words, with its forest plot and its checks for continuous integration."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from witnesslab.claims.sizing import POWER
from witnesslab.claims.verdict import Verdict
from witnesslab.honesty.compare.results import (
    Aggregate,
    CandidateResult,
    Comparison,
    MeasureComparison,
)
from witnesslab.records.digests import digest_of
from witnesslab.render.blocks import (
    Block,
    Bullets,
    Chart,
    Check,
    Checks,
    Detail,
    Grid,
    Heading,
    Paragraph,
    Span,
    Style,
    Text,
    View,
)
from witnesslab.render.charts import BLUE, GREEN, GREY, RED, IntervalRow, interval_plot
from witnesslab.render.text import label, percent, points, points_between

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FLIPS = 1000
_LONGEST_SETTING, _LONGEST_LABEL = 160, 28
_NO_MARGIN = "Showing that it is no worse takes --margin."
_TONES: dict[str, Style] = {"better": "good", "worse": "bad", "gained": "good", "lost": "bad"}
_ARROWS = {"higher": "↑", "lower": "↓"}


def comparison_view(comparison: Comparison) -> View:
    baseline, *others = (system.name for system in comparison.systems)
    notes = (Paragraph(note, notice=True) for note in standing_notes(comparison))
    return View(f"{', '.join(others)} against {baseline}", [*notes, *comparison_blocks(comparison)])


def standing_notes(comparison: Comparison) -> list[str]:
    first, *rest = comparison.notes
    return [f"{comparison.status.upper()}. {first}", *rest]


def forest_plot(comparison: Comparison) -> "Figure":
    colours = {"better": GREEN, "worse": RED, "equivalent": BLUE}
    several = len(comparison.candidates) > 1
    rows = [
        IntervalRow(
            measure_name(row) + (f", {_tail(candidate.name)}" if several else ""),
            found.value,
            found.low,
            found.high,
            colours.get(row.verdict or "", GREY),
        )
        for name in comparison.candidates[0].measures
        for candidate in comparison.candidates
        if (found := (row := candidate.measures[name]).difference)
    ]
    baseline = _tail(comparison.systems[0].name)
    figure = interval_plot(rows, f"Points above {baseline} ({comparison.status})", differences=True)
    if margin := comparison.criteria.margin:
        figure.axes[0].axvspan(-margin, margin, color=BLUE, alpha=0.08, linewidth=0)
    return figure


def comparison_blocks(comparison: Comparison) -> Iterator[Block]:
    criteria, names = comparison.criteria, [system.name for system in comparison.systems]
    margin = f"within {100 * criteria.margin:g} points" if criteria.margin else "needs --margin"
    yield Paragraph(
        f"Paired by case and clustered by family, on these templates only."
        f" Tests: {comparison.tests}, Holm-adjusted together at alpha {criteria.alpha:.3g}."
        f" Equivalence: {margin}."
    )
    yield Chart(
        lambda: forest_plot(comparison),
        "Green is better, red worse, blue equivalent, and grey inconclusive or untested. Each"
        " tested interval is at its Holm level. The arrow shows the better direction.",
    )
    for candidate in comparison.candidates:
        yield Heading(candidate.name)
        yield from _measures(candidate)
        yield _gate(comparison, candidate)
        yield from _flips(candidate)
    if comparison.aggregate:
        yield from _aggregate(comparison.aggregate)
    yield Heading("Configuration differences")
    differences = comparison.configuration_differences.items()
    rows = [[name, *map(_setting, row)] for name, row in differences]
    yield Grid(("Setting", *names), rows, range(len(names) + 1)) if rows else Paragraph("None.")


def _tail(name: str) -> str:
    """Names that differ only in their folder or size do so at the end."""
    return name if len(name) <= _LONGEST_LABEL else f"…{name[-_LONGEST_LABEL:]}"


def _setting(value: object) -> str:
    """Long prompts may begin alike, so a digest tells them apart. The JSON has them whole."""
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    if len(text) > _LONGEST_SETTING:
        return f"{text[:_LONGEST_SETTING]}… ({len(text):,} characters, {digest_of(text)[:8]})"
    return "unset" if value is None else text


def _gate(comparison: Comparison, candidate: CandidateResult) -> Checks:
    """Only what is shown passes: with a margin, being no worse; without one, being better."""
    notes, gate = standing_notes(comparison), candidate.gate
    if gate is None:
        checks = [
            Check(
                candidate.name,
                name,
                "passed" if row.verdict == "better" else "failed",
                f"{row.verdict}: {_change(row)} points ({_span(row)}). {row.note or _NO_MARGIN}",
            )
            for name, row in candidate.measures.items()
        ]
        return Checks(checks, notes, shown_as=[])
    checks = [
        Check(candidate.name, r.code, "passed" if r.status == "supported" else "failed", r.text)
        for r in gate.reasons
    ]
    unmet = [reason.text for reason in gate.reasons if reason.status != "supported"]
    outcome = _gate_outcome(comparison, candidate, gate)
    shown: list[Block] = [Heading("Gate", 3), Paragraph(outcome, notice=bool(unmet))]
    shown += [Bullets(unmet, most=8) if unmet else Detail([Bullets([c.detail for c in checks])])]
    return Checks(checks, [*notes, f"{candidate.name}: {outcome}"], shown_as=shown)


def _gate_outcome(comparison: Comparison, candidate: CandidateResult, gate: Verdict) -> str:
    if gate.verdict == "supported":
        return "It passes: each measure, its companions and delivery are no worse than the margin."
    if gate.verdict == "not_supported":
        return "It fails: it is shown to be worse."
    undecided, rows = "It is undecided, and so doesn't pass.", candidate.measures.values()
    if candidate.stop:
        return undecided
    if needed := candidate.families_to_settle:
        run = max(module.families for module in comparison.systems[0].packet.design.modules)
        return (
            f"{undecided} About {needed - run:,} more families would settle it: with --families"
            f" {needed}, a model as good as the baseline passes at least {POWER:.0%} of the time."
        )
    if any(row.difference is None and not row.delivery_range for row in rows):
        return f"{undecided} Run more families, or name the measures to gate with --measures."
    if any(row.delivery_range for row in rows):
        return f"{undecided} More families won't settle it while so many deliveries fail."
    return undecided


def _measures(candidate: CandidateResult) -> Iterator[Block]:
    rows = list(candidate.measures.values())
    headers = ["Measure (better)", "Baseline", "This", "Change", "Interval", "Families", "Holm p"]
    headers += ["Verdict"] + ["Change if delivered"] * any(row.delivery_range for row in rows)
    cells: list[list[Text]] = [
        [
            measure_name(row),
            *(
                f"{v:.3f}" if row.is_loss and v is not None else percent(v)
                for v in (row.baseline, row.candidate)
            ),
            _change(row),
            _span(row),
            f"{row.difference.clusters if row.difference else 0:,}",
            ""
            if row.adjusted_p is None
            else f"{row.adjusted_p:.3f}"
            if row.adjusted_p >= 0.001
            else "<0.001",
            toned(row.verdict or "not tested"),
            " to ".join(map(points, row.delivery_range or ())),
        ]
        for row in rows
    ]
    yield Grid(headers, [row[: len(headers)] for row in cells], (0, 7))
    notes = [f"{label(row.measure)}: {row.note}" for row in rows if row.note]
    if any(row.both_decided_only for row in rows):
        notes.append("* The mean over cases that count for both, such as those that both decided.")
    yield from map(Paragraph, [*notes, "Changes are in points: hundredths of a rate or a loss."])


def _flips(candidate: CandidateResult) -> Iterator[Block]:
    flips, changes = candidate.flips, Counter(flip.change for flip in candidate.flips)
    yield Heading(f"Cases that flipped: {changes['lost']:,} lost, {changes['gained']:,} gained", 3)
    if not flips:
        return
    kinds = Counter((flip.change, flip.module, flip.baseline, flip.candidate) for flip in flips)
    example = {(f.change, f.module, f.baseline, f.candidate): f.case for f in reversed(flips)}
    commonest = [
        (toned(change), *kind[1:], f"{count:,}", example[kind])
        for change in ("lost", "gained")
        for kind, count in [pair for pair in kinds.most_common() if pair[0][0] == change][:5]
    ]
    yield Grid(
        ("Commonest", "Module", "Baseline", "This", "Cases", "Example"), commonest, (0, 1, 2, 3, 5)
    )
    yield Grid(
        ("Case", "Template", "Variant", "Change", "Baseline", "This"),
        [
            (
                f.case,
                f"{f.module}/{f.template}",
                f.variant,
                toned(f.change),
                f.baseline,
                f.candidate,
            )
            for f in flips[:MOST_FLIPS]
        ],
        range(6),
        "All of them"
        if len(flips) <= MOST_FLIPS
        else f"The first {MOST_FLIPS:,}; the JSON has all",
    )


def _aggregate(aggregate: Aggregate) -> Iterator[Block]:
    yield Heading("Weighted score")
    weights = ", ".join(f"{name} {weight:g}" for name, weight in aggregate.weights.items())
    yield Paragraph(
        f"Weights: {weights}. Higher is better, and failed deliveries count against a system."
        " The score describes these cases, and is not a test."
    )
    headers = (
        "System",
        "Score",
        "Rank",
        "If delivered",
        "Ranks by delivery",
        "Ranks by weights",
        "First in",
    )
    rows = [
        (
            each.name,
            percent(each.score),
            str(each.rank),
            percent(each.score_if_delivered),
            " to ".join(map(str, dict.fromkeys(each.ranks_by_delivery))),
            " to ".join(map(str, dict.fromkeys(each.ranks_by_weights))),
            percent(each.share_first),
        )
        for each in aggregate.standings
    ]
    yield Grid(headers, rows)
    yield Bullets(
        [
            "The last two columns let each weight vary from half to double.",
            *(
                f"{t.rival} draws level with the leader if {t.measure} weighs {t.weight:.3g}."
                for t in aggregate.tipping
            ),
            *(
                f"{name} has a weight but its companion has none: a shortcut can score well."
                for name in aggregate.unguarded
            ),
        ]
    )


def toned(word: str) -> Span:
    return Span(word, _TONES.get(word, ""))


def measure_name(row: MeasureComparison) -> str:
    return f"{label(row.measure)}{'*' * row.both_decided_only} {_ARROWS[row.better]}"


def _change(row: MeasureComparison) -> str:
    return points(row.difference.value if row.difference else None)


def _span(row: MeasureComparison) -> str:
    found = row.difference
    return points_between(found.low, found.high) if found else "no shared cases"
