"""A ranking test in the terminal, and the rows and sentences that its page shares."""

from witnesslab.render.terminal import print_table, say
from witnesslab.render.text import fraction, interval, label, percent, points
from witnesslab.stats.rates import Rate
from witnesslab.traces.ranking.results import Gain, RankerRow, RankerTable, Ranking

CAVEAT = (
    "Beating these controls and surviving these stress tests is necessary for a claim of semantic"
    " learning. It does not prove one."
)
_DESIGNS = {
    "test": "Test split",
    "cross_validation": "Grouped cross-validation",
    "workflow_holdout": "Workflows held out in turn",
}
_STYLES = {"supported": "green", "inconclusive": "yellow"}
_MOST_SLICES = 20

Grid = tuple[list[str], list[list[str]]]


def print_ranking(ranking: Ranking) -> None:
    say(headline(ranking))
    for heading, (headers, rows) in ranker_grids(ranking, ranking, brief=True).items():
        print_table(headers, rows, title=heading)
    for heading, tables in slices(ranking).items():
        headers, rows = slice_grid(ranking, tables)
        print_table(headers, rows[:_MOST_SLICES], title=heading)
        if len(rows) > _MOST_SLICES:
            say(f"The report has {len(rows) - _MOST_SLICES:,} more.")
    say()
    for note in remarks(ranking):
        say(note)
    if verdict := ranking.verdict:
        say()
        style = _STYLES.get(verdict.verdict, "red")
        say(title(ranking), f"bold {style}")
        for reason in verdict.reasons:
            say(f"  {label(reason.status)}. {reason.text}")
        say(CAVEAT)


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


def ranker_grids(ranking: Ranking, table: Ranking | RankerTable, *, brief: bool) -> dict[str, Grid]:
    """Retrospective and online rankers apart, since only the first may read later steps."""
    primary, pooled = ranking.rules.primary, ranking.rules.aggregation == "pooled"
    gains = {each.second if ranking.candidate else each.first: each for each in table.comparisons}
    against = "Candidate's gain" if ranking.candidate else "Gain on random"
    shown = [primary] if brief else ["top_one", "average_precision"]
    headers = ["Ranker", "Top-one", "Pooled AP" if pooled else "AP"]
    headers += [f"{against}, {'top-one' if name == 'top_one' else 'AP'}" for name in shown]
    grids: dict[str, Grid] = {}
    for heading, online in (("Retrospective: reads the finished trace", False), ("Online", True)):
        rows = [
            [name, _rate(row.top_one), _rate(row.average_precision)]
            + [gain(getattr(gains[name], each)) if name in gains else "" for each in shown]
            for name, row in table.rankers.items()
            if row.online == online
        ]
        grids[heading] = headers, rows
    return grids


def count_grid(table: Ranking | RankerTable) -> Grid:
    headers = ["Ranker", "Top-one hits", "Missing", "F1", "Precision", "Recall", "False alarms"]
    return headers, [[name, *_details(row)] for name, row in table.rankers.items()]


def slices(ranking: Ranking) -> dict[str, dict[str, RankerTable]]:
    measure = "Top-one" if ranking.rules.primary == "top_one" else "Average precision"
    found = {f"{measure} by workflow": ranking.by_workflow}
    if (
        ranking.design != "workflow_holdout"
        or ranking.by_split.keys() != ranking.by_workflow.keys()
    ):
        found[f"{measure} by split"] = ranking.by_split
    if ranking.stress and ranking.stress.variants:
        found[f"{measure} under stress"] = ranking.stress.variants
    return found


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
    return ["", "With error", "Clusters", *names], rows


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
