"""Adding items to a review, without voiding its ratings unnoticed."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from witnesslab.records.errors import InputError
from witnesslab.render.text import counted
from witnesslab.review.adjudication import current_ratings
from witnesslab.review.folder import Review
from witnesslab.review.items import Item


def with_items(review: Review, items: Iterable[Item]) -> Review:
    """Add items. One whose text has changed takes the place of its earlier wording."""
    current = {(item.kind, item.id): item for item in review.items}
    replaced = {item.key: item for item in review.replaced}
    for item in items:
        if earlier := current.get((item.kind, item.id)):
            replaced[earlier.key] = earlier
        if earlier := replaced.pop(item.key, None):
            item = msgspec.structs.replace(item, verdicts=earlier.verdicts | item.verdicts)
        current[item.kind, item.id] = item
    return msgspec.structs.replace(
        review, items=tuple(current.values()), replaced=tuple(replaced.values())
    )


def rewordings(review: Review, items: Iterable[Item]) -> list[tuple[Item, Item]]:
    """Each of the review's items that one of `items` would displace, with that one."""
    current = {(item.kind, item.id): item for item in review.items}
    pairs = ((current.get((item.kind, item.id)), item) for item in items)
    return [(old, new) for old, new in pairs if old and old.key != new.key]


def require_same_task(folder: Path, review: Review, items: Sequence[Item]) -> None:
    """Refuse to put another question, other labels or other columns in place of rated items."""
    rated = current_ratings(review.ratings)
    voided = [(old, new) for old, new in rewordings(review, items) if old.key in rated]
    before, now = (
        list(dict.fromkeys(heading for item in each for heading in item.shown))
        for each in (review.items, items)
    )
    for old, new in voided:
        if old.question != new.question:
            differs = f'answer the question "{old.question}". Give that --question'
        elif old.labels.keys() != new.labels.keys():
            differs = f"use the labels {', '.join(old.labels)}. Give those --labels"
        elif any((h in before) != (h in now) for h in old.shown.keys() ^ new.shown.keys()):
            differs = f"rest on the columns {', '.join(before)}. Give those to --show"
        else:
            continue
        raise InputError.at(
            folder,
            None,
            f"this export would void the ratings of {counted(len(voided), 'item')}, which"
            f" {differs}, or start a new review with another --output.",
        )
