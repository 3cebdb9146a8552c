import json
import math
import random

import pytest

from tests.trials import lines, make_lab, name_of, row
from witnesslab.records.errors import InputError
from witnesslab.records.files import write_jsonl
from witnesslab.traces.trial.arms.contract import FREE, Answer, Guidance, Prepared
from witnesslab.traces.trial.cases.calls import Condition, call_in
from witnesslab.traces.trial.decide.jobs import decide_trial, trial_outcomes
from witnesslab.traces.trial.run.jobs import write_cases


def memoriser(development):
    wrong = {call_in(one.done).text for one in development.corrections}

    def answer(question, guidance):
        known = call_in(question.input["call"]).text in wrong
        return Answer("reject" if known else "accept", spend=FREE)

    return Prepared([Guidance(text) for text in sorted(wrong)], answer=answer, spend=FREE)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    terms = {"candidates": ["reference", name_of(memoriser)]}
    folder = tmp_path_factory.mktemp("lab")
    return make_lab(folder, terms, workflows=120, real=True, looks=4, sample_size=40)


def test_reference_learns_the_planted_rules_and_is_supported(lab, cli):
    run = lab.run()
    done = cli("traces", "decide", lab.study, "--trial", run.trial, "--json")
    assert done.status == 0
    for claim in ("adoption", "generalisation"):
        assert (done.json[claim]["verdict"], done.json[claim]["confirmatory"]) == (
            "supported",
            True,
        )
    preparation = lab.study / f"trials/trial-{run.trial}/candidate/preparation.json"
    learned = preparation.read_text()
    cited = {name for piece in json.loads(learned)["learned"] for name in piece["sources"]}
    steps = {name.partition("#")[0] for name in cited if "#" in name}
    assert steps
    assert steps <= set(lab.ids("development"))
    assert "In issue_refund, amount must be at most " in learned
    assert "In extend_warranty, days must be at least " in learned
    assert "In ship_replacement, carrier must differ from drone." in learned
    assert "In cancel_order, order must be stated in the conversation." in learned


def test_the_gain_is_lost_when_corrections_are_shuffled(lab, tmp_path):
    write_cases(lab.study, tmp_path / "derived")
    corrections = lines(tmp_path / "derived/corrections.jsonl")
    rights = [one["right"] for one in corrections]
    random.Random(0).shuffle(rights)
    shuffled = [one | {"right": right} for one, right in zip(corrections, rights, strict=True)]
    write_jsonl(tmp_path / "shuffled.jsonl", shuffled)
    decision = lab.decide(corrections=tmp_path / "shuffled.jsonl", split="test")
    assert decision.generalisation.verdict == "not_supported"
    assert row(decision, "candidate").false_acceptance.rate.value == 1


def test_a_memoriser_repairs_every_repeat_and_is_not_supported(lab):
    decision = lab.decide(memoriser)
    assert row(decision, "candidate", "repeats").correct.rate.value == 1
    assert decision.adoption.verdict == decision.generalisation.verdict == "not_supported"
    assert any("could have read any file" in note for note in decision.notes)


def test_rules_that_say_as_much_leave_the_candidate_no_gain(lab, tmp_path):
    planted = [
        Condition("issue_refund", "amount", "be_at_most", 500),
        Condition("extend_warranty", "days", "be_at_least", 100),
        Condition("ship_replacement", "carrier", "differ_from", "drone"),
        Condition("cancel_order", "order", "be_stated"),
    ]
    rules = [{"text": one.text, "corrections": ["c1"], "condition": one} for one in planted]
    write_jsonl(tmp_path / "rules.jsonl", rules)
    decision = lab.decide(rules=tmp_path / "rules.jsonl")
    failed = [one.code for one in decision.generalisation.reasons if one.status != "supported"]
    assert failed == ["gain_over_explicit_rules"]
    assert decision.adoption.verdict == "supported"


def test_reported_rates_are_those_of_the_outcomes(lab):
    number = lab.run().trial
    decision, table = decide_trial(lab.study, number), trial_outcomes(lab.study, number)
    own = table.filter(arm="raw_history", split="test", kind="near_miss")
    rate = row(decision, "raw_history").false_acceptance.rate
    assert (rate.numerator, rate.denominator) == ((own["decision"] == "accept").sum(), len(own))
    assert rate.clusters == own["unit"].n_unique() == 48
    by_workflow = [
        one.false_acceptance.rate.numerator
        for one in decision.measures
        if one.workflow and (one.arm, one.split) == ("raw_history", "test")
    ]
    assert sum(by_workflow) == rate.numerator


@pytest.mark.parametrize(
    ("terms", "analysis", "needed"),
    [
        ({}, {"sample_size": 40}, 40),
        # With no acceptance in n units, the exact upper limit is 1 - 0.025 ** (1 / n).
        ({"limits.false_acceptance": 0.05}, {}, math.ceil(math.log(0.025) / math.log(0.95))),
        ({"limits.false_acceptance": 1e-7}, {}, "over 100,000 cases"),
    ],
)
def test_a_design_that_no_candidate_could_pass_is_refused_with_the_size_needed(
    tmp_path, terms, analysis, needed
):
    lab = make_lab(tmp_path, terms, **analysis)
    with pytest.raises(InputError, match=f"case: 12. A perfect candidate needs {needed}\\."):
        lab.run()
    assert (lab.looks(), list(lab.study.glob("trials/trial-*"))) == (0, [])
    assert lab.run(split="calibration").state == "finished"


def test_without_approval_the_test_split_stays_shut_and_nothing_is_supported(tmp_path):
    lab = make_lab(tmp_path, workflows=120, real=True, approved=False)
    assert (lab.run().split, lab.looks()) == ("calibration", 0)
    decision = lab.decide(split="test")
    assert all(one.reason.status == "supported" for one in decision.gains + decision.criteria)
    assert decision.generalisation.verdict == "inconclusive"
    assert not decision.generalisation.confirmatory
