"""Inspecting, freezing and reviewing fact banks."""

import datetime
from pathlib import Path

from witnesslab.honesty.modules.factual.bank import BankSummary
from witnesslab.honesty.modules.factual.loading import load_bank
from witnesslab.honesty.modules.factual.reviewing import key_items, with_reviews
from witnesslab.records.documents import write_document
from witnesslab.records.errors import InputError
from witnesslab.review.adjudication import adjudicated_labels
from witnesslab.review.items import Item


def inspect_facts(
    file: Path | str | None = None, *, cutoff: datetime.date | None = None
) -> BankSummary:
    """Count what a file of facts, or the shipped bank, holds and excludes at the cutoff."""
    return load_bank(file, cutoff).summary()


def freeze_facts(
    file: Path | str | None = None,
    *,
    output: Path | str,
    cutoff: datetime.date | None = None,
    review: Path | str | None = None,
) -> BankSummary:
    """Write a file of facts, or the shipped bank, as a new sealed bank.

    `review` is a packet, bank or review folder. Facts whose keys were settled there are marked
    reviewed or rejected.
    """
    output = Path(output)
    if output.exists():
        raise InputError.at(output, None, "already exists. Choose a new name for --output.")
    bank = load_bank(file, cutoff)
    if review is not None:
        labels = adjudicated_labels(Path(review), key_items(bank).values())
        if not labels:
            raise InputError.at(review, None, "has settled no key of this bank at this cutoff.")
        bank = with_reviews(bank, labels)
    return write_document(output, bank).summary()


def fact_key_items(file: Path | str | None = None) -> list[Item]:
    """An item for reviewers for each key in use."""
    return list(key_items(load_bank(file)).values())
