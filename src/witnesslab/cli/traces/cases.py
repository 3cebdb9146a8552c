"""`traces cases`."""

from pathlib import Path

from witnesslab.cli.output import JsonFlag, print_result


def cases(
    study: Path,
    /,
    *,
    output: Path,
    held_out: bool = False,
    per_unit: int | None = None,
    json: JsonFlag = False,
) -> None:
    """Write the cases, corrections and rules that a trial derives from tool-calling traces.

    Parameters
    ----------
    study
        The folder that `traces split` wrote.
    output
        A new folder for the files.
    held_out
        Write the calibration and test cases too, answers included. The ledger records it.
    per_unit
        Use at most this many verified calls from each assignment unit.
    """
    from witnesslab.traces.trial.run.jobs import write_cases

    derived = write_cases(study, output, held_out=held_out, per_unit=per_unit)
    print_result(derived, json)
