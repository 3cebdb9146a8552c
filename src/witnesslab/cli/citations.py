"""`witnesslab citations`: check the `[n]` citations in your own system's answers."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from witnesslab.api.citations import calibrate_support, check_citations, score_citations
from witnesslab.cli.flags import with_flags
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.cli.run_options import ModelFlags, RunFlags
from witnesslab.models.runner import Progress
from witnesslab.records.errors import InputError
from witnesslab.render.progress import progress_bar
from witnesslab.review.citations.controls import CALIBRATION_FILE
from witnesslab.review.citations.scores import CLAIMS_FILE, UNREVIEWED, CitationScores
from witnesslab.review.citations.support import SupportChecker, load_checker
from witnesslab.review.view import rating_progress

app = App(name="citations")

NliModel = Annotated[str | None, Parameter(help="For nli: another Hugging Face name, or a folder.")]


@app.command(sort_key=1)
@with_flags
def check(
    answers: Path,
    /,
    *,
    output: Path,
    count_from: Literal[0, 1] | None = None,
    checker: str | None = None,
    calibration: tuple[Path, ...] = (),
    nli_model: NliModel = None,
    model: ModelFlags,
    run: RunFlags,
    json: JsonFlag = False,
) -> None:
    """Split answers into claims, and check their references and quotations.

    Parameters
    ----------
    answers
        A table with the columns answer and sources, and optionally id and question.
    output
        The folder for the result. Using it again resumes, and keeps its review.
    count_from
        The number by which answers cite the first source in a list. Default: 1.
    checker
        Also have support rated by overlap, nli, model or a plugin.
    calibration
        The checker's results from `citations calibrate`. Default: those shipped for it.
    """
    if checker is None and (nli_model or model.resolve() or run):
        raise InputError("Options for a model belong to a checker. Add --checker.")
    with progress_bar("Claims") as calls:
        scores = check_citations(
            answers,
            output,
            checker=_checker(checker, nli_model, model, run, calls) if checker else None,
            calibrations=calibration,
            count_from=count_from,
            progress=rating_progress(),
        )
    _show(scores, output, json)


@app.command(sort_key=2)
def score(folder: Path, /, *, json: JsonFlag = False) -> None:
    """Score a check again, with the labels that reviewers have settled.

    Parameters
    ----------
    folder
        The output of `citations check`.
    """
    _show(score_citations(folder), folder, json)


@app.command(sort_key=3)
@with_flags
def calibrate(
    controls: Path,
    /,
    *,
    checker: str,
    output: Path,
    sample: int | None = None,
    by: tuple[str, ...] = (),
    nli_model: NliModel = None,
    model: ModelFlags,
    run: RunFlags,
    json: JsonFlag = False,
) -> None:
    """Measure a support checker's errors on claims that people have labelled.

    Parameters
    ----------
    controls
        A table of claim, evidence and label, Factcheck-Bench, ExpertQA, or a reviewed check.
    checker
        overlap, nli, model or a plugin.
    output
        The folder for the result. Using it again resumes.
    sample
        Only a random sample of this many claims, the same each time.
    by
        Other columns to break the rates down by. Default: all that have few values.
    """
    with progress_bar("Claims") as calls:
        rater = _checker(checker, nli_model, model, run, calls)
        calibration = calibrate_support(
            controls, output, checker=rater, sample=sample, by=by, progress=rating_progress()
        )
    print_result(calibration, json, f"Wrote {output / CALIBRATION_FILE}")


def _checker(
    name: str, nli_model: str | None, model: ModelFlags, run: RunFlags, progress: Progress
) -> SupportChecker:
    config = model.resolve()
    return load_checker(
        name,
        nli_model=nli_model,
        model=config,
        run_options=run,
        progress=progress if config else None,
    )


def _show(scores: CitationScores, folder: Path, json: bool) -> None:
    export = f"witnesslab review export {shlex.quote(str(folder))} --reviewers NAME..."
    rate = f"To have people rate support:\n  {export}" * (UNREVIEWED in scores.outcomes)
    print_result(scores, json, f"Wrote {folder / CLAIMS_FILE}", rate)
