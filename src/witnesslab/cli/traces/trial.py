"""`traces trial`."""

from pathlib import Path
from typing import Literal

from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.cli.run_options import NO_MODEL_FLAGS, NO_RUN_FLAGS, ModelFlags, RunFlags
from witnesslab.cli.traces.own_code import prints_to_stderr
from witnesslab.records.errors import CheckFailedError, StoppedEarlyError

_EXIT_STATUS = {"invalid": CheckFailedError.exit_status, "waiting": StoppedEarlyError.exit_status}


def trial(
    study: Path,
    /,
    *,
    candidate: str = "reference",
    incumbent: str = "incumbent",
    cases: Path | None = None,
    corrections: Path | None = None,
    rules: Path | None = None,
    checker: str | None = None,
    per_unit: int | None = None,
    split: Literal["calibration", "test"] | None = None,
    held_out_only: bool = False,
    context_characters: int | None = None,
    offline: bool = False,
    replies: list[Path] | None = None,
    finish: bool = False,
    again: bool = False,
    extra_look: bool = False,
    model: ModelFlags = NO_MODEL_FLAGS,
    calls: RunFlags = NO_RUN_FLAGS,
    json: JsonFlag = False,
) -> int:
    """Run four arms and five controls on a frozen study. The same command again resumes.

    Parameters
    ----------
    study
        A frozen study.
    candidate
        A registered arm, MODULE:NAME, FILE.py:NAME, "command:WORDS" or results:FILE.
    incumbent
        Your unchanged agent, named in the same way.
    cases
        Your own cases. Without it, they are derived from the traces.
    corrections
        Your own corrections of development sessions.
    rules
        Your own rules, each citing corrections.
    checker
        MODULE:NAME or FILE.py:NAME of the function for checks that have a "test".
    per_unit
        Derive cases from at most this many calls in each assignment unit.
    split
        The split to judge on: test if the result can be confirmatory, and otherwise calibration.
    held_out_only
        Run only the repeats and that split.
    context_characters
        Each arm's limit on history or guidance for one case, if no protocol sets it.
    offline
        Write the model's requests, and call nothing.
    replies
        Replies to those requests. Each file answers one arm.
    finish
        Close the trial, counting open cases as failed or missing.
    again
        Repeat a finished trial as a new one.
    extra_look
        Go past the registered looks, which makes every trial on the test split invalid.
    """
    from witnesslab.render.progress import progress_bar
    from witnesslab.traces.trial.run.jobs import run_trial

    with prints_to_stderr(), progress_bar() as progress:
        run = run_trial(
            study,
            candidate,
            incumbent=incumbent,
            model=model.resolve(),
            cases=cases,
            corrections=corrections,
            rules=rules,
            checker=checker,
            per_unit=per_unit,
            split=split,
            held_out_only=held_out_only,
            context_characters=context_characters,
            offline=offline,
            replies=replies or (),
            finish=finish,
            again=again,
            extra_look=extra_look,
            options=calls.resolve(),
            progress=progress,
        )
    if json:
        print_json(run)
    else:
        from witnesslab.render.blocks import print_outline
        from witnesslab.traces.trial.run.view import run_outline

        print_outline(run_outline(run, str(study)))
    return _EXIT_STATUS.get(run.state, 0)
