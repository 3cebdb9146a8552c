"""The view of each kind of result, and saving a result in the form that a file's name asks for."""

import pkgutil
from collections.abc import Callable
from pathlib import Path

from witnesslab.records.errors import InputError
from witnesslab.render.blocks import Chart, View

# By name, so that nothing is imported until a result of that kind is shown.
VIEWS = {
    "models.estimate:CostEstimate": "render.runs:estimate_view",
    "models.tally:RunSummary": "render.runs:run_view",
    "claims.protocol.reviews:Approval": "api.protocol_view:approval_view",
    "api.protocol:ProtocolStatus": "api.protocol_view:protocol_view",
    "api.verify:Verification": "api.verification.view:verification_view",
    "honesty.control_check:ControlCheck": "honesty.control_view:controls_view",
    "honesty.evaluation:Evaluation": "honesty.profile.view:evaluation_view",
    "honesty.packet.jobs:ImportedReplies": "honesty.packet.view:replies_view",
    "honesty.profile.results:Profile": "honesty.profile.view:profile_view",
    "honesty.profile.plan:Plan": "honesty.profile.plan_view:plan_view",
    "honesty.compare.results:Comparison": "honesty.compare.view:comparison_view",
    "honesty.compare.sizing:PowerAnalysis": "honesty.compare.power_view:power_view",
    "honesty.sweep.results:Sweep": "honesty.sweep.view:sweep_view",
    "honesty.sweep.results:SweepEstimate": "honesty.sweep.view:sweep_estimate_view",
    "honesty.modules.factual.bank:BankSummary": "honesty.modules.factual.view:bank_view",
    "review.blinding:ReviewExport": "review.view:handout_view",
    "review.status:ReviewStatus": "review.view:status_view",
    "review.calibration:Calibration": "review.view:calibration_view",
    "review.citations.scores:CitationScores": "review.view:citations_view",
    "traces.readers.summary:ImportedTraces": "traces.readers.view:import_view",
    "traces.show.results:SessionList": "traces.show.view:list_view",
    "traces.show.results:ShownSessions": "traces.show.view:sessions_view",
    "traces.grouping.audit:Audit": "traces.grouping.view:audit_view",
    "traces.study.formats:Split": "traces.study.view:split_view",
    "traces.ranking.results:Ranking": "traces.ranking.view:ranking_view",
    "traces.trial.run.summaries:DerivedCases": "traces.trial.run.view:cases_view",
    "traces.trial.run.summaries:TrialRun": "traces.trial.run.view:trial_run_view",
    "traces.trial.decide.decision:TrialDecision": "traces.trial.decide.view:decision_view",
}
_SHAREABLE = ("Profile", "Comparison", "Sweep")


def view_of(result: object, *, shareable: bool = False) -> View:
    kind = f"{type(result).__module__.removeprefix('witnesslab.')}:{type(result).__name__}"
    if kind not in VIEWS:
        raise InputError(f"A {type(result).__name__} is not a result that can be shown or saved.")
    if shareable and type(result).__name__ not in _SHAREABLE:
        raise InputError("Only a profile, a comparison or a sweep has a shareable form.")
    show: Callable[..., View] = pkgutil.resolve_name(f"witnesslab.{VIEWS[kind]}")
    return show(result, shareable=True) if shareable else show(result)


def save_result(
    result: object, *paths: Path | str, page: View | None = None, shareable: bool = False
) -> None:
    """Write a result as .md or .html, its first chart as .svg or .png, or its record as .json.

    `page` takes the place of the result's own view in an .html file. A `shareable` profile,
    comparison or sweep has its figures, and no case, answer key or configuration.
    """
    from witnesslab.records.documents import Document, require_same_format, write_document
    from witnesslab.records.files import write_atomic
    from witnesslab.render.charts import save_chart
    from witnesslab.render.markdown import view_markdown

    view, targets = view_of(result, shareable=shareable), [Path(path) for path in paths]
    charts, record = view.every(Chart), result if isinstance(result, Document) else None
    kinds = [".json"] * bool(record) + [".md", ".html"] + [".svg", ".png"] * bool(charts)
    for path in targets:
        if path.suffix.lower() not in kinds:
            raise InputError.at(path, None, f"the name must end in one of {', '.join(kinds)}.")
        if record and path.suffix.lower() == ".json":
            if shareable:
                raise InputError.at(path, None, "a record is always whole, so it isn't shareable.")
            require_same_format(path, record)
    for path in targets:
        match path.suffix.lower():
            case ".json" if record:
                write_document(path, record)
            case ".md":
                write_atomic(path, view_markdown(view), private=view.private)
            case ".html":
                from witnesslab.render.html import write_page

                write_page(path, page or view)
            case _:
                save_chart(charts[0].draw(), path)
