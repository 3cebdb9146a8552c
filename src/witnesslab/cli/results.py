"""How `plan`, `compare` and `power` hand over their result."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from witnesslab.api.results import save_result, view_of
from witnesslab.cli.output import print_result
from witnesslab.render.blocks import View

OutputFiles = Annotated[
    tuple[Path, ...],
    Parameter(help="Files to write: .html, .md or .json, or the chart as .svg or .png."),
]


def hand_over(
    result: object,
    output: tuple[Path, ...],
    json: bool,
    *then: str,
    page: View | None = None,
    shareable: bool = False,
) -> None:
    save_result(result, *output, page=page, shareable=shareable)
    written = (f"Wrote {path}" for path in output)
    print_result(result, json, *then, *written, view=view_of(result, shareable=shareable))
