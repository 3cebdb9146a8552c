"""`traces freeze`."""

from pathlib import Path
from typing import Annotated, Any

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.cli.output import JsonFlag, print_json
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

    frozen = freeze_study(study, **options)
    if json:
        print_json(frozen)
    else:
        from witnesslab.traces.study.view import print_freeze

        print_freeze(frozen.commitment, frozen.why_exploratory, study)
