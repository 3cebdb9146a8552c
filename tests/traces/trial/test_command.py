import json

from tests.traces.stores import write_lines
from tests.trials import make_lab
from witnesslab.records.files import write_jsonl
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.study import SplitPolicy
from witnesslab.traces.study.jobs import freeze_study, split_store
from witnesslab.traces.synthetic.policy_desk import policy_sessions
from witnesslab.traces.trial.decide.jobs import decide_trial
from witnesslab.traces.trial.run.jobs import run_trial

LOUD = """
from witnesslab.traces import Answer, Prepared

def arm(development):
    print("preparing")
    return Prepared(learned=[], answer=lambda question, guidance: Answer("accept"))
"""


def test_what_an_arm_prints_stays_out_of_the_json(tmp_path, cli):
    lab = make_lab(tmp_path, workflows=15)
    (tmp_path / "loud.py").write_text(LOUD)
    options = "--candidate", f"{tmp_path}/loud.py:arm", "--split", "calibration", "--json"
    done = cli("traces", "trial", lab.study, "--cases", lab.cases, *options)
    assert json.loads(done.out)["trial"] == 1
    assert "preparing" in done.err


def test_a_declared_holdout_is_measured_apart_from_the_test_split(tmp_path):
    fixtures, cases = policy_sessions(0, workflows=30)
    records = [one.record() for one in fixtures]
    apart = {record["id"] for record in records[:8]}
    for record in records:
        record["harness"] = "new" if record["id"] in apart else "old"
    import_traces(write_lines(tmp_path / "traces.jsonl", records), tmp_path / "store")
    study = tmp_path / "study"
    split = split_store(tmp_path / "store", study, SplitPolicy(test_harnesses=("new",)))
    freeze_study(study)
    write_jsonl(tmp_path / "cases.jsonl", cases)
    run_trial(study, "reference", cases=tmp_path / "cases.jsonl", split="test")
    counts = {
        one.split: one.correct.rate.denominator
        for one in decide_trial(study).measures
        if (one.arm, one.workflow) == ("candidate", None)
    }
    assert counts["test_harness"] == 2 * len(apart)
    assert counts["test"] == 2 * split.splits["test"].sessions
