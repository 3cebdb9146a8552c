"""The three criteria by which every comparison, ranking and trial judges an estimate.

Missing replies can't decide a verdict. A criterion is met only if the worst case meets it, and it
fails only if the best case fails it. Anything else is inconclusive.
"""

from collections.abc import Sequence
from typing import NamedTuple

from witnesslab.claims.estimate import Estimate, PairedGain
from witnesslab.claims.verdict import Status
from witnesslab.stats.multiplicity import holm, holm_levels
from witnesslab.stats.paired import critical_value
from witnesslab.stats.rates import Rate
from witnesslab.stats.ratios import Ratio


class Superiority(NamedTuple):
    """One of several tests of being better, at the level that Holm's procedure gave it."""

    status: Status
    worse: bool  # it isn't merely no better: the other system is
    level: float
    adjusted_p: float


def better_than(
    gains: Sequence[PairedGain], smallest_effect: float = 0, *, among: int = 1
) -> list[Superiority]:
    """Whether each gain is above 0, and able to reach the smallest effect that matters.

    Each test is a further chance of a false finding, so they are Holm-adjusted together. `among`
    systems that each make such a claim at one look get equal shares of alpha.
    """
    if not gains:
        return []
    p_values = list(map(_p_value, gains))
    levels = holm_levels(p_values, gains[0].worst.alpha / among)
    shared = [min(1.0, among * p) for p in holm(p_values)]
    found = []
    for gain, p, level, adjusted in zip(gains, p_values, levels, shared, strict=True):
        worst, differs = gain.worst, p < level
        reach = worst.centre + critical_value(worst.alpha) * gain.least_error
        met = differs and worst.centre > 0 and reach >= smallest_effect
        status = _status(met, gain.best.at_level(level).high < smallest_effect)
        found.append(Superiority(status, differs and gain.best.centre < 0, level, adjusted))
    return found


def no_worse_than(gain: PairedGain, margin: float) -> Status:
    """Whether less than `margin` is lost.

    Such criteria must all hold together, so a further one can't add a false pass, and none is
    adjusted. With few clusters an interval can clear the margin and still be inconclusive, since
    the whole loss might lie in clusters that weren't drawn.
    """
    return _status(gain.worst.p_above(-margin) < gain.worst.alpha / 2, gain.best.high < -margin)


def no_better_than(gain: PairedGain, margin: float) -> bool:
    """Whether less than `margin` is gained, which is the other half of equivalence."""
    return gain.best.p_below(margin) < gain.best.alpha / 2


def within(estimate: Estimate[Rate] | Estimate[Ratio], limit: float) -> Status:
    """Whether a rate or a ratio is under its limit. Without an interval it is inconclusive."""
    highest, lowest = estimate.worst.high, estimate.best.low
    return _status(highest is not None and highest < limit, lowest is not None and lowest >= limit)


def _p_value(gain: PairedGain) -> float:
    """Two-sided, for whichever direction holds in both the worst and the best case."""
    if gain.worst.centre > 0:
        return gain.worst.p_value
    return gain.best.p_value if gain.best.centre < 0 else 1.0


def _status(met: bool, failed: bool) -> Status:
    return "not_supported" if failed else "supported" if met else "inconclusive"
