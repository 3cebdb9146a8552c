"""A run's progress on stderr."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.text import Text

from witnesslab.models.runner import Progress, RunSummary
from witnesslab.render.runs import account
from witnesslab.render.terminal import console
from witnesslab.render.text import dollars, printable

_SECONDS_BETWEEN_LOG_LINES = 15


@contextmanager
def progress_bar(label: str = "Requests") -> Iterator[Progress]:
    """A bar on a terminal, or an occasional line in a log. Each notice is shown once."""
    from rich import progress as columns

    stderr, told, logged_at = console(stderr=True), set(), time.monotonic()
    bar = columns.Progress(
        columns.TextColumn("{task.description}", markup=False),
        columns.BarColumn(),
        columns.TextColumn("{task.fields[account]}", markup=False),
        columns.TimeRemainingColumn(),
        console=stderr,
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    )
    task = bar.add_task(printable(label), total=None, account="")

    def show(summary: RunSummary) -> None:
        nonlocal logged_at
        for notice in summary.notices:
            if notice not in told:
                told.add(notice)
                stderr.print(Text(printable(notice), "yellow"), soft_wrap=True)
        if stderr.is_terminal:
            bar.start()
            bar.update(task, total=summary.scheduled, completed=summary.replies)
            bar.update(task, account=_account(summary))
            bar.refresh()
        elif time.monotonic() - logged_at >= _SECONDS_BETWEEN_LOG_LINES:
            logged_at = time.monotonic()
            stderr.print(printable(f"{label}: {_account(summary)}"), soft_wrap=True)

    try:
        yield show
    finally:
        if stderr.is_terminal:
            bar.stop()


def _account(summary: RunSummary) -> str:
    return account(summary) + (f", {dollars(summary.cost)}" if summary.cost else "")
