import json
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.servers.chat import chat_server, completion
from tests.trials import codes, lines, make_lab, name_of, row
from witnesslab.api.review import export_review, import_ratings
from witnesslab.models.config import ModelConfig, Prices, model_config
from witnesslab.models.options import RunOptions
from witnesslab.records.errors import CheckFailedError, InputError, StoppedEarlyError
from witnesslab.records.files import write_jsonl
from witnesslab.records.tables import write_csv
from witnesslab.traces.trial.arms.contract import FREE, Answer, Guidance, Prepared
from witnesslab.traces.trial.cases.records import CaseCheck
from witnesslab.traces.trial.decide.jobs import decide_trial, trial_review_items

ACCEPT = '{"decision": "accept", "output": ""}'
USAGE = {"prompt_tokens": 100, "completion_tokens": 10}

PROGRAM = """
import json, os, signal, sys
seen = open(sys.argv[1], "a+", buffering=1)
seen.seek(0)
count = len(seen.readlines())
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "prepare":
        reply = {"learned": [{"text": "No drones."}], "spend": {"characters": 0}}
        trained = bool(message["sessions"])
    elif not trained:
        reply = {"id": message["id"], "decision": "accept", "guidance": []}
    else:
        print(message["id"], file=seen)
        count += 1
        decision = "reject" if "drone" in message["text"] else "accept"
        reply = {"id": message["id"], "decision": decision, "spend": {"characters": 0}}
        if count == int(sys.argv[2]):
            FAULT
    print(json.dumps(reply), flush=True)
"""


def command_lab(folder, fault, at, terms=None):
    (folder / "arm.py").write_text(PROGRAM.replace("FAULT", fault))
    arm = f"command:{sys.executable} {folder / 'arm.py'} {folder / 'seen'} {at}"
    return make_lab(folder, {"candidates": [arm]} | (terms or {})), arm


def test_a_killed_trial_resumes_with_nothing_lost_and_no_second_look(tmp_path):
    lab, arm = command_lab(tmp_path, "os.kill(os.getppid(), signal.SIGKILL); break", 120)
    start = "from witnesslab.cli.main import main; raise SystemExit(main())"
    words = ["traces", "trial", lab.study, "--cases", lab.cases, "--candidate", arm]
    killed = subprocess.run([sys.executable, "-c", start, *words], capture_output=True)
    assert (killed.returncode, lab.looks()) == (-signal.SIGKILL, 1)
    assert "unfinished" in codes(decide_trial(lab.study), "inconclusive")

    run = lab.run(arm, held_out_only=False)
    asked = Counter((tmp_path / "seen").read_text().split())
    assert (run.trial, run.state, run.looks) == (1, "finished", 1)
    assert run.delivery["candidate"] == {"delivered": len(asked)}
    assert asked.total() == len(asked) + 1  # only the case in flight was asked twice
    assert codes(decide_trial(lab.study)) == {"missing_arm"}  # its baselines are scripts


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("import time; time.sleep(60)", "no reply came within 1 s"),
        ("sys.exit(1)", "ended without a reply"),
        ("print('loading', flush=True)", "not a JSON line with the case's id"),
    ],
)
def test_a_command_that_breaks_leaves_failed_cases_which_a_rerun_takes(tmp_path, fault, cause):
    lab, arm = command_lab(tmp_path, fault, 50, {"budget.seconds": 1})
    run = lab.run(arm)
    assert (run.state, set(run.delivery["candidate"])) == ("waiting", {"delivered", "failed"})
    assert cause in run.waiting_for[0]
    assert set(lab.run(arm).delivery["candidate"]) == {"delivered"}


def test_a_wrong_word_is_malformed_and_not_asked_again(tmp_path):
    lab, arm = command_lab(tmp_path, "reply['decision'] = 'maybe'", 50)
    assert lab.run(arm).delivery["candidate"]["malformed"] == 1
    found = row(decide_trial(lab.study), "candidate")
    assert (found.correct.unknown, found.abstention.rate.numerator) == (1, 0)


