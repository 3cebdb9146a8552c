"""The offline page of a ranking test."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from markupsafe import Markup
from matplotlib.figure import Figure

from witnesslab.render.charts import AMBER, BLUE, GREEN, RED, IntervalRow, inline_svg, interval_plot
from witnesslab.render.pages import render_page
from witnesslab.traces.ranking import view as words
from witnesslab.traces.ranking.results import Example, Gain, Ranking

_MOST_DETAILS = 50
_MOST_STEPS = 200


class _Cell(NamedTuple):
    score: str
    bar: int
    top: bool


class _StepRow(NamedTuple):
    number: int
    role: str
    wrong: bool
    cells: list[_Cell]


def ranking_page(ranking: Ranking, texts: Mapping[str, Sequence[str]] | None = None) -> str:
    """The page holds trace text only if `texts` gives it, by session and step."""
    return render_page(
        "ranking.html",
        ranking=ranking,
        words=words,
        charts={name: inline_svg(figure) for name, figure in ranking_charts(ranking).items()},
        examples=[(example, _step_rows(example)) for example in ranking.examples],
        texts=texts or {},
        most_details=_MOST_DETAILS,
    )


def ranking_section(ranking: Ranking) -> Markup:
    """The verdict and the main tables, for a page that gathers a study's results."""
    chart = inline_svg(ranking_charts(ranking)[ranking.rules.primary])
    return Markup(render_page("ranking_section.html", ranking=ranking, words=words, chart=chart))


def ranking_charts(ranking: Ranking) -> dict[str, Figure]:
    """The paired differences in each measure, by name."""
    charts = {}
    for measure, name in (("top_one", "Top-one"), ("average_precision", "Average precision")):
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
        charts[measure] = interval_plot(rows, f"{name}: {sides}, in points", differences=True)
    return charts


def _interval_row(name: str, gain: Gain | None) -> IntervalRow:
    if gain is None or gain.low is None or gain.high is None:
        return IntervalRow(name, gain.value if gain else None, None, None, BLUE)
    colour = GREEN if gain.low > 0 else RED if gain.high < 0 else AMBER
    return IntervalRow(name, gain.value, gain.low, gain.high, colour)


def _step_rows(example: Example) -> list[_StepRow]:
    """Of a very long session: the start, the wrong steps and each ranker's first top step."""
    columns = [_cells(scores) for scores in example.scores.values()]
    tops = {next((at for at, cell in enumerate(cells) if cell.top), 0) for cells in columns}
    return [
        _StepRow(index, role, index in example.error_steps, [cells[index] for cells in columns])
        for index, role in enumerate(example.roles)
        if index < _MOST_STEPS or index in example.error_steps or index in tops
    ]


def _cells(scores: list[float | None]) -> list[_Cell]:
    given = [score for score in scores if score is not None]
    low, high = min(given, default=0), max(given, default=0)
    return [
        _Cell("", 0, False)
        if score is None
        else _Cell(
            f"{score:.3g}",
            round(100 * (score - low) / (high - low)) if high > low else 100,
            score == high,
        )
        for score in scores
    ]
