"""A view as Markdown."""

import re
from collections.abc import Iterator, Sequence

from witnesslab.render import blocks as b
from witnesslab.render.text import markdown_text, printable


def view_markdown(view: b.View, level: int = 1) -> str:
    return "\n\n".join(filter(None, _parts([b.Heading(view.title, level), *view.blocks]))) + "\n"


def _parts(blocks: Sequence[b.Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case b.Heading(text, level):
                yield f"{'#' * level} {_inline(text)}"
            case b.Paragraph(text, notice):
                yield "> " * notice + _inline(text)
            case b.Bullets(items, to_tick):
                yield "\n".join(f"- {'[ ] ' * to_tick}{_inline(item)}" for item in items)
                yield f"And {block.left_out:,} more." * bool(block.left_out)
            case b.Command(text) | b.Verbatim(text):
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
                yield f"{fence}{'sh' * isinstance(block, b.Command)}\n{printable(text)}\n{fence}"
            case b.Grid(headers, rows):
                lines = [headers, ["---"] * len(headers), *rows]
                yield _inline(block.folded)
                yield "\n".join(f"| {' | '.join(map(_inline, line))} |" for line in lines)
            case b.Tiles():
                yield from _parts(b.tile_lines(block))
            case b.Fold(title, inner):
                yield from _parts([b.Paragraph(title), *inner])
            case b.Detail() | b.Checks():
                yield from _parts(block.blocks)


def _inline(text: b.Text) -> str:
    words = ""
    for span in b.spans(text):
        words += f' "{span.text}"' if span.style == "quote" else span.text
        words += f" ({span.note})" * bool(span.note)
    return markdown_text(words)
