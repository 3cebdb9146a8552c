"""What is put before reviewers, and what they say about it."""

from typing import Literal

import msgspec

from witnesslab.records.digests import digest_of
from witnesslab.render.transcript import TranscriptTurn

# Offered with every item. It settles nothing, so nobody is forced to guess.
UNSURE = "unsure"
TRACE_KIND = "trace_label"

# Labels that plainly accept what was rated. With any others, the user says which label does.
ACCEPTING_WORDS = frozenset(
    "yes y true 1 correct right supported pass valid accept accepted acceptable good".split()  # noqa: SIM905
)

# A model's or program's ratings are kept for calibration, and never settle a label.
RaterRole = Literal["reviewer", "adjudicator", "model"]


class ShownConversation(msgspec.Struct, frozen=True):
    """The turns that a page shows in place of an item's texts under these headings."""

    headings: tuple[str, ...]
    turns: tuple[TranscriptTurn, ...]

    @property
    def title(self) -> str:
        return self.headings[0] if len(self.headings) == 1 else "Conversation"


class Item(msgspec.Struct, frozen=True, omit_defaults=True):
    """One thing to rate. Only `question`, `shown` and `labels` reach a reviewer."""

    id: str
    kind: str
    question: str
    shown: dict[str, str]  # heading -> text, in reading order
    labels: dict[str, str]  # allowed label -> what it means; the accepting label comes first
    group: str = ""  # items that share a group form one cluster in intervals
    hidden: dict[str, str] = {}  # model, arm, topic: kept for breakdowns
    verdicts: dict[str, str] = {}  # checker's name -> its label
    # These two only lay out the text of `shown`, so they are no part of the key.
    conversations: tuple[ShownConversation, ...] = ()
    sources: dict[str, dict[str, str]] = {}  # heading -> each source's name -> its text

    @property
    def cluster(self) -> str:
        return self.group or self.id

    @property
    def key(self) -> str:
        """Binds a rating to what was rated: an item whose text changes has to be rated again."""
        return digest_of([self.kind, self.id, self.question, self.shown, sorted(self.labels)])[:32]


class Rating(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """One rater's label for one item. A later rating supersedes it, and both stay on record."""

    item: str  # the item's key
    rater: str
    role: RaterRole
    label: str  # empty where the rater took a label back, or left only a note
    note: str = ""
    source: str = ""  # the name of the file that it was imported from
    rated_at: str = ""  # set by the review page, in UTC


class AdjudicatedLabel(msgspec.Struct, frozen=True):
    """An item's final label, and the people whom it rests on."""

    label: str
    basis: Literal["one_reviewer", "agreement", "ruling"]
    reviewers: tuple[str, ...]
