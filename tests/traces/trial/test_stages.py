import shutil
from collections import Counter
from pathlib import Path

import pytest

from benchmarks import agent_stages
from tests.trials import Lab, lines, make_lab, row, task_lab
from witnesslab.api.verify import verify
from witnesslab.models.config import ModelConfig, Prices
from witnesslab.models.options import RunOptions
from witnesslab.records.errors import InputError
from witnesslab.records.files import write_jsonl
from witnesslab.records.tables import write_csv
from witnesslab.traces.trial.decide.jobs import decide_trial, trial_cases, trial_outcomes

PLAYBOOK = "Mind the limits."
STAGED = {"workflows": 160, "sample_size": 60, "stages": 3, "real": True}  # of 64 held-out units


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    terms = {"candidates": ["context:playbook.md"]}
    return task_lab(tmp_path_factory.mktemp("lab"), terms, playbook=PLAYBOOK, **STAGED)


@pytest.fixture
def lab(fresh, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(fresh.folder, tmp_path / "lab"))
    return Lab(tmp_path / "lab")


def run(lab, agent=None, **options):
    return lab.run("context:playbook.md", agent=agent, **options)


def counted(passes, **report):
    def agent(request):
        agent.tasks[request["task"]] += 1
        return {"passed": passes(request)} | report

    agent.tasks, agent.witnesslab_checkpoint = Counter(), "counted"
    return agent


def helped(request):
    return request["context"] == PLAYBOOK


def test_a_clear_gain_stops_early_on_one_look_and_the_stop_is_replayed(lab):
    agent = counted(helped, dollars=0.01)
    assert run(lab, agent, dry_run=True).delivery["candidate"] == {"missing": 120}
    done = run(lab, agent)
    assert (done.state, done.looks, agent.tasks.total()) == ("finished", 1, 6 * 40)
    assert done.delivery["placebo"] == {"delivered": 40}
    decision = decide_trial(lab.study)
    assert (decision.supported, decision.adoption.confirmatory, decision.stage) == (True, True, 1)
    share = row(decision, "candidate").correct
    assert (share.rate.numerator, share.rate.denominator, share.unknown) == (40, 40, 0)
    assert {one.case for one in trial_cases(lab.study)} == set(agent.tasks)
    assert trial_outcomes(lab.study)["delivery"].unique().to_list() == ["delivered"]
    assert sorted(agent.tasks) != sorted(f"task-{name}" for name in lab.ids("test"))[:40]
    assert verify(lab.study).recomputed


def test_a_resume_continues_the_stage_though_its_part_looks_settled(lab):
    agent = counted(helped, dollars=0.01)
    done = run(lab, agent, options=RunOptions(max_cost=2.305))
    assert (done.state, agent.tasks.total(), done.stage[:12]) == ("waiting", 230, "Stage 1 of 3")
    assert not decide_trial(lab.study).supported
    assert (run(lab, agent).state, lab.looks()) == ("finished", 1)
    assert (len(agent.tasks), set(agent.tasks.values())) == (40, {6})


def test_one_settled_verdict_is_not_enough_and_the_registered_size_is_the_greatest(lab):
    agent = counted(helped)  # with no cost, adoption stays open
    run(lab, agent)
    decision = decide_trial(lab.study)
    assert (decision.stage, len(agent.tasks)) == (3, 120)
    assert (decision.adoption.verdict, decision.generalisation.verdict) == (
        "inconclusive",
        "supported",
    )


def test_finishing_goes_past_failures_and_tries_each_once(lab):
    agent = counted(lambda request: helped(request) or 1 / 0)
    assert run(lab, agent, finish=True).delivery["incumbent"] == {"failed": 120}
    assert set(agent.tasks.values()) == {6}


def test_runs_made_elsewhere_are_judged_as_the_last_stage(lab):
    assert "can't stop early" in run(lab, export="out").stage
    rows = [
        (path.parent.name, one["task"], 0, helped(one), 0.01)
        for path in Path("out").glob("*/tasks.jsonl")
        for one in lines(path)
    ]
    write_csv(Path("runs.csv"), ["arm", "task", "repeat", "passed", "cost"], rows)
    assert run(lab, runs="runs.csv").delivery["candidate"] == {"delivered": 120}
    decision = decide_trial(lab.study)
    assert (decision.supported, decision.stage) == (True, 3)
    assert "can't stop early" in decision.notes[0]


def test_the_refusal_uses_the_level_of_the_last_stage(tmp_path):
    """With none of 12 accepted, the exact limit is 26% at alpha 0.05, and 32% at 0.02."""
    for stages in (1, 4):
        (folder := tmp_path / str(stages)).mkdir()
        lab = task_lab(folder, sample_size=12, stages=stages)
        if stages == 1:
            assert lab.run(lab.playbook, agent=helped, dry_run=True).state == "planned"
    with pytest.raises(InputError, match="False acceptance: 0/12"):
        lab.run(lab.playbook, agent=helped)


def test_offline_requests_come_stage_by_stage(tmp_path):
    terms = {"checkpoint": "m", "cost.unit": "dollars", "budget.dollars": 1}
    lab = make_lab(tmp_path, terms, workflows=50, sample_size=20, stages=4, real=True)
    model = ModelConfig("lab/m", "m", "their runner", prices=Prices(1, 10))
    done, stages = lab.run(model=model, offline=True), []
    while done.state == "waiting":
        stages.append(done.stage.partition(":")[0])
        files = []
        for path in Path(done.folder).glob("*/public/requests-*.jsonl"):
            files.append(tmp_path / f"replies-{len(files)}.jsonl")
            text = '{"decision": "accept"}'
            write_jsonl(files[-1], [{"id": one["id"], "text": text} for one in lines(path)])
        done = lab.run(model=model, replies=files)
    assert stages[:2] == ["Stage 1 of 4", "Stage 2 of 4"]
    assert (decide_trial(lab.study).stage, lab.looks()) == (len(stages), 1)


def test_a_candidate_that_is_no_better_is_supported_in_at_most_5_percent_of_seeds(tmp_path):
    trial = agent_stages.staged_trial(tmp_path, 60, 4)
    assert (
        agent_stages.simulate(trial, agent_stages.TRUTHS["only equals raw history"], 200)[0] <= 10
    )
    met, size = agent_stages.simulate(trial, {"candidate": 0.55}, 20)
    assert (met, size <= 45) == (20, True)
