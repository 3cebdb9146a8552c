"""The view of a ranking test."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from witnesslab.render.blocks import (
    Block,
    Chart,
    Detail,
    Fold,
    Grid,
    Heading,
    Paragraph,
    Span,
    View,
    listed,
)
from witnesslab.render.charts import AMBER, BLUE, GREEN, RED, IntervalRow, interval_plot
from witnesslab.render.junit import verdict_block
from witnesslab.render.text import fraction, interval, label, percent, points
from witnesslab.stats.rates import Rate
from witnesslab.traces.ranking.examples import example_blocks
from witnesslab.traces.ranking.results import Gain, RankerRow, RankerTable, Ranking

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CAVEAT = (
    "Beating these controls and surviving these stress tests is necessary for a claim of semantic"
    " learning. It does not prove one."
)
_DESIGNS = {
    "test": "Test split",
    "cross_validation": "Grouped cross-validation",
    "workflow_holdout": "Workflows held out in turn",
}
_MEASURES = {"top_one": "Top-one", "average_precision": "Average precision"}
_RULES = (
    "primary",
    "aggregation",
    "no_positive",
    "top_one_eligibility",
    "ties",
    "tuning_budget",
    "target",
)
_SLICES_IN_A_TERMINAL, _SLICES_IN_FULL = 20, 50


def ranking_view(ranking: Ranking, texts: Mapping[str, Sequence[str]] | None = None) -> View:
    """It holds trace text only if `texts` gives it, by session and step."""
    blocks = [
        *_summary(ranking),
        Detail([Heading("Paired differences"), *_charts(ranking), Heading("Held-out sessions")]),
        *_rankers(ranking, ranking),
        *_slices(ranking),
        Detail([*example_blocks(ranking, texts or {}), *_fixed(ranking)]),
    ]
    return View(title(ranking), blocks, private=True)


def ranking_section(ranking: Ranking) -> list[Block]:
    """The verdict and the main tables, for a view that gathers a study's results."""
    tables = Fold("Every ranker, with intervals", list(_rankers(ranking, ranking)))
    return [Heading(title(ranking), 3), *_summary(ranking), *_charts(ranking), tables]


def _summary(ranking: Ranking) -> Iterator[Block]:
    yield Paragraph(headline(ranking))
    if ranking.verdict:
        yield verdict_block("localisation", ranking.verdict, [*remarks(ranking), CAVEAT])
        yield Paragraph(CAVEAT, notice=True)
    yield from listed("Notes", remarks(ranking))


def headline(ranking: Ranking) -> str:
    return (
        f"{_DESIGNS[ranking.design]}: {ranking.sessions:,} held-out sessions,"
        f" {ranking.with_error:,} with an error. {level(ranking)} intervals, clustered by"
        f" {ranking.unit} ({_clusters(ranking, ranking.rankers):,})."
    )


def _clusters(ranking: Ranking, rows: dict[str, RankerRow]) -> int:
    """Those that count for the primary measure, which every ranker shares."""
    return int(getattr(rows["random"], ranking.rules.primary).clusters)


def level(ranking: Ranking) -> str:
    return f"{100 * (1 - ranking.alpha):.4g}%"


def title(ranking: Ranking) -> str:
    if (verdict := ranking.verdict) is None:
        return "How far shortcuts get"
    standing = "confirmatory" if verdict.confirmatory else "exploratory"
    return f"{ranking.candidate}: {verdict.verdict.replace('_', ' ')} ({standing})"


def remarks(ranking: Ranking) -> list[str]:
    """Exclusions and missing predictions, then the result's own notes."""
    excluded = ranking.exclusions | (ranking.stress.exclusions if ranking.stress else {})
    lines = [f"Excluded, {reason}: {count:,}." for reason, count in excluded.items()]
    clean = ranking.sessions - ranking.with_error
    if clean and ranking.rules.no_positive == "exclude":
        lines.append(f"Sessions with no error count only for F1 and false alarms: {clean:,}.")
    if clean and ranking.rules.no_positive == "credit_silence":
        lines += [
            f"{name} has no calibrated threshold for some sessions, so its silence earns 0 there."
            for name, row in ranking.rankers.items()
            if row.flagging is None
        ]
    lines += [
        f"Missing predictions of {name}: {row.missing:,}. Each earns 0; if all were right, top-one"
        f" would be {percent(row.top_one_best_case)}."
        for name, row in ranking.rankers.items()
        if row.missing
    ]
    if ranking.stress and (missing := ranking.stress.near_misses_missing):
        lines.append(f"Near misses with a missing prediction, counted as no change: {missing:,}.")
    return lines + ranking.notes


