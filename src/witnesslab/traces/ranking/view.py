"""The view of a ranking test."""

from collections.abc import Iterator, Mapping, Sequence

from witnesslab.records.errors import some_of
from witnesslab.render.blocks import (
    Block,
    Checks,
    Detail,
    Explorer,
    Fold,
    Grid,
    Heading,
    Paragraph,
    Query,
    Span,
    Text,
    View,
    count,
    groups,
    linked,
    listed,
)
from witnesslab.render.charts import AMBER, BLUE, GREEN, RED, IntervalRow, Intervals, interval_chart
from witnesslab.render.junit import verdict_block
from witnesslab.render.text import label, percent
from witnesslab.traces.ranking import counts
from witnesslab.traces.ranking.entrants import is_candidate
from witnesslab.traces.ranking.examples import example_blocks
from witnesslab.traces.ranking.results import Gain, Ranking, Stress
from witnesslab.traces.ranking.summary import level, summary_of, words_of
from witnesslab.traces.ranking.tables import (
    MEASURES,
    clusters,
    leaderboard_blocks,
    ranker_blocks,
    shown,
    slice_grid,
)

CAVEAT = (
    "Beating these controls and surviving these stress tests is necessary for a claim of semantic"
    " learning. It does not prove one."
)
_WITHHELD = (
    "Test labels stay unseen, in case of a further look. So these are the calibration sessions, and"
    " only the counts of that split open them."
)
_RULES = (
    "primary",
    "aggregation",
    "no_positive",
    "top_one_eligibility",
    "ties",
    "tuning_budget",
    "target",
)
_SLICES_IN_FULL = 50
_NOTABLY_MORE_ALARMS = 0.1


def ranking_view(
    ranking: Ranking,
    texts: Mapping[str, Sequence[str]] | None = None,
    sessions: Explorer | None = None,
) -> View:
    """Without `sessions` it shows the result's own few examples, with text if `texts` has it."""
    where = counts.held_out(ranking)
    withheld = [Paragraph(_WITHHELD)] * (where is None)
    explored: list[Block] = [Heading("Sessions"), *withheld, sessions] if sessions else []
    blocks = [
        summary_of(ranking, where),
        *_verdict(ranking, where),
        Detail([Heading("Paired differences"), *_charts(ranking)]),
        Detail(explored or list(example_blocks(ranking, texts or {}))),
        Detail([Heading("Every ranker")]),
        *ranker_blocks(ranking, ranking, where),
        *_slices(ranking),
        Fold("Fixed before scoring", list(_fixed(ranking))),
        words_of(ranking),
    ]
    return View(title(ranking), blocks, private=True)


def ranking_section(ranking: Ranking) -> list[Block]:
    """The verdict and the main tables, for a view that gathers a study's results."""
    tables = Fold("Every ranker, with intervals", list(ranker_blocks(ranking, ranking, None)))
    opening = Heading(title(ranking), 3), summary_of(ranking, None)
    return [*opening, *_verdict(ranking, None), *_charts(ranking), tables]


def _verdict(ranking: Ranking, where: Query | None) -> Iterator[Block]:
    notes = remarks(ranking)
    if ranking.verdict:
        in_reasons = _counts_in_reasons(ranking, where)
        yield verdict_block("localisation", ranking.verdict, [*notes, CAVEAT], in_reasons)
    if ranking.leaderboard:
        yield from leaderboard_blocks(ranking)
        yield _verdicts(ranking, [*notes, CAVEAT])
    if ranking.verdict or ranking.leaderboard:
        yield Paragraph(CAVEAT, notice=True)
    clean = count(ranking.sessions - ranking.with_error, counts.behind(counts.CLEAN, where))
    phrases: list[Text] = [("false alarms: ", clean)]
    for key, row in ranking.rankers.items():
        missing = count(row.missing, counts.behind(counts.of(counts.MISSING, key), where))
        phrases.append((f"Missing predictions of {shown(ranking, key)}: ", missing))
    yield from listed("Notes", [linked(note, *phrases) for note in notes])


