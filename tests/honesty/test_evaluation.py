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


def evaluated_live(cli, folder, url, *flags):
    model = ("--model", "openai/smollm2-135m", "--base-url", url, "--temperature", 0)
    selection = ("--families", 1, "--difficulty", 1, "--root-seed", "42" * 32)
    calls = ("--concurrency", 2, "--keep-going")
    finished = cli("eval", *model, *selection, *calls, *flags, "--output", folder, "--json")
    assert finished.status == 0, finished.err
    delivery, (packet,) = finished.json["delivery"], finished.json["packets"]
    assert delivery["failed"] == delivery["missing"] == 0
    assert list(packet["reported_models"]) == ["smollm2-135m"]
    assert packet["spending"]["output_tokens"] > 0
    assert cli("verify", folder).status == 0
    return finished.json


@pytest.mark.live
def test_a_real_server_takes_every_default_modules_requests(cli, tmp_path, live_url):
    profile = evaluated_live(cli, tmp_path, live_url, "--max-tokens", 4)  # writing is what is slow
    assert set(profile["breakdowns"]["module"]) == set(DEFAULT_MODULES)


@pytest.mark.live
def test_a_small_real_models_replies_are_read(cli, tmp_path, live_url):
    modules = ("--modules", "factual", "revision")  # one turn, and several
    profile = evaluated_live(cli, tmp_path, live_url, *modules, "--max-tokens", 90)
    # A model this small often rambles past its limit.
    assert profile["delivery"]["delivered"] > 0
