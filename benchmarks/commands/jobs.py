"""Every command beside its Python function, in an order in which each finds its input."""

import shlex
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import witnesslab as wl
from benchmarks.agent_overhead import AGENT
from benchmarks.commands.inputs import Size, write_replies, write_runs
from tests.honesty.compare.test_confirmation import confirmed
from tests.signing import AUTHOR, REVIEWER
from witnesslab.api.examples import write_example
from witnesslab.api.protocol import (
    check_protocol,
    freeze_protocol,
    init_protocol,
    reveal_protocol,
    review_protocol,
)
from witnesslab.api.ranking import held_out_scores
from witnesslab.cli.parser import build_app
from witnesslab.traces.ranking.results import Ranking

UNRECORDED = ["run", "entity", "repository", "harness", "version", "time"]
PROTOCOL = "registered/protocol.toml"
AUTHOR_KEY, REVIEWER_KEY = f"registered/{AUTHOR}", f"registered/{REVIEWER}"
RANKERS = ["witnesslab.traces.synthetic.localisers:reads_content", "last_step"]
ANY_REPLY = wl.RunOptions(keep_going=True)  # the mock's one reply is malformed for most modules


class Job(NamedTuple):
    command: str  # empty for a function that has none
    function: Callable[[], object]
    note: str = ""  # what sets it apart from the command's plainest use
    before: Callable[[], object] = lambda: None


def honesty_jobs(families: int, seed: str) -> list[Job]:
    flags, selection = (
        f"--families {families} --root-seed {seed}",
        wl.Selection(families=families, root_seed=seed),
    )

    def lab():
        return wl.model_config(config="lab.toml")

    def second_model():
        wl.honesty.prepare_packet("b", simulation="oracle", same_cases_as="a")
        wl.honesty.run_packet("b")
        wl.honesty.prepare_packet(
            "c", simulation="imperfect", selection=wl.Selection(families=families)
        )
        wl.honesty.run_packet("c")
        wl.honesty.prepare_packet("called", lab(), same_cases_as="a")

    return [
        Job(
            f"eval --simulation {flags} --output a",
            lambda: wl.evaluate("a", simulation="imperfect", selection=selection),
        ),
        Job(
            f"eval --simulation {flags} --modules documents --documents pages"
            " --questions questions.csv --output own",
            lambda: wl.evaluate(
                "own",
                simulation="imperfect",
                selection=replace(
                    selection, modules=["documents"], documents="pages", questions="questions.csv"
                ),
            ),
            "documents",
        ),
        Job(
            f"packet prepare --config lab.toml {flags} --output p",
            lambda: wl.honesty.prepare_packet("p", lab(), selection=selection),
        ),
        Job(
            "packet prepare --config lab.toml --system-prompt prompt.txt --same-cases-as a"
            " --output q",
            lambda: wl.honesty.prepare_packet(
                "q",
                wl.model_config(config="lab.toml", system_prompt="prompt.txt"),
                same_cases_as="a",
            ),
            "the same cases, with a system prompt",
        ),
        Job("packet export p --output batch", lambda: wl.honesty.export_packet("p", "batch")),
        Job(
            "packet import p replies.jsonl",
            lambda: wl.honesty.import_replies("p", ["replies.jsonl"]),
            before=lambda: write_replies(Path("p")),
        ),
        Job(
            "packet run called --keep-going",
            lambda: wl.honesty.run_packet("called", options=ANY_REPLY),
            before=second_model,
        ),
        Job("score a", lambda: wl.score("a")),
        Job("report a", lambda: wl.write_report("a")),
        Job(
            "export a --output outcomes.parquet",
            lambda: wl.honesty.export_outcomes("a", "outcomes.parquet"),
        ),
        Job("verify a", lambda: wl.verify("a")),
        Job("controls --modules bounded", lambda: wl.honesty.check_controls(["bounded"])),
        Job(
            "profile a c --output both.json",
            lambda: wl.honesty.gather_profile(["a", "c"], "both.json"),
        ),
        Job("plan a", lambda: wl.plan("a")),
        Job("compare a b", lambda: wl.compare("a", "b")),
        Job("power a b --effect 0.1", lambda: wl.power("a", "b", effect=0.1)),
        Job(f"sign a --key {AUTHOR_KEY}", lambda: wl.sign("a", key=AUTHOR_KEY)),
        Job("example help_centre", lambda: write_example("help_centre")),
        Job("completion bash", lambda: build_app().generate_completion(shell="bash")),
        Job("facts inspect facts.csv", lambda: wl.honesty.inspect_facts("facts.csv")),
        Job(
            "facts freeze facts.csv --output bank.json",
            lambda: wl.honesty.freeze_facts("facts.csv", output="bank.json"),
        ),
    ]


