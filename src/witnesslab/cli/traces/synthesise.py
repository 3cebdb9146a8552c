"""`traces synthesise`."""

from pathlib import Path

from witnesslab.cli.output import JsonFlag, print_json


def synthesise(*, output: Path, seed: int = 0, json: JsonFlag = False) -> None:
    """Write made-up traces with planted leaks and errors, and a split that leaks.

    Parameters
    ----------
    output
        A new folder for the files.
    seed
        Another number gives other traces.
    """
    from witnesslab.api.conformance import write_suite
    from witnesslab.report.terminal import say

    suite = write_suite(output, seed=seed)
    if json:
        print_json(suite)
    else:
        say(f"Wrote {suite.sessions:,} synthetic sessions to {suite.traces}.")
        say(f"{len(suite.planted)} planted leaks cross the split in {suite.leaky_split}.")
