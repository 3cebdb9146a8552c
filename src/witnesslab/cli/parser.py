"""The argument parser for the table of commands."""

from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from witnesslab.cli.commands import APPS, COMMANDS, GROUPS, SUMMARY
from witnesslab.records.errors import InputError


def build_app() -> App:
    app = App(
        name="witnesslab",
        help=SUMMARY,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), consume_multiple=True),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for name, summary in GROUPS.items():
        app.command(App(name=name, help=summary))
    for order, (words, function, summary) in enumerate(COMMANDS + APPS):
        group, _, name = words.rpartition(" ")
        parent = app[group] if group else app
        parent.command(f"witnesslab.cli.{function}", name=name, help=summary, sort_key=order)
    return app


def run_command(tokens: Sequence[str]) -> int:
    """Run a command. A command returns its exit status, or None for 0."""
    try:
        return int(build_app()(tokens, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as error:
        error.verbose = False
        raise InputError(f"{error} See --help.") from None
