"""Blind review: hand items out, take ratings in, settle disputes and calibrate checkers."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from witnesslab.api.review_sources import items_of
from witnesslab.records.documents import save_document
from witnesslab.records.errors import InputError, some_of
from witnesslab.records.memory import rare_collections
from witnesslab.records.settings import read_typed_text
from witnesslab.review import blinding
from witnesslab.review.adjudication import current_ratings, disputed_keys, reviewed_by
from witnesslab.review.blinding import ReviewExport
from witnesslab.review.calibration import (
    Calibration,
    calibration_of,
    require_disjoint,
    reviewed_controls,
)
from witnesslab.review.folder import (
    Review,
    existing_folder,
    is_unused,
    locked_review,
    read_review,
    review_folder,
    write_review,
)
from witnesslab.review.importing import imported, started_from
from witnesslab.review.item_files import require_answers_shown
from witnesslab.review.items import Item, RaterRole
from witnesslab.review.label_table import write_label_table
from witnesslab.review.rating_files import rater_columns, read_ratings
from witnesslab.review.revising import require_same_task, rewordings, with_items
from witnesslab.review.status import ReviewStatus, status_of


@rare_collections()
def export_review(
    source: Path | str,
    reviewers: Sequence[str],
    *,
    output: Path | str | None = None,
    kinds: Sequence[str] = (),
    sample: int | None = None,
    labels: Sequence[str] = (),
    question: str | None = None,
    show: Sequence[str] = (),
    guide: Path | str | None = None,
    spreadsheet: bool = False,
    mask: Sequence[str] = (),
) -> ReviewExport:
    """Write one blind, offline page for each reviewer, and with `spreadsheet` a CSV file too.

    `source` is a packet, trace store, citation check, frozen fact bank, review or table of items;
    `labels`, `question` and `show` are for a table. A folder keeps its review inside it, and
    `output` says where the pages go. For a file, `output` is the review's folder.
    The review keeps `guide`, and the names to `mask`, for its later pages.
    """
    source = Path(source)
    items = _of_kinds(items_of(source, labels, question, show), kinds, source)
    if any(len(item.labels) < 2 for item in items):
        raise InputError.at(source, None, "needs two or more labels: give --labels, as in yes no.")
    if sample is not None and sample < 1:
        raise InputError(f"--sample is {sample}, but it must be at least 1.")
    if isinstance(mask, str) or not all(name.strip() for name in mask):
        raise InputError("Give --mask a list of names, none of them empty.")
    if source.is_file() and not show:
        require_answers_shown(source, items)
    folder = Path(output) if output and source.is_file() else review_folder(source)
    pages = Path(output) if output and source.is_dir() else folder / "pages"
    paths, text = _page_paths(pages, reviewers, "reviewer"), _guide_text(guide)
    with locked_review(folder) as review:
        chosen = blinding.sample_items(review, items, sample) if sample else items
        if source.is_file():
            require_same_task(folder, review, chosen)
        reworded = [old.id for old, _ in rewordings(review, chosen)]
        review = replace(
            with_items(review, chosen),
            guides=review.guides | {item.kind: text for item in chosen if text is not None},
            masks=tuple(dict.fromkeys([*review.masks, *map(str.strip, mask)])),
        )
        handout = _hand_out(folder, review, chosen, paths, "reviewer", text, spreadsheet)
        return replace(handout, reworded=reworded)


def export_disputes(
    source: Path | str,
    adjudicator: str,
    *,
    guide: Path | str | None = None,
    spreadsheet: bool = False,
) -> ReviewExport:
    """Write a blind page of the items on which reviewers differ or are unsure.

    The adjudicator's ratings, once imported, settle them. Without `guide`, the page has the
    reviewers' own.
    """
    folder = existing_folder(Path(source))
    paths = _page_paths(folder / "pages", [adjudicator], "adjudicator")
    with locked_review(folder) as review:
        disputed = disputed_keys(review.ratings)
        items = [item for item in review.items if item.key in disputed]
        if not items:
            return ReviewExport(str(folder), {}, [], [], 0)
        current, text = current_ratings(review.ratings), _guide_text(guide)
        own = [item.id for item in items if reviewed_by(adjudicator, current[item.key])]
        handout = _hand_out(folder, review, items, paths, "adjudicator", text, spreadsheet)
        return replace(handout, own_disputes=own)


def import_ratings(
    source: Path | str,
    files: Sequence[Path | str],
    *,
    reviewers: Sequence[str] = (),
    adjudicators: Sequence[str] = (),
    checkers: Sequence[str] = (),
    labels: Sequence[str] = (),
    show: Sequence[str] = (),
) -> ReviewStatus:
    """Add the ratings in pages' downloads or spreadsheets: all of them or, on any fault, none.

    `reviewers`, `adjudicators` and `checkers` name columns of labels, as COLUMN or NAME=COLUMN.
    If `source` is a new folder, the spreadsheets' rows become the items of a new review.
    """
    source = Path(source)
    if not files:
        raise InputError("Give the review's folder, then the files that hold the ratings.")
    named = rater_columns({"reviewer": reviewers, "adjudicator": adjudicators, "model": checkers})
    returned = [(Path(file), read_ratings(Path(file), named, show)) for file in files]
    is_new = is_unused(source)
    if labels and not is_new:
        raise InputError.at(source, None, "has its labels already. --labels is for a new review.")
    folder = source if is_new else existing_folder(source)
    with locked_review(folder) as review:
        if not review.items:
            review = started_from(review, returned, labels, show)
        review, passed_over = imported(review, returned, show)
        return replace(status_of(write_review(folder, review)), passed_over=tuple(passed_over))


def review_status(source: Path | str, *, output: Path | str | None = None) -> ReviewStatus:
    """Give each item's final label, ratings and notes, and measure the reviewers' agreement.

    `output` is a CSV file that gets a row for each item.
    """
    status = status_of(read_review(Path(source)))
    if output:
        write_label_table(Path(output), status.items)
    return status


def calibrate_checker(
    controls: Path | str,
    *,
    checker: str | None = None,
    evaluated: Sequence[Path | str] = (),
    kind: str | None = None,
    accept: Sequence[str] = (),
    by: Sequence[str] = (),
    output: Path | str | None = None,
) -> Calibration:
    """Measure a checker's false accepts and false rejects on a review's settled items.

    Raises `CheckFailedError` if those controls overlap the items of an `evaluated` source.
    """
    controls = Path(controls)
    name, accepting, settled = reviewed_controls(read_review(controls), checker, kind, accept)
    calibration = calibration_of(name, controls.resolve().name, accepting, settled, by)
    for source in map(Path, evaluated):
        calibration = require_disjoint(calibration, items_of(source), source.resolve().name)
    return save_document(Path(output), calibration) if output else calibration


def _of_kinds(items: list[Item], kinds: Sequence[str], source: Path) -> list[Item]:
    present = {item.kind for item in items}
    if not items:
        raise InputError.at(source, None, "has nothing to review.")
    if absent := [kind for kind in kinds if kind not in present]:
        raise InputError.at(
            source, None, f'has no "{absent[0]}" items. Its kinds: {some_of(sorted(present), 12)}.'
        )
    return [item for item in items if item.kind in (kinds or present)]


def _guide_text(guide: Path | str | None) -> str | None:
    return read_typed_text(Path(guide)) if guide else None


def _page_paths(pages: Path, raters: Sequence[str], role: RaterRole) -> dict[str, Path]:
    stems = [re.sub(r"[^\w@-]+", "_", name.strip()).lower()[:60] for name in raters]
    if isinstance(raters, str) or not stems or not all(stems) or len(set(stems)) < len(stems):
        raise InputError(f"Give each {role} a name that differs in its letters or digits.")
    ending = ".html" if role == "reviewer" else ".disputes.html"
    return {
        name.strip(): pages / f"{stem}{ending}" for name, stem in zip(raters, stems, strict=True)
    }


def _hand_out(
    folder: Path,
    review: Review,
    items: list[Item],
    paths: dict[str, Path],
    role: RaterRole,
    guide: str | None,
    spreadsheet: bool,
) -> ReviewExport:
    from witnesslab.review.page import (
        laid_out,
        require_unfilled,
        write_review_page,
        write_review_sheet,
    )

    masked, account = blinding.masked_items(review, items)
    if guide is None:
        guide = "\n\n".join(dict.fromkeys(review.guides.get(item.kind, "") for item in items))
    spelled = {entry.rater.casefold(): entry.rater for entry in review.assignments}
    paths = {spelled.get(rater.casefold(), rater): path for rater, path in paths.items()}
    for rater, path in paths.items():
        review = blinding.with_assignment(review, rater, role, masked)
        if spreadsheet:
            require_unfilled(path.with_suffix(".csv"))
    # No page may exist whose codes the review doesn't know.
    write_review(folder, review)
    files = []
    for_page = {key: laid_out(item) for key, item in masked.items()}
    for_sheet = {key: blinding.blind_item(item) for key, item in masked.items() if spreadsheet}
    for rater, path in paths.items():
        write_review_page(path, blinding.blind_page(review, rater, role, for_page), guide.strip())
        files.append(str(path))
        if spreadsheet:
            sheet = blinding.blind_page(review, rater, role, for_sheet)
            write_review_sheet(path.with_suffix(".csv"), sheet)
            files.append(str(path.with_suffix(".csv")))
    kinds = dict(Counter(item.kind for item in items))
    return replace(account, folder=str(folder), items=kinds, files=files)
