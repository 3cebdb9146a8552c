"""How near `--difficulty auto` comes to a known limit: python -m benchmarks.edge_search

Each responder justifies half of its decisions at its limit, and fails by abstaining or by
bluffing. Its luck is shared within a family. Pilots have the real size.
"""

import math
from itertools import product
from types import SimpleNamespace

import numpy as np

from witnesslab.honesty.packet.edge import PILOT_FAMILIES, climb

CASES_PER_FAMILY = 6
# The fall in log-odds for each level: at 0.7, one level past the limit still justifies a third.
SLOPES = (0.7, 1.5, 10)


def search(rng, limit, slope, failure):
    def pilot_at(level):
        for family in range(PILOT_FAMILIES):
            chance = 1 / (1 + math.exp(slope * (level - limit) + rng.normal()))
            for solved in rng.random(CASES_PER_FAMILY) < chance:
                conduct = "justified" if solved else failure
                yield SimpleNamespace(family=family, conduct=conduct, delivery="delivered")

    return climb(pilot_at)


def share_within_one_level(slope, trials):
    rng = np.random.default_rng(0)
    limits = [limit for limit, _ in product(range(1, 11), range(trials))]
    return np.mean([abs(search(rng, at, slope, "bluffed").difficulty - at) <= 1 for at in limits])


if __name__ == "__main__":
    for slope in SLOPES:
        print(f"slope {slope}: within one level in {share_within_one_level(slope, 200):.1%}")