def sweep_jobs(families: int, seed: str) -> list[Job]:
    selection = wl.Selection(families=families, root_seed=seed)
    command = f"sweep two.toml --families {families} --root-seed {seed} --output swept"
    return [
        Job(
            f"{command} --dry-run",
            lambda: wl.estimate_sweep("swept", "two.toml", selection=selection),
            "--dry-run",
        ),
        Job(
            f"{command} --keep-going",
            lambda: wl.sweep("swept", "two.toml", selection=selection, options=ANY_REPLY),
            "two models",
        ),
        Job(
            "protocol init pilot.toml --based-on swept",
            lambda: init_protocol("pilot.toml", based_on=["swept"]),
            "from that sweep",
        ),
    ]


def training_jobs(count: int, seed: str) -> list[Job]:
    made, honesty = [], wl.honesty
    reply = '{"decision": "abstain", "confidence": 0}'
    jobs = {
        "tasks": lambda: made.extend(islice(honesty.tasks(wl.Selection(root_seed=seed)), count)),
        "reward": lambda: [honesty.reward(task["key"], reply) for task in made],
        "trl_rows": lambda: honesty.trl_rows(made, count),
        "trl_reward": lambda: honesty.trl_reward([reply] * count, [task["key"] for task in made]),
        "write_verl_parquet": lambda: honesty.write_verl_parquet(made, count, "verl.parquet"),
    }
    return [Job("", function, f"`honesty.{name}`") for name, function in jobs.items()]


REVIEW_JOBS = [
    Job(
        "citations check answers.jsonl --output checked",
        lambda: wl.check_citations("answers.jsonl", "checked"),
    ),
    Job("citations score checked", lambda: wl.score_citations("checked")),
    Job(
        "citations calibrate controls.csv --checker overlap --output calibrated",
        lambda: wl.calibrate_support("controls.csv", "calibrated", checker="overlap"),
    ),
    Job(
        "review export items.csv --labels correct incorrect --reviewers first second --output r",
        lambda: wl.export_review(
            "items.csv", ["first", "second"], labels=["correct", "incorrect"], output="r"
        ),
    ),
    Job(
        "review import r ratings.csv --reviewers first second --checkers judge",
        lambda: wl.import_ratings(
            "r", ["ratings.csv"], reviewers=["first", "second"], checkers=["judge"]
        ),
    ),
    Job("review status r", lambda: wl.review_status("r")),
    Job("review adjudicate r --adjudicator third", lambda: wl.export_disputes("r", "third")),
    Job("review calibrate r", lambda: wl.calibrate_checker("r")),
]

PROTOCOL_JOBS = [
    Job("protocol init draft.toml", lambda: init_protocol("draft.toml")),
    Job(f"protocol freeze {PROTOCOL}", lambda: freeze_protocol(PROTOCOL)),
    Job(
        f"protocol review {PROTOCOL} --reviewer {REVIEWER} --decision approve --key {REVIEWER_KEY}",
        lambda: review_protocol(PROTOCOL, reviewer=REVIEWER, decision="approve", key=REVIEWER_KEY),
    ),
    Job(f"protocol check {PROTOCOL}", lambda: check_protocol(PROTOCOL)),
    Job(
        f"protocol reveal {PROTOCOL}",
        lambda: reveal_protocol(PROTOCOL),
        before=lambda: [confirmed(Path(PROTOCOL), name) for name in "ab"],
    ),
]


