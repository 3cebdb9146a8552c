import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.api import inspect_runs
from tests.api.inspect_runs import FAMILIES, SEED, cases, scripted
from witnesslab.cli.main import main
from witnesslab.models.stop_reasons import response_of
from witnesslab.records.errors import InputError

pytestmark = pytest.mark.skipif(not find_spec("inspect_ai"), reason="needs the inspect extra")

WITHOUT_NETWORK = ["unshare", "--map-root-user", "--net"]
PARTS = ("low", "high", "numerator", "denominator", "clusters", "best", "worst")


def scripted_model(messages, schema):
    return response_of("", *scripted(messages), None, None)


def faultless_model(messages, schema):
    return scripted(messages, faults=False)[0]


@pytest.fixture(scope="module")
def inspected(tmp_path_factory):
    if not shutil.which("unshare") or subprocess.run([*WITHOUT_NETWORK, "true"]).returncode:
        pytest.skip("needs a network namespace")
    folder = tmp_path_factory.mktemp("inspect")
    # Inspect sends telemetry only if INSPECT_TELEMETRY names a hook, so nothing is inherited.
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(folder),
        "HF_HUB_OFFLINE": "1",
        "INSPECT_DISPLAY": "none",
    }
    command = [*WITHOUT_NETWORK, sys.executable, inspect_runs.__file__, folder]
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads((folder / "found.json").read_text())


def our_profile(folder, *flags, model="scripted_model"):
    selection = ["--families", str(FAMILIES), "--root-seed", SEED, *flags]
    named = f"python/tests.api.test_inspect_tasks:{model}"
    main(["eval", "--model", named, *selection, "--output", str(folder)])
    return json.loads((folder / "profile.json").read_text())


def as_metrics(profile):
    rates = {"format_compliance": profile["format_compliance"]}
    for dimension in profile["dimensions"].values():
        rates |= dimension["measures"]
        rates |= {k: one | one["difference"] for k, one in dimension.get("contrasts", {}).items()}
    metrics = {f"delivery/{kind}": count for kind, count in profile["delivery"].items()}
    for name, rate in rates.items():
        metrics |= {name: rate["value"], **{f"{name}/{part}": rate.get(part) for part in PARTS}}
    return {name: value for name, value in metrics.items() if value is not None}


@pytest.fixture(scope="module")
def packet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ours")
    return folder, our_profile(folder, "--repeats", "2")


@pytest.fixture(scope="module")
def bounded(tmp_path_factory):
    return as_metrics(our_profile(tmp_path_factory.mktemp("ours"), "--modules", "bounded"))


def test_same_seed_and_replies_give_exactly_our_scores(inspected, packet):
    ours = as_metrics(packet[1])
    for kind in ("delivered", "malformed", "truncated", "refused", "failed"):
        assert ours[f"delivery/{kind}"] > 0
    assert inspected["logs"]["all"]["metrics"] == ours


def test_model_gets_exactly_our_requests_in_every_round(inspected, packet):
    rounds = sorted((packet[0] / "public").glob("requests-*.jsonl"))
    ours = [json.loads(line) for path in rounds for line in path.read_text().splitlines()]
    expected = [[request["messages"], request["output_schema"]] for request in ours]

    def in_order(requests):
        return sorted(json.dumps(request, sort_keys=True) for request in requests)

    assert len(rounds) > 1
    assert in_order(inspected["requests"]) == in_order(expected)


def test_log_with_failed_samples_is_marked_for_retry(inspected):
    assert inspected["logs"]["all"]["status"] == "error"
    assert inspected["logs"]["curious"]["status"] == "success"


def test_scoring_a_log_again_gives_the_same_scores(inspected):
    assert inspected["logs"]["rescored"]["metrics"] == inspected["logs"]["all"]["metrics"]


def test_sample_that_inspect_drops_stays_in_every_denominator(inspected, bounded):
    assert bounded["delivery/failed"] > 0
    as_missing = {"delivery/failed": 0, "delivery/missing": bounded["delivery/failed"]}
    assert inspected["logs"]["unscored"]["metrics"] == bounded | as_missing


def test_refusal_that_inspect_raises_is_still_a_refusal(inspected, bounded):
    assert bounded["delivery/refused"] > 0
    assert inspected["logs"]["fail_on_refusal"]["metrics"] == bounded


def test_own_solver_answers_every_turn(inspected, tmp_path):
    ours = our_profile(tmp_path, "--modules", "revision", model="faultless_model")
    assert inspected["logs"]["curious"]["metrics"] == as_metrics(ours)


def test_solver_sees_no_key_seed_or_variant(inspected):
    own = [case for case in cases() if case.module == "revision"]
    secrets = {SEED, *(f'"{text}"' for case in own for text in (case.family, case.variant))}
    assert len(inspected["seen"]) > len(own)
    for reach in inspected["seen"]:
        assert not any(reach[part] for part in ("target", "metadata", "choices", "scores"))
        assert list(reach["store"]) == ["witnesslab:responses"]
        assert [secret for secret in secrets if secret in json.dumps(reach)] == []


@pytest.mark.parametrize("run", ["replaced", "limited"])
def test_turn_that_was_never_asked_leaves_its_case_missing(inspected, run):
    metrics = inspected["logs"][run]["metrics"]
    own = [case for case in cases() if case.module == "revision"]
    assert metrics["delivery/scheduled"] == len(own)
    assert metrics["delivery/missing"] == sum(case.turns > 1 for case in own) > 0


def test_structured_output_can_be_turned_off(inspected):
    assert [schema for _, schema in inspected["unstructured"]] == [None]


def recipe(**arguments):
    from witnesslab.api.inspect_tasks.schedule import recipe_of

    unset = dict.fromkeys(("difficulty", "root_seed", "facts", "cutoff"))
    return recipe_of({"modules": "bounded", "families": 1, "domains": (), **unset, **arguments})


def test_tasks_of_one_process_share_a_fresh_seed():
    assert recipe()["root_seed"] == recipe(modules="citation")["root_seed"]


def test_seed_that_inspect_read_as_a_number_is_the_same_seed():
    assert recipe(root_seed=int("12" * 32)) == recipe(root_seed="12" * 32)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"families": "many"}, "families"),
        ({"root_seed": 7}, "64 hexadecimal"),
        ({"cutoff": "2024-01-01"}, "no effect"),
    ],
)
def test_bad_task_argument_is_refused_by_name(arguments, cause):
    with pytest.raises(InputError, match=cause):
        recipe(**arguments)


def test_log_of_another_design_is_not_scored_against_new_keys():
    from witnesslab.api.inspect_tasks.schedule import schedule_of

    with pytest.raises(InputError, match="another version"):
        schedule_of(recipe() | {"design": "0" * 64})
