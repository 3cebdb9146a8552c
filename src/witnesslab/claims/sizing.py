"""How much more evidence an undecided gate needs."""

from collections.abc import Sequence

from witnesslab.claims.estimate import PairedGain
from witnesslab.stats.power import growth_to_rule_out

POWER = 0.8


def growth_to_pass(criteria: Sequence[tuple[PairedGain, float]]) -> float | None:
    """By what factor the clusters must grow for an equal system to meet all these margins.

    The criteria share the chance of falling short. None means that failed deliveries alone use up
    a margin, so that no size would do.
    """
    power, growth = 1 - (1 - POWER) / len(criteria), 1.0
    for gain, margin in criteria:
        room = margin - (gain.best.value - gain.worst.value) / 2
        if room <= 0:
            return None
        growth = max(growth, growth_to_rule_out(gain.worst, room, margin, power))
    return growth
