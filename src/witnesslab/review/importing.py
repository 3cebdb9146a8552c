"""Ratings matched to a review's items. One bad rating refuses them all."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from witnesslab.records.errors import InputError, some_of
from witnesslab.records.tables import Row
from witnesslab.records.tables.columns import folded
from witnesslab.review.adjudication import latest_ratings
from witnesslab.review.blinding import item_code
from witnesslab.review.folder import RaterAssignment, Review
from witnesslab.review.item_files import (
    CONTENT_COLUMNS,
    OPTIONAL_COLUMNS,
    content_id,
    row_ids,
    row_item,
    shown_cells,
    text_digest,
)
from witnesslab.review.items import ACCEPTING_WORDS, UNSURE, Item, Rating
from witnesslab.review.rating_files import (
    PageDownload,
    PageNote,
    PageRating,
    RaterColumn,
    Sheet,
    is_coded,
)

MOST_INFERRED_LABELS = 30
_FOREIGN = "which this review never gave out. Is the file from another review?"


Returned = Sequence[tuple[Path, PageDownload | Sheet]]


def started_from(
    review: Review, returned: Returned, labels: Sequence[str], show: Sequence[str]
) -> Review:
    """A new review, whose items are the rows of ratings that were made elsewhere."""
    sheets = []
    for path, content in returned:
        if isinstance(content, PageDownload) or is_coded(content.rows[0]):
            raise InputError.at(
                path, None, "comes from a review. Import it into that review's folder."
            )
        sheets.append(content)
    rows = [row for sheet in sheets for row in sheet.rows]
    labels = labels or _labels_used(sheets)
    items: dict[tuple[str, str], Item] = {}
    names = (name for sheet in sheets for name in _ids(sheet, show))
    for row, name in zip(rows, names, strict=True):
        if not (row.has("id") or shown_cells(row, show)):
            raise row.error('names no item. Give it an "id", or name its text columns with --show.')
        item = row_item(row, name, labels, None, show)
        items.setdefault((item.kind, name), item)
    return msgspec.structs.replace(review, items=tuple(items.values()))


def imported(review: Review, returned: Returned, show: Sequence[str]) -> tuple[Review, list[str]]:
    """The review with the new ratings, and the places of checkers' verdicts on other items."""
    matcher, ratings = _Matcher(review, show), []
    for path, content in returned:
        noted = len(matcher.notes)
        found = list(
            matcher.from_sheet(content)
            if isinstance(content, Sheet)
            else matcher.from_page(path, content)
        )
        if not found and len(matcher.notes) == noted:
            raise InputError.at(path, None, "holds no rating of this review's items.")
        ratings += found
    kept = _with_news(review.ratings, ratings), _with_news(review.notes, matcher.notes)
    return msgspec.structs.replace(review, ratings=kept[0], notes=kept[1]), matcher.passed_over


def _with_news(held: Sequence[Rating], ratings: Iterable[Rating]) -> tuple[Rating, ...]:
    """Add the ratings that are news, so that importing a file twice changes nothing."""
    latest = latest_ratings(held)
    dated = {(_slot(r), r.label, r.note, r.rated_at) for r in held}
    added = []
    for rating in ratings:
        slot = _slot(rating)
        if rating.rated_at:
            known = (slot, rating.label, rating.note, rating.rated_at) in dated
        else:
            known = slot in latest and (latest[slot].label, latest[slot].note) == (
                rating.label,
                rating.note,
            )
        if not known:
            added.append(rating)
            latest[slot] = rating
            dated.add((slot, rating.label, rating.note, rating.rated_at))
    return (*held, *added)


