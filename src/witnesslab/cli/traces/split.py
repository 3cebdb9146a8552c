"""`traces split`."""

from pathlib import Path
from typing import Annotated

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.traces.study.options import SplitPolicy


@with_flags
def split(
    store: Path,
    /,
    *,
    output: Path,
    # The shares are part of the assignment's digest, and this command writes them as percentages.
    policy: Annotated[SplitPolicy, Flags(defaults={"shares": (60, 20, 20)})],
    exclude: Path | None = None,
    json: JsonFlag = False,
) -> None:
    """Assign whole groups to development, calibration and test.

    Parameters
    ----------
    store
        The store to split.
    output
        A folder for the study.
    exclude
        Sessions to leave out: a table with the columns session and reason.
    """
    from witnesslab.traces.study.jobs import split_store

    made = split_store(store, output, policy, exclude=exclude)
    print_result(made, json, f"Next: witnesslab traces freeze {output}")
