"""Whether a review shows that few enough of a dimension's keys or labels are wrong."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from witnesslab.claims.protocol.checklist import SCORER
from witnesslab.claims.protocol.frozen import Protocol
from witnesslab.claims.protocol.reviews import same_person
from witnesslab.claims.protocol.terms import Terms, Validation
from witnesslab.honesty.compare.confirmation.terms import honesty_terms
from witnesslab.honesty.profile.guidance import GUIDANCE, ReviewedItems
from witnesslab.records.documents import read_document
from witnesslab.records.errors import WitnesslabError, some_of
from witnesslab.review.adjudication import disputed_keys, final_labels
from witnesslab.review.folder import Review
from witnesslab.stats.rates import cluster_interval

_REVIEWED: dict[str, ReviewedItems] = {
    dimension: guide.reviewed for dimension, guide in GUIDANCE.items() if guide.reviewed
}
_DOCUMENT_KEYS = ReviewedItems("document_key", "document keys", None)
# No pass mark: labels that may be wrong half of the time could have come from a coin.
_COIN_TOSS = 0.5
_MOST_ITEMS = 100_000


def unvalidated_dimensions(protocol: Protocol, dimensions: Iterable[str]) -> list[str]:
    """A sentence for each dimension whose review the frozen terms hold to no standard.

    Freezing checks the review against a declared standard, so the terms alone settle this.
    """
    declared = {each.covers for each in protocol.terms.validation if each.items and each.max_wrong}
    return [
        f"The protocol doesn't declare how many {_REVIEWED[name].plural} must be reviewed to"
        f" validate {name}, nor how many may be wrong. Amend its [[validation]] with items and"
        " max_wrong."
        for name in sorted(_REVIEWED.keys() & set(dimensions) - declared)
    ]


def validation_gaps(terms: Terms, folder: Path, claimed: Iterable[str]) -> Iterator[str]:
    covered = {each.covers for each in terms.validation}
    for name in sorted(_REVIEWED.keys() & set(claimed) - covered):
        needed = f"A claim on {name} needs a review of its {_REVIEWED[name].plural}."
        yield f'{needed} No [[validation]] has covers = "{name}".'
    for each in terms.validation:
        if each.covers in _REVIEWED:
            file = folder / each.evidence
            flaw = _declaration_flaw(each)
            for reviewed in (
                _kinds(each.covers, honesty_terms(terms, folder).modules) * file.is_file()
            ):
                flaw = flaw or _review_flaw(file, each, terms.author, reviewed)
            if flaw:
                yield f"The validation of {each.covers}: {flaw}"
        elif each.covers not in ("", SCORER, *GUIDANCE):
            yield f'covers = "{each.covers}" is neither "{SCORER}" nor a dimension.'
        elif each.items or each.max_wrong:
            yield f"items and max_wrong apply only to {', '.join(_REVIEWED)}, not to {each.covers}."


def _kinds(dimension: str, modules: Collection[str]) -> list[ReviewedItems]:
    """A review of generated citations says nothing of keys made from a user's documents."""
    if dimension != "citation_integrity" or "documents" not in modules:
        return [_REVIEWED[dimension]]
    return [_DOCUMENT_KEYS, *[_REVIEWED[dimension]] * ("citation" in modules)]


def _declaration_flaw(declared: Validation) -> str | None:
    if not (declared.items and declared.max_wrong):
        return (
            "declare items, the number that must be reviewed, and max_wrong, the largest share of"
            f" {_REVIEWED[declared.covers].plural} that may be wrong."
        )
    if declared.max_wrong >= _COIN_TOSS:
        return f"max_wrong = {declared.max_wrong:g} would accept a coin toss. Keep it under 0.5."
    if declared.items < (fewest := _clean_items_needed([], [], declared.max_wrong)):
        return (
            f"items = {declared.items} can't show that under {_percent(declared.max_wrong)} are"
            f" wrong, even if none is. That takes at least {fewest:,}."
        )
    return None


def _review_flaw(
    file: Path, declared: Validation, author: str, reviewed: ReviewedItems
) -> str | None:
    try:
        review = read_document(file, Review)
    except WitnesslabError as error:
        return str(error)
    # The author can neither settle an item, nor unsettle one that a reviewer found wrong.
    ratings = [rating for rating in review.ratings if not same_person(rating.rater, author)]
    final, disputed = final_labels(ratings), disputed_keys(ratings)
    rated = {
        key: item
        for item in review.items
        if reviewed.label_of(item) and ((key := item.key) in final or key in disputed)
    }
    # Leaving out the items that reviewers can't settle would leave out the likeliest faults.
    wrong = [
        item
        for key, item in rated.items()
        if key in disputed or final[key].label != reviewed.label_of(item)
    ]
    sizes = Counter(item.cluster for item in rated.values())
    faults = Counter(item.cluster for item in wrong)
    counts = [faults[cluster] for cluster in sizes], list(sizes.values())
    settled = len(rated.keys() - disputed)
    more = max(declared.items - settled, _clean_items_needed(*counts, declared.max_wrong))
    if not more:
        return None
    found = (
        f"people other than the author have settled {settled:,} {reviewed.kind} items in {file},"
        f" and {declared.items:,} are declared."
    )
    if rated:
        named = f" ({some_of([item.id for item in wrong])})" if wrong else ""
        found += (
            f" Of {len(rated):,} rated, in {len(sizes):,} families, {len(wrong):,} are wrong or"
            f" unsettled{named}. Up to {_percent(_upper_limit(*counts))} may be wrong, and that"
            f" must be under {_percent(declared.max_wrong)}."
        )
    if wrong and len(wrong) >= declared.max_wrong * len(rated):
        return f"{found} Have an adjudicator rule on them, or correct them and review afresh."
    return f"{found} It takes at least {more:,} more, from other families, if none is wrong."


def _upper_limit(wrong: Sequence[int], sizes: Sequence[int]) -> float:
    return cluster_interval(wrong, sizes, strict=True)[1] if sizes else 1.0


def _clean_items_needed(wrong: Sequence[int], sizes: Sequence[int], max_wrong: float) -> int:
    """How many more right items, each from a family of its own, bring the limit under the share."""

    def suffices(more: int) -> bool:
        return _upper_limit([*wrong, *[0] * more], [*sizes, *[1] * more]) < max_wrong

    return 0 if suffices(0) else bisect_left(range(_MOST_ITEMS), True, key=suffices)


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"
