"""A comparison in words, with its forest plot and its checks for continuous integration."""

from collections.abc import Iterable, Iterator

from witnesslab.claims.sizing import POWER
from witnesslab.claims.verdict import Verdict
from witnesslab.honesty.compare import counts
from witnesslab.honesty.compare.counts import PairedCases
from witnesslab.honesty.compare.pairing import DELIVERED
from witnesslab.honesty.compare.results import (
    Aggregate,
    CandidateResult,
    Comparison,
)
from witnesslab.honesty.compare.summary import is_gated, summary_of, words_of
from witnesslab.honesty.compare.tables import (
    change_of,
    flip_blocks,
    leading,
    measure_blocks,
    measure_name,
    span_of,
)
from witnesslab.honesty.profile.notes import FOR_SHARING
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
    Text,
    View,
    among,
    count,
    linked,
)
from witnesslab.render.charts import BLUE, GREEN, GREY, RED, IntervalRow, Intervals, interval_plot
from witnesslab.render.text import counted, percent

_LONGEST_SETTING, _LONGEST_LABEL = 160, 28
_NO_MARGIN = "Showing that it is no worse takes --margin."
_TWO_BOUNDS = (
    "These notes test each measure alone, since all of them must hold. The table's intervals can"
    " be wider, because there any one of several tests could give a false finding."
)


def comparison_view(
    comparison: Comparison, cases: PairedCases | None = None, *, shareable: bool = False
) -> View:
    """Even without `cases` it names some, and quotes settings, unless it is `shareable`."""
    baseline, *others = (system.name for system in comparison.systems)
    blocks = opening(comparison, cases, shareable=shareable)
    blocks += comparison_blocks(comparison, cases, shareable=shareable)
    return View(f"{', '.join(others)} against {baseline}", blocks, private=not shareable)


def opening(comparison: Comparison, cases: PairedCases | None, *, shareable: bool) -> list[Block]:
    phrases = list(_counts_in_notes(comparison, cases)) if cases else []
    notes: list[Text] = [linked(note, *phrases) for note in standing_notes(comparison)]
    notes += [FOR_SHARING] * shareable
    return [summary_of(comparison, shareable=shareable), *(Paragraph(one, True) for one in notes)]


def _counts_in_notes(comparison: Comparison, cases: PairedCases) -> Iterator[Text]:
    for name, side, candidate in counts.sides(comparison):
        own, where = counts.own(DELIVERED, side), counts.only(comparison, candidate)
        lost, whole = (
            count(cases.sizes.get((candidate.name, each), 0), {"show": each, **where})
            for each in (counts.undelivered(own), among(own))
        )
        yield f"{name} didn't deliver ", lost, " of ", whole


def unenforced_gate(comparison: Comparison) -> str:
    """What a command adds if it was not asked to exit by a gate that it shows as not passed."""
    blocked = is_gated(comparison) and not comparison.passes_gate
    return "The gate sets the exit status only with --fail-if-worse." * blocked


def standing_notes(comparison: Comparison) -> list[str]:
    first, *rest = comparison.notes
    return [f"{comparison.status.upper()}. {first}", *rest]


def _forest(comparison: Comparison, names: Iterable[str]) -> Intervals:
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
        for name in names
        for candidate in comparison.candidates
        if (found := (row := candidate.measures[name]).difference)
    ]
    axis = f"Points above {_tail(comparison.systems[0].name, 'the baseline')} ({comparison.status})"
    return Intervals(rows, axis, True, comparison.criteria.margin or 0)


