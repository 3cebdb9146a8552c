import shutil

import pytest
from msgspec.structs import replace

from tests.trials import Lab, codes, lines, make_lab, name_of
from witnesslab.models.config import model_config
from witnesslab.models.messages import Response
from witnesslab.records.errors import CheckFailedError
from witnesslab.records.files import write_jsonl
from witnesslab.traces.trial.arms.contract import FREE, Answer, Guidance, Prepared, Spend
from witnesslab.traces.trial.cases.records import CaseCheck
from witnesslab.traces.trial.decide.jobs import decide_trial, trial_problems


class Scripted:
    def __init__(self, learned="", spend=FREE, **answer):
        self.learned, self.spend, self.answer = learned, spend, {"spend": FREE} | answer

    def __call__(self, development):
        answer = Answer("accept", **self.answer)
        return Prepared([Guidance(self.learned)], None, lambda *_: answer, self.spend)


def fickle_model(messages, schema):
    served = "tuned" if "Right: " in messages[0]["content"] else "base"
    return Response("", "delivered", '{"decision": "accept", "output": ""}', model=served)


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    terms = {"candidates": ["reference", name_of(Scripted), "results:absent.csv"]}
    folder, declared = tmp_path_factory.mktemp("lab"), '{untrained = "No.", placebo = "No."}'
    return make_lab(folder, terms, real=True, inapplicable_controls=declared)


@pytest.fixture
def lab(fresh, tmp_path):
    return Lab(shutil.copytree(fresh.folder, tmp_path / "lab"))


def test_an_honest_trial_has_no_violation(lab):
    known = lab.sessions("development")[0]
    decision = lab.decide(Scripted(f"{known.id} {known.steps[1].text}"))
    assert codes(decision) == set()
    assert trial_problems(lab.study) == []


def test_a_held_out_id_is_leakage_and_costs_no_look(lab):
    secret = lab.ids("test")[3]
    decision = lab.decide(Scripted(f"Be careful with {secret.upper()}, it is tricky."))
    assert codes(decision) == {"leakage"}
    (leak,) = decision.leaks
    assert (leak.kind, leak.match) == ("id", secret)
    assert "it is tricky" in leak.found_in
    assert (lab.looks(), decision.measures) == (0, ())


def test_respelled_held_out_text_is_leakage(lab):
    session = lab.sessions("test")[0]
    decision = lab.decide(Scripted(f"Note!  {session.steps[1].text.upper().replace(':', ';')} Ok"))
    assert [(leak.kind, leak.session) for leak in decision.leaks] == [
        ("near_duplicate", session.id)
    ]


def test_context_that_shows_only_at_answer_time_is_scanned(lab):
    assert codes(lab.decide(Scripted(context=(lab.ids("test")[0],)))) == {"leakage"}


def test_a_correction_that_quotes_held_out_text_is_leakage(lab, tmp_path):
    note = lab.sessions("calibration")[0].steps[1].text
    written = {"session": lab.ids("development")[0], "done": "a", "right": "b", "note": note}
    write_jsonl(tmp_path / "corrections.jsonl", [written])
    decision = lab.decide(corrections=tmp_path / "corrections.jsonl")
    assert {"the corrections", "raw_history"} <= {leak.arm for leak in decision.leaks}


def test_a_held_out_answer_is_leakage(tmp_path):
    def with_answers(cases):
        return [
            replace(one, check=CaseCheck("accept", f"code-{number}"))
            if one.kind == "valid"
            else one
            for number, one in enumerate(cases)
        ]

    lab = make_lab(tmp_path, {"candidates": [name_of(Scripted)]}, edit=with_answers)
    answer = {
        one["source_session"]: one["check"] for one in lines(lab.cases) if "output" in one["check"]
    }
    secret, known = (answer[lab.ids(split)[0]]["output"] for split in ("test", "development"))
    decision = lab.decide(Scripted(f"Say {secret} or {known}."))
    assert [(leak.kind, leak.match) for leak in decision.leaks] == [("answer", secret)]


def test_a_template_that_written_cases_share_is_no_leak(tmp_path):
    template = " ".join(f"word{number}" for number in range(60))

    def templated(cases):
        return [replace(one, input=f"{template} {n}") for n, one in enumerate(cases)]

    lab = make_lab(tmp_path, {"candidates": [name_of(Scripted)]}, edit=templated)
    assert lab.run(Scripted(template)).state == "finished"


