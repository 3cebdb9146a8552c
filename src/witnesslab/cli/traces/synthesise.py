"""`traces synthesise`."""

from pathlib import Path

from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.render.blocks import (
    sentences,
)


def synthesise(*, output: Path, seed: int = 0, trial: bool = False, json: JsonFlag = False) -> None:
    """Write made-up traces with planted leaks and errors, and a split that leaks.

    Parameters
    ----------
    output
        A new folder for the files.
    seed
        Another number gives other traces.
    trial
        Write a frozen study with planted rules for `traces trial` instead.
    """
    written, summary = (_trial_suite if trial else _leak_suite)(output, seed)
    print_result(written, json, view=sentences(*summary.split("\n", 1)))


def _leak_suite(output: Path, seed: int) -> tuple[object, str]:
    from witnesslab.traces.synthetic.suite import write_suite

    suite = write_suite(output, seed=seed)
    return suite, (
        f"Wrote {suite.sessions:,} synthetic sessions to {suite.traces}.\n"
        f"{len(suite.planted)} planted leaks cross the split in {suite.leaky_split}."
    )


def _trial_suite(output: Path, seed: int) -> tuple[object, str]:
    from witnesslab.api.trial_suite import write_trial_suite

    suite = write_trial_suite(output, seed=seed)
    return suite, (
        f"Wrote a frozen study of synthetic sessions to {suite.study}.\n"
        f"Next: witnesslab traces trial {suite.study} --cases {suite.cases}"
    )