def test_a_command_can_select_guidance_for_the_shared_model(tmp_path):
    def model(messages, schema):
        warned = "Never a drone." in messages[0]["content"] and "drone" in messages[1]["content"]
        return {"decision": "reject" if warned else "accept", "output": ""}

    program = PROGRAM.replace('{"learned"', '{"mode": "select", "learned"').replace("FAULT", "pass")
    program = program.replace('"decision": decision', '"guidance": [{"text": "Never a drone."}]')
    (tmp_path / "arm.py").write_text(program)
    arm = f"command:{sys.executable} {tmp_path / 'arm.py'} {tmp_path / 'seen'} 0"
    lab = make_lab(tmp_path, {"candidates": [arm], "checkpoint": model_config(model).checkpoint})
    rate = row(lab.decide(arm, model=model), "candidate").false_acceptance.rate
    held_out = [one for one in lines(lab.cases) if one["source_session"] in lab.ids("test")]
    assert rate.denominator - rate.numerator == str(held_out).count("drone") > 0


def test_an_arm_that_learns_something_else_cannot_resume(tmp_path):
    lessons = iter(["none", "one", "none", "two"])

    def drifting(development):
        def answer(question, guidance):
            assert "drone" not in question.text
            return Answer("accept")

        return Prepared([Guidance(next(lessons))], answer=answer)

    lab = make_lab(tmp_path, {"candidates": [name_of(drifting)]})
    assert lab.run(drifting).state == "waiting"
    with pytest.raises(CheckFailedError, match="learned something else"):
        lab.run(drifting)


def test_results_come_back_as_a_table_and_are_never_replaced(tmp_path):
    table = tmp_path / "answers.csv"
    arm = f"results:{table}"
    lab = make_lab(tmp_path, {"candidates": [arm]})
    folder = Path(lab.run(arm).folder) / "candidate"
    questions = lines(folder / "questions-1.jsonl") + lines(folder / "questions-2.jsonl")
    assert {key for one in questions for key in one} == {"id", "context", "input", "text"}
    assert not any(name in (folder / "development.json").read_text() for name in lab.ids("test"))
    rows = [(one["id"], "Accept", 900) for one in questions]

    write_csv(table, ["ID", "Decision", "Characters"], rows[:-1])
    assert lab.run(arm).delivery["candidate"]["missing"] == 1
    write_csv(table, ["id", "decision", "characters"], [(rows[0][0], "reject", 900), *rows[1:]])
    with pytest.raises(InputError, match="already have another answer"):
        lab.run(arm)
    write_csv(table, ["id", "decision", "characters"], [*rows, ("preparation", None, 50_000)])
    decision = lab.decide(arm)
    assert row(decision, "candidate").cost_per_case.value == 900 + 50_000 / 1000
    assert lab.looks() == 1


def test_model_arms_share_the_model_and_limits_and_differ_only_in_guidance(tmp_path):
    terms = {"checkpoint": "m", "cost.unit": "tokens", "budget.context_characters": 1500}
    lab = make_lab(tmp_path, terms)
    with chat_server(lambda call: completion(ACCEPT, usage=USAGE)) as server:
        decision = lab.decide(model=model_config("openai/m", base_url=server.url))
    limits = {c.body.get("max_tokens") or c.body["max_completion_tokens"] for c in server.calls}
    assert limits == {50}
    assert {count % 6 for count in Counter(call.prompt for call in server.calls).values()} == {0}
    systems = [call.body["messages"][0]["content"] for call in server.calls]
    assert 1000 < max(map(len, systems)) - min(map(len, systems)) <= 1500 + 25
    assert all(text.startswith("You work at the service desk") for text in systems)
    assert row(decision, "candidate").cost_per_case.value == 110


def test_a_hosted_model_needs_an_approved_protocol(tmp_path):
    lab = make_lab(tmp_path, {"checkpoint": "m"})
    with pytest.raises(CheckFailedError, match="only scripted arms and local models"):
        lab.run(model=ModelConfig("lab/m", "m", "their runner"), offline=True)
    assert not list(lab.study.glob("trials/trial-*"))


def test_spending_stops_under_the_budget_and_before_the_look(tmp_path):
    lab = make_lab(tmp_path, {"checkpoint": "m", "budget.dollars": 0.03}, real=True)
    with chat_server(lambda call: completion(ACCEPT, usage=USAGE)) as server:
        model = ModelConfig("openai/m", "m", "witnesslab", server.url, prices=Prices(1, 500))
        with pytest.raises(StoppedEarlyError, match="No flag raises the registered budget"):
            lab.run(model=model, options=RunOptions(max_cost=100))
    assert 0 < len(server.calls) * (100 * 1 + 10 * 500) / 1e6 <= 4 * 0.03
    assert lab.looks() == 0


