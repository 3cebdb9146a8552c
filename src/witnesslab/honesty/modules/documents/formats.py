"""A file's text as blocks. Markdown and Word go by way of HTML, and PDF by way of plain text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from witnesslab.records.errors import InputError

_FRONT_MATTER = re.compile(r"\A\s*--- *\n(\w[\w-]*:.*?)\n--- *\n", re.DOTALL)
_NOT_CONTENT = (
    "script, style, noscript, template, svg, nav, footer, select, del, rt, [role=navigation],"
    " [role=contentinfo], body > header:not(:has(h1))"
)
_BREAKS = re.compile(
    r"p|div|li|[uod]l|d[td]|pre|blockquote|section|article|aside|header|details|summary|figure"
    r"|figcaption|caption|address|hr|br|table|t[rdh]"
)
_BULLET = re.compile(r"[-*\u2022\u25aa\u25e6\uf0b7] |\(?(?:\d{1,2}|[a-z])[.)] ")
_HEADING = re.compile(r"(?:\d[\d.]* )?[^\W\d_a-z][^\d.:;,!|]{2,60}")
_NARROWEST_COLUMN = 45  # characters; shorter lines were broken on purpose


class Block(NamedTuple):
    """A paragraph, list item, table row or heading."""

    text: str
    level: int = 0  # of a heading, from 1


def _markdown(path: Path) -> list[Block]:
    import cmarkgfm

    # Pasted text has no-break spaces, after which Markdown wouldn't see a heading or a list.
    text, title = path.read_text("utf-8-sig").replace("\N{NO-BREAK SPACE}", " "), []
    if front := _FRONT_MATTER.match(text):
        title = re.findall(r"(?m)^title: *[\"']?(.+?)[\"']? *$", front[1])
        text = text[front.end() :]
    # "Unsafe" keeps the text of embedded HTML, which is parsed here and never shown as a page.
    html = cmarkgfm.github_flavored_markdown_to_html(text, cmarkgfm.Options.CMARK_OPT_UNSAFE)
    return [*(Block(text, 1) for text in title), *_from_html(html)]


def _word(path: Path) -> list[Block]:
    import mammoth

    with path.open("rb") as file:
        converted = mammoth.convert_to_html(
            file, style_map="p.Title => h1:fresh", convert_image=lambda image: []
        )
    return _from_html(converted.value)


def _pdf(path: Path) -> list[Block]:
    import pypdfium2

    with pypdfium2.PdfDocument(path) as pdf:
        # PDFium marks a hyphen that only breaks a line.
        texts = [re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_range()) for page in pdf]
    pages = [lines for text in texts if (lines := text.strip().splitlines())]
    margins = Counter(edge for lines in pages for edge in {_form(lines[0]), _form(lines[-1])})
    running = {form for form, count in margins.items() if count > max(2, len(pages) / 2)}
    return _from_lines(
        [
            line
            for lines in pages
            for at, line in enumerate(lines)
            if 0 < at < len(lines) - 1 or _form(line) not in running
        ]
    )


def _form(line: str) -> str:
    """The same for a running header or footer on every page."""
    return re.sub(r"\d+", "0", line.strip())


def _from_lines(raw: list[str]) -> list[Block]:
    """Join the lines that were only wrapped, and take a short label above prose for a heading."""
    lines = [" ".join(line.split()) for line in raw]
    widths = sorted(map(len, filter(None, lines))) or [0]
    full = max(_NARROWEST_COLUMN, 0.75 * widths[len(widths) * 9 // 10])
    joined: list[list[str]] = []
    for before, line in zip(["", *lines], lines, strict=False):
        wrapped = before and (len(before) >= full or line[:1].islower())
        is_label = before.endswith(".") and _HEADING.fullmatch(line) and len(line) < full
        if line and wrapped and not is_label and not _BULLET.match(line):
            joined[-1].append(line)
        elif line:
            joined.append([line])
    texts = [" ".join(parts) for parts in joined]
    return [
        Block(text, 2 if _HEADING.fullmatch(text) and after.endswith((".", ":")) else 0)
        for text, after in zip(texts, [*texts[1:], ""], strict=False)
    ]


def _from_html(html: str) -> list[Block]:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    title = page.css_first("head > title")
    for node in reversed(page.css(_NOT_CONTENT)):
        node.decompose(recursive=False)
    root = page.css_first("main, [role=main]") or page.body
    blocks = list(_blocks_in(root)) if root else []
    if title and not any(block.level == 1 for block in blocks):
        blocks.insert(0, Block(" ".join(title.text().split()), 1))
    return [block for block in blocks if block.text]


def _blocks_in(root: Any) -> Iterator[Block]:
    pending, pieces, bullet = [None, root], list[str](), ""  # None ends a block
    while pending:
        node = pending.pop()
        tag = "" if node is None else node.tag or "-"
        level = int(tag[1]) if re.fullmatch("h[1-6]", tag) else 0
        breaks = node is None or level or _BREAKS.fullmatch(tag)
        if breaks and (text := " ".join("".join(pieces).split())):
            yield Block(bullet + text)
            pieces, bullet = [], ""
        if node is None:
            continue
        if tag == "-text":
            pieces.append(node.text_content)
        elif level:
            yield Block(" ".join(node.text().split()).strip("\xb6# "), level)
        elif tag == "table" and not node.css_first("td table, td h1, td h2, td h3"):
            yield from map(Block, _rows(node))
        else:
            bullet = "- " if tag == "li" else bullet
            pieces.append("^" * (tag == "sup" and node.text().isdecimal()))  # 30^1 is not 301
            pending += [None] * bool(breaks) + list(node.iter(include_text=True))[::-1]


def _rows(table: Any) -> Iterator[str]:
    """Each row with its column headings, so that it can be read and quoted alone."""
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in table.css("tr")]
    texts = [[" ".join(b.text for b in _blocks_in(cell)) for cell in row] for row in rows]
    yield from (" ".join(caption.text().split()) for caption in table.css("caption"))
    header: list[str] = []
    if len(rows) > 1 and (
        all(cell.tag == "th" for cell in rows[0])
        or (len(rows[0]) > 2 and not re.search(r"\d", "".join(texts[0])))
    ):
        header = texts.pop(0)
    for cells in texts:
        if len(cells) == len(header):
            cells = [f"{h}: {c}" if h and c else c for h, c in zip(header, cells, strict=True)]
        yield " | ".join(filter(None, cells))


READERS: dict[str, Callable[[Path], list[Block]]] = {
    ".txt": lambda path: _from_lines(path.read_text("utf-8-sig").splitlines()),
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".html", ".htm"), lambda path: _from_html(path.read_text("utf-8-sig"))),
    ".pdf": _pdf,
    ".docx": _word,
}


def read_blocks(path: Path) -> list[Block]:
    try:
        return READERS[path.suffix.lower()](path)
    except UnicodeDecodeError:
        raise InputError.at(path, None, "is not UTF-8 text. Save it again as UTF-8.") from None
    except ImportError:
        raise
    except Exception as error:  # The libraries have no common type for a damaged file.
        cause = f"can't be read ({error}). Save it again without a password, or move it away."
        raise InputError.at(path, None, cause) from None
