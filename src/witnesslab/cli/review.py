"""`witnesslab review`: blind rating by people, and the calibration of checkers."""

import shlex
from pathlib import Path

from cyclopts import App

from witnesslab.api import review as api
from witnesslab.api.review_sources import rescoring_command
from witnesslab.cli.output import JsonFlag, print_result

app = App(name="review")

Words = tuple[str, ...]


@app.command(sort_key=1)
def export(
    source: Path,
    /,
    *,
    reviewers: Words,
    output: Path | None = None,
    kind: Words = (),
    sample: int | None = None,
    labels: Words = (),
    question: str | None = None,
    show: Words = (),
    mask: Words = (),
    guide: Path | None = None,
    spreadsheet: bool = False,
    json: JsonFlag = False,
) -> None:
    """Write one blind, offline page for each reviewer.

    Parameters
    ----------
    source
        A packet, trace store, citation check, frozen fact bank, review, or your own table of items.
    reviewers
        The reviewers' names.
    output
        For a file, the review's folder (default FILE.review). For a folder, where the pages go.
    kind
        Only items of these kinds.
    sample
        Only a random sample of this many items, the same for every reviewer.
    labels
        For a table: the labels to choose from.
    question
        For a table: what reviewers are asked.
    show
        For a table: the columns that reviewers see. Default: question, answer and the like.
    mask
        Further names to mask wherever they stand, now and on the review's later pages.
    guide
        A text file of instructions, shown beside the items, now and on the review's later pages.
    spreadsheet
        Also write the items as CSV, with an empty label column.
    """
    handout = api.export_review(
        source,
        reviewers,
        output=output,
        kinds=kind,
        sample=sample,
        labels=labels,
        question=question,
        show=show,
        mask=mask,
        guide=guide,
        spreadsheet=spreadsheet,
    )
    print_result(handout, json)


@app.command(name="import", sort_key=2)
def import_ratings(
    source: Path,
    /,
    *files: Path,
    reviewers: Words = (),
    adjudicators: Words = (),
    checkers: Words = (),
    labels: Words = (),
    show: Words = (),
    json: JsonFlag = False,
) -> None:
    """Add ratings from pages' downloads or spreadsheets, and report agreement.

    Parameters
    ----------
    source
        What was exported, or its review folder. A new folder starts a review from the spreadsheets.
    files
        Downloads from review pages, or spreadsheets.
    reviewers
        Columns of reviewers' labels, as COLUMN or NAME=COLUMN. Default: those named like rater1.
    adjudicators
        Columns of rulings, which settle disputes.
    checkers
        Columns of a model's or program's verdicts. They serve calibration, and settle nothing.
    labels
        For a new review: the allowed labels. Default: those that the spreadsheets use.
    show
        The columns that hold the text that was rated.
    """
    found = api.import_ratings(
        source,
        files,
        reviewers=reviewers,
        adjudicators=adjudicators,
        checkers=checkers,
        labels=labels,
        show=show,
    )
    command = rescoring_command(source)
    then = f"To use the settled labels:\n  witnesslab {shlex.join(command)}" if command else ""
    print_result(found, json, then)


@app.command(sort_key=3)
def status(source: Path, /, *, output: Path | None = None, json: JsonFlag = False) -> None:
    """Show progress, agreement, and each item's final label, ratings and notes.

    Parameters
    ----------
    source
        What was exported, or its review folder.
    output
        A CSV file to write, with a row for each item.
    """
    found = api.review_status(source, output=output)
    print_result(found, json, f"Wrote {output}" if output else "")


@app.command(sort_key=4)
def adjudicate(
    source: Path,
    /,
    *,
    adjudicator: str,
    guide: Path | None = None,
    spreadsheet: bool = False,
    json: JsonFlag = False,
) -> None:
    """Write a blind page of the disputed items. Importing its ratings settles them.

    Parameters
    ----------
    source
        What was exported, or its review folder.
    adjudicator
        The name of the person who rules.
    guide
        A text file of instructions. Default: the reviewers' guide.
    spreadsheet
        Also write the items as CSV, with an empty label column.
    """
    handout = api.export_disputes(source, adjudicator, guide=guide, spreadsheet=spreadsheet)
    print_result(handout, json)


@app.command(sort_key=5)
def calibrate(
    controls: Path,
    /,
    *,
    checker: str | None = None,
    evaluated: tuple[Path, ...] = (),
    kind: str | None = None,
    accept: Words = (),
    by: Words = (),
    output: Path | None = None,
    json: JsonFlag = False,
) -> None:
    """Measure a checker's false accepts and false rejects on reviewed items.

    Parameters
    ----------
    controls
        A review, or a folder that has one. Its settled items are the controls.
    checker
        Whose verdicts to measure, if the review holds several checkers'.
    evaluated
        What the checker is used on. Controls that overlap it are refused.
    kind
        The kind of item, if the checker rated several.
    accept
        The labels that accept an item. Default: an evident one, such as yes or supported.
    by
        Hidden fields to break the rates down by. Default: all that have few values.
    output
        A JSON file to save the calibration in.
    """
    calibration = api.calibrate_checker(
        controls,
        checker=checker,
        evaluated=evaluated,
        kind=kind,
        accept=accept,
        by=by,
        output=output,
    )
    print_result(calibration, json)
