"""A view as one offline page. Every value that is put into it is escaped."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape as escaped
from pathlib import Path
from typing import assert_never
from urllib.parse import quote, urlencode

from markupsafe import Markup, escape

from witnesslab.records.files import write_atomic
from witnesslab.render import blocks as b
from witnesslab.render.charts import inline_svg
from witnesslab.render.html_intervals import interval_html, intervals_html
from witnesslab.render.pages import render_page
from witnesslab.render.transcript import Transcript, TranscriptTurn, parts_of

_TAGS = {"strong": "b", "code": "code", "quote": "q"}
_SECTIONS_FOR_CONTENTS = 4
_LONG_CELL = 20  # characters, past which a cell of figures may wrap
_LONG_NAME = 24
_BOUNDED = re.compile(r"([^\s<]+) (\([^<]+ to [^<]+\))")  # a figure, and its interval
_SHARED_TEXT = 200  # characters, past which a case's text is stored apart from its markup
# The most columns that fit a phone, and a sheet of paper. Past them, each row is set out as a card.
_COLUMNS_ON_A_PHONE, _COLUMNS_ON_PAPER = 3, 9

_FRAME = Markup(
    '<iframe title="witnesslab result" sandbox="allow-scripts" srcdoc="{}"'
    ' style="width: 100%; height: 640px; border: 1px solid #dde2e8; resize: vertical"></iframe>'
)


def view_html(view: b.View) -> str:
    explorers = view.every(b.Explorer)
    sections = [each.text for each in view.every(b.Heading) if each.level == 2]
    return render_page(
        "view.html",
        scripts=("view.js", "explorer.js")[: 1 + bool(explorers)],
        title=view.title,
        content=_Page(sections, explorable=bool(explorers)).blocks(view.blocks),
        packed=[Markup(data) for each in explorers for data in (each.index, *each.chunks)],
    )


def framed_html(view: b.View) -> str:
    """The page in a frame, which keeps its styles and security policy apart from a notebook's."""
    # Without a base, a link to a heading would load the notebook into the frame.
    page = view_html(view).replace("<head>", '<head><base href="about:srcdoc">', 1)
    return str(_FRAME.format(page))


def write_page(path: Path, view: b.View) -> None:
    write_atomic(path, view_html(view), private=view.private)


def transcript_html(transcript: Transcript) -> Markup:
    return _Page().transcript(transcript)


def case_html(blocks: Sequence[b.Block], slots: int) -> list[str]:
    """A case's markup, then its long texts, which fill the slots after the first `slots`."""
    page = _Page(explorable=True, slots=slots)
    return [str(page.blocks(blocks)), *page.texts]


