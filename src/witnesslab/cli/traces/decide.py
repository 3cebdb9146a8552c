"""`traces decide`."""

from pathlib import Path

from witnesslab.cli.gate_options import JunitFile, SummaryFile
from witnesslab.cli.output import JsonFlag, print_json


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
    from witnesslab.render.blocks import Outline
    from witnesslab.render.junit import verdict_checks, write_gate
    from witnesslab.render.terminal import print_view
    from witnesslab.traces.trial.decide.jobs import decide_trial
    from witnesslab.traces.trial.decide.view import decision_blocks, notices

    decision = decide_trial(study, trial)
    title = f"Trial {decision.trial} of {study}" if decision.trial else f"The trials of {study}"
    checks = verdict_checks("adoption", decision.adoption)
    checks += verdict_checks("generalisation", decision.generalisation)
    notes = [*notices(decision.control, decision.exploratory), *decision.notes]
    write_gate(title, checks, junit=junit, summary=summary, notes=notes)
    if json:
        print_json(decision)
    else:
        print_view(Outline(title, decision_blocks(decision, with_text=True)))
    return 0 if decision.supported else 1
