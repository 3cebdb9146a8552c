"""`traces decide`."""

from pathlib import Path

from witnesslab.cli.gate_options import JunitFile, SummaryFile
from witnesslab.cli.output import JsonFlag, print_result


def decide(
    study: Path,
    /,
    *,
    trial: int | None = None,
    junit: JunitFile = None,
    summary: SummaryFile = None,
    json: JsonFlag = False,
) -> int:
    """Give the adoption and generalisation verdicts. It exits 0 only if both are supported.

    Parameters
    ----------
    study
        A study on which `traces trial` has run.
    trial
        The trial's number. By default, the latest on the test split, or else the latest of all.
    """
    from witnesslab.render.junit import write_checks
    from witnesslab.traces.trial.decide.jobs import decide_trial
    from witnesslab.traces.trial.decide.view import decision_view

    decision = decide_trial(study, trial)
    view = decision_view(decision, str(study), with_text=True)
    write_checks(view, junit=junit, summary=summary)
    print_result(decision, json, view=view)
    return 0 if decision.supported else 1