def _rankers(ranking: Ranking, table: Ranking | RankerTable) -> Iterator[Block]:
    """Retrospective and online rankers apart, since only the first may read later steps."""
    gains = {each.second if ranking.candidate else each.first: each for each in table.comparisons}
    against = "Candidate's gain" if ranking.candidate else "Gain on random"
    headers = ["Ranker", "Top-one", "Pooled AP" if ranking.rules.aggregation == "pooled" else "AP"]
    headers += [f"{against}, top-one", f"{against}, AP"]
    secondary = headers.index(
        f"{against}, {'AP' if ranking.rules.primary == 'top_one' else 'top-one'}"
    )
    for heading, online in (("Retrospective: reads the finished trace", False), ("Online", True)):
        rows = [
            [name, _rate(row.top_one), _rate(row.average_precision)]
            + [gain(getattr(gains[name], each)) if name in gains else "" for each in _MEASURES]
            for name, row in table.rankers.items()
            if row.online == online
        ]
        marked = [place for place, row in enumerate(rows) if row[0] == "candidate"]
        yield Heading(heading, 3)
        yield Grid(headers, rows, detail_columns=(secondary,), marked=marked)
    headers = ["Ranker", "Top-one hits", "Missing", "F1", "Precision", "Recall", "False alarms"]
    counts = Grid(headers, [[name, *_details(row)] for name, row in table.rankers.items()])
    yield Detail([Heading("Counts, and flags at the calibrated threshold", 3), counts])


def _slices(ranking: Ranking) -> Iterator[Block]:
    measure = _MEASURES[ranking.rules.primary]
    found = {f"{measure} by workflow": ranking.by_workflow}
    if (
        ranking.design != "workflow_holdout"
        or ranking.by_split.keys() != ranking.by_workflow.keys()
    ):
        found[f"{measure} by split"] = ranking.by_split
    if ranking.stress and ranking.stress.variants:
        found[f"{measure} under stress"] = ranking.stress.variants
    for heading, tables in found.items():
        yield Heading(heading)
        yield slice_grid(ranking, tables)
        for name, table in list(tables.items())[:_SLICES_IN_FULL]:
            yield Fold(f"{name}: every ranker, with intervals", list(_rankers(ranking, table)))


def slice_grid(ranking: Ranking, tables: dict[str, RankerTable]) -> Grid:
    wanted = ["candidate", ranking.strongest_control, "position_length", "structural", "text"]
    names = [name for name in dict.fromkeys([*wanted, "random"]) if name in ranking.rankers]

    def cell(table: RankerTable, row: RankerRow) -> str:
        value = getattr(row, ranking.rules.primary).value
        return "no prediction" if row.missing == table.sessions else percent(value)

    rows = [
        [name, f"{table.with_error:,}/{table.sessions:,}", f"{_clusters(ranking, table.rankers):,}"]
        + [cell(table, table.rankers[ranker]) for ranker in names]
        for name, table in tables.items()
    ]
    return Grid(["", "With error", "Clusters", *names], rows, most=_SLICES_IN_A_TERMINAL)


def _fixed(ranking: Ranking) -> Iterator[Block]:
    origins = ", ".join(f"{count:,} {origin}" for origin, count in ranking.label_origins.items())
    fixed = {label(name): getattr(ranking.rules, name) for name in _RULES}
    fixed |= {"Labels": origins, "Data": ranking.source_digest, "Ledger entry": ranking.look}
    yield Heading("Fixed before scoring")
    yield Grid(("Rule", "Value"), [(k, Span(str(v), "code")) for k, v in fixed.items()], (0, 1))
    rows = [
        (each.name, "yes" if each.needs_finished_trace else "no", Span(each.digest, "code"))
        for each in ranking.features
    ]
    yield Grid(("Feature", "Needs the finished trace", "Digest"), rows, range(3))


def _charts(ranking: Ranking) -> Iterator[Block]:
    yield from (Chart(partial(_gain_plot, ranking, name), name=name) for name in _MEASURES)
    yield Paragraph(
        f"Each {level(ranking)} interval stands alone; a verdict uses Holm-adjusted tests. Green is"
        " above zero, red below, and amber undecided."
    )


def _gain_plot(ranking: Ranking, measure: str) -> "Figure":
    rows = [
        _interval_row(each.second if ranking.candidate else each.first, getattr(each, measure))
        for each in ranking.comparisons
    ]
    rows = [
        row._replace(label=f"{row.label.removesuffix('_online')}, online") if online else row
        for online in (False, True)
        for row in rows
        if ranking.rankers[row.label].online == online
    ]
    sides = "candidate minus control" if ranking.candidate else "control minus random"
    return interval_plot(rows, f"{_MEASURES[measure]}: {sides}, in points", differences=True)


def _interval_row(name: str, gain: Gain | None) -> IntervalRow:
    if gain is None or gain.low is None or gain.high is None:
        return IntervalRow(name, gain.value if gain else None, None, None, BLUE)
    colour = GREEN if gain.low > 0 else RED if gain.high < 0 else AMBER
    return IntervalRow(name, gain.value, gain.low, gain.high, colour)


def gain(found: Gain | None) -> str:
    if found is None:
        return "unknown"
    limits = "no interval" if found.low is None else f"{points(found.low)} to {points(found.high)}"
    return f"{points(found.value)} ({limits})"


def _rate(rate: Rate) -> str:
    return f"{percent(rate.value)} ({interval(rate)})"


def _details(row: RankerRow) -> list[str]:
    counts = [fraction(row.top_one), f"{row.missing:,}"]
    if (flagging := row.flagging) is None:
        return [*counts, "no threshold", "", "", ""]
    rates = flagging.precision, flagging.recall, flagging.false_alarms
    return [*counts, percent(flagging.f1), *map(fraction, rates)]
