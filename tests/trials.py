"""Small frozen studies with planted rules, for the tests of trials."""

import json
from dataclasses import dataclass
from pathlib import Path

from tests.signing import REVIEWER, approve, trace_protocol
from witnesslab.api.protocol import freeze_protocol, review_protocol
from witnesslab.records.files import write_jsonl
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.study import SplitPolicy, open_study
from witnesslab.traces.study.jobs import freeze_study, split_store
from witnesslab.traces.synthetic import write_fixtures
from witnesslab.traces.synthetic.policy_desk import policy_sessions
from witnesslab.traces.trial.decide.jobs import decide_trial
from witnesslab.traces.trial.run.jobs import run_trial

TERMS = {
    "candidates": ["reference"],
    "checkpoint": "none",
    "cost.unit": "characters",
    "cost.per": "verified_success",
    "cost.spread_preparation_over": 1000,
    "cost.baselines": ["raw_history"],
    "cost.max_ratio": 0.8,
    "limits.lost_success": 0.15,
    "limits.false_acceptance": 0.3,
    "budget.dollars": 0,
    "budget.context_characters": 8000,
    "budget.output_tokens": 50,
    "budget.seconds": 60,
    "budget.preparation_seconds": 120,
}


@dataclass
class Lab:
    folder: Path

    @property
    def study(self):
        return self.folder / "study"

    @property
    def cases(self):
        return self.folder / "cases.jsonl"

    @property
    def playbook(self):
        return f"context:{self.folder / 'playbook.md'}"

    def run(self, candidate="reference", **options):
        options = {"cases": self.cases, "held_out_only": True} | options
        return run_trial(self.study, candidate, **options)

    def decide(self, *arguments, **options):
        self.run(*arguments, **options)
        return decide_trial(self.study)

    def looks(self):
        return len(open_study(self.study).ledger().within("test"))

    def sessions(self, split):
        return list(open_study(self.study)._store.only(self.ids(split)).traces.sessions())

    def ids(self, split):
        return open_study(self.study).ids(split)


def make_lab(
    folder,
    terms=None,
    *,
    workflows=30,
    real=False,
    approved=None,
    edit=list,
    seed=0,
    hold_out=None,
    **analysis,
):
    """Two fifths of the workflows are held out for the test. `edit` may change the cases."""
    lab = Lab(folder)
    fixtures, cases = policy_sessions(seed, workflows=workflows, synthetic=not real)
    write_fixtures(folder / "traces.jsonl", fixtures)
    write_jsonl(lab.cases, edit(cases))
    import_traces([folder / "traces.jsonl"], folder / "store")
    split = split_store(
        folder / "store", lab.study, SplitPolicy(shares=(0.5, 0.1, 0.4), hold_out=hold_out)
    )
    lines = [f"{key} = {json.dumps(value)}" for key, value in (TERMS | (terms or {})).items()]
    analysis = {"smallest_effect": 0.15} | analysis
    own = "\n".join(["[trial]", *lines])
    protocol = trace_protocol(folder, "trial", own, split=split.assignment_digest, **analysis)
    approved = real if approved is None else approved
    (approve if approved else freeze_protocol)(protocol)
    freeze_study(lab.study, protocol=protocol, bind=[lab.cases])
    if approved:
        review_protocol(lab.study, reviewer=REVIEWER, decision="approve", key=folder / REVIEWER)
    return lab


def as_tasks(cases):
    """For `edit`: each session's recorded task, of which every second one is invalid."""
    sessions = dict.fromkeys(case.source_session for case in cases)
    return [
        {"task": f"task-{name}", "kind": ("valid", "invalid")[number % 2]}
        for number, name in enumerate(sessions)
    ]


def task_lab(folder, terms=None, *, playbook="Mind the limits.", edit=as_tasks, **options):
    """A lab for an agent, whose registered candidate is `lab.playbook`."""
    (folder / "playbook.md").write_text(playbook)
    own = {"candidates": [Lab(folder).playbook], "cost.unit": "dollars", "budget.dollars": 100}
    return make_lab(folder, own | (terms or {}), edit=edit, **options)


def name_of(arm):
    return f"{arm.__module__}:{arm.__qualname__}"


def codes(decision, status="invalid"):
    """The codes of the reasons with this status that both verdicts share."""
    adoption, generalisation = (
        {reason.code for reason in verdict.reasons if reason.status == status}
        for verdict in (decision.adoption, decision.generalisation)
    )
    return adoption & generalisation


def row(decision, arm, split="test"):
    place = (arm, split, None)
    return next(one for one in decision.measures if (one.arm, one.split, one.workflow) == place)


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]
