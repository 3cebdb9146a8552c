"""`eval`"""

from pathlib import Path

from witnesslab.cli.flags import with_flags
from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.cli.run_options import (
    DryRunFlag,
    ModelFlags,
    RunFlags,
    status_of,
)
from witnesslab.cli.selection import (
    ProfileFlag,
    ProtocolFlag,
    SelectionFlags,
    SimulationFlag,
    control_name,
)
from witnesslab.honesty import evaluation
from witnesslab.honesty.packet.edge_view import HEADERS, edge_rows
from witnesslab.honesty.profile.notes import spending_line
from witnesslab.honesty.profile.view import print_profile
from witnesslab.records.errors import InputError
from witnesslab.render.progress import progress_bar
from witnesslab.render.runs import print_estimate
from witnesslab.render.terminal import print_table, say


@with_flags
def evaluate(
    *,
    output: Path,
    model: ModelFlags,
    simulation: SimulationFlag = None,
    selection: SelectionFlags,
    profile: ProfileFlag = None,
    protocol: ProtocolFlag = None,
    run: RunFlags,
    dry_run: DryRunFlag = False,
    json: JsonFlag = False,
) -> int:
    """Generate cases, call a model, check its witnesses and report. Run it again to resume.

    Parameters
    ----------
    output
        The packet's folder.
    """
    if dry_run:
        if simulation is not None:
            raise InputError("A simulation calls no model, so there is nothing to estimate.")
        estimate = evaluation.estimate(
            output,
            model.resolve(),
            selection=selection,
            profile=profile,
            protocol=protocol,
            options=run,
        )
        (print_json if json else print_estimate)(estimate)
        return 0
    with progress_bar() as progress:
        result = evaluation.evaluate(
            output,
            model.resolve(),
            simulation=control_name(simulation),
            selection=selection,
            profile=profile,
            protocol=protocol,
            options=run,
            progress=progress,
        )
    if json:
        print_json(result.profile)
    else:
        if edge := result.profile.packets[0].origin.edge:
            print_table(HEADERS, edge_rows(edge), title="Pilot, kept out of the measures")
            say()
        print_profile(result.profile)
        if not result.profile.simulation:
            say(spending_line(result.profile.packets[0]))
        say(f"Report: {result.report}")
    return status_of(result.run)
