"""A view in the terminal, where users' and models' text is never read as markup."""

import io
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from witnesslab.render import blocks as b
from witnesslab.render.text import ARROWS, printable
from witnesslab.render.transcript import Transcript, parts_of

_WIDTH_WHEN_PIPED = 120
_QUOTED = 160  # characters
_STYLES = {"strong": "bold", "good": "green", "warn": "yellow", "bad": "red"}
_IN_ASCII = str.maketrans(
    {arrow: f"({word})" for word, arrow in ARROWS.items()}
    | {"→": "->", "…": "...", "│": "|", "“": '"', "”": '"', "\u00a0": " ", "\u2002": " "}
)
_LITERAL: dict[str, Any] = dict.fromkeys(("markup", "highlight", "emoji", "force_jupyter"), False)
_ROLES = {"system": "dim", "user": "cyan", "assistant": "magenta", "tool": "blue"}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which reads as a failed gate. The caller decides instead."""
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    made = _Console(stderr=stderr, **_LITERAL)
    if not made.is_terminal:
        made.width = max(made.width, _WIDTH_WHEN_PIPED)
    return made


def say(text: str = "", style: str = "") -> None:
    """Print a line that is not wrapped, so that paths and commands can be copied."""
    console().print(Text(printable(text), style), soft_wrap=True)


def warn(text: str) -> None:
    console(stderr=True).print(Text(printable(text), "yellow"), soft_wrap=True)


def print_view(view: b.View, *, verbose: bool = False) -> None:
    _write(console(), view, verbose)


def view_text(view: b.View) -> str:
    """What a command prints into a pipe."""
    text = io.StringIO()
    _write(_Console(file=text, width=_WIDTH_WHEN_PIPED, color_system=None, **_LITERAL), view, False)
    return text.getvalue().rstrip()


def _write(out: Console, view: b.View, verbose: bool) -> None:
    after_table = False
    out.print(_line(b.Span(view.title, "strong")), soft_wrap=True)
    for block in _gist(view.blocks, verbose):
        if after_table or isinstance(block, b.Heading | b.Grid):
            out.print()
        after_table = isinstance(block, b.Grid | b.Summary)
        for part in _parts(block):
            out.print(part, soft_wrap=isinstance(part, Text))


def _gist(blocks: Sequence[b.Block], verbose: bool) -> Iterator[b.Block]:
    for block in blocks:
        match block:
            case b.Checks() | b.Columns():
                yield from _gist(block.blocks, verbose)
            case b.Detail(inner) if verbose:
                yield from _gist(inner, verbose)
            case b.Fold(title, inner) if verbose:
                yield b.Heading(b.plain(title))
                yield from _gist(inner, verbose)
            case b.Grid() if verbose:
                yield from [b.Heading(block.folded)] * bool(block.folded)
                yield replace(block, most=None, detail_columns=())
            case b.Bullets() if verbose:
                yield replace(block, most=None)
            case b.Fold() | b.Detail() | b.Chart() | b.Explorer():
                pass
            case b.Grid() if block.folded:
                pass
            case _:
                yield block


def _parts(block: b.Block) -> Iterator[Text | Table]:
    match block:
        case b.Summary():
            yield from (_line(each.text) for each in block.blocks)
        case b.Heading(text):
            yield _line(b.Span(text, "strong"))
        case b.Paragraph(text, notice):
            yield _line(text, "yellow" * notice)
        case b.Command(text) | b.Verbatim(text):
            yield _line(f"  {text}")
        case b.Bullets(items):
            shown = items[: block.most]
            yield from (_line(("- ", *b.spans(item))) for item in shown)
            if more := len(items) - len(shown) + block.left_out:
                yield Text(f"  and {more:,} more; --json lists them all")
        case Transcript():
            yield from _turns(block)
        case b.Grid(_, rows):
            yield _table(block)
            if more := len(rows) - len(rows[: block.most]):
                yield Text(f"and {more:,} more; --json lists them all")


def _turns(transcript: Transcript) -> Iterator[Text]:
    """Every line of a conversation stands behind a bar, so that none can pose as a heading."""
    for turn in transcript.turns:
        colour = _ROLES[turn.role]
        lines = Text("\n").append(_one_line(turn.who), f"bold {colour}")
        for mark in turn.marks:
            lines.append(f"  [{_one_line(mark.text)}]", _STYLES.get(mark.style, "dim"))
        for part in parts_of(turn, transcript.unfolded):
            if part.title:
                lines.append(f"\n  {_one_line(part.title)}", "bold")
            text = part.glimpse if part.folded else part.text
            for line in printable(text.replace("\r\n", "\n")).splitlines():
                lines.append(_typeable("\n  │ "), colour).append(
                    _typeable(line), "dim" * part.folded
                )
        yield lines


def _one_line(text: str) -> str:
    return " ".join(printable(text).splitlines())


def _line(text: b.Text, style: str = "") -> Text:
    line = Text(style=style)
    for span in b.spans(text):
        words = span.text
        if span.style == "quote":
            words = f"\n    > {' '.join(words.split())[:_QUOTED]}"
        line.append(printable(_typeable(words)), _STYLES.get(span.style))
    return line


def _typeable(text: str) -> str:
    """Our own signs are spelled out for a terminal that lacks them."""
    is_unicode = (sys.stdout.encoding or "utf").lower().startswith("utf")
    return text if is_unicode else text.translate(_IN_ASCII)


def _table(grid: b.Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    columns = [at for at in range(len(grid.headers)) if at not in grid.detail_columns]
    for at in columns:
        left = at in grid.text_columns
        table.add_column(
            _line(grid.headers[at]), justify="left" if left else "right", overflow="fold"
        )
    for row in grid.rows[: grid.most]:
        table.add_row(*(_line(row[at]) for at in columns if at < len(row)))
    return table
