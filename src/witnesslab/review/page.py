"""What a reviewer receives: an offline page, or the same items as a spreadsheet."""

from pathlib import Path

from witnesslab.records.errors import InputError
from witnesslab.records.files import write_atomic
from witnesslab.records.tables import read_table, write_csv
from witnesslab.render.pages import render_page
from witnesslab.review.blinding import BlindPage


def write_review_page(path: Path, page: BlindPage, guide: str) -> None:
    html = render_page("review.html", scripts=("review.js",), page=page, guide=guide)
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
