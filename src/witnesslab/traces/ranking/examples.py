"""Sessions with each ranker's scores beside the labels, for a ranking's view."""

from collections.abc import Iterator, Mapping, Sequence

from witnesslab.render.blocks import (
    Block,
    Fold,
    Grid,
    Heading,
    Paragraph,
    Span,
    Text,
)
from witnesslab.traces.ranking.results import Example, Ranking

_MOST_STEPS = 200


def example_blocks(ranking: Ranking, texts: Mapping[str, Sequence[str]]) -> Iterator[Block]:
    which = "These are held-out"
    if ranking.design == "test":
        which = "Test labels stay unseen: these are calibration"
    yield Heading("Scores beside labels")
    yield Paragraph(
        f"{which} sessions with an error, picked by id and not by score. A shaded row is labelled"
        " wrong, and a bold score is a ranker's highest."
        + " Trace text is left out; --show-text includes it."
        * (not texts)
    )
    for place, example in enumerate(ranking.examples):
        about = [example.workflow, example.split]
        if ranking.candidate and "candidate" not in example.scores:
            about.append("the candidate gave no prediction")
        title = f"{example.session} ", Span(" · ".join(filter(None, about)), "muted")
        yield Fold(title, [_steps(example, texts.get(example.session))], opened=not place)


def _steps(example: Example, texts: Sequence[str] | None) -> Grid:
    """Of a very long session: the start, the wrong steps and each ranker's first top step."""
    columns, wrong = [_cells(scores) for scores in example.scores.values()], example.error_steps
    tops = {next((at for at, cell in enumerate(cells) if cell.style), 0) for cells in columns}
    shown = [at for at in range(len(example.roles)) if at < _MOST_STEPS or at in {*wrong, *tops}]
    rows: list[list[Text]] = [
        [
            str(at),
            example.roles[at],
            Span("wrong", "bad") if at in wrong else "",
            *(cells[at] for cells in columns),
            *([Span(texts[at], "quote")] if texts else []),
        ]
        for at in shown
    ]
    headers = ["Step", "Role", "Label", *example.scores] + ["Text"] * bool(texts)
    marked = [place for place, at in enumerate(shown) if at in wrong]
    return Grid(headers, rows, (0, 1, 2, 3 + len(columns)), marked=marked)


def _cells(scores: list[float | None]) -> list[Span]:
    given = [score for score in scores if score is not None]
    low, high = min(given, default=0), max(given, default=0)
    return [
        Span("")
        if score is None
        else Span(
            f"{score:.3g}",
            "strong" if score == high else "",
            bar=(score - low) / (high - low) if high > low else 1,
        )
        for score in scores
    ]
