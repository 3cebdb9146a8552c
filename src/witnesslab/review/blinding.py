"""What one reviewer gets: items under their own codes, in their own order, with no provenance."""

import re
from collections.abc import Iterable, Sequence

import msgspec

from witnesslab.records.seeds import derive_seed
from witnesslab.review.folder import RaterAssignment, Review
from witnesslab.review.items import UNSURE, Item, RaterRole

MASK = "[name withheld]"
_MODEL_FIELD = re.compile(r"(?i)(model|checkpoint|system)([ _-]?(name|id))?")


class BlindItem(msgspec.Struct, frozen=True):
    """Has no field that could hold an id, a model, an arm, a verdict or a rating."""

    code: str
    question: str
    shown: list[tuple[str, str]]
    labels: list[tuple[str, str]]


class BlindPage(msgspec.Struct, frozen=True):
    code: str  # names the browser's storage, so that a page exported again keeps its ratings
    reviewer: str
    items: list[BlindItem]


class ReviewExport(msgspec.Struct, frozen=True):
    """What an export wrote."""

    folder: str  # of the review
    items: dict[str, int]  # by kind
    files: list[str]
    shown: list[str]  # the headings of the fields that reviewers see
    masked: int  # items whose text named a model or an arm


def item_code(review: Review, rater: str, role: RaterRole, key: str) -> str:
    # The letter keeps a spreadsheet from reading the code as a number.
    return "r" + derive_seed(review.seed, "item", rater, role, key)[:15]


def sample_items(review: Review, items: Sequence[Item], count: int) -> list[Item]:
    """A random sample that is the same each time, and that a larger sample contains."""
    return sorted(items, key=lambda item: derive_seed(review.seed, "sample", item.key))[:count]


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


def with_assignment(review: Review, rater: str, role: RaterRole, keys: Iterable[str]) -> Review:
    given = {(entry.rater, entry.role): entry.items for entry in review.assignments}
    given[rater, role] = tuple(dict.fromkeys([*given.get((rater, role), ()), *keys]))
    assignments = tuple(RaterAssignment(*who, items) for who, items in given.items())
    return msgspec.structs.replace(review, assignments=assignments)


def masked_texts(review: Review, items: Sequence[Item]) -> dict[str, list[tuple[str, str]]]:
    """Each item's shown fields by key, without the names of models and arms that they mention."""
    names = sorted(_telling_names(review.items), key=len, reverse=True)
    if not names:
        return {item.key: list(item.shown.items()) for item in items}
    mention = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)", re.IGNORECASE)
    return {
        item.key: [
            (mention.sub(MASK, heading), mention.sub(MASK, text))
            for heading, text in item.shown.items()
        ]
        for item in items
    }


def blind_page(
    review: Review, rater: str, role: RaterRole, texts: dict[str, list[tuple[str, str]]]
) -> BlindPage:
    """The page of the items that `texts` has."""
    unsure = (UNSURE, "You can't tell. Someone else will decide.")
    items = [
        BlindItem(
            item_code(review, rater, role, key),
            item.question,
            texts[key],
            [*(entry for entry in item.labels.items() if entry[0] != UNSURE), unsure],
        )
        for item in review.items
        if (key := item.key) in texts
    ]
    # Codes are keyed hashes, so their order is a shuffle.
    items.sort(key=lambda item: item.code)
    return BlindPage(derive_seed(review.seed, "page", rater, role)[:16], rater, items)


def _telling_names(items: Iterable[Item]) -> set[str]:
    names = set()
    for field, value in {entry for item in items for entry in item.hidden.items()}:
        # An arm called "memory" is also an ordinary word, which tells a reviewer nothing.
        if _MODEL_FIELD.fullmatch(field) or (field.lower() == "arm" and not value.isalpha()):
            names |= {value, value.rpartition("/")[2]}
    return {name for name in names if len(name) > 1 and not name.isdigit()}