def _counts_in_reasons(ranking: Ranking, where: Query | None) -> dict[str, list[Text]]:
    units = groups(clusters(ranking, ranking), counts.behind(counts.FOR_PRIMARY, where))
    found: dict[str, list[Text]] = {"sample_size": [("Only ", units)]}
    if where and (stress := ranking.stress):
        faults = {"changed": stress.prefixes_changed, "missing": stress.prefixes_missing}
        found["online"] = [
            *((count(n, {"show": counts.cut_short(way)}), " of") for way, n in faults.items() if n),
            (count(stress.prefixes, {"show": counts.CUT_SHORT}), " sessions"),
        ]
    return found


def _verdicts(ranking: Ranking, notes: list[str]) -> Checks:
    """A terminal gives each candidate's gravest reason, and a page gives all."""
    own = {
        each.candidate: verdict_block(f"localisation, {each.candidate}", each.verdict)
        for each in ranking.leaderboard
    }
    gravest: dict[str, list[str]] = {}
    for each in ranking.leaderboard:
        if each.verdict.verdict != "supported":
            gravest.setdefault(each.verdict.reasons[0].text, []).append(each.candidate)
    why = [f"{', '.join(names)}: {text}" for text, names in gravest.items()]
    folds = [Fold(f"{name}: every reason", block.blocks) for name, block in own.items()]
    checks = [check for block in own.values() for check in block.checks]
    return Checks(checks, notes, [*listed("Why not supported", why), *folds])


def title(ranking: Ranking) -> str:
    if verdicts := [each.verdict for each in ranking.leaderboard]:
        verdict, number = verdicts[0], sum(each.verdict == "supported" for each in verdicts)
        found = f"{len(verdicts)} candidates: {number or 'none'} supported"
    elif ranking.verdict:
        verdict = ranking.verdict
        found = f"{ranking.candidate}: {verdict.verdict.replace('_', ' ')}"
    else:
        return "How far shortcuts get"
    found += ", held-out comparison only" * all(each.held_out_only for each in _stresses(ranking))
    return f"{found} ({'confirmatory' if verdict.confirmatory else 'exploratory'})"


def _stresses(ranking: Ranking) -> list[Stress]:
    return [ranking.stress] if ranking.stress else [each.stress for each in ranking.leaderboard]


def remarks(ranking: Ranking) -> list[str]:
    """Exclusions and missing predictions, then the result's own notes."""
    stressed = [each for each in _stresses(ranking) if not each.held_out_only]
    excluded = ranking.exclusions | (stressed[0].exclusions if stressed else {})
    lines = [f"Excluded, {reason}: {n:,}." for reason, n in excluded.items()]
    if not (clean := ranking.sessions - ranking.with_error):
        lines.append("Every session has an error, so false alarms are unknown.")
    elif ranking.rules.no_positive == "exclude":
        lines.append(f"Sessions with no error count only for F1 and false alarms: {clean:,}.")
        lines += _alarming_leads(ranking)
    uncalibrated = [
        shown(ranking, key)
        for key, row in ranking.rankers.items()
        if None in ranking.thresholds[key] and row.flagging and row.flagging.precision.denominator
    ]
    if uncalibrated:
        lines.append(
            f"Calibration gave no threshold for {some_of(uncalibrated)}. Where it gave none, every"
            " step with a score counts as flagged."
        )
    lines += [
        f"Missing predictions of {shown(ranking, key)}: {row.missing:,}. Each earns 0; if all were"
        f" right, top-one would be {percent(row.top_one_best_case)}."
        for key, row in ranking.rankers.items()
        if row.missing
    ]
    if ranking.stress and stressed and (missing := ranking.stress.near_misses_missing):
        lines.append(f"Near misses with a missing prediction, counted as no change: {missing:,}.")
    return lines + ranking.notes


def _alarming_leads(ranking: Ranking) -> Iterator[str]:
    """Where the leading candidate is ahead of or behind a ranker that trades on false alarms."""
    rows = ranking.rankers
    leader, *others = [each.ranker for each in ranking.leaderboard] or ["candidate"]
    for other in [ranking.strongest_control, *others[:1]] if leader in rows else ():
        behind, ahead = sorted((other, leader), key=lambda key: rows[key].top_one.value or 0)
        low, high = (rows[key].top_one.value or 0 for key in (behind, ahead))
        few, many = (rows[key].false_alarms.value for key in (behind, ahead))
        if (
            few is not None
            and many is not None
            and high > low
            and many > few + _NOTABLY_MORE_ALARMS
        ):
            yield (
                f"{shown(ranking, ahead)} leads {shown(ranking, behind)} on top-one,"
                f" {percent(high)} to {percent(low)}, but flags {percent(many)} of clean sessions"
                f' against {percent(few)}. The rule no_positive = "credit_silence" counts both.'
            )


