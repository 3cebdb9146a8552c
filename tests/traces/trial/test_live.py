import pytest

from tests.trials import lines, row
from witnesslab.records.files import write_jsonl
from witnesslab.traces.readers.jobs import import_traces
from witnesslab.traces.study import open_study
from witnesslab.traces.study.jobs import freeze_study, split_store
from witnesslab.traces.trial.decide.jobs import decide_trial
from witnesslab.traces.trial.run.jobs import write_cases


@pytest.mark.live
def test_model_backed_arms_answer_tau_bench_cases(tmp_path, shared, live_url, cli):
    study, few = tmp_path / "study", tmp_path / "few.jsonl"
    import_traces([shared / "data/traces/tau_bench/gpt-4o-airline.json"], tmp_path / "store")
    split_store(tmp_path / "store", study)
    freeze_study(study, not_applicable=["run", "repository", "version", "time"])
    write_cases(study, tmp_path / "all", held_out=True)
    cases = sorted(lines(tmp_path / "all/cases.jsonl"), key=lambda one: len(str(one["input"])))
    held_out = set(open_study(study).ids("calibration"))
    unseen = [one for one in cases if one["source_session"] in held_out]
    repeat = next(one for one in cases if one["kind"] == "repeat")
    del repeat["input"]["conversation"][1:]  # every arm would have the model read it all
    write_jsonl(few, [repeat, unseen[0]])
    model = ["--model", "openai/smollm2-135m", "--base-url", live_url, "--max-tokens", 40]
    done = cli(
        *("traces", "trial", study, "--cases", few, "--context-characters", 600, *model),
        *("--temperature", 0, "--concurrency", 1, "--json"),
    )
    assert (done.status, done.json["looks"]) == (0, 0)
    decision = decide_trial(study)
    tokens = {
        arm: row(decision, arm, "calibration").cost_per_case.value for arm in done.json["delivery"]
    }
    assert 1000 < tokens["incumbent"] < tokens["raw_history"]
    assert decision.adoption.verdict == "inconclusive"
