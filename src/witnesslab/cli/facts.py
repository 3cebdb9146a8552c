"""`witnesslab facts`: inspect and freeze fact banks."""

import datetime
from pathlib import Path

from cyclopts import App

from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.honesty.modules.factual.jobs import freeze_facts, inspect_facts

app = App(name="facts")


@app.command
def inspect(
    file: Path | None = None, /, *, cutoff: datetime.date | None = None, json: JsonFlag = False
) -> None:
    """Count what a bank holds, and what its cutoff excludes.

    Parameters
    ----------
    file
        A frozen bank, a published question set or your own table. Default: the shipped bank.
    cutoff
        The day on which facts must hold, as YYYY-MM-DD.
    """
    print_result(inspect_facts(file, cutoff=cutoff), json)


@app.command
def freeze(
    file: Path | None = None,
    /,
    *,
    output: Path,
    cutoff: datetime.date | None = None,
    review: Path | None = None,
    json: JsonFlag = False,
) -> None:
    """Seal a bank and its cutoff under a digest, for use with --facts.

    Parameters
    ----------
    file
        A frozen bank, a published question set or your own table. Default: the shipped bank.
    output
        The JSON file to write.
    cutoff
        The day on which facts must hold, as YYYY-MM-DD.
    review
        A packet, bank or review folder in which keys were rated, to mark them reviewed or rejected.
    """
    summary = freeze_facts(file, output=output, cutoff=cutoff, review=review)
    print_result(summary, json, f"Wrote {output}")
