"""How often generalisation is supported for a noisy scripted agent, at the recommended size.

Each candidate has one whole trial, which gives every arm's real context for every task. Each seed
then runs the agent on those contexts again, with other difficulties and other luck, and the
trial's own gate judges the runs. The agent is the one that suits each cheat best.
"""

import shutil
import sys
import tempfile
import zlib
from pathlib import Path

import numpy as np

from tests.trials import Lab, name_of, task_lab
from witnesslab.claims.protocol.terms import Analysis
from witnesslab.models.options import RunOptions
from witnesslab.traces import Guidance, Prepared, open_study
from witnesslab.traces.trial.arms.baselines import raw_history
from witnesslab.traces.trial.arms.contract import FREE
from witnesslab.traces.trial.decide.criteria import Gate
from witnesslab.traces.trial.decide.design import recommended_units
from witnesslab.traces.trial.decide.jobs import decide_trial, trial_cases
from witnesslab.traces.trial.decide.outcomes import Outcomes, cases_of
from witnesslab.traces.trial.formats import trials_of

EFFECT = 0.15
UNITS = recommended_units(Analysis(0.05, 0.8, EFFECT, looks=1), [2], rivals=5)


def fixed(*texts):
    return Prepared([Guidance(text) for text in texts], spend=FREE)


def no_learning(development):
    return fixed("A tip that needs no data.")


def history_renamed(development):
    return raw_history(development)


def placebo(development):
    return fixed(*["Lorem ipsum."] * min(len(development.history.sessions), 200))


def memorised_ids(development):
    return fixed(*(session.task for session in development.history.sessions[:300]))


def better(development):
    return fixed(*["A tip from the data."] * bool(development.corrections))


# What each candidate's agent gains from a context, beside passing any task that it names.
GAINS = {
    no_learning: lambda context: "A tip" in context,
    history_renamed: lambda context: "\nRight: " in context,
    placebo: lambda context: len(context) > 300 and "_" not in context,  # long, and names no tool
    memorised_ids: lambda context: False,
    better: lambda context: "A tip" in context,
}


def lift(candidate, task, context):
    return 1.0 if task in context else EFFECT * GAINS[candidate](context)


def passes(lifts, units, seed, arm):
    """Tasks differ in difficulty, and each arm has its own luck in each unit and in each run."""
    difficulty = np.random.default_rng(seed).uniform(-0.15, 0.15, len(units))
    own = np.random.default_rng([seed, zlib.crc32(arm.encode())])
    luck = own.uniform(-0.25, 0.25, units.max() + 1)[units]
    return (own.random(len(units)) < 0.425 + difficulty + luck + lifts).astype(float)


def make_study(folder, units):
    terms = {"candidates": list(map(name_of, GAINS)), "limits.false_acceptance": 0.9}
    return task_lab(folder, terms, workflows=round(2.5 * units), smallest_effect=EFFECT)


def supported(lab, candidate, seeds):
    """The seeds in which every criterion is met, and the verdict of the whole trial."""

    def agent(request):
        # The order of runs differs from study to study, so a run's luck can't come from its turn.
        task, context = request["task"], request["context"]
        luck = np.random.default_rng(zlib.crc32(f"{task} {context}".encode())).random()
        return {"passed": bool(luck < 0.425 + lift(candidate, task, context))}

    agent.witnesslab_checkpoint = candidate.__name__
    lab.run(candidate, agent=agent, options=RunOptions(concurrency=1))
    (trial,), read = trials_of(open_study(lab.study)), trial_cases(lab.study)
    cases, plan, met = cases_of(trial.schedule), trial.plan, 0
    lifts = {
        arm: np.array([lift(candidate, c.case, "\n".join(c.arms[arm].context)) for c in read])
        for arm in plan.setup.arms
    }
    for seed in range(seeds):
        arms = {a: Outcomes({}, passes(lifts[a], cases.units, seed, a), {}, FREE) for a in lifts}
        gate = Gate(plan.terms, plan.analysis, arms, cases)
        reasons = [*gate.shared(), *(one.reason for one in gate.generalisation())]
        met += all(reason.status == "supported" for reason in reasons)
    return met, decide_trial(lab.study).generalisation.verdict


def results(units, seeds, candidates=tuple(GAINS)):
    """Each candidate has its own copy of the study, so that it takes the only look."""
    with tempfile.TemporaryDirectory() as name:
        (original := Path(name) / "original").mkdir()
        make_study(original, units)
        for candidate in candidates:
            lab = Lab(shutil.copytree(original, Path(name) / candidate.__name__))
            yield candidate.__name__, *supported(lab, candidate, seeds)


def main(seeds):
    for units in (30, UNITS):
        print(f"{units} units of two tasks" + ", the recommended size" * (units == UNITS))
        for name, met, verdict in results(units, seeds):
            print(f"  {name}: supported in {met} of {seeds}; its whole trial: {verdict}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
