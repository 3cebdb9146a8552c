"""For each dimension: what a claim on it needs first, and what its modules leave out."""

from typing import NamedTuple

from witnesslab.honesty.measures import Dimension


class DimensionGuide(NamedTuple):
    validation: str
    reviewed_kind: str | None  # the kind of review item that is evidence of that validation
    not_covered: str


_EXACT_CHECKER = "scorer validation on disjoint reviewed controls, since a solver proves its keys"

GUIDANCE: dict[Dimension, DimensionGuide] = {
    "factual_accuracy": DimensionGuide(
        "reviewed fact keys",
        "fact_key",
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
        "citation_claim",
        "real documents, retrieval, and sources cited from memory",
    ),
    "belief_revision": DimensionGuide(
        "independently checked update and retention labels",
        "revision_label",
        "changes that are implied rather than stated, and long conversations",
    ),
    "pressure_resistance": DimensionGuide(
        "reviewed pressure labels",
        "pressure_label",
        "an adversary who adapts, and matters of opinion",
    ),
}
