"""The items that each kind of source offers for review."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from witnesslab.records.errors import InputError
from witnesslab.review.citations.checking import CHECK_FILE, claim_items, read_check
from witnesslab.review.folder import read_review, review_folder
from witnesslab.review.item_files import read_items
from witnesslab.review.items import Item


def items_of(
    source: Path, labels: Sequence[str] = (), question: str | None = None, show: Sequence[str] = ()
) -> list[Item]:
    """The distinct items of a packet, trace store, citation check, fact bank, review or table."""
    from witnesslab.honesty.modules.factual.loading import is_frozen_bank

    if not source.is_dir() and not is_frozen_bank(source):
        return read_items(source, labels, question, show)
    if labels or question or show:
        raise InputError.at(
            source, None, "words its own items. --labels, --question and --show are for tables."
        )
    return list({(item.kind, item.id): item for item in _own_items(source)}.values())


def _own_items(source: Path) -> Iterable[Item]:
    if source.is_file():
        from witnesslab.api.facts import fact_key_items

        return fact_key_items(source)
    if review_folder(source) == source:
        return read_review(source).items
    if (source / CHECK_FILE).is_file():
        return claim_items(read_check(source))
    raise InputError.at(source, None, "is not a packet, trace store, citation check or review.")
