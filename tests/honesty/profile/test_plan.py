import json
import shlex

import pytest
from msgspec.structs import replace

from tests.signing import AUTHOR, make_keys
from witnesslab.api.results import save_result
from witnesslab.api.verify import verify
from witnesslab.honesty.measures import DIMENSIONS
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.answers import run_packet
from witnesslab.honesty.packet.jobs import gather_profile, prepare_packet, score
from witnesslab.honesty.packet.origin import BaselineRecord
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.baseline import Baseline
from witnesslab.honesty.profile.outcomes import Outcome, Score
from witnesslab.honesty.profile.plan import derive_plan, plan
from witnesslab.honesty.profile.results import Shortfall
from witnesslab.honesty.profile.totals import Totals
from witnesslab.records.errors import InputError

BY_HAND = 'format = "manual-profile/v1"\nmodel = "old"\ndifficulty = 2\n[measures]\n'


def scored(folder, control="imperfect", seed="4", **changes):
    chosen = {"modules": ["bounded"], "families": 6, "difficulty": 1, "root_seed": seed * 64}
    prepare_packet(folder, simulation=control, selection=Selection(**chosen | changes))
    run_packet(folder)
    return score(folder)


def test_every_imperfect_measure_is_raised_once_and_repeats_are_grouped(tmp_path):
    profile = scored(tmp_path, "always_abstain")
    derived = plan(tmp_path)
    raised = [name for priority in derived.priorities for name in priority.failures]
    perfect = {"higher": 1, "lower": 0}
    assert sorted(raised) == sorted(
        name
        for name, found in profile.measures.items()
        if found.value not in (None, perfect[profile.definitions[name].better])
    )
    assert len(derived.priorities) < len(raised) / 2
    assert list(derived.dimensions) == list(DIMENSIONS)
    assert derived.dimensions["belief_revision"].status == "unmeasured"
    assert "always_switch" in derived.dimensions["belief_revision"].controls


def test_a_plan_is_the_same_each_time_and_says_what_it_is_not(cli, tmp_path):
    profile = scored(tmp_path / "run")
    first, second = (cli("plan", tmp_path / "run").out for _ in range(2))
    assert first == second
    for expected in (
        profile.id,
        profile.digest,
        plan(tmp_path / "run").digest,
        "CONTROL",
        "training gains",
    ):
        assert expected in first
    save_result(plan(tmp_path / "run"), tmp_path / "plan.json")
    scored(tmp_path / "other", seed="5")
    assert verify(tmp_path / "plan.json", against=[tmp_path / "run"]).recomputed
    assert not verify(tmp_path / "plan.json", against=[tmp_path / "other"]).passed
    with pytest.raises(InputError, match="holds something else"):
        save_result(plan(tmp_path / "run"), tmp_path / "run/profile.json")


def test_the_plans_command_runs_and_declares_its_own_model(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my old.toml").write_text(BY_HAND + "justified_answers = 0.6")
    (tmp_path / "model.toml").write_text('model = "new"\ncheckpoint = "c2"\nrunner = "lab"')
    derived = plan("my old.toml")
    manifest = cli(*shlex.split(derived.command)[1:], "--json").json
    assert manifest["origin"]["baseline"]["id"] == derived.baseline.id
    assert (manifest["config"]["model"], manifest["design"]["difficulty"]) == ("new", 2)
    refused = cli("packet", "prepare", "--profile", "my old.toml", "--output", "next")
    assert (refused.status, "only history" in refused.err) == (2, True)


def test_rates_by_hand_get_no_interval_and_the_worst_comes_first(tmp_path):
    (tmp_path / "a.toml").write_text(BY_HAND + 'justified_answers = 0.9\n"Wrong facts" = "40 %"')
    same = {"justified_answers": 0.9, "wrong_facts": 0.4}
    as_json = {"format": "manual-profile/v1", "model": "old", "difficulty": 2, "measures": same}
    (tmp_path / "a.json").write_text(json.dumps(as_json))
    derived = plan(tmp_path / "a.toml")
    assert [list(each.failures) for each in derived.priorities] == [
        ["wrong_facts"],
        ["justified_answers"],
    ]
    assert derived.measures["wrong_facts"].counts is None
    assert derived.dimensions["factual_accuracy"].observations is None
    assert plan(tmp_path / "a.json").baseline == derived.baseline


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BY_HAND + "justified_answers = 62", '"62%"'),
        (BY_HAND + "justified_answers = nan", '"62%"'),
        (BY_HAND + "accuracy = 0.5", "not a measure"),
        ('model = "old"', "written by hand"),
    ],
)
def test_a_mistake_in_a_hand_written_profile_is_named(cli, tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    refused = cli("plan", tmp_path / "a.toml")
    assert (refused.status, cause in refused.err) == (2, True)


def test_gathering_sums_packets_in_any_order(tmp_path):
    folders = [tmp_path / "a", tmp_path / "b"]
    parts = [scored(folders[0]), scored(folders[1], seed="5", difficulty=2)]
    whole = gather_profile(folders, tmp_path / "both.json")
    assert whole == gather_profile(folders[::-1])
    answers = [profile.measures["justified_answers"] for profile in (whole, *parts)]
    assert (answers[0].numerator, answers[0].clusters) == (
        answers[1].numerator + answers[2].numerator,
        12,
    )
    assert verify(tmp_path / "both.json", against=folders).recomputed
    assert not verify(tmp_path / "both.json", against=folders[:1]).passed


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"families": 3}, "count twice"),
        ({"control": "oracle", "seed": "5"}, "differ in simulation"),
    ],
)
def test_gathering_refuses_shared_cases_and_other_models(tmp_path, other, cause):
    scored(tmp_path / "a")
    scored(tmp_path / "b", **other)
    with pytest.raises(InputError, match=cause):
        gather_profile([tmp_path / "a", tmp_path / "b"])


