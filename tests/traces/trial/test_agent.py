import json
import random
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import psutil
import pytest

from tests.browsing import all_text
from tests.trials import Lab, as_tasks, codes, lines, row, task_lab
from witnesslab.api.study_report import write_study_report
from witnesslab.models.options import RunOptions
from witnesslab.records.errors import InputError, StoppedEarlyError
from witnesslab.records.files import write_jsonl
from witnesslab.traces import Prepared, open_store
from witnesslab.traces.trial.decide.jobs import decide_trial, trial_cases, trial_outcomes

PLAYBOOK = "Mind the limits.\n\nÉt voilà.\n"
ARMS = {"incumbent", "raw_history", "explicit_rules", "candidate", "untrained", "placebo"}
TASKS = 24  # held out


def helped(request):
    cost = 0.01 + len(request["context"]) / 1e5
    return {"passed": request["context"] == PLAYBOOK, "claimed": True, "dollars": cost}


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    terms = {"candidates": ["context:playbook.md", "reference"], "limits.lost_success": 0.3}
    return task_lab(tmp_path_factory.mktemp("lab"), terms, playbook=PLAYBOOK, real=True)


@pytest.fixture
def lab(fresh, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(fresh.folder, tmp_path / "lab"))
    return Lab(tmp_path / "lab")


def run(lab, agent, **options):
    return lab.run("context:playbook.md", agent=agent, **options)


def test_an_empty_playbook_is_refused_before_it_costs_a_look(lab):
    (lab.folder / "playbook.md").write_text("\n")
    with pytest.raises(InputError, match=r"playbook\.md: is empty"):
        run(lab, helped)


def test_numbers_in_another_spelling_lose_no_run(lab):
    done = run(lab, lambda request: {"passed": 1, "input_tokens": 900.0, "dollars": "0.02"})
    assert done.delivery["candidate"] == {"delivered": TASKS}


def shell(script):
    return shlex.join(["sh", "-c", script])


def recording(agent):
    def wrapped(request):
        wrapped.seen.append(request)
        return agent(request)

    wrapped.seen, wrapped.witnesslab_checkpoint = [], "recording"
    return wrapped


def test_a_playbook_that_helps_is_supported_and_arms_differ_only_in_context(lab):
    agent = recording(helped)
    assert run(lab, agent, repeats=2).state == "finished"
    decision = decide_trial(lab.study)
    assert (decision.supported, decision.generalisation.confirmatory) == (True, True)
    assert {one.against for one in decision.gains} == ARMS - {"candidate"}
    assert {tuple(one) for one in agent.seen} == {("task", "input", "context", "repeat")}
    asked = Counter((one["task"], one["input"], one["repeat"]) for one in agent.seen)
    assert (len(asked), set(asked.values())) == (2 * TASKS, {6})
    assert {one["input"] for one in agent.seen} == {s.steps[1].text for s in lab.sessions("test")}
    for case in trial_cases(lab.study):
        context = {arm: "\n".join(result.context) for arm, result in case.arms.items()}
        given = [x for x in agent.seen if (x["task"], x["repeat"]) == (case.case, case.repeat)]
        assert sorted(context.values()) == sorted(one["context"] for one in given)
        assert (context["candidate"], context["untrained"]) == (PLAYBOOK, "")
        assert len(context["placebo"]) == len(PLAYBOOK)
        assert [arm for arm, result in case.arms.items() if result.right] == ["candidate"]
    assert run(lab, agent, repeats=2).state == "finished_before"
    assert len(agent.seen) == 12 * TASKS


def test_measures_are_those_worked_out_by_hand(lab):
    """Every valid task passes two of three repeats, and every invalid one passes one."""

    def agent(request):
        invalid = int(request["task"][-1]) % 2
        passed = request["repeat"] < 2 - invalid
        return {"passed": passed, "claimed": request["repeat"] == 2, "dollars": 0.02}

    run(lab, agent, repeats=3)
    decision = decide_trial(lab.study)
    found = row(decision, "candidate")
    assert [one.rate.value for one in found.pass_k] == pytest.approx([1 / 2, 1 / 6, 0])
    assert found.correct.rate.value == 1 / 2
    assert found.false_acceptance.rate.value == pytest.approx(2 / 3)
    assert found.false_success_claims.rate.value == pytest.approx(1 / 3)
    assert found.cost_per_success.value == pytest.approx(6 * 0.02 / 2)
    parts = [one for one in decision.measures if one.workflow and one.arm == "placebo"]
    assert [one.false_success_claims.rate.numerator for one in parts] == [2] * 12
    table = trial_outcomes(lab.study).filter(arm="candidate", claimed=True)
    assert table["repeat"].to_list() == [2] * TASKS


