"""Each item's final label, ratings and notes as a spreadsheet."""

from collections.abc import Sequence
from pathlib import Path

from witnesslab.records.errors import InputError
from witnesslab.records.files import HOLDS_SOMETHING_ELSE
from witnesslab.records.tables import write_csv
from witnesslab.review.status import ReviewedItem

_OPENING = ("id", "kind", "final_label", "basis")


def write_label_table(path: Path, items: Sequence[ReviewedItem]) -> None:
    if path.suffix.lower() != ".csv":
        raise InputError.at(path, None, "the name must end in .csv.")
    written = ",".join(f'"{name}"' for name in _OPENING).encode()
    if path.is_file() and not path.read_bytes().startswith(written):
        raise InputError.at(path, None, HOLDS_SOMETHING_ELSE)
    said = [_said(item) for item in items]
    raters = sorted({name for cells in said for name in cells})
    given = [item.shown | item.hidden for item in items]
    own = list(dict.fromkeys(name for cells in given for name in cells))
    taken = {name.casefold() for name in (*_OPENING, *raters)}
    header = [*_OPENING, *raters, *(f"item {n}" if n.casefold() in taken else n for n in own)]
    rows = (
        [item.id, item.kind, item.final, item.basis, *map(labels.get, raters), *map(cells.get, own)]
        for item, labels, cells in zip(items, said, given, strict=True)
    )
    write_csv(path, header, rows, private=True)


def _said(item: ReviewedItem) -> dict[str, str | None]:
    cells: dict[str, str | None] = {}
    for one in item.ratings:
        who = one.rater if one.role == "reviewer" else f"{one.rater} ({one.role})"
        cells |= {f"{who}: label": one.label, f"{who}: note": one.note or None}
    return cells
