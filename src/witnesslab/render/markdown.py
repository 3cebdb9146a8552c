"""A view as Markdown."""

import re
from collections.abc import Iterator, Sequence

from witnesslab.render import blocks as b
from witnesslab.render.text import counted, markdown_text, printable
from witnesslab.render.transcript import Transcript, parts_of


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
                yield _fenced(text, "sh" * isinstance(block, b.Command))
            case Transcript():
                yield from _turns(block)
            case b.Grid(headers, rows):
                lines = [headers, ["---"] * len(headers), *rows]
                yield _inline(block.folded)
                yield "\n".join(f"| {' | '.join(map(_inline, line))} |" for line in lines)
            case b.Fold(title, inner):
                yield from _parts([b.Paragraph(title), *inner])
            case b.Detail() | b.Checks() | b.Summary() | b.Columns():
                yield from _parts(block.blocks)


def _turns(transcript: Transcript) -> Iterator[str]:
    for turn in transcript.turns:
        marks = "".join(f" ({markdown_text(mark.text)})" for mark in turn.marks)
        yield f"**{markdown_text(turn.who)}**{marks}"
        for part in parts_of(turn, transcript.unfolded):
            yield f"*{markdown_text(part.title)}*" * bool(part.title)
            if part.folded:
                summary = f"<details><summary>{counted(len(part.text), 'character')}</summary>"
                yield from (summary, _fenced(part.text), "</details>")
            elif part.text:
                yield _fenced(part.text)


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{printable(text)}\n{fence}"


def _inline(text: b.Text) -> str:
    words = ""
    for span in b.spans(text):
        words += f' "{span.text}"' if span.style == "quote" else span.text
        words += f" ({span.note})" * bool(span.note)
    return markdown_text(words)
