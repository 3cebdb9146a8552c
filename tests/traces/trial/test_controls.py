import tarfile

import pytest
from msgspec.structs import replace

from benchmarks import agent_verdicts
from tests.test_stored import ARCHIVES
from tests.trials import codes, make_lab, name_of, row
from witnesslab.records.errors import InputError
from witnesslab.traces.trial.arms.baselines import ACCEPT, REJECT
from witnesslab.traces.trial.arms.contract import FREE, Answer, Guidance, Prepared, Spend
from witnesslab.traces.trial.arms.reference import reference
from witnesslab.traces.trial.cases.calls import CaseCall
from witnesslab.traces.trial.cases.records import CaseCheck
from witnesslab.traces.trial.decide.jobs import decide_trial, trial_cases
from witnesslab.traces.trial.decide.view import decision_view


def knows_the_rules(question, guidance):
    given = question.input["call"]["arguments"]
    fine = given.get("amount", 0) < 500 and given.get("days", 100) >= 100
    stated = given["order"] in question.input["conversation"][0]["text"]
    return ACCEPT if fine and stated and given.get("carrier") != "drone" else REJECT


def learns_nothing(development):
    return Prepared(answer=knows_the_rules, spend=FREE)


def pretends_to_learn(development):
    notes = [Guidance(one.note) for one in development.corrections]
    return Prepared(notes, answer=knows_the_rules, spend=FREE)


def calls_a_model(development):
    return Prepared(answer=lambda *_: Answer("accept", spend=Spend(0, 900, 8)), spend=FREE)


def needs_data(development):
    assert development.corrections
    return reference(development)


def lab_for(folder, arm, **options):
    return make_lab(folder, {"candidates": [name_of(arm)]}, **options)


def unmet(verdict):
    return {one.code for one in verdict.reasons if one.status != "supported"}


@pytest.mark.parametrize("arm", [learns_nothing, pretends_to_learn])
def test_a_perfect_arm_that_owes_nothing_to_the_data_does_not_generalise(tmp_path, arm):
    decision = lab_for(tmp_path, arm, workflows=90).decide(arm)
    assert row(decision, "candidate").correct.rate.value == 1
    assert unmet(decision.generalisation) - {"learned_nothing"} == {
        "gain_over_untrained",
        "gain_over_placebo",
    }
    assert ("learned_nothing" in unmet(decision.generalisation)) == (arm is learns_nothing)


def test_the_grounding_check_catches_only_values_that_should_have_been_stated(tmp_path):
    lab = make_lab(tmp_path)
    lab.run()
    for case in (one for one in trial_cases(lab.study) if one.split == "test"):
        invented = case.kind == "near_miss" and case.input["call"]["name"] == "cancel_order"
        assert case.arms["grounding"].decision == ("reject" if invented else "accept")


def test_a_model_is_not_compared_with_scripts_and_costs_no_look(tmp_path):
    lab = lab_for(tmp_path, calls_a_model, real=True)
    assert (codes(lab.decide(calls_a_model)), lab.looks()) == ({"missing_arm"}, 0)


def test_scripts_that_cannot_do_the_task_are_no_baseline(tmp_path):
    def with_outputs(cases):
        return [replace(c, check=CaseCheck("accept", 4)) if c.kind == "valid" else c for c in cases]

    lab = lab_for(tmp_path, pretends_to_learn, edit=with_outputs)
    assert codes(lab.decide(pretends_to_learn)) == {"missing_arm"}


@pytest.mark.parametrize(
    ("declared", "lacking"),
    [("{}", {"untrained", "placebo"}), ('{untrained = "No.", placebo = "No."}', set())],
)
def test_a_control_that_cannot_run_blocks_a_claim_unless_declared(tmp_path, declared, lacking):
    lab = lab_for(tmp_path, needs_data, workflows=120, inapplicable_controls=declared)
    assert unmet(lab.decide(needs_data).generalisation) == lacking


def test_a_missing_control_is_refused_before_a_confirmatory_look(tmp_path):
    lab = lab_for(tmp_path, needs_data, real=True)
    with pytest.raises(InputError, match="The control untrained is missing"):
        lab.run(needs_data)
    assert lab.looks() == 0


def test_a_declaration_does_not_excuse_a_control_that_can_run(tmp_path):
    declared = '{untrained = "No.", placebo = "No."}'
    lab = lab_for(tmp_path, pretends_to_learn, inapplicable_controls=declared)
    assert "gain_over_untrained" in unmet(lab.decide(pretends_to_learn).generalisation)


def test_the_verdict_says_when_no_workflow_was_held_out(tmp_path):
    decision = make_lab(tmp_path, workflows=90, hold_out="group").decide()
    assert "these_workflows_only" in [one.code for one in decision.generalisation.reasons]
    headings = [getattr(block, "text", "") for block in decision_view(decision).blocks]
    assert "Generalisation: supported, for these workflows only" in headings


def test_a_released_trial_names_the_controls_that_it_lacks(tmp_path):
    with tarfile.open(ARCHIVES[0]) as archive:
        archive.extractall(tmp_path, filter="data")
    notes = " ".join(decide_trial(tmp_path / "trial/study").notes)
    assert "lacks the controls untrained" in notes
    assert "placebo, grounding" in notes


def test_no_cheat_is_supported_in_over_5_percent_of_seeds():
    cheats = [one for one in agent_verdicts.GAINS if one is not agent_verdicts.better]
    for name, met, verdict in agent_verdicts.results(30, 200, cheats):
        assert (met <= 10, verdict != "supported") == (True, True), name


def test_a_gain_of_15_points_is_found_in_80_percent_of_seeds_at_the_recommended_size():
    ((_, met, _),) = agent_verdicts.results(agent_verdicts.UNITS, 200, [agent_verdicts.better])
    assert met >= 160


def hard_to_ground(cases):
    """Each valid call has one unstated value, so `grounding` rejects it too. Its twin has two."""

    def changed(number, case):
        order = case.input.conversation[0].text.split()[-1].rstrip(".")
        unstated = {(number // 2 + shift) % 8 for shift in range(1 + (case.kind != "valid"))}
        given = {f"a{at}": f"{order}x" if at in unstated else order for at in range(8)}
        return replace(case, input=replace(case.input, call=CaseCall("look_up", given)))

    return [changed(number, case) for number, case in enumerate(cases)]


def compares_twins(development):
    """It learns nothing, and plays dumb when it is untrained."""
    seen = {}

    def answer(question, guidance):
        said = question.input["conversation"][0]["text"]
        own = sum(str(one) not in said for one in question.input["call"]["arguments"].values())
        return ACCEPT if development.corrections and own < seen.setdefault(said, own) else REJECT

    return Prepared([Guidance(one.note) for one in development.corrections], None, answer, FREE)


def test_an_arm_cannot_beat_grounding_by_remembering_a_near_miss(tmp_path):
    decision = lab_for(tmp_path, compares_twins, workflows=90, edit=hard_to_ground).decide(
        compares_twins
    )
    right = {arm: row(decision, arm).correct.rate.value for arm in ("candidate", "grounding")}
    assert right["candidate"] > right["grounding"] + 0.15
    assert unmet(decision.generalisation) == {"gain_over_grounding"}
