"""The argument parser for the table of commands."""

import math
import pkgutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from inspect import signature
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any

from cyclopts import App, CycloptsError, Parameter

from witnesslab.cli.commands import APPS, COMMANDS, GROUPS, SUMMARY
from witnesslab.cli.output import VERBOSE
from witnesslab.cli.scheduler_option import SHARDING, misplaced_scheduler, with_scheduler
from witnesslab.records.errors import InputError


def build_app(tokens: Sequence[str] | None = None) -> App:
    """The whole parser or, given a command line, one that imports only that command."""
    app = App(
        name="witnesslab",
        help=SUMMARY,
        help_format="plaintext",
        default_parameter=Parameter(
            negative=(), consume_multiple=True, show_default=_shown_default, validator=_finite
        ),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for name, summary in GROUPS.items():
        app.command(App(name=name, help=summary))
    for order, (words, function, summary) in enumerate(COMMANDS + APPS):
        group, _, name = words.rpartition(" ")
        parent = app[group] if group else app
        target = f"witnesslab.cli.{function}"
        if words in SHARDING and (tokens is None or _names(tokens, words)):
            command = with_scheduler(words, pkgutil.resolve_name(target))
            parent.command(command, name=name, help=summary, sort_key=order)
        else:
            parent.command(target, name=name, help=summary, sort_key=order)
    return app


def run_command(tokens: Sequence[str]) -> int:
    """Run a command. A command returns its exit status, or None for 0."""
    options = {token.partition("=")[0] for token in takewhile("--".__ne__, tokens)}
    if "--scheduler" in options and not any(_names(tokens, words) for words in SHARDING):
        raise misplaced_scheduler()
    verbose = VERBOSE.set("--verbose" in options)
    if VERBOSE.get():  # every command takes it, so none declares it
        tokens = [token for token in tokens if token != "--verbose"]
    try:
        with _failing_until_judged(tokens, options):
            return int(build_app(tokens)(tokens, exit_on_error=False, print_error=False) or 0)
    except CycloptsError as error:
        error.verbose = False
        raise InputError(f"{error} See --help.") from None
    finally:
        VERBOSE.reset(verbose)


def _failing_until_judged(tokens: Sequence[str], options: set[str]) -> AbstractContextManager[None]:
    """For every gate. It precedes parsing, so that a mistyped flag leaves no old pass either."""
    if options.isdisjoint(("--junit", "--summary")) or options & {"--dry-run", "--help", "-h"}:
        return nullcontext()
    named = (f"witnesslab.cli.{code}" for words, code, _ in COMMANDS if _names(tokens, words))
    if not any("junit" in signature(pkgutil.resolve_name(one)).parameters for one in named):
        return nullcontext()  # the file may have been meant as an input
    from witnesslab.render.junit import failing_until_judged

    words = [part for one in tokens for part in (one.split("=", 1) if one[:2] == "--" else [one])]
    paths = {flag: Path(path) for flag, path in pairwise(words) if path and path[0] != "-"}
    return failing_until_judged(paths.get("--junit"), paths.get("--summary"))


def _finite(kind: Any, value: Any) -> None:
    """Python reads nan and inf as numbers, and nan passes any check that says what is too much."""
    for each in value if isinstance(value, tuple | list) else (value,):
        if isinstance(each, float) and not math.isfinite(each):
            raise ValueError("It must be a finite number.")


def _shown_default(value: Any) -> Any:
    """None, which hides it, for a flag that is off or a list that is empty."""
    return None if value is False or value in (None, (), "") else str(value)


def _names(tokens: Sequence[str], words: str) -> bool:
    return list(tokens[: len(words.split())]) == words.split()
