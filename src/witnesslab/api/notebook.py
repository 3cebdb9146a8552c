"""Has IPython show results as their reports. Nothing is imported until one is shown."""

from typing import Any

from witnesslab.api.results import VIEWS, view_of


def register_displays() -> None:
    """Register with the running IPython shell, if any. Importing witnesslab does this."""
    from IPython import get_ipython

    if (shell := get_ipython()) is None:
        return
    formatters = shell.display_formatter.formatters
    for kind in VIEWS:
        module, name = f"witnesslab.{kind}".split(":")
        formatters["text/html"].for_type_by_name(module, name, _html)
        formatters["text/plain"].for_type_by_name(module, name, _text)


def _html(result: object) -> str:
    from witnesslab.render.html import framed_html

    return framed_html(view_of(result))


def _text(result: object, printer: Any, cycle: bool) -> None:
    from witnesslab.render.terminal import view_text

    printer.text(view_text(view_of(result)))
