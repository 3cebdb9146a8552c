"""The one page that shows a study and every result obtained on it."""

import os
from pathlib import Path

from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.study import open_study
from witnesslab.traces.trial.decide.decision import TrialDecision, decide
from witnesslab.traces.trial.decide.jobs import cases_shown
from witnesslab.traces.trial.formats import trials_of


def write_study_report(
    study: Path | str, output: Path | str | None = None, charts: Path | str | None = None
) -> Path:
    """Write an offline page with the split, the ledger, and all trials and rankings.

    Trials are decided afresh, also those that were stopped or given up. The page holds no trace
    text, and links to an agent's traces. With `charts`, each chart is also saved in that folder as
    SVG and PNG.
    """
    from witnesslab.api.study_view import study_view
    from witnesslab.render.charts import save_charts
    from witnesslab.render.html import write_page
    from witnesslab.traces.trial.decide.view import trace_links

    opened = open_study(study)
    trials = trials_of(opened)
    decisions = [decide(opened, trial) for trial in trials]
    rankings = opened.results(Ranking)
    target = Path(output) if output else opened.path / "report.html"
    place = Path(os.path.relpath(opened.path.resolve(), target.resolve().parent)).as_posix()
    links = [
        trace_links(cases_shown(opened, trial), place) if own.agent and own.measures else []
        for trial, own in zip(trials, decisions, strict=True)
    ]
    view = study_view(opened, decisions, opened.results(TrialDecision), rankings, links)
    write_page(target, view)
    if charts:
        save_charts(view, Path(charts))
    return target
