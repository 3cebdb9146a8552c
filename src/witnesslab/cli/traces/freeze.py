"""`traces freeze`."""

from pathlib import Path
from typing import Annotated, Any

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.traces.study.options import FreezeOptions


@with_flags
def freeze(
    study: Path,
    /,
    *,
    options: Annotated[dict[str, Any], Flags(FreezeOptions)],
    json: JsonFlag = False,
) -> None:
    """Freeze a study's manifest, after which any change to it is refused.

    Parameters
    ----------
    study
        The folder that `traces split` wrote.
    """
    from witnesslab.traces.study.jobs import freeze_study
    from witnesslab.traces.study.view import freeze_view

    frozen = freeze_study(study, **options)
    print_result(frozen, json, view=freeze_view(frozen.commitment, frozen.why_exploratory, study))
