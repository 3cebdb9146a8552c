"""What a reviewer receives: an offline page, or the same items as a spreadsheet."""

from pathlib import Path

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.records.files import write_atomic
from witnesslab.records.tables import read_table, write_csv
from witnesslab.records.tables.columns import folded
from witnesslab.render.html import transcript_html
from witnesslab.render.pages import render_page
from witnesslab.render.transcript import Transcript
from witnesslab.review.blinding import BlindItem, BlindPage, blind_item
from witnesslab.review.item_files import EVIDENCE_HEADINGS
from witnesslab.review.items import Item
from witnesslab.review.passages import paragraphs, sources_html

_CLAIMS = ("claim", "statement")


def laid_out(masked: Item) -> BlindItem:
    """The item for a page: conversations as transcripts, and a claim pinned above its sources."""
    shown, layouts = dict(masked.shown), dict[str, str]()
    claim = next((heading for heading in shown if folded(heading) in _CLAIMS), "")
    for heading, text in shown.items():
        if heading in masked.sources or (claim and folded(heading) in EVIDENCE_HEADINGS):
            sources = masked.sources.get(heading) or paragraphs(text)
            layouts[heading] = str(sources_html(shown.get(claim, ""), sources))
    for one in masked.conversations:
        title, (first, *rest) = one.title, one.headings
        layouts[title] = str(transcript_html(Transcript(one.turns, anchor="step")))
        shown = {title if h == first else h: text for h, text in shown.items() if h not in rest}
        # The list of items shows this much of it.
        shown[title] = next((turn.text[:200] for turn in one.turns if turn.role == "user"), "")
    return msgspec.structs.replace(
        blind_item(masked), shown=list(shown.items()), layouts=layouts, pinned=claim
    )


def write_review_page(path: Path, page: BlindPage, guide: str) -> None:
    scripts = ("review-ratings.js", "review-item.js", "review.js")
    html = render_page("review.html", scripts=scripts, page=page, guide=guide)
    write_atomic(path, html, private=True)


def require_unfilled(sheet: Path) -> None:
    if sheet.exists() and any(row.has("label") for row in read_table(sheet, ["code", "label"])):
        raise InputError.at(sheet, None, "has labels in it. Import it, and move it elsewhere.")


def write_review_sheet(path: Path, page: BlindPage) -> None:
    rows = (
        (
            item.code,
            page.reviewer,
            item.question,
            "\n\n".join(f"{heading}: {text}" for heading, text in item.shown),
            "\n".join(f"{name}: {meaning}" if meaning else name for name, meaning in item.labels),
            None,
            None,
        )
        for item in page.items
    )
    header = ("code", "reviewer", "to decide", "to read", "choices", "label", "note")
    write_csv(path, header, rows, private=True)