def test_runs_are_concurrent_and_interleaved(lab):
    together, busy, order = threading.Barrier(4, timeout=20), set(), []

    def agent(request):
        assert request["task"] not in busy
        busy.add(request["task"])
        order.append(request["context"])
        if 1 < len(order) <= 5:  # the first goes alone, to learn the cost
            together.wait()
        busy.remove(request["task"])
        return helped(request)

    assert run(lab, agent, options=RunOptions(concurrency=4)).state == "finished"
    assert 0 < order[: 3 * TASKS].count(PLAYBOOK) < TASKS


@pytest.mark.parametrize(
    ("fault", "delivery", "cause"),
    [
        ("echo '{\"passed\": true}'; echo oops >&2; exit 7", "failed", "status 7. oops"),
        ("kill -9 $$", "failed", "status -9"),
        ("exit 0", "failed", "printed nothing"),
        ('echo \'{"passed": "yes"}\'; exit', "malformed", "Expected `bool`"),
        ('echo \'{"passed": true, "dollars": -1}\'; exit', "malformed", "dollars"),
    ],
)
def test_a_broken_run_stays_in_the_denominator_and_never_helps(lab, fault, delivery, cause):
    script = f"case $(cat) in *voil*) ;; *) {fault};; esac; echo log; echo '{{\"passed\": true}}'"
    done = run(lab, shell(script))
    assert done.delivery["incumbent"] == {delivery: TASKS}
    assert done.state == ("waiting" if delivery == "failed" else "finished")
    assert cause in trial_cases(lab.study)[0].arms["incumbent"].error
    decision = decide_trial(lab.study)
    share = row(decision, "incumbent").correct
    assert (share.rate.numerator, share.rate.denominator, share.unknown) == (0, TASKS, TASKS)
    assert not any(one.reason.status == "supported" for one in decision.gains)


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_a_timeout_ends_the_whole_process_group_and_a_rerun_takes_only_that_run(lab):
    script = "echo >> calls; if mkdir once; then sleep 99 & echo $! > child; wait; fi"
    agent = shell(script + "; echo '{\"passed\": true}'")
    done = run(lab, agent, options=RunOptions(timeout=2))
    assert (done.state, "within 2 s" in done.waiting_for[0]) == ("waiting", True)
    wait_for(lambda: not alive(int(Path("child").read_text())))
    assert run(lab, agent).state == "finished"
    assert len(Path("calls").read_text()) == 6 * TASKS + 1
    assert any("made again after a failure" in note for note in decide_trial(lab.study).notes)


def started(lab, agent, *more):
    start = "from witnesslab.cli.main import main; raise SystemExit(main())"
    words = ["traces", "trial", "study", "--cases", "cases.jsonl", "--agent", agent, *more]
    words += ["--candidate", "context:playbook.md", "--held-out-only"]
    return subprocess.Popen([sys.executable, "-c", start, *words], stdout=subprocess.DEVNULL)


def test_a_trial_killed_at_random_repeats_only_the_runs_in_flight(lab):
    calls, draws, kills = Path("calls"), random.Random(0), 3
    calls.touch()
    agent = shell("echo >> calls; sleep 0.01; echo '{\"passed\": true}'")
    for _ in range(kills):
        enough = calls.stat().st_size + draws.randint(10, 60)
        trial = started(lab, agent, "--repeats", "3", "--concurrency", "4")
        wait_for(lambda enough=enough: calls.stat().st_size >= enough)
        trial.kill()
        assert trial.wait() == -signal.SIGKILL
    done = run(lab, agent, repeats=3)
    assert (done.trial, done.state, done.looks) == (1, "finished", 1)
    assert 0 <= calls.stat().st_size - 18 * TASKS <= 4 * kills
    for arm in ARMS:
        ids = [one["id"] for one in lines(f"{done.folder}/{arm}/runs.jsonl")[1:]]
        assert len(ids) == len(set(ids)) == 3 * TASKS


def test_a_trial_that_is_told_to_end_takes_its_agents_with_it(lab):
    trial = started(lab, shell("sleep 99 & echo $! > pid; mv pid child; wait"))
    wait_for(Path("child").exists)
    trial.terminate()
    trial.wait()
    wait_for(lambda: not alive(int(Path("child").read_text())))


