"""The one page that shows a study and every result obtained on it."""

import os
from dataclasses import replace
from pathlib import Path

from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.ranking.sources import result_path
from witnesslab.traces.study import open_study
from witnesslab.traces.trial.decide.decision import TrialDecision, decide
from witnesslab.traces.trial.decide.jobs import cases_shown
from witnesslab.traces.trial.formats import trials_of


def write_study_report(
    study: Path | str,
    output: Path | str | None = None,
    charts: Path | str | None = None,
    *,
    show_text: bool = False,
) -> Path:
    """Write an offline page with the split, the ledger, and all trials and rankings.

    Trials are decided afresh, also those that were stopped or given up. The page lists their
    cases and links to an agent's traces, and holds trace text only with `show_text`. With `charts`,
    each chart is also saved in that folder as SVG and PNG.
    """
    from witnesslab.api.study_view import representatives, study_view
    from witnesslab.render.charts import save_charts
    from witnesslab.render.html import write_page
    from witnesslab.traces.trial.decide.explorer import trial_explorer

    opened = open_study(study)
    trials = trials_of(opened)
    decisions = [decide(opened, trial) for trial in trials]
    rankings = opened.results(Ranking)
    target = Path(output) if output else opened.path / "report.html"
    place = Path(os.path.relpath(opened.path.resolve(), target.resolve().parent)).as_posix()
    cases = {
        trial.plan.number: (cases_shown(opened, trial), own.agent is not None)
        for trial, own in zip(trials, decisions, strict=True)
        if own.measures
    }
    stands_for = representatives(opened, (one.session for own, _ in cases.values() for one in own))
    explorer = trial_explorer(cases, place, stands_for, with_text=show_text) if cases else None
    pages = [result_path(opened.path, one).with_suffix(".html") for one in rankings]
    links = [f"{place}/{page.parent.name}/{page.name}" * page.is_file() for page in pages]
    kept = opened.results(TrialDecision)
    view = study_view(opened, decisions, kept, rankings, links, explorer, stands_for)
    view = replace(view, private=show_text)
    write_page(target, view)
    if charts:
        save_charts(view, Path(charts))
    return target