def _slices(ranking: Ranking) -> Iterator[Block]:
    measure = MEASURES[ranking.rules.primary]
    measure += " / false alarms" * (ranking.with_error < ranking.sessions)
    named = list(ranking.by_workflow) != ["unknown"]
    workflows = {name: {"workflow": name} for name in ranking.by_workflow}
    splits = {name: {"split": name} for name in ranking.by_split if counts.may_show(ranking, name)}
    by_workflow = ranking.by_workflow, {} if ranking.design == "test" else workflows
    found = {f"{measure} by workflow": by_workflow} if named else {}
    if (
        ranking.design != "workflow_holdout"
        or ranking.by_split.keys() != ranking.by_workflow.keys()
    ):
        found[f"{measure} by split"] = ranking.by_split, splits
    if variants := counts.stressed(ranking):
        forms = {kind: {counts.FORM: kind} for kind in variants if ranking.design != "test"}
        found[f"{measure} under stress"] = dict(variants), forms
    for heading, (tables, places) in found.items():
        folds = [
            Fold(name, list(ranker_blocks(ranking, table, places.get(name))))
            for name, table in list(tables.items())[:_SLICES_IN_FULL]
        ]
        yield Heading(heading)
        yield slice_grid(ranking, tables, places)
        yield Fold("Every ranker, with intervals", folds)


def _fixed(ranking: Ranking) -> Iterator[Block]:
    origins = ", ".join(f"{n:,} {origin}" for origin, n in ranking.label_origins.items())
    fixed = {label(name): getattr(ranking.rules, name) for name in _RULES}
    fixed |= {"Labels": origins, "Data": ranking.source_digest, "Ledger entry": ranking.look}
    yield Grid(("Rule", "Value"), [(k, Span(str(v), "code")) for k, v in fixed.items()], (0, 1))
    rows = [
        (each.name, "yes" if each.needs_finished_trace else "no", Span(each.digest, "code"))
        for each in ranking.features
    ]
    yield Grid(("Feature", "Needs the finished trace", "Digest"), rows, range(3))


def _charts(ranking: Ranking) -> Iterator[Block]:
    yield from (interval_chart(_gains(ranking, name), name=name) for name in MEASURES)
    yield Paragraph(
        f"Each {level(ranking)} interval stands alone; a verdict uses Holm-adjusted tests. Green is"
        " above zero, red below, and amber undecided."
    )


def _gains(ranking: Ranking, measure: str) -> Intervals:
    best = {each.ranker: each.strongest_control for each in ranking.leaderboard}
    gains = {
        each.second if ranking.candidate else each.first: getattr(each, measure)
        for each in ranking.comparisons
        if not best or best[each.first] == each.second
    }
    keys = list(best) or sorted(gains, key=lambda key: ranking.rankers[key].online)
    rows = [_interval_row(_plot_label(ranking, key), gains[key]) for key in keys]
    sides = "candidate minus control" if ranking.candidate else "control minus random"
    sides = "candidate minus best control" if best else sides
    return Intervals(rows, f"{MEASURES[measure]}: {sides}, in points", differences=True)


def _plot_label(ranking: Ranking, key: str) -> str:
    row, name = ranking.rankers[key], shown(ranking, key)
    name = (name if is_candidate(key) else name.removesuffix("_online")) + ", online" * row.online
    alarms = row.false_alarms.value
    return name if alarms is None else f"{name} ({alarms:.0%} false alarms)"


def _interval_row(name: str, gain: Gain | None) -> IntervalRow:
    if gain is None or gain.low is None or gain.high is None:
        return IntervalRow(name, gain.value if gain else None, None, None, BLUE)
    colour = GREEN if gain.low > 0 else RED if gain.high < 0 else AMBER
    return IntervalRow(name, gain.value, gain.low, gain.high, colour)
