"""Estimates: a rate, difference or ratio with its interval, at its worst and at its best.

A failed delivery leaves a value unknown. The worst case isn't just the data with every unknown
value set against the claim: that can narrow an interval, and so help the claim. So both cases
take a variance at least as large as any replies could have given.
"""

from typing import Generic, NamedTuple, Self, TypeVar

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from witnesslab.stats.paired import Difference, difference_extremes
from witnesslab.stats.rates import Rate, cluster_rate
from witnesslab.stats.ratios import Ratio, cluster_ratio

T = TypeVar("T", Difference, Rate, Ratio)


class Observed(NamedTuple):
    """The least and the most that each case's value can be. They are equal where it is known."""

    least: NDArray[np.float64]
    most: NDArray[np.float64]

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """From values between 0 and 1, in which NaN is unknown."""
        given = np.asarray(values, dtype=float)
        return cls(np.nan_to_num(given, nan=0), np.nan_to_num(given, nan=1))


class Estimate(msgspec.Struct, Generic[T], frozen=True):
    """Without failed deliveries, `worst` and `best` are the same."""

    worst: T
    best: T

    @property
    def rests_on_delivery(self) -> bool:
        return self.worst != self.best


class PairedGain(Estimate[Difference], frozen=True):
    """How much better one system did than another: higher is always better."""

    least_error: float  # the smallest standard error that any replies could have given

    def at_level(self, alpha: float) -> "PairedGain":
        return PairedGain(self.worst.at_level(alpha), self.best.at_level(alpha), self.least_error)


def gain_of(ours: Observed, theirs: Observed, clusters: ArrayLike, alpha: float) -> PairedGain:
    """`ours` less `theirs`, paired by case. For a measure that should be low, swap the two."""
    lowest, highest = ours.least - theirs.most, ours.most - theirs.least
    return PairedGain(*difference_extremes(lowest, highest, clusters, alpha=alpha))


def failure_rate(failures: Observed, clusters: NDArray[np.intp], alpha: float) -> Estimate[Rate]:
    """The rate of something that should be rare. Clusters are numbered from 0."""
    least, most = (np.bincount(clusters, values) for values in failures)
    sizes = np.bincount(clusters)
    worst, best = (
        cluster_rate(taken, sizes, alpha=alpha, strict=True, otherwise=other)
        for taken, other in ((most, least), (least, most))
    )
    return Estimate(worst, best)


def cost_ratio(
    ours: tuple[ArrayLike, Observed], theirs: tuple[ArrayLike, Observed], alpha: float
) -> Estimate[Ratio]:
    """Our cost for each success over theirs, given each one's cost and successes by cluster."""
    (our_cost, our_wins), (their_cost, their_wins) = ours, theirs
    against, favouring = (our_wins.least, their_wins.most), (our_wins.most, their_wins.least)
    worst, best = (
        cluster_ratio((our_cost, wins[0]), (their_cost, wins[1]), alpha=alpha, otherwise=other)
        for wins, other in ((against, favouring), (favouring, against))
    )
    return Estimate(worst, best)
