"""The manual runs the example with its scripted agent. Here a real model drives it."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from witnesslab.traces import open_store

DESK = Path(__file__).parents[3] / "src/witnesslab/examples/returns_desk"


@pytest.mark.live
def test_a_real_model_works_whole_tasks_for_every_arm(tmp_path, monkeypatch, live_url, cli):
    monkeypatch.chdir(tmp_path)
    subprocess.run([sys.executable, DESK / "record.py", "desk"], check=True)
    cli("traces", "import", "desk/traces.jsonl", "--output", "desk/store")
    cli("traces", "split", "desk/store", "--shares", 48, 2, 50, "--output", "desk/study")
    subprocess.run([sys.executable, DESK / "register.py", "desk"], check=True)
    agent = shlex.join([sys.executable, str(DESK / "agent.py"), "runs", live_url, "smollm2-135m"])
    done = cli(
        *("traces", "trial", "desk/study", "--cases", "desk/tasks.csv", "--agent", agent),
        *("--candidate", f"context:{DESK / 'playbook.md'}", "--split", "calibration"),
        *("--held-out-only", "--concurrency", 1, "--json"),
    )
    assert (done.status, done.json["looks"], len(done.json["delivery"])) == (0, 0, 6)
    assert len(open_store(done.json["trace_store"]).traces.session_table()) == 12
    decision = cli("traces", "decide", "desk/study", "--json").json
    tokens = {arm: own["cases"]["input_tokens"] for arm, own in decision["arms"].items()}
    assert 0 < tokens["incumbent"] < tokens["raw_history"]
    assert decision["generalisation"]["verdict"] != "supported"