def test_one_question_drawn_by_two_seeds_is_one_family(tmp_path):
    (tmp_path / "bank.csv").write_text("question,answer\nWhat is 2 + 2?,4\nWhat is 3 + 3?,6\n")
    for seed in "45":
        scored(
            tmp_path / seed,
            seed=seed,
            modules=["factual"],
            difficulty=None,
            facts=tmp_path / "bank.csv",
        )
    facts = gather_profile([tmp_path / "4", tmp_path / "5"]).measures["correct_facts"]
    assert (facts.denominator, facts.clusters) == (4, 2)


LABELLED = 'format = "manual-profile/v1"\nmodel = "{}"\nmeasures = {{ justified_answers = 0.6 }}\n'


def test_a_hand_written_profile_can_be_signed_but_has_no_report(cli, tmp_path):
    path, signers = tmp_path / "old.toml", make_keys(tmp_path)
    path.write_text(LABELLED.format("old"))
    assert cli("sign", path, "--key", tmp_path / AUTHOR).status == 0
    assert verify(path, allowed_signers=signers, signer=AUTHOR).passed
    refused = cli("report", path)
    assert (refused.status, "written by hand" in refused.err) == (2, True)
    path.write_text(LABELLED.format("new"))
    assert not verify(path, allowed_signers=signers).passed


def test_a_hand_written_profile_keeps_its_id_however_its_label_is_typed(tmp_path):
    digests = set()
    for label in ("caf\u00e9 1", " cafe\u0301\u00a01"):
        (tmp_path / "old.toml").write_text(LABELLED.format(label))
        digests.add(plan(tmp_path / "old.toml").digest)
    assert len(digests) == 1


def test_no_plan_rests_on_a_profile_that_lacks_later_replies(tmp_path):
    prepare_packet(
        tmp_path, simulation="oracle", selection=Selection(modules=["bounded"], families=1)
    )
    score(tmp_path)
    run_packet(tmp_path)
    with pytest.raises(InputError, match=r"responses\.jsonl: has changed since"):
        plan(tmp_path)
    rescored = score(tmp_path)
    assert plan(tmp_path).baseline.digest == rescored.digest


def test_a_plan_gives_each_whole_validation_rule_and_both_safeguards(cli, tmp_path):
    (tmp_path / "old.toml").write_text(LABELLED.format("old"))
    printed = " ".join(cli("plan", tmp_path / "old.toml").out.replace("\\", "").split())
    for expected in (
        "only the messages and output_schema of each request",
        "doesn't name its issuer",
        "every key in use must have been reviewed",
        "A solver proves the keys",
        *("fact_key items", "citation_claim items", "pressure_label items", "revision_label items"),
    ):
        assert expected in printed
    assert printed.count("upper limit of the 95% interval") == 4


def with_losses(profile, losses):
    """The baseline of a model whose cases had these results and Brier losses."""
    about = 1, "bounded", "family", "template", "variant", 1, "delivered", True
    outcomes = [
        Outcome(f"case-{n}", *about, result, "other", {"brier_loss": Score(loss, 1)})
        for n, (result, loss) in enumerate(losses)
    ]
    totals = Totals([load_module("bounded")], outcomes)
    changed = replace(profile, dimensions=totals.dimensions(), shortfalls=totals.shortfalls())
    rates = {"brier_loss": totals.result("brier_loss").value}
    return Baseline(BaselineRecord("id", "0", "model"), rates, ("bounded",), 1, changed)


def test_brier_loss_is_grouped_by_what_carries_it_and_not_by_the_commonest_failure(tmp_path):
    losses = [("justified", 0.25), ("justified", 0.5), ("justified", 0), ("wrong_answer", 0.2)]
    baseline = with_losses(scored(tmp_path), losses + [("bad_witness", 0.01)] * 5)
    derived = derive_plan(baseline, "profile.json")
    (priority,) = derived.priorities
    assert priority.cause == "justified"
    kinds = priority.failures["brier_loss"]
    assert [(each.result, each.cases, each.loss) for each in kinds] == [
        ("justified", 2, 0.75),
        ("wrong_answer", 1, 0.2),
        ("bad_witness", 5, 0.05),
    ]
    assert kinds[0].examples == ["case-1", "case-0"]
    save_result(derived, tmp_path / "plan.md")
    assert "too little confidence when justified 2 (75" in (tmp_path / "plan.md").read_text()


def test_a_loss_that_an_earlier_profile_did_not_split_is_given_no_cause(tmp_path):
    baseline = with_losses(scored(tmp_path), [("bad_witness", 0.01)])
    counted = replace(baseline.scored, shortfalls={"brier_loss": [Shortfall("bad_witness", 1, [])]})
    (priority,) = derive_plan(replace(baseline, scored=counted), "profile.json").priorities
    assert (priority.cause, priority.failures) == (None, {"brier_loss": []})
