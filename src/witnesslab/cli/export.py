"""`export`"""

from pathlib import Path

from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.honesty.profile.export import export_outcomes
from witnesslab.render.blocks import (
    Span,
    sentences,
)


def export(packet: Path, /, *, output: Path, json: JsonFlag = False) -> None:
    """Write a packet's outcomes as a table, with a row for each case and repeat.

    Parameters
    ----------
    packet
        The packet's folder.
    output
        The file to write, ending in .csv or .parquet.
    """
    exported = export_outcomes(packet, output)
    wrote = f"Wrote {exported.rows:,} rows of {len(exported.columns)} columns to {exported.output}"
    control = Span(
        f'CONTROL: these are the outcomes of "{exported.simulation}", not a model.', "warn"
    )
    print_result(exported, json, view=sentences(wrote, control if exported.simulation else ""))
