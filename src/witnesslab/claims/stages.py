"""A test in stages, which may stop as soon as it is settled.

At each stage, judge all the evidence so far by the usual criteria, with `Stages.level` in place of
alpha. The intervals at those levels hold at all stages together, so a verdict is valid whatever
rule stopped the test, and missing replies still can't decide it. The units must come in an order
that was drawn at random before any outcome was known.
"""

import math
from typing import Literal, Self

import msgspec
import numpy as np

from witnesslab.claims.criteria import better_than, no_better_than, no_worse_than
from witnesslab.claims.estimate import PairedGain
from witnesslab.stats.paired import critical_value
from witnesslab.stats.power import ASSUMED_DISAGREEMENT, EQUAL_SYSTEMS_VARIANCE
from witnesslab.stats.sequential import drift_needed, stage_levels

STAGES = 10

Settled = Literal["better", "worse", "equivalent"]


class Stages(msgspec.Struct, frozen=True):
    """The units reached by the end of each stage. Stages are counted from 1."""

    sizes: tuple[int, ...]
    alpha: float

    @classmethod
    def up_to(cls, most: int, alpha: float, stages: int = STAGES) -> Self:
        """Equal steps, and fewer of them if there are fewer units than stages."""
        sizes = {math.ceil(most * stage / stages) for stage in range(1, stages + 1)}
        return cls(tuple(sorted(sizes)), alpha)

    def level(self, stage: int, tests: int = 1) -> float:
        """The alpha for this stage's gains, if `tests` of being better are to share it."""
        return tests * stage_levels(self.sizes, self.alpha / tests)[stage - 1]

    def expected_size(self, effect: float, truth: float, tests: int = 1) -> float:
        """Where `settled` stops on average, if 30% of units differ and the gain is `truth`."""
        sizes, variance = np.array(self.sizes), max(ASSUMED_DISAGREEMENT, truth) - truth**2
        steps = np.random.RandomState(0).standard_normal((20_000, sizes.size))
        seen = abs(
            truth + (steps * np.sqrt(variance * np.diff(sizes, prepend=0))).cumsum(1) / sizes
        )
        bounds = [critical_value(level) for level in stage_levels(self.sizes, self.alpha / tests)]
        reach = bounds * np.sqrt(variance / sizes)
        stops = (seen > reach) | (seen + reach < effect)
        stops[:, -1] = True
        return float(sizes[stops.argmax(1)].mean())


def units_needed(effect: float, alpha: float, power: float, stages: int = STAGES) -> int:
    """The greatest size of a test without a pilot: enough even if both systems toss coins."""
    return math.ceil(EQUAL_SYSTEMS_VARIANCE * (drift_needed(stages, alpha, power) / effect) ** 2)


def settled(gain: PairedGain, effect: float) -> Settled | None:
    """What one gain, at its stage's level, shows so far. Equivalence means within `effect`."""
    if no_worse_than(gain, effect) == "supported" and no_better_than(gain, effect):
        return "equivalent"
    (test,) = better_than([gain])
    return "better" if test.status == "supported" else "worse" if test.worse else None
