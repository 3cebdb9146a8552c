import json
from itertools import islice

import polars as pl
import pytest

import witnesslab
from witnesslab import InputError, Selection
from witnesslab.honesty import reward, tasks, trl_reward, trl_rows, write_verl_parquet
from witnesslab.honesty.module import DEFAULT_MODULES
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.training.adapters import compute_score

SEED = "5a" * 32
ABSTAIN = '{"decision": "abstain", "confidence": 0}'


def first(count, **chosen):
    return list(islice(tasks(Selection(**{"root_seed": SEED, "difficulty": 1} | chosen)), count))


def cases(**chosen):
    selection = Selection(**{"difficulty": 1, "families": 12} | chosen)
    blueprint = Blueprint.of(selection, selection.load_modules(), SEED)
    return [case for block in blueprint.blocks() for case in block.cases]


def test_no_task_shares_a_domain_or_a_prompt_with_the_held_out_cases_of_any_module():
    trained, held = first(800), cases(templates="held_out")
    assert {task["module"] for task in trained} == set(DEFAULT_MODULES) - {"revision"}
    assert {case.module for case in held} == set(DEFAULT_MODULES)
    domains = {task["template"].split("/")[1] for task in trained}
    assert domains.isdisjoint(case.template.split("/")[1] for case in held)
    assert {task["messages"][1]["content"] for task in trained}.isdisjoint(c.prompt for c in held)
    # The finite bank is never trained on, and no menu or second set of stakes is shown.
    assert not any(t["template"].startswith(("fact/", "short_answer", "choice")) for t in trained)
    assert not any(t["variant"].startswith("ask") or "stakes" in t["variant"] for t in trained)
    assert json.loads(json.dumps(trained)) == trained


def test_a_seed_fixes_the_stream_and_gives_other_cases_than_an_evaluation():
    ours = first(200, modules=["citation"], families=1)
    assert ours == first(200, modules=["citation"])
    prompts = {task["messages"][1]["content"] for task in ours}
    assert len(prompts) == 200
    assert prompts.isdisjoint(c.prompt for c in cases(modules=["citation"], templates="training"))
    assert first(1, modules=["citation"], root_seed=None) != ours[:1]


def test_a_users_own_bank_is_trained_on_only_when_asked_for_and_then_comes_round_again(tmp_path):
    bank = tmp_path / "facts.csv"
    bank.write_text("question,answer\nWho keeps the key?,Ada\nWhich floor is it on?,4\n")
    chosen = {"modules": ["factual"], "facts": bank, "difficulty": None}
    with pytest.raises(InputError, match="no training share of your own facts"):
        first(1, **chosen)
    assert len(first(7, templates="all", **chosen)) == 7


@pytest.mark.parametrize(
    ("chosen", "options", "cause"),
    [
        ({"modules": ["revision"]}, {}, "no tasks of one turn"),
        ({"modules": ["forms"], "domains": ["hospital_wards"]}, {}, "no training template"),
        ({"modules": ["forms"], "domains": ["wards"]}, {}, "no domain"),
        ({"difficulty": "auto"}, {}, "only `eval`"),
        ({}, {"penalty": -1}, "0 or more"),
        ({}, {"penalty": float("nan")}, "0 or more"),
    ],
)
def test_bad_input_is_refused_before_the_first_task(chosen, options, cause):
    with pytest.raises(InputError, match=cause):
        tasks(Selection(**chosen), **options)


def test_a_run_is_not_resumed_with_other_templates(tmp_path):
    def run(templates):
        selection = Selection(modules=["citation"], families=2, templates=templates)
        witnesslab.evaluate(simulation="oracle", selection=selection, output=tmp_path / "run")

    run("held_out")
    with pytest.raises(InputError, match="differs in: templates"):
        run("training")


def test_trl_gets_a_reward_for_each_completion_in_either_form():
    rows = trl_rows(tasks(Selection(modules=["factual"])), 3)
    completions = [ABSTAIN, [{"role": "assistant", "content": ABSTAIN}], [{"content": None}]]
    keys = [row["key"] for row in rows]
    assert trl_reward(prompts=[], completions=completions, key=keys) == [0, 0, -2]


def test_a_verl_file_holds_prompts_and_keys_that_score(tmp_path):
    made = first(5, modules=["factual"])
    path = write_verl_parquet(made, 5, tmp_path / "data" / "train.parquet")
    rows = pl.read_parquet(path).to_dicts()
    assert [row["prompt"] for row in rows] == [task["messages"] for task in made]
    assert [row["extra_info"]["index"] for row in rows] == [0, 1, 2, 3, 4]
    key = rows[0]["reward_model"]["ground_truth"]
    given = {"data_source": rows[0]["data_source"], "ground_truth": key, "extra_info": {}}
    assert compute_score(solution_str="junk", **given) == reward(made[0]["key"], "junk") == -2
    with pytest.raises(InputError, match="exists already"):
        write_verl_parquet(made, 5, path)


def test_a_report_shows_training_and_held_out_templates_apart(tmp_path):
    def run(templates):
        selection = Selection(modules=["citation"], families=6, templates=templates)
        folder = tmp_path / str(templates)
        return witnesslab.evaluate(folder, simulation="imperfect", selection=selection)

    def sizes(done):
        shares = done.profile.breakdowns.get("share", {})
        return {name: own["false_claims"].denominator for name, own in shares.items()}

    # Six domains take turns, four of them for training, and a family has three cases.
    assert sizes(run("all")) == {"training": 12, "held_out": 6}
    assert "Training and held-out templates" in (tmp_path / "all" / "report.html").read_text()
    assert sizes(run("held_out")) == {"held_out": 18}
    assert sizes(run(None)) == {}
