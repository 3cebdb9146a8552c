"""How `plan`, `compare` and `power` hand over their result."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from witnesslab.api.results import Result, outline_of, save_result
from witnesslab.cli.output import print_json
from witnesslab.render.terminal import print_view, say

OutputFiles = Annotated[
    tuple[Path, ...],
    Parameter(help="Files to write: .html, .md or .json, or the chart as .svg or .png."),
]


def hand_over(result: Result, output: tuple[Path, ...], json: bool) -> None:
    save_result(result, *output)
    if json:
        return print_json(result)
    print_view(outline_of(result))
    for path in output:
        say(f"Wrote {path}")
    return None
