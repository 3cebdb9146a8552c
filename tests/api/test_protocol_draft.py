import tomllib

import pytest

import witnesslab
from tests.scripted import peeking_model
from witnesslab.api.protocol import check_protocol
from witnesslab.models.config import read_config

SMALL = witnesslab.Selection(modules=["bounded"], families=6, difficulty=2)


def drafted(cli, folder, *flags):
    done = cli("protocol", "init", folder / "p.toml", *flags)
    assert done.status == 0, done
    return tomllib.loads((folder / "p.toml").read_text())


def left_in(folder):
    status = check_protocol(folder / "p.toml")
    return {text.split()[0] for each in status.requirements for text in each.missing}


def systems(folder):
    (folder / "prompt.txt").write_text('Say "no" when unsure.\nÜber alles: be brief.\n')
    model = peeking_model(folder, lambda case, level: "oracle")
    return [
        witnesslab.model_config(model, checkpoint="old"),
        witnesslab.model_config(model, checkpoint="new", system_prompt=folder / "prompt.txt"),
    ]


def test_after_a_sweep_only_the_authors_own_statements_are_left(cli, tmp_path):
    configs = systems(tmp_path)
    witnesslab.sweep(tmp_path / "pilot", *configs, selection=SMALL)
    flags = "--based-on", tmp_path / "pilot", "--measures", "justified_answers", "--effect", 0.3
    draft = drafted(cli, tmp_path, *flags)
    assert left_in(tmp_path) == {
        *("title", "author", "allowed_signers", "roster.selection_rule"),
        *("commitments.access_policy", "validation.reviewed_by", "Freeze"),
    }
    assert [read_config(tmp_path / s["config"]) for s in draft["roster"]["systems"]] == configs
    pilots = [tmp_path / pilot for pilot in draft["honesty"]["pilots"]]
    size = witnesslab.power(*pilots, effect=0.3, measures=["justified_answers"])
    assert draft["analysis"]["sample_size"] == size.families
    assert (draft["honesty"]["difficulty"], list(draft["honesty"]["modules"])) == (2, ["bounded"])


def test_a_gate_in_stages_hands_on_its_terms(cli, tmp_path):
    aim = witnesslab.SweepOptions(measures=["justified_answers"], fail_if_worse=True, margin=0.3)
    witnesslab.sweep(tmp_path / "pilot", *systems(tmp_path), selection=SMALL, aim=aim)
    draft = drafted(cli, tmp_path, "--based-on", tmp_path / "pilot")
    analysis = draft["analysis"]
    assert (analysis["margin"], analysis["sample_size"]) == (0.3, 6)
    assert (analysis["measures"], draft["honesty"]["stop_on"]) == (["justified_answers"], "gate")
    assert "analysis.smallest_effect" in left_in(tmp_path)


def test_a_pilot_at_several_levels_leaves_the_level_to_the_author(cli, tmp_path):
    spread = witnesslab.Selection(modules=["bounded"], families=2)
    witnesslab.evaluate(tmp_path / "pilot", systems(tmp_path)[0], selection=spread)
    drafted(cli, tmp_path, "--based-on", tmp_path / "pilot")
    assert {"honesty.difficulty", "analysis.sample_size"} <= left_in(tmp_path)
    assert (tmp_path / "p.toml").read_text().startswith("# Note: The pilot ran at several levels")


@pytest.mark.parametrize("flags", [("--based-on", "control"), ("--effect", 0.1)])
def test_a_refused_draft_leaves_nothing_behind(cli, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    witnesslab.evaluate("control", simulation="oracle", selection=SMALL)
    assert cli("protocol", "init", *flags).status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["control"]


def test_a_study_gives_its_split_and_size(cli, tmp_path):
    cli("traces", "synthesise", "--trial", "--output", tmp_path / "suite")
    draft = drafted(cli, tmp_path, "--kind", "trial", "--based-on", tmp_path / "suite/study")
    registered = tomllib.loads((tmp_path / "suite/protocol.toml").read_text())
    assert draft["commitments"]["split"] == registered["commitments"]["split"]
    assert draft["analysis"]["sample_size"] == registered["analysis"]["sample_size"]
