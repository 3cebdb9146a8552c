"""A view as one offline page. `Markup.format` escapes every value that is put into it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import assert_never
from urllib.parse import quote

from markupsafe import Markup, escape

from witnesslab.records.files import write_atomic
from witnesslab.render import blocks as b
from witnesslab.render.charts import inline_svg
from witnesslab.render.pages import render_page, script_data
from witnesslab.render.transcript import Transcript, TranscriptTurn, parts_of

_TAGS = {"strong": "b", "code": "code", "quote": "q"}
_SECTIONS_FOR_CONTENTS = 5
_LONG_CELL = 28  # characters, past which a cell of figures may wrap

_FRAME = Markup(
    '<iframe title="witnesslab result" sandbox="allow-scripts" srcdoc="{}"'
    ' style="width: 100%; height: 640px; border: 1px solid #dde2e8; resize: vertical"></iframe>'
)
_SEARCH = Markup('<input type="search" placeholder="Filter" aria-label="Filter the list">')
_EXPLORER = Markup(
    '<form id="filters"><label>Case or family id<input id="search" type="search" size="16"></label>'
    '</form><p><span id="matches" role="status"></span> <button id="previous" type="button">'
    'Previous</button> <button id="next" type="button">Next</button></p>'
    '<div class="explorer"><div id="list"></div><div id="detail"></div></div>'
    '<script type="application/json" id="index">{}</script>{}'
)


def view_html(view: b.View) -> str:
    scripts = ("explorer.js",) * bool(view.every(b.Explorer))
    scripts += ("search.js",) * any(each.searchable for each in view.every(b.Bullets))
    sections = [each.text for each in view.every(b.Heading) if each.level == 2]
    content = _Page(sections).blocks(view.blocks)
    return render_page("view.html", scripts=scripts, title=view.title, content=content)


def framed_html(view: b.View) -> str:
    """The page in a frame, which keeps its styles and security policy apart from a notebook's."""
    # Without a base, a link to a heading would load the notebook into the frame.
    page = view_html(view).replace("<head>", '<head><base href="about:srcdoc">', 1)
    return str(_FRAME.format(page))


def write_page(path: Path, view: b.View) -> None:
    write_atomic(path, view_html(view), private=view.private)


def transcript_html(transcript: Transcript) -> Markup:
    turns = (_turn(turn, transcript) for turn in transcript.turns)
    return _tag("div", Markup("\n").join(turns), "transcript")


class _Page:
    def __init__(self, sections: Sequence[str]) -> None:
        self.sections = sections
        self.contents_due = len(sections) >= _SECTIONS_FOR_CONTENTS

    def blocks(self, blocks: Sequence[b.Block]) -> Markup:
        return Markup("\n").join(map(self.block, blocks))

    def block(self, block: b.Block) -> Markup:
        match block:
            case b.Heading():
                html = self.heading(block)
            case b.Paragraph(text, notice):
                html = _tag("p", _inline(text), "notice" * notice)
            case b.Bullets():
                html = _bullets(block)
            case b.Command(text) | b.Verbatim(text):
                html = _tag("pre", text)
            case b.Grid():
                html = _fold(block.folded, _grid(block)) if block.folded else _grid(block)
            case b.Chart(draw, caption):
                below = _tag("figcaption", caption) if caption else ""
                html = _tag("figure", Markup(inline_svg(draw())) + below)
            case b.Tiles(tiles):
                html = _tag("div", _joined(map(self.tile, tiles)), "tiles")
            case b.Explorer(listing, chunks):
                chunk = Markup(
                    '\n<script type="application/octet-stream" class="chunk">{}</script>'
                )
                html = _EXPLORER.format(script_data(listing), _joined(map(chunk.format, chunks)))
            case Transcript():
                html = transcript_html(block)
            case b.Fold(title, inner, opened):
                html = _fold(title, self.blocks(inner), opened)
            case b.Detail() | b.Checks():
                html = self.blocks(block.blocks)
            case _:
                assert_never(block)
        return html

    def heading(self, heading: b.Heading) -> Markup:
        if heading.level != 2:
            return _tag(f"h{heading.level}", heading.text)
        contents = Markup(" · ").join(map(self.link, self.sections)) if self.contents_due else ""
        self.contents_due = False
        html = Markup('<h2 id="{}">{}</h2>').format(_anchor(heading.text), heading.text)
        return _tag("nav", contents) + html if contents else html

    def link(self, section: str) -> Markup:
        if section not in self.sections:
            return escape(section)
        return Markup('<a href="#{}">{}</a>').format(_anchor(section), section)

    def tile(self, tile: b.Tile) -> Markup:
        lines = [
            _tag("p", (number and _tag("strong", number)) + _tag("span", _inline(meaning)))
            for number, meaning in tile.figures
        ]
        return _tag("div", _tag("div", self.link(tile.title)) + _joined(lines), "tile")


