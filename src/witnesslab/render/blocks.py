"""A document of plain blocks, worded once and shown as Markdown, HTML or terminal text."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from witnesslab.render.terminal import print_table, say
from witnesslab.render.text import markdown_table, markdown_text, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str
    notice: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    to_tick: bool = False


@dataclass(frozen=True)
class Command:
    text: str


@dataclass(frozen=True)
class Grid:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Sequence[int] = (0,)
    folded: str = ""  # a title under which a long table is tucked away; a terminal leaves it out


@dataclass(frozen=True)
class Chart:
    """Drawn only for a page or an image, since matplotlib is slow to start."""

    draw: Callable[[], "Figure"]
    caption: str


Block = Heading | Paragraph | Bullets | Command | Grid | Chart


@dataclass(frozen=True)
class Outline:
    title: str
    blocks: Sequence[Block]

    @property
    def charts(self) -> list[Chart]:
        return [block for block in self.blocks if isinstance(block, Chart)]


def outline_markdown(outline: Outline) -> str:
    parts = map(_markdown, [Heading(outline.title, 1), *outline.blocks])
    return "\n\n".join(filter(None, parts)) + "\n"


def outline_html(outline: Outline) -> str:
    from witnesslab.render.pages import render_page

    figures = {}
    if outline.charts:
        from witnesslab.render.charts import inline_svg

        figures = {chart.caption: inline_svg(chart.draw()) for chart in outline.charts}
    blocks = [(type(block).__name__, block) for block in outline.blocks]
    return render_page("outline.html", title=outline.title, blocks=blocks, figures=figures)


def print_outline(outline: Outline) -> None:
    say(outline.title, "bold")
    for block in outline.blocks:
        match block:
            case Heading(text):
                say(f"\n{text}", "bold")
            case Paragraph(text, notice):
                say(text, "yellow" if notice else "")
            case Command(text):
                say(f"  {text}")
            case Bullets(items):
                say("\n".join(f"- {item}" for item in items))
            case Grid(headers, rows, text_columns, ""):
                print_table(headers, rows, text_columns=text_columns)


def _markdown(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {markdown_text(text)}"
        case Paragraph(text, notice):
            return "> " * notice + markdown_text(text)
        case Bullets(items, to_tick):
            return "\n".join(f"- {'[ ] ' * to_tick}{markdown_text(item)}" for item in items)
        case Command(text):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}sh\n{printable(text)}\n{fence}"
        case Grid(headers, rows, _, title):
            return f"{markdown_text(title)}\n\n".lstrip() + markdown_table(headers, rows)
    return ""
