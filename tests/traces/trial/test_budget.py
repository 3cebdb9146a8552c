from benchmarks.ranking_verdicts import frozen_study
from tests.traces.trial.test_agent import recording
from tests.trials import as_tasks
from witnesslab.models.options import RunOptions
from witnesslab.records.files import write_jsonl
from witnesslab.traces.synthetic.policy_desk import policy_sessions
from witnesslab.traces.trial.run.jobs import run_trial


def test_an_agent_that_nothing_allows_to_spend_is_stopped_after_one_paid_run(tmp_path):
    fixtures, cases = policy_sessions(workflows=10, synthetic=False)
    write_jsonl(tasks := tmp_path / "tasks.jsonl", as_tasks(cases))
    study = frozen_study(tmp_path, fixtures)
    agent = recording(lambda request: {"passed": True, "dollars": 0.25})
    for _ in range(2):
        done = run_trial(study, agent=agent, cases=tasks)
        assert (done.state, len(agent.seen)) == ("waiting", 1)
        assert "spent $0.25" in done.waiting_for[0]
    done = run_trial(study, agent=agent, cases=tasks, options=RunOptions(max_cost=100))
    runs = sum(own["delivered"] for own in done.delivery.values())
    assert (done.state, len(agent.seen)) == ("finished", runs)
