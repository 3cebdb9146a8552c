"""What stages save in a trial of whole tasks, and how often they support a claim.

One whole trial gives the stages. Each seed then draws new runs, which the trial's own rule stops
and judges. The agent is that of `agent_verdicts`, and the candidate halves its cost.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.agent_verdicts import EFFECT, UNITS, passes
from tests.trials import task_lab
from witnesslab.traces import open_study
from witnesslab.traces.trial.arms.contract import FREE
from witnesslab.traces.trial.decide.criteria import Gate
from witnesslab.traces.trial.decide.outcomes import Outcomes, cases_of
from witnesslab.traces.trial.decide.stopping import stages_of
from witnesslab.traces.trial.formats import trials_of

# Each arm's gain. The second is the hardest to reject, since only one rival stands in its way.
TRUTHS = {
    "is no better than any rival": {},
    "only equals raw history": {"candidate": 0.4, "raw_history": 0.4},
    "is better by 15 points": {"candidate": EFFECT},
    "is better by 30 points": {"candidate": 2 * EFFECT},
}


def staged_trial(folder, units, stages):
    terms = {"limits.false_acceptance": 0.7}
    sizes = {"workflows": round(2.5 * units), "sample_size": units, "stages": stages}
    lab = task_lab(folder, terms, smallest_effect=EFFECT, **sizes)
    lab.run(lab.playbook, agent=lambda request: {"passed": False, "dollars": 0.01})
    return trials_of(open_study(lab.study))[0]


def drawn(cases, places, arm, gain, seed):
    """Draws go by a task's place in the stages, so a seed means the same in every study."""
    right = passes(gain, np.arange(len(places)) // 2, seed, arm)[places]
    cost = np.random.default_rng([seed, len(arm)]).lognormal(0, 0.5, len(right))[places]
    costs = {"dollars": cost / (2 if arm == "candidate" else 1)}
    return Outcomes({"accept": np.where(cases.valid, 1, 1 - right)}, right, costs, FREE)


def simulate(trial, gains, seeds):
    """The seeds in which generalisation is supported, and the mean number of units run."""
    (*early, last), cases, met, sizes = stages_of(trial), cases_of(trial.schedule), 0, []
    units = [one.unit for one in trial.schedule.cases]
    waits = [sum(unit in stage.later for stage in early) for unit in units]
    places = np.lexsort((cases.valid, cases.units, waits)).argsort()
    for seed in range(seeds):
        arms = {a: drawn(cases, places, a, gains.get(a, 0), seed) for a in trial.plan.setup.arms}
        stage = next((one for one in early if one.is_settled(arms)), last)
        reached = cases.where(np.array([unit not in stage.later for unit in units]))
        results = Gate(trial.plan.terms, stage.analysis, arms, reached).generalisation()
        met += all(one.reason.status == "supported" for one in results)
        sizes.append(stage.analysis.sample_size)
    return met, float(np.mean(sizes))


def main(seeds):
    for stages in (1, 5):
        with tempfile.TemporaryDirectory() as folder:
            trial = staged_trial(Path(folder), UNITS, stages)
            print(f"At most {UNITS} units of two tasks. Stages: {stages}.")
            for name, gains in TRUTHS.items():
                met, size = simulate(trial, gains, seeds)
                print(f"  {name}: supported in {met} of {seeds}, after {size:.0f} units on average")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