def _anchor(section: str) -> str:
    return re.sub(r"\W+", "_", section.lower())


def _tag(name: str, content: str, classes: str = "") -> Markup:
    """`name` and `classes` are this module's own words, so only the content needs escaping."""
    opening = f'{name} class="{classes}"' if classes else name
    return Markup(f"<{opening}>{escape(content)}</{name}>")


def _joined(parts: Iterable[str]) -> Markup:
    return Markup().join(parts)


def _inline(text: b.Text) -> Markup:
    return escape(text) if isinstance(text, str) else _joined(map(_span, b.spans(text)))


def _span(span: b.Span) -> Markup:
    html = escape(span.text)
    if span.style:
        html = (
            _tag(_TAGS[span.style], html) if span.style in _TAGS else _tag("span", html, span.style)
        )
    if span.link:  # quoting leaves no colon, so it can only be a path
        html = Markup('<a href="./{}">{}</a>').format(quote(span.link), html)
    if span.bar is not None:
        html = (
            Markup('<span class="bar"><i style="width: {:.0%}"></i></span>').format(span.bar) + html
        )
    return html + _tag("small", span.note) if span.note else html


def _fold(title: b.Text, content: Markup, opened: bool = False) -> Markup:
    template = Markup("<details{}><summary>{}</summary>{}</details>")
    return template.format(" open" * opened, _inline(title), content)


def _turn(turn: TranscriptTurn, transcript: Transcript) -> Markup:
    marks = _joined(_tag("span", mark.text, mark.style) for mark in turn.marks)
    html = _tag("div", _tag("b", turn.who) + marks, "who")
    for part in parts_of(turn, transcript.unfolded):
        html += _tag("div", part.title, "title") if part.title else ""
        # A browser drops the line break that opens a `pre`.
        tag, text = (
            ("pre", f"\n{part.text}") if part.kind in ("call", "result") else ("div", part.text)
        )
        body = _tag(tag, text, part.kind) if part.text else Markup()
        html += _fold(part.glimpse, body) if part.folded else body
    linked = transcript.anchor and turn.number is not None
    name = Markup(' id="{}-{}"').format(transcript.anchor, turn.number) if linked else ""
    return Markup('<div class="turn {}"{}>{}</div>').format(turn.role, name, html)


def _bullets(block: b.Bullets) -> Markup:
    items = _joined(_tag("li", _inline(item)) for item in block.items)
    html = _tag("ul", items, "ticks" * block.to_tick)
    if block.left_out:
        shown = f"The first {len(block.items):,} of {len(block.items) + block.left_out:,}."
        html = _tag("p", f"{shown} --json lists them all.", "muted") + html
    return _tag("div", _SEARCH + html, "searchable") if block.searchable else html


def _grid(grid: b.Grid) -> Markup:
    def cell(tag: str, column: int, text: b.Text) -> Markup:
        if column in grid.text_columns:
            return _tag(tag, _inline(text))
        long = isinstance(text, str) and len(text) > _LONG_CELL
        return _tag(tag, _inline(text), "number long" if long else "number")

    def row(tag: str, cells: Sequence[b.Text], marked: bool = False) -> Markup:
        html = _joined(cell(tag, column, text) for column, text in enumerate(cells))
        return _tag("tr", html, "marked" * marked)

    rows = [row("td", cells, place in grid.marked) for place, cells in enumerate(grid.rows)]
    table = _tag("table", Markup("\n").join([row("th", grid.headers), *rows]))
    return _tag("div", table, "scroll")