def comparison_blocks(
    comparison: Comparison, cases: PairedCases | None, *, shareable: bool
) -> Iterator[Block]:
    yield Chart(
        lambda: interval_plot(*_forest(comparison, comparison.candidates[0].measures)),
        "Green is better, red worse, blue equivalent, and grey inconclusive or untested. Each"
        " tested interval is at its Holm level. The arrow shows the better direction.",
        intervals=_forest(comparison, leading(comparison)),
    )
    noted = next(filter(_has_notes, comparison.candidates), None)
    for candidate in comparison.candidates:
        yield Heading(candidate.name)
        yield from measure_blocks(comparison, candidate, cases)
        yield _gate(comparison, candidate)
        if candidate is noted:
            yield Paragraph(Span(_TWO_BOUNDS, "muted"))
        where = counts.only(comparison, candidate)
        yield from flip_blocks(candidate, where, explored=bool(cases), shareable=shareable)
    if cases:
        yield Detail([Heading("Cases"), cases.explorer])
    if comparison.aggregate:
        yield from _aggregate(comparison.aggregate)
    yield Heading("Configuration differences")
    differences = comparison.configuration_differences.items()
    names = [system.name for system in comparison.systems]
    rows = [
        [name, *(_masked(row) if shareable else map(_setting, row))] for name, row in differences
    ]
    yield Grid(("Setting", *names), rows, range(len(names) + 1)) if rows else Paragraph("None.")
    yield from (Heading("Method"), Paragraph(_method(comparison)), words_of(comparison))


def _has_notes(candidate: CandidateResult) -> bool:
    unmet = candidate.gate is not None and candidate.gate.verdict != "supported"
    return unmet or any(row.note and row.difference for row in candidate.measures.values())


def _method(comparison: Comparison) -> str:
    criteria, tests = comparison.criteria, counted(comparison.tests, "test")
    rows = [row for candidate in comparison.candidates for row in candidate.measures.values()]
    beside = sum(row.adjusted_p is not None for row in rows) - comparison.tests
    apart = (
        f" of what you named, and apart from that over {counted(beside, 'test')} of companions and"
        " delivery, which can only take a finding away"
    )
    margin = f"within {100 * criteria.margin:g} points" if criteria.margin else "needs --margin"
    return (
        "Paired by case and clustered by family, on these templates only. Holm's method holds"
        f" alpha to {criteria.alpha:.3g} over {tests}{apart * bool(beside)}. Equivalence: {margin}."
        " Changes are in points: hundredths of a rate or a loss."
    )


def _masked(values: list[object]) -> list[str]:
    """Which systems share a value, and nothing of the value itself."""
    distinct = [one for at, one in enumerate(values) if one is not None and one not in values[:at]]
    return ["unset" if one is None else f"value {distinct.index(one) + 1}" for one in values]


def _tail(name: str, if_long: str = "") -> str:
    """Names that differ only in their folder or size do so at the end."""
    return name if len(name) <= _LONGEST_LABEL else if_long or f"…{name[-_LONGEST_LABEL:]}"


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
                f"{row.verdict}: {change_of(row)} points ({span_of(row)})."
                f" {row.note or _NO_MARGIN}",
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
    if not is_gated(comparison):
        shown = [Heading("Losses, against the margin", 3)]
    shown += [Bullets(unmet, most=8) if unmet else Detail([Bullets([c.detail for c in checks])])]
    return Checks(checks, [*notes, f"{candidate.name}: {outcome}"], shown_as=shown)


def _gate_outcome(comparison: Comparison, candidate: CandidateResult, gate: Verdict) -> str:
    if gate.verdict == "supported":
        return "It passes: each measure, its companions and delivery are no worse than the margin."
    if gate.verdict == "not_supported":
        delivery = candidate.measures.get(DELIVERED)
        if delivery and delivery.verdict == "worse":
            return "It fails: it is shown to be worse, and it gave fewer usable replies."
        return "It fails: it is shown to be worse."
    undecided, rows = "It is undecided, and so doesn't pass.", candidate.measures.values()
    if candidate.stop:
        return undecided
    if needed := candidate.families_to_settle:
        design = comparison.systems[0].packet.design
        run = max(module.families for module in design.modules)
        limit = (
            " Your documents give one family for each passage that has a question, so that may"
            " take more pages and questions, or a built-in module."
        ) * design.has_own_text
        return (
            f"{undecided} About {needed - run:,} more families would settle it: with --families"
            f" {needed}, a model as good as the baseline passes at least {POWER:.0%} of the time."
            f"{limit}"
        )
    if any(row.difference is None and not row.delivery_range for row in rows):
        return f"{undecided} Run more families, or name the measures to gate with --measures."
    if any(row.delivery_range for row in rows):
        return f"{undecided} More families won't settle it while so many deliveries fail."
    return undecided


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
