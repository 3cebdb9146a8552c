"""How much more evidence an undecided gate needs."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial

from witnesslab.claims.estimate import PairedGain
from witnesslab.stats.power import (
    EQUAL_SYSTEMS_VARIANCE,
    MOST_CLUSTERS,
    chance_to_rule_out,
    variance_to_plan_with,
)

POWER = 0.8
# A small run that happens to look steady asks for too little, so the plan aims above its promise.
_PLANNED_POWER = 0.9


def size_to_pass(criteria: Sequence[tuple[PairedGain, float]], size: int) -> int | None:
    """The size at which an equal system would meet all these margins, given a run of `size`.

    The criteria share the chance of falling short. None means that no size would do, as when
    failed deliveries alone use up a margin.
    """
    plans = []
    for gain, margin in criteria:
        unknown = gain.best.value - gain.worst.value
        variance = min(variance_to_plan_with(gain.worst), EQUAL_SYSTEMS_VARIANCE + unknown)
        plan = partial(chance_to_rule_out, variance, margin - unknown / 2, margin, gain.worst.alpha)
        plans.append((gain.worst.effective_clusters / size, plan))

    def chance(larger: int) -> float:
        return 1 - sum(1 - plan(share * larger) for share, plan in plans)

    sizes = range(size + 1, MOST_CLUSTERS)
    found = bisect_left(sizes, _PLANNED_POWER, key=chance)
    return sizes[found] if found < len(sizes) else None
