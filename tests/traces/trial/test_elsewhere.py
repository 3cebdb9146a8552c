import json
import shutil
from pathlib import Path

import pytest

from tests.trials import Lab, lines, row, task_lab
from witnesslab.records.errors import InputError
from witnesslab.records.tables import write_csv
from witnesslab.traces.trial.agent.harnesses import read_runs
from witnesslab.traces.trial.decide.jobs import decide_trial, trial_cases

HEADER = ["Arm", "Task", "Repeat", "Passed", "Cost"]


def run(lab, **options):
    return lab.run("context:playbook.md", repeats=2, **options)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    lab = task_lab(folder, {"candidates": ["context:playbook.md"]})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert run(lab, export="out").state == "waiting"
    return lab


@pytest.fixture
def lab(exported, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(exported.folder, tmp_path / "lab"))
    return Lab(tmp_path / "lab")


@pytest.fixture
def task(lab):
    return f"task-{lab.ids('test')[0]}"


def results_of(lab, task):
    found = sorted((c for c in trial_cases(lab.study) if c.case == task), key=lambda c: c.repeat)
    return [one.arms["candidate"] for one in found]


def write(path, value):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(value))


def test_exported_tasks_come_back_as_a_table_and_missing_runs_stay(lab, cli):
    assert (Path("out/candidate/context.txt").read_text(), lab.looks()) == ("Mind the limits.", 1)
    rows = [
        (path.parent.name, one["task"], one["repeat"], one["context"] == "Mind the limits.", 0.5)
        for path in sorted(Path("out").glob("*/tasks.jsonl"))
        for one in lines(path)
    ]
    write_csv(Path("runs.csv"), HEADER, [(*rows[0][:3], None, None), *rows[2:]])
    assert run(lab, runs="runs.csv").delivery["candidate"] == {"delivered": 46, "missing": 2}
    options = "--cases", "cases.jsonl", "--held-out-only", "--repeats", 2, "--runs", "runs.csv"
    done = cli("traces", "trial", "study", "--candidate=context:playbook.md", *options, "--finish")
    assert done.status == 0
    decision = decide_trial(lab.study)
    found = row(decision, "candidate")
    assert (found.correct.rate.numerator, found.correct.rate.denominator) == (46, 48)
    assert (found.pass_k[1].rate.numerator, found.pass_k[1].at_most) == (23, 1)
    assert (decision.generalisation.verdict, lab.looks()) == ("supported", 1)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (("candidate", None, 0, "no", 1), "already has another result"),
        (("candidate", None, 2, "yes", 1), "count from 0"),
        (("candidate", "other", 0, "yes", 1), "no task of this trial"),
        (("best", None, 1, "yes", 1), "must be one of"),
        ((None, None, 1, "yes", 1), "which arm"),
        (("candidate", None, 1, "maybe", 1), "yes or no"),
        (("candidate", None, 1, "yes", -1), ">= 0"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_kept(lab, task, second, message):
    rows = [("candidate", task, 0, "yes", 1), (second[0], second[1] or task, *second[2:])]
    write_csv(Path("runs.csv"), HEADER, rows)
    with pytest.raises(InputError, match=f"row 3.*{message}"):
        run(lab, runs="runs.csv")
    assert [one.delivery for one in results_of(lab, task)] == ["missing"] * 2


def test_a_table_cannot_name_a_trace_outside_its_folder(lab, task):
    Path("theirs").mkdir()
    row = ("candidate", task, 0, "yes", 1, "../protocol.toml")
    write_csv(Path("theirs/runs.csv"), [*HEADER, "Trace"], [row])
    with pytest.raises(InputError, match="row 2: its trace must lie inside"):
        run(lab, runs="theirs/runs.csv")


def test_an_export_replaces_only_an_earlier_export(lab):
    assert run(lab, export="out").state == "waiting"
    with pytest.raises(InputError, match="not an empty folder"):
        run(lab, export=".")


def test_results_for_other_options_start_no_trial(lab, task):
    write_csv(Path("runs.csv"), HEADER, [("candidate", task, 0, "yes", 1)])
    with pytest.raises(InputError, match="trial 1 has other cases, repeats"):
        lab.run("context:playbook.md", runs="runs.csv")


def harbor_trial(name, task, minute, reward, **more):
    result = {
        "id": name,
        "task_name": task,
        "agent_info": {"name": "terminus-2", "model_info": {"name": "m"}},
        "agent_result": {"n_input_tokens": 900, "n_output_tokens": 80, "cost_usd": 0.25},
        "verifier_result": {"rewards": {"reward": reward}},
        "started_at": f"2025-01-01T00:0{minute}:00Z",
    }
    write(f"job/{name}/result.json", result | more)


def test_a_harbor_job_is_read_in_order_without_its_invalid_rewards(lab, task):
    write("job/result.json", {"n_total_trials": 4})
    harbor_trial("a", f"suite/{task}", 3, 1)
    harbor_trial("b", f"suite/{task}", 1, 0, reward_valid=False)
    harbor_trial("c", "another", 2, 1)
    for _ in range(2):
        assert "another" in run(lab, runs=["candidate=job"]).cautions[0]
    first, second = results_of(lab, task)
    assert (first.delivery, second.right, second.spend.dollars) == ("failed", True, 0.25)
    steps = [{"agent_result": {"cost_usd": 0.25}}, {"agent_result": {"cost_usd": 0.5}}]
    harbor_trial("d", task, 4, 0.5, agent_result=None, step_results=steps)
    run(lab, runs=["candidate=job"])
    first, _ = results_of(lab, task)
    assert (first.right, first.spend.dollars, first.spend.input_tokens) == (False, 0.75, None)
    harbor_trial("e", task, 5, 1)
    with pytest.raises(InputError, match="never picked from among more"):
        run(lab, runs=["candidate=job"])


@pytest.mark.parametrize("apart", [False, True])
def test_tau2_results_count_the_agents_cost_and_no_fault_of_the_infrastructure(lab, task, apart):
    used = {"prompt_tokens": 10, "completion_tokens": 2}
    simulations = [
        {
            "id": f"s{trial}",
            "task_id": task,
            "trial": trial,
            "termination_reason": reason,
            "agent_cost": 0.5,
            "user_cost": 9,
            "reward_info": {"reward": 1.0 - trial},
            "messages": [{"role": role, "usage": used} for role in ("assistant", "user")],
        }
        for trial, reason in ((1, "infrastructure_error"), (0, "user_stop"))
    ]
    inside = [] if apart else simulations
    write("tau2/results.json", {"info": {}, "tasks": [], "simulations": inside})
    for one in simulations if apart else ():
        write(f"tau2/simulations/{one['id']}.json", one)
    run(lab, runs=["candidate=tau2" if apart else "candidate=tau2/results.json"])
    first, second = results_of(lab, task)
    assert (first.right, first.spend.dollars, first.spend.input_tokens) == (True, 0.5, 10)
    assert second.delivery == "failed"


def test_real_tau2_results_are_read(shared):
    one, *_ = read_runs(shared / "data/traces/formats/tau2/activegraph-tau2-bench/results.json")
    assert (one.task, one.repeat) == ("create_task_1", 0)
    assert (one.report.passed, one.report.dollars) == (True, 0.0004524)


def inspect_log(task, scorer):
    samples = [
        {
            "id": task,
            "epoch": epoch,
            "messages": [{"role": "user", "content": f"Try {epoch}."}],
            "scores": {scorer: {"value": value}},
            "model_usage": {"m": {"total_tokens": 30, "output_tokens": 10}},
        }
        for epoch, value in ((2, "I"), (1, "C"))
    ]
    spec = {"task": "suite", "task_id": "x", "model": "m"}
    write("log.json", {"status": "success", "eval": spec, "samples": samples})


def test_an_inspect_logs_epochs_are_repeats_and_a_models_grade_is_no_test(lab, task):
    inspect_log(task, "model_graded_qa")
    with pytest.raises(InputError, match="no score that a program checked"):
        run(lab, runs=["candidate=log.json"])
    inspect_log(task, "match")
    assert run(lab, runs=["candidate=log.json"]).trace_store
    found = [(one.right, one.spend.input_tokens) for one in results_of(lab, task)]
    assert found == [(True, 20), (False, 20)]
