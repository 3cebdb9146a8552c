"""What commands share: showing a result as its view, or with `--json` as one document."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar
from typing import Annotated, TextIO

from cyclopts import Parameter

from witnesslab.api.results import view_of
from witnesslab.records.documents import pretty_json
from witnesslab.render.blocks import Paragraph, View

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print one JSON document on stdout.")]

VERBOSE: ContextVar[bool] = ContextVar("print folded detail too", default=False)
_KEPT_STDOUT: ContextVar[TextIO | None] = ContextVar("stdout kept for JSON", default=None)


def print_result(result: object, json: bool, *then: str, view: View | None = None) -> None:
    """Print a result's view, by default that of its kind, and `then` where to go from here."""
    if json:
        return print_json(result)
    from witnesslab.render.terminal import print_view

    view = view or view_of(result)
    whole = View(view.title, [*view.blocks, *map(Paragraph, filter(None, then))])
    return print_view(whole, verbose=VERBOSE.get())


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
