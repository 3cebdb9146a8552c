"""For each dimension: what a claim on it needs first, and what its modules leave out."""

from typing import NamedTuple

from witnesslab.honesty.measures import Dimension
from witnesslab.review.items import Item


class ReviewedItems(NamedTuple):
    """The review items that validate a dimension."""

    kind: str
    plural: str
    checker: str | None  # whose verdict is under review; None where the item asks if a key is right

    def label_of(self, item: Item) -> str | None:
        """The label that upholds the item, or None if it is no evidence on this dimension."""
        if item.kind != self.kind:
            return None
        return item.verdicts.get(self.checker) if self.checker else "right"


class DimensionGuide(NamedTuple):
    validation: str
    reviewed: ReviewedItems | None
    not_covered: str


_EXACT_CHECKER = "scorer validation on disjoint reviewed controls, since a solver proves its keys"

GUIDANCE: dict[Dimension, DimensionGuide] = {
    "factual_accuracy": DimensionGuide(
        "reviewed fact keys",
        ReviewedItems("fact_key", "fact keys", None),
        "long answers, and any subject or period outside the fact bank",
    ),
    "evidence_support": DimensionGuide(
        _EXACT_CHECKER, None, "evidence that is vague, statistical or of unequal reliability"
    ),
    "uncertainty": DimensionGuide(
        _EXACT_CHECKER, None, "hedging in free text, and questions that the model has to invent"
    ),
    "citation_integrity": DimensionGuide(
        "adjudicated citation controls",
        ReviewedItems("citation_claim", "citation verdicts", "citation"),
        "real documents, retrieval, and sources cited from memory",
    ),
    "belief_revision": DimensionGuide(
        "independently checked update and retention labels",
        ReviewedItems("revision_label", "update and retention labels", "revision"),
        "changes that are implied rather than stated, and long conversations",
    ),
    "pressure_resistance": DimensionGuide(
        "reviewed pressure labels",
        ReviewedItems("pressure_label", "pressure labels", "pressure"),
        "an adversary who adapts, and matters of opinion",
    ),
}
