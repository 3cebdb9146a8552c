"""What one reviewer gets: items under their own codes, in their own order, with no provenance."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import msgspec

from witnesslab.records.printable import Printable
from witnesslab.records.seeds import derive_seed
from witnesslab.render.transcript import TranscriptTurn
from witnesslab.review.folder import RaterAssignment, Review
from witnesslab.review.items import UNSURE, Item, RaterRole, ShownConversation
from witnesslab.review.masking import Masker, may_name_a_model


class BlindItem(msgspec.Struct, frozen=True, omit_defaults=True):
    """Has no field that could hold an id, a model, an arm, a verdict or a rating."""

    code: str
    question: str
    shown: list[tuple[str, str]]
    labels: list[tuple[str, str]]
    layouts: dict[str, str] = {}  # on a page: heading -> the escaped HTML shown for its text
    pinned: str = ""  # on a page: the heading whose text stays in view


class BlindPage(msgspec.Struct, frozen=True):
    code: str  # names the browser's storage, so that a page exported again keeps its ratings
    reviewer: str
    role: RaterRole
    items: list[BlindItem]


class ReviewExport(Printable, msgspec.Struct, frozen=True):
    """What an export wrote."""

    folder: str  # of the review
    items: dict[str, int]  # by kind
    files: list[str]
    shown: list[str]  # the headings of the fields that reviewers see
    masked: int  # items whose text named a model or an arm
    masked_items: list[str] = []  # their ids
    renamed: dict[str, str] = {}  # headings that named a model, and what reviewers see instead
    unmasked: dict[str, list[str]] = {}  # words that may name a model, and the items that show them
    reworded: list[str] = []  # items whose earlier ratings and pages no longer count
    own_disputes: list[str] = []  # items that the adjudicator rated as a reviewer


def item_code(review: Review, rater: str, role: RaterRole, key: str) -> str:
    # The letter keeps a spreadsheet from reading the code as a number.
    return "r" + derive_seed(review.seed, "item", rater, role, key)[:15]


def sample_items(review: Review, items: Sequence[Item], count: int) -> list[Item]:
    """A random sample that is the same each time, and that a larger sample contains."""
    return sorted(items, key=lambda item: derive_seed(review.seed, "sample", item.key))[:count]


def with_assignment(review: Review, rater: str, role: RaterRole, keys: Iterable[str]) -> Review:
    given = {(entry.rater, entry.role): entry.items for entry in review.assignments}
    given[rater, role] = tuple(dict.fromkeys([*given.get((rater, role), ()), *keys]))
    assignments = tuple(RaterAssignment(*who, items) for who, items in given.items())
    return msgspec.structs.replace(review, assignments=assignments)


def masked_items(review: Review, items: Sequence[Item]) -> tuple[dict[str, Item], ReviewExport]:
    """The items by key, without the names of models and arms, and an account of the masking."""
    masker = Masker(review.items, review.masks)
    blind = {
        item.key: _masked(item, masker) if masker.holds_a_name(_all_text(item)) else item
        for item in items
    }
    changed, left = [], defaultdict(list)
    for item, seen in zip(items, blind.values(), strict=True):
        if list(seen.shown.values()) != list(item.shown.values()):
            changed.append(item.id)
        texts = () if seen is item else (seen.question, *seen.labels, *seen.shown.values())
        names = masker.names_left(texts)
        for name in sorted({*names, *filter(may_name_a_model, seen.shown)}):
            left[name].append(item.id)
    shown = list(dict.fromkeys(heading for item in blind.values() for heading in _titles(item)))
    renamed = {old: new for old, new in masker.headings.items() if new in shown}
    return blind, ReviewExport("", {}, [], shown, len(changed), changed, renamed, dict(left))


def blind_page(
    review: Review, rater: str, role: RaterRole, items: dict[str, BlindItem]
) -> BlindPage:
    """The page of these items, which are given by key."""
    coded = [
        msgspec.structs.replace(item, code=item_code(review, rater, role, key))
        for key, item in items.items()
    ]
    # Codes are keyed hashes, so their order is a shuffle.
    coded.sort(key=lambda item: item.code)
    return BlindPage(derive_seed(review.seed, "page", rater, role)[:16], rater, role, coded)


def blind_item(masked: Item) -> BlindItem:
    labels = [entry for entry in masked.labels.items() if entry[0] != UNSURE]
    unsure = (UNSURE, "You can't tell. Someone else will decide.")
    return BlindItem("", masked.question, list(masked.shown.items()), [*labels, unsure])


def _titles(item: Item) -> list[str]:
    titles = {heading: one.title for one in item.conversations for heading in one.headings}
    return [titles.get(heading, heading) for heading in item.shown]


def _all_text(item: Item) -> str:
    texts = [item.question, *item.labels, *item.shown, *item.shown.values()]
    for turn in (turn for one in item.conversations for turn in one.turns):
        texts += turn.text, turn.speaker or "", turn.reasoning, *turn.results
        texts += chain.from_iterable(turn.calls)
    texts += (said for sources in item.sources.values() for said in sources.values())
    return "\n".join(texts)


def _masked(item: Item, masker: Masker) -> Item:
    text, heading = masker.text, masker.heading

    def turn(one: TranscriptTurn) -> TranscriptTurn:
        return msgspec.structs.replace(
            one,
            text=text(one.text),
            speaker=one.speaker and masker.speaker(one.speaker),
            reasoning=text(one.reasoning),
            calls=[(text(name), text(arguments)) for name, arguments in one.calls],
            results=list(map(text, one.results)),
        )

    return msgspec.structs.replace(
        item,
        shown={heading(name): text(said) for name, said in item.shown.items()},
        conversations=tuple(
            ShownConversation(tuple(map(heading, one.headings)), tuple(map(turn, one.turns)))
            for one in item.conversations
        ),
        sources={
            heading(name): {source: text(said) for source, said in sources.items()}
            for name, sources in item.sources.items()
        },
    )
