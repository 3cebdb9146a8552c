"""The options with which every gate writes its result for continuous integration."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

JunitFile = Annotated[Path | None, Parameter(name="--junit", help="Write JUnit XML to this file.")]
SummaryFile = Annotated[
    Path | None, Parameter(name="--summary", help="Append a Markdown summary to this file.")
]