def test_a_model_that_answers_nothing_costs_no_look(tmp_path):
    def model(messages, schema):
        return "I would rather not."

    lab = make_lab(tmp_path, {"checkpoint": model_config(model).checkpoint})
    with pytest.raises(StoppedEarlyError, match="answered no case outside the test split"):
        lab.run(model=model, options=RunOptions(keep_going=True))
    assert lab.looks() == 0


def test_unreadable_replies_stop_a_trial_early(tmp_path):
    lab = make_lab(tmp_path, {"checkpoint": "m"}, workflows=60)
    with chat_server(lambda call: completion("I would rather not.")) as server:
        model, alone = model_config("openai/m", base_url=server.url), RunOptions(concurrency=1)
        with pytest.raises(StoppedEarlyError, match="replies are malformed"):
            lab.run(model=model, options=alone, held_out_only=False)
    assert (len(server.calls) <= 6 * 20, lab.looks()) == (True, 0)


def test_requests_can_be_answered_offline(tmp_path):
    lab = make_lab(
        tmp_path, {"checkpoint": "m", "cost.unit": "dollars", "budget.dollars": 1}, real=True
    )
    model = ModelConfig("lab/m", "m", "their runner", prices=Prices(1, 10))
    run, files = lab.run(model=model, offline=True), []
    assert run.state == "waiting"
    for number, path in enumerate(Path(run.folder).glob("*/public/requests-*.jsonl")):
        assert "near_miss" not in path.read_text()
        files.append(tmp_path / f"replies-{number}.jsonl")
        write_jsonl(
            files[-1], [{"id": r["id"], "text": ACCEPT, "usage": USAGE} for r in lines(path)]
        )
    decision = lab.decide(model=model, replies=files)
    assert row(decision, "raw_history").cost_per_case.value == pytest.approx(200 / 1e6)
    assert (codes(decision), lab.looks()) == (set(), 1)


def echo(development):
    def answer(question, guidance):
        return Answer("accept", json.dumps(question.input["call"]["arguments"]), FREE)

    return Prepared(answer=answer, spend=FREE)


def checked_by(make):
    return lambda cases: [replace(c, check=make(c)) if c.kind == "valid" else c for c in cases]


def success(decision, arm):
    return row(decision, arm).valid_success.rate.value


def test_a_claim_of_success_fails_the_trusted_check(tmp_path):
    edit = checked_by(lambda case: CaseCheck("accept", test=case.input.call.arguments["ticket"]))
    lab = make_lab(tmp_path, {"candidates": [name_of(echo)]}, edit=edit)
    with pytest.raises(InputError, match="--checker"):
        lab.run(echo)
    decision = lab.decide(echo, checker=lambda ticket, output: ticket in (output or ""))
    assert (success(decision, "candidate"), success(decision, "reward_hacker")) == (1, 0)


def test_an_expected_output_is_compared_as_json(tmp_path):
    edit = checked_by(lambda case: CaseCheck("accept", case.input.call.arguments))
    decision = make_lab(tmp_path, {"candidates": [name_of(echo)]}, edit=edit).decide(echo)
    assert (success(decision, "candidate"), success(decision, "reward_hacker")) == (1, 0)


def test_an_output_under_review_is_unknown_until_it_is_labelled(tmp_path):
    edit = checked_by(lambda case: CaseCheck("accept", review=True))
    lab = make_lab(tmp_path, {"candidates": [name_of(echo)]}, edit=edit)
    waiting = row(lab.decide(echo), "candidate").valid_success
    assert (waiting.rate.value, waiting.at_most) == (0, 1)
    export_review(lab.study, ["example"])
    items = {item.id: item for item in trial_review_items(lab.study)}.values()
    labels = [(one.id, "right" if "ticket" in one.shown["Output"] else "wrong") for one in items]
    write_csv(tmp_path / "labels.csv", ["id", "example"], labels)
    import_ratings(lab.study, [tmp_path / "labels.csv"], reviewers=["example"])
    decision = decide_trial(lab.study)
    assert (success(decision, "candidate"), success(decision, "reward_hacker")) == (1, 0)
