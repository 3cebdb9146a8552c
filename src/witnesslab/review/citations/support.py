"""The contract of a support checker, and the journal that makes rating resumable."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Protocol

import msgspec

from witnesslab.models.exchange import Exchange
from witnesslab.models.journal import Journal
from witnesslab.records.digests import digest_of
from witnesslab.records.errors import InputError
from witnesslab.records.plugins import load_plugin
from witnesslab.review.items import UNSURE, Item

KIND = "citation_claim"
SUPPORTED = "supported"
QUESTION = "Does the cited text, read alone, support the whole claim?"
LABELS = {
    SUPPORTED: "Everything that the claim says follows from the cited text.",
    "partly_supported": "Some of the claim follows from it, and some doesn't.",
    "unsupported": "The cited text doesn't settle the claim, even if the claim is true.",
    "contradicted": "The cited text says something that rules the claim out.",
}
CLAIM, CITED_TEXT = "Claim", "Cited text"
JOURNAL_FILE = "support-ratings.jsonl"

# Told how many claims are rated, and how many there are to rate.
Counted = Callable[[int, int], None]


class Pair(msgspec.Struct, frozen=True):
    claim: str
    evidence: str


class SupportChecker(Protocol):
    """Rates whether evidence supports a claim. Register one under `witnesslab.support_checkers`."""

    @property
    def name(self) -> str:
        """Names everything that shapes a rating, since a calibration holds for this name only."""

    def rate(self, pairs: Sequence[Pair], folder: Path) -> Iterable[str]:
        """One of `LABELS`, or `unsure`, for each pair in order. Files may be kept in `folder`."""


def load_checker(name: str, **options: object) -> SupportChecker:
    """A registered checker, made with those options that are not None."""
    make = load_plugin("support_checker", name)
    given = {option: value for option, value in options.items() if value is not None}
    if unused := sorted(given.keys() - inspect.signature(make).parameters.keys()):
        raise InputError(f"The {name} checker takes no {unused[0].replace('_', ' ')}.")
    checker: SupportChecker = make(**given)
    return checker


def claim_item(
    name: str, claim: str, evidence: str, group: str, hidden: dict[str, str], context: str = ""
) -> Item:
    shown = {"Context (not to be rated)": context} if context else {}
    return Item(
        name, KIND, QUESTION, shown | {CLAIM: claim, CITED_TEXT: evidence}, LABELS, group, hidden
    )


class _Journalled(msgspec.Struct, frozen=True, gc=False):
    checker: str
    pair: str
    label: str


def rate_support(
    checker: SupportChecker, items: Sequence[Item], folder: Path, progress: Counted | None = None
) -> dict[str, str]:
    """The checker's labels by item id. Pairs in the folder's journal aren't rated again."""
    journal = Journal(folder / JOURNAL_FILE, _Journalled, "support-ratings/v1")
    pairs = [Pair(item.shown[CLAIM], item.shown[CITED_TEXT]) for item in items]
    digests = list(map(digest_of, pairs))
    with Exchange(folder).locked(), journal:
        known = {e.pair: e.label for e in journal.entries() if e.checker == checker.name}
        waiting = {d: pair for d, pair in zip(digests, pairs, strict=True) if d not in known}
        labels = checker.rate(list(waiting.values()), folder) if waiting else ()
        for done, (digest, label) in enumerate(zip(waiting, labels, strict=True), 1):
            if label not in (*LABELS, UNSURE):
                raise InputError(f'The checker {checker.name} gave the unknown label "{label}".')
            known[digest] = label
            journal.append(_Journalled(checker.name, digest, label))
            if progress:
                progress(done, len(waiting))
    return {item.id: known[digest] for item, digest in zip(items, digests, strict=True)}
