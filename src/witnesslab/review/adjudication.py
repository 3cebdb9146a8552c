"""From ratings to final labels."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from witnesslab.claims.protocol.reviews import same_person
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


def latest_ratings(ratings: Iterable[Rating]) -> dict[tuple[str, str, str], Rating]:
    """The last word on each item from each rater in each role."""
    latest: dict[tuple[str, str, str], Rating] = {}
    for rating in ratings:
        slot = rating.item, rating.rater, rating.role
        # An older download that is imported late must not undo a correction.
        if not (rating.rated_at and slot in latest and rating.rated_at < latest[slot].rated_at):
            latest[slot] = rating
    return latest


def current_ratings(ratings: Iterable[Rating]) -> dict[str, list[Rating]]:
    """Each rater's latest label in each role, unless they took it back, by item key."""
    by_item = defaultdict(list)
    for rating in latest_ratings(ratings).values():
        if rating.label:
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


def reviewed_by(name: str, ratings: Iterable[Rating]) -> bool:
    """Whether this person gave one of an item's ratings as a reviewer."""
    return any(one.role == "reviewer" and same_person(one.rater, name) for one in ratings)


def _settle(ratings: list[Rating]) -> AdjudicatedLabel | None:
    """Adjudicators decide if any has spoken, else reviewers. Either must be of one mind.

    An adjudicator who is unsure leaves the item to another adjudicator.
    """
    rulings = [rating for rating in ratings if rating.role == "adjudicator"]
    rulings = [rating for rating in rulings if rating.label != UNSURE] or rulings
    deciding = rulings or [rating for rating in ratings if rating.role == "reviewer"]
    labels = {rating.label for rating in deciding}
    if len(labels) != 1 or UNSURE in labels:
        return None
    names = tuple(sorted(rating.rater for rating in deciding))
    if rulings:
        return AdjudicatedLabel(labels.pop(), "ruling", names)
    return AdjudicatedLabel(labels.pop(), "agreement" if len(names) > 1 else "one_reviewer", names)
