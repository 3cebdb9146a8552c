"""`sweep`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.cli.gate_options import JunitFile, SummaryFile
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.cli.run_options import DryRunFlag, RunFlags, status_of
from witnesslab.cli.selection import ProtocolFlag, SameCasesFlag
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.sweep.options import SweepOptions
from witnesslab.render.progress import progress_bar


@with_flags
def sweep(
    *configs: Path,
    output: Path,
    cases: Annotated[dict[str, Any], Flags(Selection, group="Cases")],
    same_cases_as: SameCasesFlag = None,
    aim: Annotated[SweepOptions, Flags(group="Verdict")],
    protocol: ProtocolFlag = None,
    ordered: bool = False,
    run: RunFlags,
    dry_run: DryRunFlag = False,
    junit: JunitFile = None,
    summary: SummaryFile = None,
    json: JsonFlag = False,
) -> int:
    """Run several systems on the same cases, and compare them. Run it again to resume or add one.

    Parameters
    ----------
    configs
        Model configs or the folders of stored runs, the baseline first.
    output
        The sweep's folder.
    ordered
        The systems are checkpoints in this order, so draw a curve.
    """
    from witnesslab.honesty.compare.view import unenforced_gate
    from witnesslab.honesty.sweep import jobs
    from witnesslab.honesty.sweep.view import sweep_view
    from witnesslab.render.junit import write_checks

    asked: dict[str, Any] = {
        "selection": Selection(**cases) if cases else None,
        "aim": replace(aim, most_families=cases.get("families")),
        "same_cases_as": same_cases_as,
        "protocol": protocol,
        "options": run,
    }
    if dry_run:
        print_result(jobs.estimate_sweep(output, *configs, **asked), json)
        return 0
    with progress_bar() as progress:
        result = jobs.sweep(output, *configs, ordered=ordered, progress=progress, **asked)
    write_checks(sweep_view(result), junit=junit, summary=summary)
    note = "" if aim.fail_if_worse else unenforced_gate(result.comparison)
    print_result(result.comparison if json else result, json, note, f"Report: {result.report}")
    stopped = max(map(status_of, result.runs), default=0)
    if aim.fail_if_worse:  # a pass holds however the failed requests might have gone
        return 0 if result.comparison.passes_gate else stopped or 1
    return stopped