class _Matcher:
    """Finds the item and the rater that each returned label belongs to."""

    def __init__(self, review: Review, show: Sequence[str]) -> None:
        unused = set(OPTIONAL_COLUMNS) - {h.lower() for item in review.items for h in item.shown}
        self._show = show or [column for column in CONTENT_COLUMNS if column not in unused]
        self.notes: list[Rating] = []
        self.passed_over: list[str] = []
        by_key = {item.key: item for item in (*review.replaced, *review.items)}
        self._by_code = {
            item_code(review, entry.rater, entry.role, key): (by_key[key], entry)
            for entry in review.assignments
            for key in entry.items
        }
        self._by_id = defaultdict(list)
        for item in review.items:
            self._by_id[item.id].append(item)
        # One person under two spellings would seem to agree with themselves.
        known = [entry.rater for entry in review.assignments] + [r.rater for r in review.ratings]
        self._spellings = {name.casefold(): name for name in known}

    def from_page(self, path: Path, download: PageDownload) -> Iterator[Rating]:
        entries: list[PageRating | PageNote] = [*download.ratings, *download.unrated]
        for number, given in enumerate(entries, 1):
            place = f"rating {number}"
            if given.code not in self._by_code:
                raise InputError.at(path, place, f'the code is "{given.code}", {_FOREIGN}')
            item, to = self._by_code[given.code]
            if to.rater != download.reviewer:
                raise InputError.at(
                    path, place, f"was given to {to.rater}, not {download.reviewer}."
                )
            label = given.label if isinstance(given, PageRating) else ""
            if isinstance(given, PageRating) and label not in (*item.labels, UNSURE):
                raise InputError.at(path, place, f'"{label}" is not one of its labels.')
            said = Rating(item.key, to.rater, to.role, label, given.note, path.name, given.rated_at)
            # A note that was written in another browser must not take a label back.
            if isinstance(given, PageRating) or given.withdrawn:
                yield said
            else:
                self.notes.append(said)

    def from_sheet(self, sheet: Sheet) -> Iterator[Rating]:
        earlier: dict[tuple[str, str, str], tuple[str, str]] = {}
        for row, name in zip(sheet.rows, _ids(sheet, self._show), strict=True):
            if row.has("note") and not any(sheet.cells(row)):
                self.notes += self._lone_note(row, name)
            for column in sheet.cells(row):
                # A checker has usually rated more than the sample that people were given.
                if column.role == "model" and not (is_coded(row) or self._candidates(row, name)):
                    self.passed_over.append(f"{row.path.name}, {row.place}")
                    continue
                rating = self._rating(row, name, column)
                label, place = earlier.setdefault(_slot(rating), (rating.label, row.place))
                if label != rating.label:
                    raise row.error(
                        f'{rating.rater} gives this item "{rating.label}" here and "{label}" in'
                        f" {place}. Keep one of them."
                    )
                yield rating

    def _lone_note(self, row: Row, name: str) -> Iterator[Rating]:
        """The note of a row that has no label, if the row says whose it is."""
        note = row.text("note").strip()
        if is_coded(row):
            item, to = self._coded(row)
            yield Rating(item.key, to.rater, to.role, "", note, row.path.name)
        elif row.has("reviewer") and self._candidates(row, name):
            rater = self._spellings.setdefault(row.key("reviewer").casefold(), row.key("reviewer"))
            yield Rating(self._named(row, name).key, rater, "reviewer", "", note, row.path.name)

    def _rating(self, row: Row, name: str, column: RaterColumn) -> Rating:
        if is_coded(row):
            item, to = self._coded(row)
            rater, role = (column.rater, column.role) if column.rater else (to.rater, to.role)
        else:
            item, rater, role = (
                self._named(row, name),
                column.rater or row.key("reviewer"),
                column.role,
            )
        allowed = {label: label for label in (*item.labels, UNSURE)}
        # A data frame writes 1 as 1.0 in a column that has gaps.
        pointed = {f"{label}.0": label for label in allowed if label.lstrip("-").isdigit()}
        label = pointed.get(row.key(column.column)) or row.lookup(column.column, allowed)
        rater = self._spellings.setdefault(rater.casefold(), rater)
        return Rating(item.key, rater, role, label, row.text("note").strip(), row.path.name)

    def _coded(self, row: Row) -> tuple[Item, RaterAssignment]:
        found = self._by_code.get(row.key("code").lower())
        if found is None:
            raise row.invalid("code", _FOREIGN)
        if row.has("reviewer") and row.key("reviewer").casefold() != found[1].rater.casefold():
            raise row.invalid("reviewer", f"but this row was given to {found[1].rater}.")
        return found

    def _candidates(self, row: Row, name: str) -> list[Item]:
        found = self._by_id.get(name) or self._by_id.get(content_id(row, self._show), [])
        return [item for item in found if not row.has("kind") or item.kind == row.key("kind")]

    def _named(self, row: Row, name: str) -> Item:
        found = self._candidates(row, name)
        if not found and row.has("id"):
            raise row.invalid("id", "but no item of this review has that id and this text.")
        if not found:
            raise row.error("its text matches no item of this review.")
        if len(found) > 1:
            raise row.invalid("id", 'which items of several kinds have. Add a "kind" column.')
        stored = {folded(heading): text for heading, text in found[0].shown.items()}
        for heading, text in shown_cells(row, self._show).items():
            if text_digest([text]) != text_digest([stored.get(folded(heading), text)]):
                raise row.error(f'its "{heading}" differs from that of the review\'s item {name}.')
        return found[0]


def _slot(rating: Rating) -> tuple[str, str, str]:
    return rating.item, rating.rater, rating.role


def _ids(sheet: Sheet, show: Sequence[str]) -> list[str]:
    return row_ids(
        sheet.rows, show, (row.text("reviewer").strip().casefold() for row in sheet.rows)
    )


def _labels_used(sheets: Sequence[Sheet]) -> list[str]:
    """The labels in their commonest spellings, with an accepting one first."""
    cells = Counter(
        re.sub(r"(?<=\d)\.0$", "", row.key(column.column).casefold())
        for sheet in sheets
        for row in sheet.rows
        for column in sheet.cells(row)
    )
    spellings: dict[str, str] = {}
    for cell, _ in cells.most_common():
        spellings.setdefault(folded(cell) if cell.rstrip(".!")[-1:].isalpha() else cell, cell)
    used = sorted(set(spellings.values()) - {UNSURE})
    # Read as two labels, "yes" and "y" would turn agreement into disagreement.
    if len(used) > MOST_INFERRED_LABELS or len(ACCEPTING_WORDS.intersection(used)) > 1:
        raise InputError.at(
            sheets[0].rows[0].path,
            None,
            f"its ratings take the values {some_of([cell[:30] for cell in used], 8)}."
            " Give each label one spelling or, if they all differ, list them with --labels.",
        )
    return sorted(used, key=lambda label: label not in ACCEPTING_WORDS)