class _Page:
    def __init__(
        self, sections: Sequence[str] = (), *, explorable: bool = False, slots: int | None = None
    ) -> None:
        self.sections, self.explorable, self.slots = list(sections), explorable, slots
        self.contents_due = len(sections) >= _SECTIONS_FOR_CONTENTS
        self.texts: list[str] = []
        # The levels asked of the headings that enclose this place. A case stands under an h3.
        self.outline = [1] if slots is None else [0, 0, 0]

    def blocks(self, blocks: Sequence[b.Block]) -> Markup:
        return Markup("\n").join(map(self.block, blocks))

    def block(self, block: b.Block) -> Markup:  # noqa: C901  (one short case for each kind)
        match block:
            case b.Summary():
                html = _tag("div", self.blocks(block.blocks), "summary")
            case b.Heading():
                html = self.heading(block)
            case b.Paragraph(text, notice):
                html = _tag("p", self.inline(text), "notice" * notice)
            case b.Bullets():
                html = self.bullets(block)
            case b.Verbatim(text, True):
                html = _tag("div", self.text(text), "fields")
            case b.Command(text) | b.Verbatim(text):
                html = _tag("pre", self.text(text))
            case b.Grid():
                html = _fold(block.folded, self.grid(block)) if block.folded else self.grid(block)
            case b.Chart():
                html = _figure(block) if block.on_page else Markup()
            case b.Columns(columns):
                parts = (
                    _tag("div", _tag("p", self.inline(title), "label") + self.blocks(inner))
                    for title, inner in columns
                )
                html = _tag("div", _joined(parts), "columns")
            case b.Explorer():
                html = Markup('<div id="explorer"><noscript>It needs JavaScript.</noscript></div>')
            case Transcript():
                html = self.transcript(block)
            case b.Fold(title, inner, opened):
                html = _fold(self.inline(title), self.blocks(inner), opened)
            case b.Detail() | b.Checks():
                html = self.blocks(block.blocks)
            case _:
                assert_never(block)
        return html

    def heading(self, heading: b.Heading) -> Markup:
        """No level is skipped, since a screen reader's outline is made from them."""
        self.outline = [*(level for level in self.outline if level < heading.level), heading.level]
        link = Markup('<a href="#{}">{}</a>')
        links = [link.format(_anchor(each), each) for each in self.sections * self.contents_due]
        self.contents_due = False
        html = _tag(f"h{len(self.outline)}", heading.text)
        if heading.level == 2 and self.slots is None:
            html = Markup('<h2 id="{}">{}</h2>').format(_anchor(heading.text), heading.text)
        return _tag("nav", Markup(" ").join(links)) + html if links else html

    def text(self, text: str) -> Markup:
        if self.slots is None or not (isinstance(text, b.Slot) or len(text) > _SHARED_TEXT):
            return escape(text)
        if not isinstance(text, b.Slot):
            self.texts.append(text)
            text = str(self.slots + len(self.texts) - 1)
        return Markup('<span data-slot="{}"></span>').format(text)

    def inline(self, text: b.Text) -> Markup:
        return self.text(text) if isinstance(text, str) else _joined(map(self.span, b.spans(text)))

    def span(self, span: b.Span) -> Markup:
        if span.off_page and self.explorable:
            return Markup()
        html = self.text(span.text)
        if span.style in _TAGS:
            html = _tag(_TAGS[span.style], html)
        elif span.style:
            html = _tag("span", html, span.style)
        if span.link:  # quoting leaves no colon, so it can only be a path
            html = Markup('<a href="./{}">{}</a>').format(quote(span.link), html)
        elif span.opens is not None and self.explorable:
            address = urlencode(span.opens or {"page": 1})
            html = Markup('<a class="cases" href="#{}">{}</a>').format(address, html)
        if span.bar is not None:
            bar = Markup('<span class="bar"><i style="width: {:.0%}"></i></span>')
            html = bar.format(span.bar) + html
        if span.interval:
            html += interval_html(span.interval)
        return html + _tag("small", span.note) if span.note else html

    def transcript(self, transcript: Transcript) -> Markup:
        turns = "\n".join(self.turn(turn, transcript) for turn in transcript.turns)
        return _tag("div", Markup(turns), "transcript")

    def turn(self, turn: TranscriptTurn, transcript: Transcript) -> str:
        """Turns come in thousands, so this joins plain strings, each escaped as it goes in."""
        marks = "".join(_tag("span", mark.text, mark.style) for mark in turn.marks)
        html = [f'<div class="who"><b>{escaped(turn.who)}</b>{marks}</div>']
        for part in parts_of(turn, transcript.unfolded):
            html += [_tag("div", part.title, "title")] if part.title else ()
            # A browser drops the line break that opens a `pre`.
            tag, opening = ("pre", "\n") if part.kind in ("call", "result") else ("div", "")
            said = escaped(part.text) if self.slots is None else self.text(part.text)
            body = f'<{tag} class="{part.kind}">{opening}{said}</{tag}>'
            html += [_fold(part.glimpse, Markup(body)) if part.folded else body] * bool(part.text)
        linked = transcript.anchor and turn.number is not None
        name = f' id="{escaped(transcript.anchor)}-{turn.number:d}"' if linked else ""
        return f'<div class="turn {escaped(turn.role)}"{name}>{"".join(html)}</div>'

    def bullets(self, block: b.Bullets) -> Markup:
        items = _joined(_tag("li", self.inline(item)) for item in block.items)
        html = _tag("ul", items, "ticks" * block.to_tick)
        if block.left_out:
            shown = f"The first {len(block.items):,} of {len(block.items) + block.left_out:,}."
            html = _tag("p", f"{shown} --json lists them all.", "muted") + html
        return html

    def grid(self, grid: b.Grid) -> Markup:
        if grid.most and len(grid.rows) > 2 * grid.most:
            first = replace(grid, rows=grid.rows[: grid.most])
            rest = replace(grid, rows=grid.rows[grid.most :], most=None, marked=())
            return self.grid(first) + _fold(f"The other {len(rest.rows):,} rows", self.grid(rest))
        labels, marked = [escape(header) for header in grid.headers], set(grid.marked)

        def cell(column: int, text: b.Text) -> str:
            long = len(whole := b.plain(text)) > _LONG_CELL
            kind = "" if column in grid.text_columns else "number long" if long else "number"
            # A narrow column would break a name such as always_abstain in the middle of a word.
            kind += " name" * (len(whole) <= _LONG_NAME and whole.isidentifier())
            html = self.inline(text)
            if column not in grid.text_columns and (found := _BOUNDED.fullmatch(html)):
                html = Markup(f'{found[1]} <span class="bounds">{found[2]}</span>')
            return f'<td class="{kind}" data-label="{labels[column]}">{html}</td>'

        head = _joined(
            _tag("th" if label else "td", label, "" if column in grid.text_columns else "number")
            for column, label in enumerate(labels)
        )
        rows = [
            _tag("tr", Markup("".join(map(cell, range(len(row)), row))), "marked" * (at in marked))
            for at, row in enumerate(grid.rows)
        ]
        cells = (span for row in grid.rows[:1] for text in row for span in b.spans(text))
        texts = (*grid.headers, *(span.text + span.note for span in cells))
        is_full = len(labels) == _COLUMNS_ON_A_PHONE and max(map(len, texts)) > _LONG_CELL
        width = " wide" * (len(labels) > _COLUMNS_ON_A_PHONE or is_full)
        width += " widest" * (len(labels) > _COLUMNS_ON_PAPER)
        table = _tag("table", _tag("thead", _tag("tr", head)) + Markup("\n").join(rows))
        return Markup('<div class="scroll{}">{}</div>').format(width, table)


def _anchor(section: str) -> str:
    return re.sub(r"\W+", "_", section.lower())


def _tag(name: str, content: str, classes: str = "") -> Markup:
    """`name` and `classes` are this module's own words, so only the content needs escaping."""
    opening = f'{name} class="{classes}"' if classes else name
    return Markup(f"<{opening}>{escape(content)}</{name}>")


def _joined(parts: Iterable[str]) -> Markup:
    return Markup().join(parts)


def _fold(title: str, content: Markup, opened: bool = False) -> Markup:
    summary = _tag("summary", title)
    return Markup(f"<details{' open' * opened}>{summary}{escape(content)}</details>")


def _figure(chart: b.Chart) -> Markup:
    if chart.intervals:
        drawn = intervals_html(chart.intervals)
    else:
        image = Markup('<div role="img" aria-label="{}">{}</div>')
        drawn = image.format(chart.caption or chart.name, Markup(inline_svg(chart.draw())))
    return _tag("figure", drawn + (_tag("figcaption", chart.caption) if chart.caption else ""))
