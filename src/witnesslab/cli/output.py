"""What commands share: `--json` with its one document on stdout, and the files for CI."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from witnesslab.records.documents import pretty_json

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON document on stdout.")]
JunitFlag = Annotated[Path | None, Parameter(name="--junit", help="Write the checks as JUnit XML.")]
SummaryFlag = Annotated[
    Path | None, Parameter(name="--summary", help="Append a Markdown summary of the checks.")
]


def print_json(result: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(pretty_json(result))
    sys.stdout.buffer.flush()
