"""`eval`"""

from pathlib import Path

from witnesslab.api import evaluation
from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.cli.run_options import NO_MODEL_FLAGS, NO_RUN_FLAGS, ModelFlags, RunFlags
from witnesslab.cli.selection import (
    NO_SELECTION_FLAGS,
    SelectionFlags,
    SimulationFlag,
    control_name,
)
from witnesslab.records.errors import StoppedEarlyError
from witnesslab.report.profile_notes import spending_line
from witnesslab.report.profile_terminal import print_profile
from witnesslab.report.progress import progress_bar
from witnesslab.report.terminal import say, warn


def evaluate(
    *,
    output: Path,
    model: ModelFlags = NO_MODEL_FLAGS,
    simulation: SimulationFlag = None,
    selection: SelectionFlags = NO_SELECTION_FLAGS,
    run: RunFlags = NO_RUN_FLAGS,
    json: JsonFlag = False,
) -> int:
    """Generate cases, call a model, check its witnesses and report. Run it again to resume.

    Parameters
    ----------
    output
        The packet's folder.
    """
    with progress_bar() as progress:
        result = evaluation.evaluate(
            output,
            model.resolve(),
            simulation=control_name(simulation),
            selection=selection.resolve(),
            options=run.resolve(),
            progress=progress,
        )
    if json:
        print_json(result.profile)
    else:
        print_profile(result.profile)
        if not result.profile.simulation:
            say(spending_line(result.profile.packets[0]))
        say(f"Report: {result.report}")
    try:
        result.run.require_complete()
    except StoppedEarlyError as stop:  # the profile is this command's one document on stdout
        warn(f"witnesslab: {stop}")
        return stop.exit_status
    return 0
