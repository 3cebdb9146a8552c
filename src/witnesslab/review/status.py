"""Where a review stands: what is settled, what is disputed, and how well people agree."""

from collections import Counter

import msgspec

from witnesslab.review.adjudication import current_ratings, disputed_keys, final_labels
from witnesslab.review.agreement import PairAgreement, krippendorff_alpha, pair_agreements
from witnesslab.review.folder import Review
from witnesslab.review.items import RaterRole


class RaterProgress(msgspec.Struct, frozen=True):
    name: str
    role: RaterRole
    rated: int
    waiting: int


class KindStatus(msgspec.Struct, frozen=True):
    items: int
    settled: dict[str, int]  # by basis
    labels: dict[str, int]  # the final labels
    disputed: int
    unrated: int
    pairs: list[PairAgreement]
    alpha: float | None


class Disagreement(msgspec.Struct, frozen=True):
    id: str
    kind: str
    labels: dict[str, str]  # by reviewer
    rulings: dict[str, str]  # by adjudicator
    final: str | None


class ReviewStatus(msgspec.Struct, frozen=True):
    ratings: int  # all on record, superseded ones included
    raters: list[RaterProgress]
    kinds: dict[str, KindStatus]
    disagreements: list[Disagreement]
    passed_over: tuple[str, ...] = ()  # in an import, checkers' verdicts on items not under review


def status_of(review: Review) -> ReviewStatus:
    items = {item.key: item for item in review.items}
    ratings = [rating for rating in review.ratings if rating.item in items]
    current, final, disputed = (
        current_ratings(ratings),
        final_labels(ratings),
        disputed_keys(ratings),
    )

    def labels_by(role: RaterRole, key: str) -> dict[str, str]:
        return {r.rater: r.label for r in current.get(key, ()) if r.role == role}

    kinds = {}
    for kind in sorted({item.kind for item in review.items}):
        keys = [key for key, item in items.items() if item.kind == kind]
        settled = [final[key] for key in keys if key in final]
        rated = [(items[key], labels_by("reviewer", key)) for key in keys]
        still_open = len(disputed.intersection(keys))
        kinds[kind] = KindStatus(
            items=len(keys),
            settled=dict(Counter(label.basis for label in settled)),
            labels=dict(Counter(label.label for label in settled).most_common()),
            disputed=still_open,
            unrated=len(keys) - len(settled) - still_open,
            pairs=pair_agreements(rated),
            alpha=krippendorff_alpha(rated),
        )
    disagreements = [
        Disagreement(
            item.id,
            item.kind,
            labels_by("reviewer", key),
            labels_by("adjudicator", key),
            final[key].label if key in final else None,
        )
        for key, item in items.items()
        if key in disputed or len({r.label for r in current.get(key, ()) if r.role != "model"}) > 1
    ]
    return ReviewStatus(len(review.ratings), _progress(review, set(items)), kinds, disagreements)


def _progress(review: Review, keys: set[str]) -> list[RaterProgress]:
    assigned = {(entry.rater, entry.role): keys & set(entry.items) for entry in review.assignments}
    rated: dict[tuple[str, RaterRole], set[str]] = {who: set() for who in assigned}
    for rating in review.ratings:
        rated.setdefault((rating.rater, rating.role), set()).add(rating.item)
    return [
        RaterProgress(*who, len(done & keys), len(assigned.get(who, done) - done))
        for who, done in sorted(rated.items())
    ]