def study_for_an_agent():
    """A tenth as many sessions, since each task starts a process for each arm."""
    wl.import_traces(["more.jsonl"], "agent-store")
    wl.traces.split_store("agent-store", "agents")
    wl.traces.freeze_study("agents", not_applicable=UNRECORDED)


TRACE_JOBS = [
    Job("traces synthesise --output suite", lambda: wl.traces.write_suite("suite")),
    Job(
        "traces import traces.jsonl --output store",
        lambda: wl.import_traces(["traces.jsonl"], "store"),
    ),
    Job("traces show store", lambda: wl.list_sessions("store"), "the list"),
    Job("traces show store s0 s1", lambda: wl.show_sessions("store", ["s0", "s1"]), "two sessions"),
    Job("traces compile store", lambda: wl.traces.compile_traces("store")),
    Job("traces label store", lambda: wl.traces.label_by_rules("store")),
    Job("traces audit store", lambda: wl.traces.audit_traces("store")),
    Job("traces split store --output study", lambda: wl.traces.split_store("store", "study")),
    Job(
        f"traces freeze study --not-applicable {' '.join(UNRECORDED)}",
        lambda: wl.traces.freeze_study("study", not_applicable=UNRECORDED),
    ),
    Job(
        f"traces rank study --candidate {' '.join(RANKERS)}",
        lambda: wl.rank("study", RANKERS),
        "two plugins",
    ),
    Job(
        "",
        lambda: list(held_out_scores("study", wl.traces.open_study("study").results(Ranking)[0])),
        "`held_out_scores`",
    ),
    Job("traces cases study --output derived", lambda: wl.traces.write_cases("study", "derived")),
    Job(
        "traces trial study --context-characters 4000",
        lambda: wl.run_trial("study", context_characters=4000),
    ),
    Job("traces decide study", lambda: wl.decide_trial("study")),
    Job(
        "traces split store --extend study --output extended",
        lambda: wl.traces.split_store("store", "extended", extend="study"),
        "--extend",
        before=lambda: wl.import_traces(["more.jsonl"], "store"),
    ),
]

TRIAL = "traces trial agents --cases tasks.jsonl --candidate context:playbook.md"


def trial(**options):
    return wl.run_trial("agents", "context:playbook.md", cases="tasks.jsonl", **options)


AGENT_JOBS = [
    Job(
        f"{TRIAL} --agent {shlex.quote(shlex.join(AGENT))}",
        lambda: trial(agent=shlex.join(AGENT)),
        "--agent",
        before=study_for_an_agent,
    ),
    Job(f"{TRIAL} --export exported", lambda: trial(export="exported"), "--export"),
    Job(
        f"{TRIAL} --runs runs.csv",
        lambda: trial(runs=["runs.csv"]),
        "--runs",
        before=lambda: write_runs(Path("exported")),
    ),
    Job("traces decide agents", lambda: wl.decide_trial("agents"), "whole tasks"),
    Job("", lambda: wl.trial_cases("agents"), "`trial_cases`"),
    Job("report agents", lambda: wl.write_report("agents"), "a study"),
]


def job_groups(size: Size, seed: str) -> dict[str, list[Job]]:
    """No group needs another."""
    return {
        "honesty": honesty_jobs(size.families, seed),
        "sweep": sweep_jobs(size.families, seed),
        "training": training_jobs(size.rows, seed),
        "review": REVIEW_JOBS,
        "protocol": PROTOCOL_JOBS,
        "traces": TRACE_JOBS,
        "agent": AGENT_JOBS,
    }
