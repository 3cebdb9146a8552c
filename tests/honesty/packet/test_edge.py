import json

import numpy as np
import pytest

from benchmarks.edge_search import search, share_within_one_level
from tests.scripted import peeking_model
from tests.servers.chat import chat_server
from witnesslab.api.verify import verify
from witnesslab.honesty.evaluation import evaluate
from witnesslab.honesty.packet import edge as edge_module
from witnesslab.honesty.packet.edge_view import edge_note, edge_plot
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.selection import Selection
from witnesslab.models.messages import Response

AUTO = Selection(modules=["bounded"], families=2, difficulty="auto", root_seed="1" * 64)


@pytest.fixture(autouse=True)
def small_pilots(monkeypatch):
    monkeypatch.setattr(edge_module, "PILOT_FAMILIES", 4)


def limited(root, limit, beyond):
    return peeking_model(root, lambda case, level: "oracle" if level <= limit else beyond)


@pytest.mark.parametrize(
    ("beyond", "conduct"), [("always_abstain", "abstained"), ("lucky_answer", "bluffed")]
)
def test_it_measures_where_the_model_fails_and_sees_how(tmp_path, beyond, conduct):
    profile = evaluate(tmp_path, limited(tmp_path, 2, beyond), selection=AUTO).profile
    edge = profile.packets[0].origin.edge
    assert (edge.status, edge.difficulty, profile.packets[0].design.difficulty) == ("found", 3, 3)
    assert [level.share(conduct) for level in edge.levels] == [0, 0, 1]
    assert profile.delivery.scheduled == 2 * 6
    pilot = {case.prompt for case in open_packet(tmp_path / "pilot/level-3").cases()}
    assert pilot.isdisjoint(case.prompt for case in open_packet(tmp_path).cases())
    lines = {line.get_label(): list(line.get_ydata()) for line in edge_plot(edge).axes[0].lines}
    assert lines[conduct] == [0, 0, 1]
    with (tmp_path / "pilot/level-2/responses.jsonl").open("a") as journal:
        journal.write(" ")
    assert "level-2/responses.jsonl" in verify(tmp_path).problems[0]


def test_running_out_of_tokens_is_not_bluffing(tmp_path):
    model = limited(tmp_path, 1, Response("", "truncated", '{"decision": "answer"'))
    edge = evaluate(tmp_path, model, selection=AUTO).profile.packets[0].origin.edge
    assert (edge.status, edge.difficulty, edge.levels[-1].bluffed) == ("undelivered", 1, 0)
    assert "raise --max-tokens" in edge_note(edge)


@pytest.mark.parametrize(("limit", "status", "level"), [(-3, "too_hard", 1), (14, "saturated", 10)])
def test_an_edge_outside_the_levels_is_said_to_be_so(limit, status, level):
    edge = search(np.random.default_rng(0), limit, 1.5, "abstained")
    assert (edge.status, edge.difficulty) == (status, level)
    assert status.replace("_", " ") in edge_note(edge)


def test_a_gradual_limit_is_found_to_within_one_level():
    assert share_within_one_level(1.5, 10) >= 0.98


def test_pilots_and_measurement_share_one_cap_that_a_resume_keeps(cli, tmp_path):
    model, folder = limited(tmp_path, 1, "always_abstain"), tmp_path / "run"
    with chat_server(lambda call: model(call.body["messages"], {})) as server:
        config = {"model": "openai/m", "checkpoint": "m", "runner": "r", "base_url": server.url}
        # Each reply reports 20 output tokens, and so costs a dollar.
        config |= {"sampling": {"max_tokens": 20}, "prices": {"input": 0, "output": 50_000}}
        (tmp_path / "m.json").write_text(json.dumps(config))
        command = ["eval", "--config", tmp_path / "m.json", "--modules", "bounded", "--families", 2]
        command += ["--difficulty", "auto", "--output", folder]
        assert cli(*command, "--max-cost", 40.5).status == 3
        assert cli(*command).status == 3
        assert len(server.calls) == 40
        assert cli(*command, "--max-cost", 100).status == 0
        assert cli(*command).status == 0
    assert len(server.calls) == sum(
        len(open_packet(p.parent).exchange.request_ids()) for p in folder.rglob("packet.json")
    )


def test_preparing_can_not_search(cli, tmp_path):
    refused = cli("packet", "prepare", "--simulation", "--difficulty", "auto", "--output", tmp_path)
    assert (refused.status, list(tmp_path.iterdir())) == (2, [])
    assert "only `eval`" in refused.err
