"""What commands share: `--json` with its one document on stdout."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import Annotated, TextIO

from cyclopts import Parameter

from witnesslab.records.documents import pretty_json

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON document on stdout.")]

_KEPT_STDOUT: ContextVar[TextIO | None] = ContextVar("stdout kept for JSON", default=None)


def print_json(result: object) -> None:
    """As UTF-8 whatever the locale. A notebook's or redirected stdout takes only text."""
    out = _KEPT_STDOUT.get() or sys.stdout
    out.flush()
    if hasattr(out, "buffer"):
        out.buffer.write(pretty_json(result))
    else:
        out.write(pretty_json(result).decode())
    out.flush()


@contextmanager
def only_json_on_stdout() -> Iterator[None]:
    """Send to stderr whatever a model function, a plugin or a library prints."""
    kept = _KEPT_STDOUT.set(sys.stdout)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _KEPT_STDOUT.reset(kept)
