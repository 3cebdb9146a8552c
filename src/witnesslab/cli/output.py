"""What commands share: `--json` with its one document on stdout."""

import sys
from typing import Annotated

from cyclopts import Parameter

from witnesslab.records.documents import pretty_json

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON document on stdout.")]


def print_json(result: object) -> None:
    """As UTF-8 whatever the locale. A notebook's or redirected stdout takes only text."""
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(pretty_json(result))
    else:
        sys.stdout.write(pretty_json(result).decode())
    sys.stdout.flush()
