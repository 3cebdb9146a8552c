"""The one page that shows a study and every result obtained on it."""

from pathlib import Path

from witnesslab.traces.ranking.results import Ranking
from witnesslab.traces.study import open_study
from witnesslab.traces.trial.decide.decision import TrialDecision, decide
from witnesslab.traces.trial.formats import trials_of


def write_study_report(
    study: Path | str, output: Path | str | None = None, charts: Path | str | None = None
) -> Path:
    """Write an offline page with the split, the ledger, and all trials and rankings.

    Trials are decided afresh, also those that were stopped or given up. The page holds no trace
    text. With `charts`, each chart is also saved in that folder as SVG and PNG.
    """
    from witnesslab.api.study_view import study_view
    from witnesslab.render.charts import save_charts
    from witnesslab.render.html import write_page

    opened = open_study(study)
    decisions = [decide(opened, trial) for trial in trials_of(opened)]
    rankings = opened.results(Ranking)
    target = Path(output) if output else opened.path / "report.html"
    view = study_view(opened, decisions, opened.results(TrialDecision), rankings)
    write_page(target, view)
    if charts:
        save_charts(view, Path(charts))
    return target