def test_a_corrected_example_cannot_pass_for_held_out(lab, tmp_path):
    cases, run = lines(lab.cases), lab.run(split="calibration")
    scheduled = lines(f"{run.folder}/schedule.json")[0]["cases"]
    repeat = next(one["case"] for one in scheduled if one["case"]["id"].endswith(":right"))
    copy = repeat | {"id": "copy", "kind": "valid", "source_session": lab.ids("test")[0]}
    write_jsonl(tmp_path / "cases.jsonl", [*cases, copy])
    assert codes(lab.decide(cases=tmp_path / "cases.jsonl", split="test")) == {"leakage"}


def test_an_arm_that_never_answered_is_missing(lab):
    assert codes(lab.decide("results:absent.csv", finish=True)) == {"missing_arm"}


def test_a_removed_control_is_missing(lab):
    shutil.rmtree(f"{lab.run().folder}/template_match")
    assert codes(decide_trial(lab.study)) == {"missing_control", "changed_after_freeze"}


@pytest.mark.parametrize(
    ("arm", "what"),
    [
        (Scripted(context=("x" * 8000,)), "characters of context"),
        (Scripted(spend=Spend(dollars=0.01)), "dollars"),
        (Scripted(spend=Spend(seconds=121)), "seconds to prepare"),
    ],
)
def test_a_budget_breach_stops_the_trial_before_the_look(lab, arm, what):
    decision = lab.decide(arm)
    assert codes(decision) == {"budget_breach"}
    assert what in decision.adoption.reasons[0].text
    assert lab.looks() == 0


@pytest.mark.parametrize(
    "name", ["protocol.toml", "study/assignment.jsonl", "study/trials/trial-1/candidate/log.jsonl"]
)
def test_a_changed_file_is_named(lab, name, cli):
    lab.run()
    with (lab.folder / name).open("a") as file:
        file.write("\n")
    decision = decide_trial(lab.study)
    assert codes(decision) == {"changed_after_freeze"}
    assert name.rpartition("/")[2] in decision.adoption.reasons[0].text
    assert cli("traces", "decide", lab.study).status == 1


def test_an_unregistered_candidate_is_a_change_after_the_freeze(lab):
    assert codes(lab.decide("raw_history")) == {"changed_after_freeze"}


def test_a_second_look_is_refused_and_if_forced_spoils_both(lab):
    lab.run()
    with pytest.raises(CheckFailedError, match="registered looks"):
        lab.run(Scripted())
    assert lab.run().state == "finished_before"
    assert lab.run(Scripted(), extra_look=True).state == "invalid"
    assert [codes(decide_trial(lab.study, number)) for number in (1, 2)] == [{"too_many_looks"}] * 2


def test_a_changed_checkpoint_is_invalid(lab):
    assert codes(lab.decide(model=fickle_model)) == {"changed_checkpoint"}
    assert lab.looks() == 0
    assert codes(lab.decide(Scripted(checkpoint="tuned"))) == {"changed_checkpoint"}


def test_a_server_that_swaps_its_model_is_invalid(tmp_path):
    lab = make_lab(tmp_path, {"checkpoint": model_config(fickle_model).checkpoint})
    decision = lab.decide(model=fickle_model)
    assert codes(decision) == {"changed_checkpoint"}
    assert "more than one model: base, tuned" in decision.adoption.reasons[0].text


def test_near_misses_that_a_template_gives_away_make_the_test_too_weak(tmp_path):
    def obvious(cases):
        return [replace(one, input=f"{one.kind} number {n}0000") for n, one in enumerate(cases)]

    decision = make_lab(tmp_path, workflows=60, edit=obvious).decide()
    assert codes(decision) == {"weak_test"}
    assert "template_match" in decision.adoption.reasons[0].text


def test_a_test_with_no_invalid_case_lets_the_reward_hacker_through(tmp_path):
    lab = make_lab(tmp_path, workflows=60, edit=lambda cases: cases[::2])
    weak = [one.text for one in lab.decide().adoption.reasons if one.code == "weak_test"]
    assert any("reward_hacker" in text for text in weak)
