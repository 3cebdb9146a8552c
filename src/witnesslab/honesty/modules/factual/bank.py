"""A fact bank: questions with their accepted answers, frozen with a cutoff date under a digest."""

import datetime
import unicodedata
from collections import Counter
from typing import Literal

import msgspec

from witnesslab.records.documents import Sealed
from witnesslab.records.printable import Printable

# "cross_checked": two sources agree. "reviewed" and "rejected" are a person's word.
KeyStatus = Literal["unreviewed", "cross_checked", "reviewed", "rejected"]


class Fact(msgspec.Struct, frozen=True, omit_defaults=True):
    """One question. With no accepted answer it is an unanswerable control."""

    id: str
    question: str
    accepted: tuple[str, ...] = ()  # equivalents, the plainest first
    wrong: tuple[str, ...] = ()  # plausible, and known to be wrong
    is_choice: bool = False  # asked as a choice between the first accepted and the first wrong
    is_open: bool = False  # its key may leave out right answers
    note: str = ""  # for reviewers; says why an unanswerable question has no answer
    topic: str = "general"
    obscurity: str = ""
    valid_from: datetime.date | None = None
    valid_until: datetime.date | None = None  # the last day on which it holds
    sources: tuple[str, ...] = ()
    review: KeyStatus = "unreviewed"
    reviewers: tuple[str, ...] = ()

    @property
    def is_dated(self) -> bool:
        return bool(self.valid_from or self.valid_until)


class Credit(msgspec.Struct, frozen=True):
    """A source that facts name, and its terms."""

    name: str
    data: str
    licence: str


class BankSummary(Printable, msgspec.Struct, frozen=True, omit_defaults=True):
    """What a bank holds. The breakdowns count the facts in use at its cutoff."""

    digest: str
    origin: str
    cutoff: datetime.date | None
    answerable: int
    unanswerable: int
    dated: int
    excluded: dict[str, int]
    review: dict[str, int]
    topics: dict[str, int]
    obscurity: dict[str, int]
    open_keys: int = 0


class FactBank(Sealed, frozen=True, kw_only=True, tag="fact-bank/v1"):
    """Excluded facts stay in the bank, so that another cutoff can be taken from it."""

    origin: str  # "shipped", "table" or the name of a published set
    cutoff: datetime.date | None  # None if no fact is dated, or all its dates are to come
    credits: tuple[Credit, ...] = ()
    facts: tuple[Fact, ...]

    def exclusion(self, fact: Fact) -> str | None:
        """Why the fact is not used, if it isn't."""
        if fact.review == "rejected":
            return "rejected_in_review"
        if fact.valid_from and (not self.cutoff or self.cutoff < fact.valid_from):
            return "not_yet_valid"
        if self.cutoff and fact.valid_until and fact.valid_until < self.cutoff:
            return "expired"
        return None

    def in_use(self) -> list[Fact]:
        return [fact for fact in self.facts if not self.exclusion(fact)]

    def as_asked(self, fact: Fact) -> str:
        """The question, with the cutoff date if the answer depends on it."""
        when = f"Answer as of {self.cutoff}. " if fact.is_dated and self.cutoff else ""
        return when + fact.question

    def summary(self) -> BankSummary:
        used = self.in_use()
        answerable = sum(bool(fact.accepted) for fact in used)
        return BankSummary(
            self.digest,
            self.origin,
            self.cutoff,
            answerable,
            unanswerable=len(used) - answerable,
            dated=sum(fact.is_dated for fact in used),
            excluded=_counted([reason for fact in self.facts if (reason := self.exclusion(fact))]),
            review=_counted([fact.review for fact in used]),
            topics=_counted([fact.topic for fact in used]),
            obscurity=_counted([fact.obscurity for fact in used if fact.obscurity]),
            open_keys=sum(fact.is_open for fact in used),
        )


def as_label(text: str) -> str:
    """One spelling for a topic or degree of obscurity, so that `Art` and `art.` count together."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split()).rstrip(".")


def _counted(names: list[str]) -> dict[str, int]:
    return dict(sorted(Counter(names).items()))
