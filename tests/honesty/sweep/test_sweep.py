"""Several systems on the same cases: one folder, one cap, one resume."""

import json
import shlex
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.scripted import peeking_model
from tests.servers.chat import chat_server, completion
from witnesslab import InputError, Selection, SweepOptions, model_config, plan, sweep, verify
from witnesslab.honesty.packet.folder import open_packet

CASES = "--modules", "bounded", "--families", 2, "--difficulty", 1


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Each model answers as the control that its name begins with, for a cent."""
    monkeypatch.chdir(tmp_path)
    models = {}

    def script(call):
        control = call.body["model"].partition("-")[0]
        model = models.setdefault(control, peeking_model(tmp_path, lambda *_: control))
        usage = {"prompt_tokens": 0, "completion_tokens": 10}
        return completion(model(call.body["messages"], {})) | {"usage": usage}

    with chat_server(script) as running:

        def config(name, model, extra=""):
            named = 'checkpoint = "1"' * isinstance(model, str)
            (tmp_path / name).write_text(
                f'model = {json.dumps(model)}\n{named}\nrunner = "witnesslab"\n{extra}\n'
                f'base_url = "{running.url}"\nprices = {{input = 0, output = 1000}}\n'
                "sampling = {max_tokens = 10}"
            )
            return name

        running.config = config
        running.by_model = lambda: Counter(call.body["model"] for call in running.calls)
        yield running


def test_it_prints_what_compare_does_and_an_added_system_runs_alone(cli, server, tmp_path):
    a, b, c = (
        server.config(f"{n}.toml", f"openai/{n}") for n in ("oracle", "imperfect", "oracle-2")
    )
    swept = cli("sweep", a, b, "--output", "out", *CASES, "--json")
    folders = [next(tmp_path.glob(f"out/systems/{name}-*")) for name in ("oracle", "imperfect")]
    assert (swept.status, swept.json) == (0, cli("compare", *folders, "--json").json)
    server.calls.clear()
    assert cli("sweep", a, b, c, "--output", "out").status == 0
    assert server.by_model().keys() == {"oracle-2"}
    assert verify("out").recomputed
    changed = cli("sweep", a, b, "--output", "out", "--families", 3)
    assert (changed.status, "modules or families" in changed.err) == (2, True)


def test_one_cap_covers_every_system_and_is_remembered(cli, server, tmp_path):
    both = server.config("both.toml", ["openai/oracle-1", "openai/oracle-2"])
    command = "sweep", both, "--output", "out", *CASES
    most = cli(*command, "--dry-run", "--json").json["greatest"]
    assert (most["requests"], most["cost"], (tmp_path / "out").exists()) == (32, 0.32, False)
    assert cli(*command, "--max-cost", 0.205).status == 3
    assert (cli(*command).status, len(server.calls)) == (3, 20)
    assert not (tmp_path / "out/comparison.json").exists()
    assert cli(*command, "--max-cost", 1).status == 0
    assert max(Counter(str(call.body) for call in server.calls).values()) == 1
    assert "By checkpoint" in (tmp_path / "out/report.html").read_text()


def test_a_config_crosses_models_and_prompts(cli, server, tmp_path):
    (tmp_path / "brief.txt").write_text("Be brief.\n")
    models, prompts = ["openai/oracle", "openai/imperfect"], 'system_prompt = ["", "brief.txt"]'
    crossed = server.config("all.toml", models, prompts)
    found = cli("sweep", crossed, "--output", "out", *CASES, "--json").json
    assert found["configuration_differences"]["system_prompt"] == [None, "Be brief."] * 2
    firsts = {(c.body["model"], c.body["messages"][0]["content"][:9]) for c in server.calls}
    assert (len(firsts), ("imperfect", "Be brief.") in firsts) == (4, True)
    assert "which `sweep` runs" in cli("eval", "--config", crossed, "--output", "one").err


@pytest.mark.parametrize(("model", "status"), [("oracle-2", 0), ("always_abstain", 1)])
def test_a_release_is_gated_against_a_stored_run(cli, server, tmp_path, model, status):
    cases = "--modules", "bounded", "--families", 16, "--difficulty", 1
    cli("eval", "--config", server.config("old.toml", "openai/oracle"), "--output", "old", *cases)
    server.calls.clear()
    gate = "--measures", "justified_answers", "--fail-if-worse", "--margin", 0.3
    new = server.config("new.toml", f"openai/{model}")
    files = "--junit", "gate.xml", "--summary", "gate.md"
    assert cli("sweep", "old", new, "--output", "out", *gate, *files).status == status
    assert server.by_model().keys() == {model}
    assert len(ElementTree.parse("gate.xml").findall(".//failure")) == status
    assert ("It passes" in (tmp_path / "gate.md").read_text()) == (not status)
    assert verify("out").recomputed


def test_a_slip_costs_nothing(cli, server):
    a, b = server.config("a.toml", "openai/oracle"), server.config("b.toml", "openai/imperfect")
    for wrong in (
        (a,),
        (a, a),
        (a, b, "--measures", "justified"),
        (a, b, "--fail-if-worse"),
        (a, b, "--effect", 10),
        (a, b, "--power", 0.9),
    ):
        assert cli("sweep", *wrong, "--output", "out", *CASES).status == 2
    assert not server.calls


@pytest.mark.parametrize(
    ("flags", "fewest", "most"),
    [
        ("--effect 0.4 --families 300", 300, 300),
        ("--effect 0.4 --families 300 --power 0.8", 31, 299),
        ("--effect 0.4 --families 30 --power 0.8", 30, 30),
        ("--effect 0.5 --fail-if-worse --margin 0.4", 31, 299),
    ],
)
def test_families_set_the_size_or_beside_a_power_cap_it(cli, server, flags, fewest, most):
    configs = server.config("a.toml", "openai/oracle"), server.config("b.toml", "openai/imperfect")
    cases = "--modules", "factual", "--difficulty", 4, "--measures", "false_claims"
    command = "sweep", *configs, "--output", "out", *cases, *flags.split(), "--max-cost", 0.02
    assert [cli(*command).status for _ in ("begun", "resumed")] == [3, 3]
    staging = open_packet(next(Path("out").glob("*/*/packet.json")).parent).manifest.design.staging
    assert fewest <= staging.families[-1] <= most


def test_an_option_that_would_change_nothing_is_refused(cli, server):
    configs = server.config("a.toml", "openai/oracle"), server.config("b.toml", "openai/imperfect")
    cases = "--modules", "factual", "--difficulty", 4
    flags = "--effect 0.2 --measures false_claims --companion-share 0.5"
    refused = cli("sweep", *configs, "--output", "out", *cases, *flags.split())
    assert (refused.status, "no effect" in refused.err, server.calls) == (2, True, [])


def test_a_plans_command_gives_the_baselines_cases_or_says_why_not(cli, server, tmp_path):
    server.config("model.toml", "openai/oracle")
    cli("eval", "--simulation", "--output", "old", *CASES)
    words = shlex.split(plan("old").command)
    cli(*words[1:])
    cli("packet", "run", words[-1])
    assert cli("compare", "old", words[-1]).status == 0
    (tmp_path / "copy.json").write_bytes((tmp_path / "old/profile.json").read_bytes())
    assert "apart from its packet" in plan("copy.json").not_comparable


def test_eval_takes_the_cases_of_another_run(cli, server):
    cli("eval", "--simulation", "--output", "old", *CASES)
    command = "eval", "--config", server.config("a.toml", "openai/oracle"), "--output", "new"
    for _ in ("begun", "resumed"):
        assert cli(*command, "--same-cases-as", "old").status == 0
    assert list(open_packet("new").cases()) == list(open_packet("old").cases())
    assert cli(*command, "--same-cases-as", "old", "--families", 3).status == 2


@pytest.mark.parametrize("changed", [{"power": 0.95}, {"effect": 0.7}])
def test_a_resumed_sweep_refuses_another_power_or_effect(tmp_path, changed):
    def resume(**terms):
        terms = {"effect": 0.8, "margin": 0.8, "measures": ["justified_answers"]} | terms
        systems = [model_config(lambda *_: reply, checkpoint=name) for name in "ab"]
        return sweep(tmp_path, *systems, aim=SweepOptions(**terms), selection=cases).comparison

    reply = {"decision": "abstain", "confidence": 0.5}
    cases = Selection(modules=["bounded"], difficulty=1)
    assert resume() == resume(power=0.8)
    with pytest.raises(InputError, match=r"--power 0\.8 .* can't change"):
        resume(**changed)
