"""`traces split`."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.cli.traces.group_options import NO_GROUP_FLAGS, GroupFlags


def split(
    store: Path,
    /,
    *,
    output: Path,
    shares: tuple[float, float, float] = (60, 20, 20),
    hold_out: Literal["group", "workflow", "repository", "harness"] | None = None,
    seed: int = 0,
    links: GroupFlags = NO_GROUP_FLAGS,
    test_repositories: tuple[str, ...] | None = None,
    test_harnesses: tuple[str, ...] | None = None,
    test_from: datetime | None = None,
    exclude: Path | None = None,
    json: JsonFlag = False,
) -> None:
    """Assign whole groups to development, calibration and test.

    Parameters
    ----------
    store
        The store to split.
    output
        A folder for the study.
    shares
        The shares of development, calibration and test.
    hold_out
        What is assigned whole. Unless given: workflows if there are enough, or else groups.
    seed
        Another number gives another split.
    test_repositories
        Keep these repositories as a test of their own.
    test_harnesses
        Keep these harnesses as a test of their own.
    test_from
        Keep the sessions from this time on as a test of their own, such as 2025-06-01 (UTC).
    exclude
        Sessions to leave out: a table with the columns session and reason.
    """
    from witnesslab.traces import GroupRule, SplitPolicy
    from witnesslab.traces.study.jobs import split_store

    policy = SplitPolicy(
        shares=shares,
        hold_out=hold_out,
        seed=seed,
        rule=links.over(GroupRule()),
        test_repositories=test_repositories or (),
        test_harnesses=test_harnesses or (),
        test_from=test_from,
    )
    made = split_store(store, output, policy, exclude=exclude)
    if json:
        print_json(made)
    else:
        from witnesslab.traces.study.view import print_split

        print_split(made, output)
