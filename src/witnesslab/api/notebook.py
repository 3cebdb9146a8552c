"""Has IPython show results as their reports. Nothing is imported until one is shown."""

import pkgutil
from functools import partial
from typing import Any

# Each kind of result, and the function that gives its `View`.
_VIEWS = {
    "honesty.profile.results:Profile": "profile_view",
    "honesty.evaluation:Evaluation": "evaluation_view",
    "honesty.profile.plan:Plan": "claim_view",
    "honesty.compare.results:Comparison": "claim_view",
    "honesty.compare.sizing:PowerAnalysis": "claim_view",
    "traces.grouping.audit:Audit": "audit_view",
    "traces.ranking.results:Ranking": "ranking_view",
    "traces.trial.decide.decision:TrialDecision": "decision_view",
}


def register_displays() -> None:
    """Register with the running IPython shell, if any. Importing witnesslab does this."""
    from IPython import get_ipython

    if (shell := get_ipython()) is None:
        return
    formatters = shell.display_formatter.formatters
    for kind, view in _VIEWS.items():
        module, name = f"witnesslab.{kind}".split(":")
        formatters["text/html"].for_type_by_name(module, name, partial(_html, view))
        formatters["text/plain"].for_type_by_name(module, name, partial(_text, view))


def _html(view: str, result: object) -> str:
    return str(_view(view, result).html())


def _text(view: str, result: object, printer: Any, cycle: bool) -> None:
    printer.text(_view(view, result).text())


def _view(view: str, result: object) -> Any:
    return pkgutil.resolve_name(f"witnesslab.api.notebook_views:{view}")(result)
