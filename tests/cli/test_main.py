"""Terminals, names and numbers that a command doesn't expect."""

import json
import os
import subprocess

import pytest

from tests.cli.test_packet_run import COMMAND
from witnesslab.models.config import Sampling, model_config
from witnesslab.records.documents import pretty_json, stored_path
from witnesslab.records.errors import InputError

SMALL = "eval", "--simulation", "--modules", "factual", "--families", "2", "--output"


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_narrow_terminal_gets_escapes_and_the_true_status(tmp_path, encoding):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run(
        [*COMMAND, *SMALL, "東京"], cwd=tmp_path, env=environment, capture_output=True
    )
    assert (done.returncode, b"\\u6771\\u4eac" in done.stdout) == (0, True)
    assert b"False claims (lower)" in done.stdout
    assert b"\\u2" not in done.stdout  # none of our own signs is escaped


def test_a_path_that_is_not_utf8_is_used_and_shown_escaped(cli, tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    assert cli(*SMALL, folder).status == 0
    assert cli("verify", folder, "--json").json["path"].endswith("caf\\udce9")
    assert cli("plan", folder).status == 0
    assert cli("score", folder / "gone", "--json").json["exit_status"] == 2


def test_a_store_can_lie_in_a_folder_whose_name_is_not_utf8(cli, tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    turns = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    (folder / "chat.jsonl").write_text(json.dumps({"messages": turns}))
    assert cli("traces", "import", folder / "chat.jsonl", "--output", folder / "store").status == 0
    assert cli("verify", folder / "store").status == 0
    stored = json.loads(pretty_json("../" + folder.name))
    assert stored_path(stored) == "../" + folder.name


@pytest.mark.parametrize("crash", [RuntimeError("at sk-made-up-key-123"), SystemExit(1)])
def test_a_crash_is_no_failed_gate_and_shows_no_key(cli, monkeypatch, crash):
    def run_command(tokens):
        raise crash

    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-key-123")
    monkeypatch.setattr("witnesslab.cli.parser.run_command", run_command)
    found = cli("score", "anything", "--json")
    assert (found.status, found.json["exit_status"]) == (70, 70)
    assert "made-up" not in found.err + found.out


@pytest.mark.parametrize(
    "words",
    [
        "eval --model vllm/x --output run --temperature nan",
        "compare a b --margin inf",
        "traces split store --output study --shares 1 1 nan",
    ],
)
def test_a_number_must_be_finite(cli, words):
    refused = cli(*words.split())
    assert (refused.status, "finite number" in refused.err) == (2, True)


def test_a_temperature_of_nan_is_not_dropped_in_python():
    with pytest.raises(InputError, match="temperature is nan"):
        model_config("vllm/x", sampling=Sampling(temperature=float("nan")))


def test_a_report_that_goes_elsewhere_writes_nothing_in_the_packet(cli, tmp_path):
    def state():
        return {path: path.stat().st_mtime_ns for path in [packet, *packet.rglob("*")]}

    packet = tmp_path / "run"
    assert cli(*SMALL, packet).status == 0
    (packet / ".lock").unlink(missing_ok=True)
    before = state()
    assert cli("report", packet, "--output", tmp_path / "report.html").status == 0
    assert (state(), (tmp_path / "report.html").is_file()) == (before, True)


@pytest.mark.parametrize("gate", ["sweep a b --output out", "compare a b", "controls --slip"])
def test_a_gate_without_a_verdict_leaves_no_earlier_pass(cli, tmp_path, monkeypatch, gate):
    monkeypatch.chdir(tmp_path)
    (junit := tmp_path / "gate.xml").write_text('<testsuite failures="0"/>')
    assert cli(*gate.split(), "--junit=gate.xml", "--summary", "gate.md").status == 2
    assert 'failures="1"' in junit.read_text()
    assert "No verdict: 1 failed" in (tmp_path / "gate.md").read_text()


def test_a_command_that_is_no_gate_leaves_a_junit_file_alone(cli, tmp_path):
    (junit := tmp_path / "results.xml").write_text("<testsuite/>")
    assert cli("traces", "import", tmp_path, "--junit", junit).status == 2
    assert junit.read_text() == "<testsuite/>"
