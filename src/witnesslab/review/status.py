"""Where a review stands: what is settled, what is disputed, and how well people agree."""

from collections import Counter, defaultdict
from typing import Literal

import msgspec

from witnesslab.records.printable import Printable
from witnesslab.review.adjudication import (
    current_ratings,
    disputed_keys,
    final_labels,
    latest_ratings,
    reviewed_by,
)
from witnesslab.review.agreement import PairAgreement, krippendorff_alpha, pair_agreements
from witnesslab.review.folder import Review
from witnesslab.review.items import TRACE_KIND, RaterRole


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


class GivenRating(msgspec.Struct, frozen=True):
    rater: str
    role: RaterRole
    label: str | None  # None beside a note on an item that they haven't rated
    note: str


class ReviewedItem(msgspec.Struct, frozen=True):
    id: str
    kind: str
    final: str | None
    basis: Literal["one_reviewer", "agreement", "ruling", "disputed", "unrated"]
    ratings: list[GivenRating]
    shown: dict[str, str]  # empty for a trace, which is read through its store's rules of access
    hidden: dict[str, str]


class ReviewStatus(Printable, msgspec.Struct, frozen=True):
    ratings: int  # all on record, superseded ones included
    raters: list[RaterProgress]
    kinds: dict[str, KindStatus]
    disagreements: list[Disagreement]
    passed_over: tuple[str, ...] = ()  # in an import, checkers' verdicts on items not under review
    items: list[ReviewedItem] = []
    own_rulings: list[str] = []  # items settled by an adjudicator who had also reviewed them
    outdated: int = 0  # ratings of an earlier wording, whose raters haven't rated today's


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
    given = _given(review)
    reviewed = [
        ReviewedItem(
            item.id,
            item.kind,
            final[key].label if key in final else None,
            final[key].basis if key in final else "disputed" if key in disputed else "unrated",
            given.get(key, []),
            {} if item.kind == TRACE_KIND else item.shown,
            item.hidden,
        )
        for key, item in items.items()
    ]
    own_rulings = [
        items[key].id
        for key, label in final.items()
        if label.basis == "ruling" and all(reviewed_by(n, current[key]) for n in label.reviewers)
    ]
    return ReviewStatus(
        sum(bool(rating.label) for rating in review.ratings),
        _progress(review, set(items)),
        kinds,
        disagreements,
        items=reviewed,
        own_rulings=own_rulings,
        outdated=_outdated(review, reviewed),
    )


def _given(review: Review) -> dict[str, list[GivenRating]]:
    """Each rater's last label and note, by item key."""
    ratings, notes = latest_ratings(review.ratings), latest_ratings(review.notes)
    given = defaultdict(list)
    for slot, last in sorted((notes | ratings).items()):
        lone = notes.get(slot, last)
        note = lone.note if lone.rated_at > last.rated_at or not last.rated_at else ""
        if last.label or last.note or note:
            said = "\n".join(dict.fromkeys(filter(None, [last.note, note])))
            given[last.item].append(GivenRating(last.rater, last.role, last.label or None, said))
    return given


def _outdated(review: Review, reviewed: list[ReviewedItem]) -> int:
    earlier = {item.key: (item.kind, item.id) for item in review.replaced}
    rated = {(*earlier[r.item], r.rater) for r in review.ratings if r.item in earlier and r.label}
    again = {(one.kind, one.id, r.rater) for one in reviewed for r in one.ratings if r.label}
    return len(rated - again)


def _progress(review: Review, keys: set[str]) -> list[RaterProgress]:
    assigned = {(entry.rater, entry.role): keys & set(entry.items) for entry in review.assignments}
    rated: dict[tuple[str, RaterRole], set[str]] = {who: set() for who in assigned}
    for rating in latest_ratings(review.ratings).values():
        if rating.label:
            rated.setdefault((rating.rater, rating.role), set()).add(rating.item)
    return [
        RaterProgress(*who, len(done & keys), len(assigned.get(who, done) - done))
        for who, done in sorted(rated.items())
    ]