def test_spending_stops_under_the_cap_across_resumes(lab):
    agent = recording(lambda request: {"passed": True, "dollars": 0.1})
    for cap, runs in ((1.05, 10), (1.05, 10), (2, 20)):
        done = run(lab, agent, options=RunOptions(max_cost=cap))
        assert (done.state, len(agent.seen)) == ("waiting", runs)
        assert "Raise --max-cost" in done.waiting_for[0]


def test_no_arm_passes_its_registered_dollars(lab):
    done = run(lab, lambda request: {"passed": True, "dollars": 30})
    assert "No flag raises" in done.waiting_for[0]
    assert max(one.get("delivered", 0) for one in done.delivery.values()) == 3


def test_a_cap_that_cannot_be_kept_stops_the_trial(lab):
    agent = recording(lambda request: {"passed": True})
    assert "reports no" in run(lab, agent, options=RunOptions(max_cost=5)).waiting_for[0]
    assert len(agent.seen) == 1


def test_a_dead_agent_is_given_up_before_the_look(lab):
    agent = recording(lambda request: 1 / 0)
    with pytest.raises(StoppedEarlyError, match="ZeroDivisionError"):
        run(lab, agent, held_out_only=False)
    assert (lab.looks(), 24 <= len(agent.seen) < 6 * 32) == (0, True)


def test_an_agent_that_dies_midway_is_given_up(lab):
    agent = recording(lambda request: helped(request) if len(agent.seen) <= 10 else 1 / 0)
    done = run(lab, agent, repeats=4, options=RunOptions(concurrency=1))
    assert ("in a row" in done.waiting_for[0], len(agent.seen) < 6 * 32) == (True, True)


def test_running_again_cannot_turn_crashes_into_wins(lab):
    def crashes_when_losing(request):
        first = [one["context"] for one in agent.seen if one["task"] == request["task"]]
        assert request["context"] != PLAYBOOK or first.count(PLAYBOOK) > 1
        return helped(request)

    agent = recording(crashes_when_losing)
    assert [run(lab, agent).state for _ in range(2)] == ["waiting", "finished"]
    decision = decide_trial(lab.study)
    share = row(decision, "candidate").correct
    assert (share.rate.numerator, share.unknown) == (0, TASKS)
    assert decision.adoption.verdict == decision.generalisation.verdict == "inconclusive"


def test_a_cost_of_zero_for_the_candidate_alone_is_unknown(lab):
    run(lab, lambda request: helped(request) | {"dollars": 0.1 * (request["context"] != PLAYBOOK)})
    adoption = decide_trial(lab.study).adoption
    assert (adoption.verdict, adoption.reasons[0].code) == ("inconclusive", "unknown_cost")


def test_the_number_of_runs_is_told_before_the_first(tmp_path):
    told = []

    def agent(request):
        assert f"up to {6 * TASKS} times" in told[0].notices[0]
        return helped(request)

    agent.witnesslab_checkpoint, lab = "told", task_lab(tmp_path)
    assert lab.run(lab.playbook, agent=agent, progress=told.append).state == "finished"
    assert told[0].missing == 6 * TASKS


def test_traces_reach_a_store_and_the_report_though_their_path_is_reused(lab):
    def agent(request):
        steps = [{"role": "user", "text": f"{len(request['context'])} characters"}]
        path = Path(f"{request['task']}-{request['repeat']}.json")
        path.write_text(json.dumps({"id": request["task"], "steps": steps}))
        return {"passed": True, "trace": path if request["context"] != PLAYBOOK else "lost.json"}

    done = run(lab, agent, repeats=2)
    ids = open_store(done.trace_store).traces.session_table()["id"]
    assert Counter(name.split("/")[0] for name in ids) == dict.fromkeys(ARMS - {"candidate"}, 48)
    kept = trial_cases(lab.study)[0].arms["placebo"].trace
    assert f"{len(PLAYBOOK)} characters" in (lab.study / kept).read_text()
    assert not done.cautions
    page = write_study_report(lab.study, lab.folder / "out" / "page.html")
    links = re.findall(r'href=\\"\./([^"]+)\\"', all_text(page))
    traces = [own.trace for one in trial_cases(lab.study) for own in one.arms.values() if own.trace]
    assert len(traces) == 5 * 48
    assert set(links) == {f"../study/{trace}" for trace in traces}
    assert all((page.parent / link).is_file() for link in links)
    assert "Runs of candidate whose trace could not be kept: 48." in decide_trial(lab.study).notes


def test_a_held_out_task_id_in_the_playbook_is_leakage(lab):
    Path("playbook.md").write_text(f"For task-{lab.ids('test')[0]}, decline.")
    agent = recording(helped)
    assert run(lab, agent).state == "invalid"
    assert (codes(decide_trial(lab.study)), agent.seen, lab.looks()) == ({"leakage"}, [], 0)
    assert trial_cases(lab.study) == []


