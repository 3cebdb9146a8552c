"""The tables of a ranking's view. Wherever top-one stands, false alarms stand beside it."""

from collections.abc import Iterator, Mapping

from witnesslab.render.blocks import (
    Block,
    Detail,
    Grid,
    Heading,
    Paragraph,
    Query,
    Text,
    count,
    groups,
)
from witnesslab.render.text import interval, percent, points
from witnesslab.stats.rates import Rate
from witnesslab.traces.ranking import counts
from witnesslab.traces.ranking.entrants import is_candidate
from witnesslab.traces.ranking.results import Gain, RankerRow, RankerTable, Ranking

MEASURES = {"top_one": "Top-one", "average_precision": "Average precision"}
_SLICES_IN_A_TERMINAL, _RANKERS_IN_SLICES = 20, 4


def leaderboard_blocks(ranking: Ranking) -> Iterator[Block]:
    primary, entries = ranking.rules.primary, ranking.leaderboard
    gains = {(each.first, each.second): getattr(each, primary) for each in ranking.comparisons}
    rows = []
    for each in entries:
        row, verdict = ranking.rankers[each.ranker], each.verdict.verdict.replace("_", " ")
        rows.append(
            [
                f"{each.place} ({each.best_place} to {each.worst_place})",
                each.candidate + " (online)" * row.online,
                _rate(row.top_one),
                _rate(row.false_alarms),
                _rate(row.average_precision),
                gain(gains[each.ranker, each.strongest_control]),
                each.strongest_control,
                verdict + ", held-out only" * each.stress.held_out_only,
            ]
        )
    headers = ["Place", "Candidate", "Top-one", "False alarms", _precision(ranking)]
    headers += ["Gain on best control", "Best control", "Verdict"]
    yield Heading("Leaderboard")
    yield Grid(headers, rows, (0, 1, 6, 7), detail_columns=(4, 6) if primary == "top_one" else (6,))
    yield Paragraph(
        f"Places are by {MEASURES[primary].lower()}. The range beside each is what Holm-adjusted"
        f" tests of all pairs leave open. Each verdict has 1/{len(entries)} of alpha."
    )


def ranker_blocks(
    ranking: Ranking, table: Ranking | RankerTable, where: Query | None
) -> Iterator[Block]:
    """Retrospective and online rankers apart, since only the first may read later steps."""
    gains = {each.second if ranking.candidate else each.first: each for each in table.comparisons}
    against = "Candidate's gain" if ranking.candidate else "Gain on random"
    headers = ["Ranker", "Top-one", "False alarms", _precision(ranking)]
    compared = [] if ranking.leaderboard else list(MEASURES)
    headers += [f"{against}, top-one", f"{against}, AP"][: len(compared)]
    secondary = (3, 5) if ranking.rules.primary == "top_one" else (4,)
    for heading, online in (("Retrospective: reads the finished trace", False), ("Online", True)):
        rows = [
            [name, *map(_rate, (row.top_one, row.false_alarms, row.average_precision))]
            + [gain(getattr(gains[name], each)) if name in gains else "" for each in compared]
            for name, row in table.rankers.items()
            if row.online == online
            and not (table is ranking and ranking.leaderboard and is_candidate(name))
        ]
        marked = [place for place, row in enumerate(rows) if is_candidate(row[0])]
        yield Heading(heading, 3)
        yield Grid(headers, rows, detail_columns=secondary if compared else (), marked=marked)
    headers = ["Ranker", "Top-one hits", "False alarms", "Missing", "F1", "Precision", "Recall"]
    counted = [[name, *_details(name, row, where)] for name, row in table.rankers.items()]
    yield Detail(
        [Heading("Counts, and flags at the calibrated threshold", 3), Grid(headers, counted)]
    )


def slice_grid(
    ranking: Ranking, tables: dict[str, RankerTable], places: Mapping[str, Query]
) -> Grid:
    leaders = [each.ranker for each in ranking.leaderboard[: _RANKERS_IN_SLICES - 1]]
    wanted = ["candidate", *leaders, ranking.strongest_control]
    wanted += ["position_length", "text", "random"]
    names = [name for name in dict.fromkeys(wanted) if name in ranking.rankers][:_RANKERS_IN_SLICES]

    def cell(table: RankerTable, row: RankerRow) -> str:
        if row.missing == table.sessions:
            return "no prediction"
        alarms = row.false_alarms.value
        value = percent(getattr(row, ranking.rules.primary).value)
        return value if alarms is None else f"{value} / {alarms:.0%}"

    rows: list[list[Text]] = []
    for name, table in tables.items():
        where = places.get(name)
        wrong = count(table.with_error, counts.behind(counts.WITH_ERROR, where))
        units = groups(clusters(ranking, table), counts.behind(counts.FOR_PRIMARY, where))
        cells = (cell(table, table.rankers[ranker]) for ranker in names)
        rows.append([name, (wrong, "/", count(table.sessions, where)), units, *cells])
    headers = ["", "With error", "Clusters", *(shown(ranking, name) for name in names)]
    return Grid(headers, rows, most=_SLICES_IN_A_TERMINAL)


def clusters(ranking: Ranking, table: Ranking | RankerTable) -> int:
    """Those that count for the primary measure, which every ranker shares."""
    return int(getattr(table.rankers["random"], ranking.rules.primary).clusters)


def shown(ranking: Ranking, key: str) -> str:
    """One of several candidates goes by its name, unless a control has that too."""
    name = next((each.candidate for each in ranking.leaderboard if each.ranker == key), key)
    return key if name in ranking.rankers else name


def gain(found: Gain | None) -> str:
    if found is None:
        return "unknown"
    limits = "no interval" if found.low is None else f"{points(found.low)} to {points(found.high)}"
    return f"{points(found.value)} ({limits})"


def _precision(ranking: Ranking) -> str:
    return "Pooled AP" if ranking.rules.aggregation == "pooled" else "AP"


def _rate(rate: Rate) -> str:
    return "unknown" if rate.value is None else f"{percent(rate.value)} ({interval(rate)})"


def _details(key: str, row: RankerRow, where: Query | None) -> list[Text]:
    hits = counts.fraction_of(row.top_one, counts.of(counts.HITS, key), counts.FOR_TOP_ONE, where)
    missing = count(row.missing, counts.behind(counts.of(counts.MISSING, key), where))
    if (flagging := row.flagging) is None:
        return [hits, "no threshold", missing, "", "", ""]
    alarms, found, flagged = (
        counts.of(k, key) for k in (counts.ALARMS, counts.FOUND, counts.FLAGGED)
    )
    return [
        hits,
        counts.fraction_of(flagging.false_alarms, alarms, counts.CLEAN, where),
        missing,
        percent(flagging.f1),
        counts.fraction_of(flagging.precision, found, flagged, where),
        counts.fraction_of(flagging.recall, found, counts.WRONG_STEPS, where),
    ]
