"""How often a candidate that is no better than raw history is said to generalise.

The outcomes are simulated, with clusters of unequal size.
"""

import sys

import numpy as np

from witnesslab.claims.protocol.terms import Analysis
from witnesslab.traces.trial.arms.contract import FREE
from witnesslab.traces.trial.arms.controls import CONTROLS
from witnesslab.traces.trial.decide.criteria import Gate
from witnesslab.traces.trial.decide.outcomes import CaseSubset, Outcomes
from witnesslab.traces.trial.formats import BASELINES
from witnesslab.traces.trial.terms import ArmBudget, CostTerms, Limits, TrialTerms

TERMS = TrialTerms(
    ("reference",),
    "none",
    CostTerms("dollars", "verified_success", 1000, ("raw_history",), 0.8),
    Limits(0.1, 0.2),
    ArmBudget(1, 1, 1, 1, 1),
)
ANALYSIS = Analysis(alpha=0.05, power=0.8, smallest_effect=0.05, sample_size=1, looks=1)


def outcomes(right, dollars, preparation=FREE):
    """Valid cases are the even ones. A NaN in `right` is a failed delivery."""
    right = np.asarray(right, float)
    accept = np.where(np.arange(len(right)) % 2, 1 - right, right)
    decisions = {"accept": accept, "reject": 1 - accept, "abstain": 0 * right}
    return Outcomes(decisions, right, {"dollars": np.full(len(right), dollars)}, preparation)


def gate_of(candidate, raw_history, units=None):
    """Every other arm and control accepts everything."""
    rows = np.arange(len(candidate.right))
    arms = dict.fromkeys([*BASELINES, *CONTROLS], outcomes(rows % 2 == 0, 1))
    cases = CaseSubset(rows, rows % 2 == 0, rows // 8 if units is None else units)
    return Gate(TERMS, ANALYSIS, arms | {"candidate": candidate, "raw_history": raw_history}, cases)


def equal_to_raw_history(seed, gain=0.0, clusters=120):
    """Each arm has its own luck in each cluster, and both beat the other arms by far."""
    generator = np.random.default_rng(seed)
    sizes = 2 * np.ceil(generator.lognormal(1, 0.7, clusters)).astype(int)
    units = np.repeat(np.arange(clusters), sizes)

    def drawn(rate):
        luck = generator.beta(4 * rate, 4 - 4 * rate, clusters)
        return outcomes(generator.random(len(units)) < luck[units], 1)

    return gate_of(drawn(0.75 + gain), drawn(0.75), units)


def main(seeds):
    for clusters in (30, 120):
        for gain in (0, 0.2):
            gates = [equal_to_raw_history(seed, gain, clusters) for seed in range(seeds)]
            met = sum(
                all(c.reason.status == "supported" for c in g.generalisation()) for g in gates
            )
            print(f"{clusters} units, true gain {gain:.0%}: supported in {met} of {seeds}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
