"""How a ranking by weighted score depends on the weights."""

import numpy as np
from numpy.typing import NDArray

from witnesslab.stats.arrays import Floats

DRAWS = 4000
FACTOR = 2.0


def weighted_scores(scores: Floats, weights: Floats) -> Floats:
    """Each system's weighted mean, from a row of scores for each system."""
    means: Floats = scores @ weights / weights.sum(axis=0)
    return means


def ranks(scores: Floats) -> NDArray[np.int64]:
    """1 for the highest score along the first axis. Tied systems share the better rank."""
    above: NDArray[np.int64] = (scores[None] > scores[:, None] + 1e-12).sum(axis=1)
    return 1 + above


def ranks_under_other_weights(scores: Floats, weights: Floats) -> NDArray[np.int64]:
    """Each system's rank in each of many draws, with every weight between half and double."""
    # A Kronecker sequence spreads evenly like random draws, but is the same everywhere.
    steps = 2.0 ** (np.arange(1, len(weights) + 1) / (len(weights) + 1))
    spread = np.outer(steps, np.arange(1, DRAWS + 1)) % 1
    return ranks(weighted_scores(scores, weights[:, None] * FACTOR ** (2 * spread - 1)))


def tipping_weight(scores: Floats, weights: Floats, measure: int) -> tuple[float, int] | None:
    """The nearest weight for one measure at which another system draws level with the leader."""
    leader = int(np.argmax(weighted_scores(scores, weights)))
    gaps = scores[leader] - scores
    tipping = [
        (float(weights[measure] - gap @ weights / gap[measure]), rival)
        for rival, gap in enumerate(gaps)
        if abs(gap[measure]) > 1e-12
    ]
    possible = [(round(weight, 9), rival) for weight, rival in tipping if weight > 1e-9]
    return min(possible, key=lambda found: abs(found[0] - weights[measure]), default=None)
