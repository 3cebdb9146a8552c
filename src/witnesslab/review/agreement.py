"""How far reviewers agree beyond chance."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import msgspec

from witnesslab.review.items import Item
from witnesslab.stats.rates import Rate, cluster_rate

# An item, and each reviewer's label for it.
Rated = tuple[Item, Mapping[str, str]]


class PairAgreement(msgspec.Struct, frozen=True):
    """Two reviewers on the items that both rated.

    Kappa's limits are those of `agreed`, rescaled with chance agreement held fixed. Kappa is None
    when both gave one and the same label throughout.
    """

    reviewers: tuple[str, str]
    agreed: Rate
    kappa: float | None
    kappa_low: float | None
    kappa_high: float | None


def rate_by_group(trials: Iterable[tuple[str, bool]], if_empty: str) -> Rate:
    """The share of trials that are true, each given with the name of its cluster."""
    sizes, hits = Counter[str](), Counter[str]()
    for cluster, hit in trials:
        sizes[cluster] += 1
        hits[cluster] += hit
    return cluster_rate([hits[name] for name in sizes], list(sizes.values()), if_empty=if_empty)


def pair_agreements(rated: Sequence[Rated]) -> list[PairAgreement]:
    """Cohen's kappa for each pair of reviewers who share an item."""
    shared = defaultdict(list)
    for item, labels in rated:
        for first, second in combinations(sorted(labels), 2):
            shared[first, second].append((item, labels[first], labels[second]))
    return [_pair_agreement(pair, shared[pair]) for pair in sorted(shared)]


def krippendorff_alpha(rated: Sequence[Rated]) -> float | None:
    """Nominal alpha over all reviewers. None without two labels among items rated twice."""
    units = [Counter(labels.values()) for _, labels in rated if len(labels) > 1]
    totals = Counter(label for unit in units for label in unit.elements())
    if len(totals) < 2:
        return None
    observed = sum(_unlike_pairs(unit) / (unit.total() - 1) for unit in units)
    return 1 - observed * (totals.total() - 1) / _unlike_pairs(totals)


def _unlike_pairs(counts: Counter[str]) -> int:
    return counts.total() ** 2 - sum(count**2 for count in counts.values())


def _pair_agreement(pair: tuple[str, str], shared: list[tuple[Item, str, str]]) -> PairAgreement:
    agreed = rate_by_group(
        ((item.cluster, one == other) for item, one, other in shared), "no shared item"
    )
    first, second = Counter(row[1] for row in shared), Counter(row[2] for row in shared)
    chance = sum(count * second[label] for label, count in first.items()) / len(shared) ** 2
    kappa, low, high = (
        None if share is None or chance == 1 else max(-1.0, (share - chance) / (1 - chance))
        for share in (agreed.value, agreed.low, agreed.high)
    )
    return PairAgreement(pair, agreed, kappa, low, high)
