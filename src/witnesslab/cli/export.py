"""`export`"""

from pathlib import Path

from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.honesty.profile.export import export_outcomes
from witnesslab.render.terminal import say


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
    if json:
        print_json(exported)
        return
    say(f"Wrote {exported.rows:,} rows of {len(exported.columns)} columns to {exported.output}")
    if exported.simulation:
        say(f'CONTROL: these are the outcomes of "{exported.simulation}", not a model.', "yellow")
