"""`eval`"""

from pathlib import Path

from witnesslab.cli.flags import with_flags
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.cli.run_options import (
    DryRunFlag,
    ModelFlags,
    RunFlags,
    status_of,
)
from witnesslab.cli.selection import (
    ProfileFlag,
    ProtocolFlag,
    SameCasesFlag,
    SelectionFlags,
    SimulationFlag,
    SystemPromptFlag,
    control_name,
)
from witnesslab.honesty import evaluation
from witnesslab.records.errors import InputError
from witnesslab.render.progress import progress_bar


@with_flags
def evaluate(
    *,
    output: Path,
    model: ModelFlags,
    system_prompt: SystemPromptFlag = None,
    simulation: SimulationFlag = None,
    selection: SelectionFlags,
    same_cases_as: SameCasesFlag = None,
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
        estimate = evaluation.estimate_evaluation(
            output,
            model.resolve(system_prompt),
            selection=selection,
            profile=profile,
            protocol=protocol,
            same_cases_as=same_cases_as,
            options=run,
        )
        print_result(estimate, json)
        return 0
    with progress_bar() as progress:
        result = evaluation.evaluate(
            output,
            model.resolve(system_prompt),
            simulation=control_name(simulation),
            selection=selection,
            profile=profile,
            protocol=protocol,
            same_cases_as=same_cases_as,
            options=run,
            progress=progress,
        )
    print_result(result.profile if json else result, json)
    return status_of(result.run)
