"""Items from a table of the user's own, one to a row."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal
from unicodedata import normalize

import msgspec

from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.tables import Column, Row, read_table
from witnesslab.records.tables.columns import folded
from witnesslab.render.transcript import TranscriptTurn
from witnesslab.review.items import Item, ShownConversation

OWN_KIND = "item"
DEFAULT_QUESTION = "Which label fits?"

# Showing only these unless told otherwise keeps a column of models or verdicts off the page.
_ASKING = ("question", "prompt", "task", "input", "context")
# A review that was made without one of these still finds its items in a table that has it.
OPTIONAL_COLUMNS = ("messages", "conversation", "completion", "model response", "model output")
CONTENT_COLUMNS = (
    *_ASKING,
    *("claim", "statement", "text"),
    *("evidence", "cited text", "passage", "quotation", "reference", "reference answer"),
    *("gold answer", "accepted answers", "answer", "model answer", "response", "reply", "output"),
    *OPTIONAL_COLUMNS,
)
_ANSWERING = re.compile("answer|respon|reply|output|completion|generat|predict|solution|summary")
EVIDENCE_HEADINGS = ("citedtext", "evidence", "documents", "sources", "passage", "context")
_LONGEST_HIDDEN_VALUE = 200


class _ChatMessage(msgspec.Struct, forbid_unknown_fields=True):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    name: str | None = None


def item_columns(show: Sequence[str]) -> list[Column]:
    return [
        Column("id", ("item", "item id"), required=False),
        *(Column(name, required=False) for name in ("kind", "group", "labels")),
        *(Column(name, required=bool(show)) for name in show or CONTENT_COLUMNS),
    ]


def read_items(
    path: Path, labels: Sequence[str], question: str | None = None, show: Sequence[str] = ()
) -> list[Item]:
    """The table's items. A `labels` column gives the labels of its own row."""
    rows = list(read_table(path, item_columns(show)))
    if not rows:
        raise InputError.at(path, None, "has no rows under its header.")
    items: dict[tuple[str, str], Item] = {}
    for row, name in zip(rows, row_ids(rows, show), strict=True):
        item = row_item(row, name, labels, question, show)
        if not item.shown:
            raise row.error("has no text to show. Name the columns to be rated with --show.")
        if items.setdefault((item.kind, name), item) is not item:
            raise row.invalid("id", "which an earlier row has too. Give each item its own id.")
    return list(items.values())


def require_answers_shown(path: Path, items: Sequence[Item]) -> None:
    """Refuse to show only questions from a table that seems to hold their answers too."""
    if any(heading.lower() not in _ASKING for item in items for heading in item.shown):
        return
    others = {name: None for row in read_table(path, item_columns(())) for name in row.others()}
    if answers := [name for name in others if _ANSWERING.search(folded(name))]:
        raise InputError.at(
            path,
            None,
            f"reviewers would see no answer, as {some_of(answers)} would stay hidden."
            " Name all the columns that they should see with --show.",
        )


def row_item(
    row: Row, name: str, labels: Sequence[str], question: str | None, show: Sequence[str]
) -> Item:
    cells = _filled_cells(row, show)
    shown = {heading: _as_text(cell) for heading, cell in cells.items()}
    turns = {heading: _turns(cell) for heading, cell in cells.items()}
    # Rows that share an id, a claim or a question are not independent.
    kin = row.text("id").strip() if row.text("id").strip() != name else ""
    return Item(
        id=name,
        kind=row.key("kind") if row.has("kind") else OWN_KIND,
        question=question or DEFAULT_QUESTION,
        shown=shown,
        labels=dict.fromkeys(row.items("labels") or labels, ""),
        group=row.text("group").strip() or kin or subject_digest(shown),
        hidden=hidden_cells(row),
        conversations=tuple(ShownConversation((h,), each) for h, each in turns.items() if each),
        sources={
            heading: {f"Source {n}": _as_text(source) for n, source in enumerate(cell, 1)}
            for heading, cell in cells.items()
            if isinstance(cell, list) and cell and folded(heading) in EVIDENCE_HEADINGS
        },
    )


def shown_cells(row: Row, show: Sequence[str]) -> dict[str, str]:
    """The row's filled cells for reviewers: in the order of `show`, or else the usual order."""
    return {heading: _as_text(cell) for heading, cell in _filled_cells(row, show).items()}


def _filled_cells(row: Row, show: Sequence[str]) -> dict[str, object]:
    places = row.layout.positions  # most of the usual columns are absent, and this says so soonest
    named = (name for name in show or CONTENT_COLUMNS if places[name] is not None)
    return {_heading(name): row.raw(name) for name in named if row.has(name)}


def hidden_cells(row: Row) -> dict[str, str]:
    """The row's other cells, if they are short enough to name a subgroup."""
    texts = {heading: _as_text(cell) for heading, cell in row.others().items()}
    return {name: text for name, text in texts.items() if 0 < len(text) <= _LONGEST_HIDDEN_VALUE}


def row_ids(rows: Sequence[Row], show: Sequence[str], raters: Iterable[str] = ()) -> list[str]:
    """Each row's id. Where ids are absent, or shared by different texts, the text decides.

    In a table with a row for each rating, `raters` names each row's rater.
    """
    given = [row.text("id").strip() for row in rows]
    uses = Counter(given)
    derived = [
        name if name and uses[name] == 1 else content_id(row, show)
        for name, row in zip(given, rows, strict=True)
    ]
    texts_of_id = Counter(name for name, _ in set(zip(given, derived, strict=True)))
    seen = Counter[tuple[str, str]]()
    ids = []
    for name, by_content, rater in zip(
        given, derived, list(raters) or [""] * len(rows), strict=True
    ):
        if name and texts_of_id[name] == 1:
            ids.append(name)
            continue
        seen[by_content, rater] += 1
        copy = seen[by_content, rater]
        ids.append(by_content if copy == 1 else f"{by_content}-{copy}")
    return ids


def content_id(row: Row, show: Sequence[str]) -> str:
    return f"{row.text('id').strip() or 'text'}-{text_digest(shown_cells(row, show).values())}"


def text_digest(texts: Iterable[str]) -> str:
    """Equal for texts that differ only in order, case, spacing, quotation marks or Unicode form."""
    words = (normalize("NFC", text).casefold().replace('"', "").split() for text in texts)
    return digest_of(sorted(map(" ".join, words)))[:16]


def subject_digest(shown: dict[str, str]) -> str:
    """The digest of the claim or question that an item is about, or "" if it shows neither."""
    by_heading = {folded(heading): text for heading, text in shown.items()}
    subject = by_heading.get("claim") or by_heading.get("question")
    return text_digest([subject]) if subject else ""


def _heading(column: str) -> str:
    return column[:1].upper() + column[1:]


def _turns(cell: object) -> tuple[TranscriptTurn, ...]:
    """A cell's chat messages, if it holds nothing else that a transcript would leave out."""
    try:
        if isinstance(cell, str) and cell.startswith("["):
            cell = msgspec.json.decode(cell)
        messages = msgspec.convert(cell, list[_ChatMessage]) if isinstance(cell, list) else []
    except (msgspec.DecodeError, RecursionError):
        return ()
    return tuple(TranscriptTurn(one.role, one.content, speaker=one.name) for one in messages)


def _as_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n").strip()
    if isinstance(cell, list):
        return "\n".join(map(_as_text, cell))
    return "" if cell is None else msgspec.json.encode(cell).decode()
