"""Terminal output in which users' and models' text is never read as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from witnesslab.render.text import printable

_WIDTH_WHEN_PIPED = 120


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, highlight=False, emoji=False, force_jupyter=False)
    if not made.is_terminal:
        made.width = max(made.width, _WIDTH_WHEN_PIPED)
    return made


def say(text: str = "", style: str = "") -> None:
    """Print a line that is not wrapped, so that paths and commands can be copied."""
    console().print(Text(printable(text), style), soft_wrap=True)


def warn(text: str) -> None:
    console(stderr=True).print(Text(printable(text), "yellow"), soft_wrap=True)


def print_table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    title: str | None = None,
    text_columns: Sequence[int] = (0,),
) -> None:
    """Print a table whose columns align right, apart from `text_columns`."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column, header in enumerate(headers):
        justify_left = column in text_columns
        table.add_column(
            Text(printable(header)), justify="left" if justify_left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    say()
    if title:
        say(title, "bold")
    console().print(table)