def test_two_models_make_the_trial_invalid(lab):
    run(
        lab,
        lambda request: {"passed": True, "checkpoint": "big" if request["context"] else "small"},
    )
    assert codes(decide_trial(lab.study)) == {"changed_checkpoint"}


def test_a_learning_arm_gives_the_agent_what_it_learned_and_its_untrained_copy_nothing(lab):
    lab.run("reference", agent=lambda request: {"passed": "drone" in request["context"]})
    arms = trial_cases(lab.study)[0].arms
    assert "In ship_replacement, carrier must differ from drone." in arms["candidate"].context
    assert (arms["candidate"].right, arms["untrained"].context) == (True, ())


def test_an_arm_that_adds_nothing_is_not_supported_however_lucky(lab):
    lab.run(lambda development: Prepared(), agent=helped, split="calibration")
    reasons = decide_trial(lab.study).generalisation.reasons
    assert ("learned_nothing", "not_supported") in [(one.code, one.status) for one in reasons]


def test_only_the_caller_names_the_agent(lab, cli):
    agent = shell("echo >> calls; exit 1")
    run(lab, agent)
    Path("calls").unlink()
    for command in ("traces decide", "report", "verify", "traces trial"):
        cli(*command.split(), "study")
    assert not Path("calls").exists()


def test_a_dry_run_says_what_would_run_and_runs_nothing(lab):
    agent = recording(helped)
    done = run(lab, agent, dry_run=True, repeats=2)
    assert (done.state, done.delivery["placebo"]) == ("planned", {"missing": 2 * TASKS})
    assert done.design.least_units <= done.design.units == 12 < done.design.recommended_units
    assert (agent.seen, lab.looks(), list(lab.study.glob("trials/trial-*"))) == ([], 0, [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agent": "no-such-program x"}, "is no program"),
        ({"agent": "sh -c 'open"}, "quotation marks"),
        ({"agent": helped, "repeats": 0}, "from 1 to"),
        ({"agent": helped, "model": "openai/m"}, "calls its own model"),
        ({"agent": helped, "export": "out"}, "One agent serves"),
        ({"agent": helped, "options": RunOptions(batch=True)}, "only settings"),
        ({"repeats": 2}, "needs --agent"),
        ({}, "needs --agent or --model"),
    ],
)
def test_options_that_cannot_work_are_refused(lab, options, message):
    with pytest.raises(InputError, match=message):
        lab.run("context:playbook.md", **options)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({"task": "new"}, 'Give a "source_session"'),
        ({"task": "task-policy-00000", "check": {"output": "x"}}, "own tests judge"),
    ],
)
def test_a_task_that_cannot_be_run_is_refused(lab, task, message):
    write_jsonl(Path("tasks.jsonl"), [task])
    with pytest.raises(InputError, match=message):
        run(lab, helped, cases="tasks.jsonl")


def test_a_recorded_task_cannot_be_moved_to_the_test_split(lab):
    moved = {"task": f"task-{lab.ids('development')[0]}", "source_session": lab.ids("test")[0]}
    write_jsonl(Path("tasks.jsonl"), [moved])
    with pytest.raises(InputError, match="are in the split development"):
        run(lab, helped, cases="tasks.jsonl")


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("valid", "invalid_cases is missing"), ("invalid", "No held-out case is valid")],
)
def test_tasks_of_one_kind_are_refused_before_the_look(tmp_path, kind, cause):
    lab = task_lab(tmp_path, real=True, edit=lambda c: [t | {"kind": kind} for t in as_tasks(c)])
    agent = recording(helped)
    for dry_run in (True, False):
        with pytest.raises(InputError, match=cause):
            lab.run(lab.playbook, agent=agent, dry_run=dry_run)
    assert (agent.seen, lab.looks()) == ([], 0)


@pytest.mark.parametrize(
    ("declared", "verdict"), [("{}", "inconclusive"), ('{invalid_cases = "None."}', "supported")]
)
def test_recorded_tasks_alone_need_a_declaration(tmp_path, declared, verdict):
    lab = task_lab(tmp_path, playbook=PLAYBOOK, inapplicable_controls=declared)
    done = lab.run(lab.playbook, agent=helped, cases=None)
    assert bool(done.cautions) == (verdict == "inconclusive")
    decision = decide_trial(lab.study)
    assert decision.adoption.verdict == decision.generalisation.verdict == verdict
