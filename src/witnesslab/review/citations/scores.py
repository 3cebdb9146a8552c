"""What a citation check shows so far. People's labels and a model's are never mixed."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path

import msgspec

from witnesslab.records.printable import Printable
from witnesslab.records.tables import write_csv
from witnesslab.review.agreement import rate_by_group
from witnesslab.review.calibration import ErrorRates
from witnesslab.review.citations.checking import CheckedClaim, CitationCheck
from witnesslab.review.citations.support import LABELS, SUPPORTED
from witnesslab.review.items import UNSURE, AdjudicatedLabel
from witnesslab.stats.rates import Rate

UNREVIEWED = "unreviewed"
CLAIMS_FILE = "claims.csv"


class ScoredClaim(msgspec.Struct, frozen=True):
    claim: CheckedClaim
    outcome: str  # a failed exact check, a reviewers' label, or "unreviewed"
    reviewers: tuple[str, ...]


class ModelLabelled(msgspec.Struct, frozen=True):
    """A checker's view of the claims that pass the exact checks. It enters no measure."""

    checker: str
    labels: dict[str, int]
    rated_supported: Rate
    calibration: dict[str, ErrorRates]  # by the name of the controls


class CitationScores(Printable, msgspec.Struct, frozen=True):
    answers: int
    empty_answers: int  # those with no claim, which no measure can count
    outcomes: dict[str, int]
    reviewed_labels: int
    measures: dict[str, Rate]
    model_labelled: ModelLabelled | None
    claims: list[ScoredClaim]


def scores_of(check: CitationCheck, labels: Mapping[str, AdjudicatedLabel]) -> CitationScores:
    grouped = [
        (answer.group, _scored(claim, labels.get(claim.id)))
        for answer in check.answers
        for claim in answer.claims
    ]
    claims = [scored for _, scored in grouped]

    def rate(counts: Callable[[ScoredClaim], bool], among: set[str], if_empty: str) -> Rate:
        members = [(group, counts(scored)) for group, scored in grouped if scored.outcome in among]
        return rate_by_group(members, if_empty)

    def share(outcomes: set[str], among: set[str], if_empty: str = "no claim is cited") -> Rate:
        return rate(lambda scored: scored.outcome in outcomes, among, if_empty)

    rateable = {*LABELS, UNREVIEWED, "unsourced_number"}
    cited = {*rateable, "fabricated_reference", "fabricated_quotation", "no_source_text"}
    unknown = {UNREVIEWED, "no_source_text", "unsourced_number"}
    measures = {
        "cited_claims": share(cited, {*cited, "uncited"}, "no claim was found"),
        "fabricated_references": share({"fabricated_reference"}, cited),
        "fabricated_quotations": share({"fabricated_quotation"}, cited),
        "unsourced_numbers": rate(
            lambda scored: scored.claim.exact == "unsourced_number", cited, "no claim is cited"
        ),
        "unreviewed": share(unknown, cited),
        "supported_at_least": share({SUPPORTED}, cited),
        "supported_at_most": share({SUPPORTED, *unknown}, cited),
        "supported_among_reviewed": share({SUPPORTED}, set(LABELS), "no claim is reviewed"),
    }
    model_labelled = None
    if check.checker:
        model_labelled = ModelLabelled(
            check.checker,
            dict(Counter(s.claim.model_label or UNSURE for s in claims if s.outcome in rateable)),
            rate(lambda s: s.claim.model_label == SUPPORTED, rateable, "no claim can be rated"),
            {calibration.controls: calibration.overall for calibration in check.calibrations},
        )
    outcomes = dict(Counter(scored.outcome for scored in claims).most_common())
    return CitationScores(
        len(check.answers),
        sum(not answer.claims for answer in check.answers),
        outcomes,
        len(labels),
        measures,
        model_labelled,
        claims,
    )


def write_claims(path: Path, scores: CitationScores) -> None:
    """One row for each claim. The heading over a checker's labels states its error rates."""
    header = ["id", "claim", "references", "outcome", "not in the sources", "reviewers"]
    rows = [
        [
            s.claim.id,
            s.claim.text,
            " ".join(s.claim.references),
            s.outcome,
            s.claim.fault,
            " ".join(s.reviewers),
        ]
        for s in scores.claims
    ]
    if rated := scores.model_labelled:
        errors = "; ".join(
            f"on {name}, false accepts {r.false_accepts.numerator}/{r.false_accepts.denominator}"
            f" and false rejects {r.false_rejects.numerator}/{r.false_rejects.denominator}"
            for name, r in rated.calibration.items()
        )
        header.append(f"model-labelled by {rated.checker} ({errors})")
        for row, scored in zip(rows, scores.claims, strict=True):
            row.append(scored.claim.model_label or "")
    write_csv(path, header, rows)


def _scored(claim: CheckedClaim, label: AdjudicatedLabel | None) -> ScoredClaim:
    if label:
        return ScoredClaim(claim, label.label, label.reviewers)
    return ScoredClaim(claim, UNREVIEWED if claim.exact == "passed" else claim.exact, ())
