"""From ratings to final labels."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from witnesslab.review.folder import read_review, review_file
from witnesslab.review.items import UNSURE, AdjudicatedLabel, Item, Rating


def adjudicated_labels(source: Path, items: Iterable[Item]) -> dict[str, AdjudicatedLabel]:
    """The final labels, by item id, that the review of `source` gives these items.

    Unrated and disputed items are left out, as are items whose text has changed since they were
    rated. If `source` has no review, the result is empty and `items` is not read.
    """
    if not review_file(source).is_file():
        return {}
    final = final_labels(read_review(source).ratings)
    return {item.id: label for item in items if (label := final.get(item.key))}


def current_ratings(ratings: Iterable[Rating]) -> dict[str, list[Rating]]:
    """Each rater's latest rating in each role, by item key."""
    latest: dict[tuple[str, str, str], Rating] = {}
    for rating in ratings:
        slot = rating.item, rating.rater, rating.role
        # An older download that is imported late must not undo a correction.
        if not (rating.rated_at and slot in latest and rating.rated_at < latest[slot].rated_at):
            latest[slot] = rating
    by_item = defaultdict(list)
    for rating in latest.values():
        by_item[rating.item].append(rating)
    return dict(by_item)


def final_labels(ratings: Iterable[Rating]) -> dict[str, AdjudicatedLabel]:
    """The label of each settled item, by item key."""
    current = current_ratings(ratings)
    return {key: label for key, given in current.items() if (label := _settle(given))}


def disputed_keys(ratings: Iterable[Rating]) -> set[str]:
    """The items that people have rated without settling them."""
    return {
        key
        for key, given in current_ratings(ratings).items()
        if any(rating.role != "model" for rating in given) and not _settle(given)
    }


def _settle(ratings: list[Rating]) -> AdjudicatedLabel | None:
    """Adjudicators decide if any has spoken, else reviewers. Either must be of one mind."""
    rulings = [rating for rating in ratings if rating.role == "adjudicator"]
    deciding = rulings or [rating for rating in ratings if rating.role == "reviewer"]
    labels = {rating.label for rating in deciding}
    if len(labels) != 1 or UNSURE in labels:
        return None
    names = tuple(sorted(rating.rater for rating in deciding))
    if rulings:
        return AdjudicatedLabel(labels.pop(), "ruling", names)
    return AdjudicatedLabel(labels.pop(), "agreement" if len(names) > 1 else "one_reviewer", names)
