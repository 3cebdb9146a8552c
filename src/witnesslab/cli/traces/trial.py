"""`traces trial`."""

from pathlib import Path
from typing import Annotated, Any

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.cli.run_options import ModelFlags, RunFlags
from witnesslab.cli.traces.own_code import prints_to_stderr
from witnesslab.records.errors import CheckFailedError, StoppedEarlyError
from witnesslab.traces.trial.run.options import TrialOptions

_EXIT_STATUS = {"invalid": CheckFailedError.exit_status, "waiting": StoppedEarlyError.exit_status}


@with_flags
def trial(
    study: Path,
    /,
    *,
    options: Annotated[dict[str, Any], Flags(TrialOptions)],
    model: ModelFlags,
    calls: RunFlags,
    json: JsonFlag = False,
) -> int:
    """Run a candidate, its baselines and the controls on a study. The same command resumes.

    Parameters
    ----------
    study
        A frozen study.
    """
    from witnesslab.render.progress import progress_bar
    from witnesslab.traces.trial.run.jobs import run_trial
    from witnesslab.traces.trial.run.view import trial_run_view

    with prints_to_stderr(), progress_bar() as progress:
        run = run_trial(study, **options, model=model.resolve(), options=calls, progress=progress)
    print_result(run, json, view=trial_run_view(run, str(study), with_text=True))
    return _EXIT_STATUS.get(run.state, 0)
