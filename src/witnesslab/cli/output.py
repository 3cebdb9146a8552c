"""What commands share: `--json` with its one document on stdout."""

import sys
from typing import Annotated

from cyclopts import Parameter

from witnesslab.records.documents import pretty_json

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON document on stdout.")]


def print_json(result: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(pretty_json(result))
    sys.stdout.buffer.flush()
