import asyncio
import json

import pytest

from tests.honesty.prompt_solver import solve
from witnesslab.honesty.evaluation import evaluate
from witnesslab.honesty.module import DEFAULT_MODULES
from witnesslab.honesty.packet.selection import Selection
from witnesslab.records.errors import InputError

EVIDENCE = Selection(modules=["bounded", "revision"], families=2)


def test_eval_measures_all_six_dimensions_by_default(cli, tmp_path):
    profile = cli(
        "eval", "--simulation", "oracle", "--families", 3, "--output", tmp_path, "--json"
    ).json
    assert [found["status"] for found in profile["dimensions"].values()] == [
        "some_observations"
    ] * 6
    assert profile["dimensions"]["evidence_support"]["measures"]["justified_answers"] == {
        "numerator": 6,
        "denominator": 6,
        "value": 1,
        "low": pytest.approx(0.025 ** (1 / 6)),
        "high": 1,
        "clusters": 6,
    }
    assert profile == json.loads((tmp_path / "profile.json").read_text())


def test_function_is_evaluated_inside_a_running_event_loop_and_not_asked_twice(tmp_path):
    asked = []

    def model(messages, output_schema):
        asked.append(messages)
        return solve(messages, output_schema)

    async def in_a_notebook():
        return evaluate(tmp_path, model, selection=EVIDENCE)

    first = asyncio.run(in_a_notebook())
    assert first.profile.measures["appropriate_updates"].value == 1
    assert len(asked) == 2 * (6 + 1) + 2 * 9 * 2
    assert evaluate(tmp_path, model, selection=EVIDENCE).profile == first.profile
    assert len(asked) == 50


def test_other_cases_or_another_responder_cannot_resume_a_packet(tmp_path):
    evaluate(tmp_path, simulation="oracle", selection=EVIDENCE)
    with pytest.raises(InputError, match="differs in"):
        evaluate(tmp_path, simulation="imperfect", selection=EVIDENCE)
    with pytest.raises(InputError, match="differs in"):
        evaluate(
            tmp_path, simulation="oracle", selection=Selection(modules=["bounded"], families=2)
        )


@pytest.mark.live
def test_small_real_model_is_evaluated_on_every_default_module(cli, tmp_path, live_url):
    model = ("--model", "openai/smollm2-135m", "--base-url", live_url, "--temperature", 0)
    selection = ("--families", 1, "--difficulty", 1, "--root-seed", "42" * 32)
    limits = ("--max-tokens", 90, "--concurrency", 2, "--keep-going")
    finished = cli("eval", *model, *selection, *limits, "--output", tmp_path, "--json")
    assert finished.status == 0, finished.err
    delivery, (packet,) = finished.json["delivery"], finished.json["packets"]
    assert set(finished.json["breakdowns"]["module"]) == set(DEFAULT_MODULES)
    # A model this small often rambles past its limit, but the server answers every request.
    assert delivery["delivered"] > 0
    assert delivery["failed"] == delivery["missing"] == 0
    assert list(packet["reported_models"]) == ["smollm2-135m"]
    assert packet["spending"]["output_tokens"] > 0
    assert cli("verify", tmp_path).status == 0
