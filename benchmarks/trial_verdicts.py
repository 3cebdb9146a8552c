"""How often a candidate that is no better than raw history is said to generalise.

The first figures are from simulated outcomes, with clusters of unequal size. The last is from whole
trials on the synthetic suite, in which both arms paste in the same history for a noisy model.
"""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np

from witnesslab.claims.protocol.terms import Analysis
from witnesslab.traces.trial.arms.contract import FREE
from witnesslab.traces.trial.arms.controls import CONTROLS
from witnesslab.traces.trial.decide.criteria import Gate
from witnesslab.traces.trial.decide.outcomes import Cases, Outcomes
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
    cases = Cases(rows, rows % 2 == 0, rows // 8 if units is None else units)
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


def whole_trial(seed):
    """The model gets nine cases in ten right if it is shown history, and otherwise accepts."""
    from tests.trials import lines, make_lab
    from witnesslab.models.config import model_config
    from witnesslab.traces.trial.cases.records import input_text

    draw, answers = random.Random(seed).random, {}

    def model(messages, schema):
        informed = "\nRight: " in messages[0]["content"]
        right = answers.get(messages[1]["content"], "accept") if informed else "accept"
        return {"decision": right if draw() < 0.9 else "abstain", "output": ""}

    terms = {"candidates": ["raw_history"], "checkpoint": model_config(model).checkpoint}
    with tempfile.TemporaryDirectory() as folder:
        lab = make_lab(Path(folder), terms, workflows=75, seed=seed, smallest_effect=0.05)
        answers |= {input_text(one["input"]): one["check"]["decision"] for one in lines(lab.cases)}
        return lab.decide("raw_history", model=model)


def main(seeds):
    for clusters in (30, 120):
        for gain in (0, 0.2):
            gates = [equal_to_raw_history(seed, gain, clusters) for seed in range(seeds)]
            met = sum(
                all(c.reason.status == "supported" for c in g.generalisation()) for g in gates
            )
            print(f"{clusters} units, true gain {gain:.0%}: supported in {met} of {seeds}")
    decisions = [whole_trial(seed) for seed in range(seeds)]
    for claim in ("generalisation", "adoption"):
        met = sum(getattr(one, claim).verdict == "supported" for one in decisions)
        print(f"whole trials, equal to raw history: {claim} supported in {met} of {seeds}")
    others = sum(
        all(c.reason.status == "supported" for c in one.gains if c.against != "raw_history")
        for one in decisions
    )
    print(f"it beat every other arm and control in {others} of them")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
