"""`traces split`."""

from pathlib import Path
from typing import Annotated, Any

from msgspec.structs import asdict

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.traces.grouping.rule import GroupRule
from witnesslab.traces.study.options import SplitPolicy

# The shares are part of the assignment's digest, and this command writes them as percentages.
_SHARES = (60, 20, 20)


@with_flags
def split(
    store: Path,
    /,
    *,
    output: Path,
    given: Annotated[dict[str, Any], Flags(SplitPolicy, defaults={"shares": _SHARES})],
    exclude: Path | None = None,
    extend: Path | None = None,
    fresh_test: bool = False,
    json: JsonFlag = False,
) -> None:
    """Assign whole groups to development, calibration and test.

    Parameters
    ----------
    store
        The store to split.
    output
        A folder for the study.
    exclude
        Sessions to leave out: a table with the columns session and reason.
    extend
        Keep this earlier study's assignments and options, and place the store's newcomers.
    fresh_test
        With --extend, the newcomers that are linked to no earlier session become the whole test.
    """
    from witnesslab.traces.study.jobs import inherited_policy, split_store
    from witnesslab.traces.study.view import split_view

    if extend:
        earlier = inherited_policy(extend)
        if given["shares"] is _SHARES:
            del given["shares"]
        if rule := given.get("rule"):
            usual = asdict(GroupRule())
            typed = {name: value for name, value in asdict(rule).items() if value != usual[name]}
            given["rule"] = earlier.rule.changed(**typed)
        given = asdict(earlier) | given
    policy = SplitPolicy(**given)
    made = split_store(store, output, policy, exclude=exclude, extend=extend, fresh_test=fresh_test)
    print_result(made, json, view=split_view(made, str(output)))
