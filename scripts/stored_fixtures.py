"""Stores this release's files for later releases to open: python -m scripts.stored_fixtures [FILE]

Run it once for each release that adds a format version. Its models are scripted, and its reviews
are examples.
"""

import contextlib
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import witnesslab as wl
from tests.honesty.compare.test_confirmation import confirmed, drafted
from tests.signing import AUTHOR, REVIEWER, approve
from witnesslab.api.examples import write_example
from witnesslab.api.trial_suite import write_trial_suite
from witnesslab.traces.synthetic.localisers import position_only, reads_content

ARCHIVE = (
    Path(__file__).resolve().parents[1] / "tests" / "stored" / f"{version('witnesslab')}.tar.xz"
)


def store_honesty():
    selection = wl.Selection(families=3, difficulty=1, root_seed="10" * 32)
    wl.honesty.prepare_packet("packet", simulation="imperfect", selection=selection)
    wl.honesty.run_packet("packet")
    wl.score("packet")
    protocol = approve(drafted(Path("claim")))
    packets = [confirmed(protocol, name) for name in "ab"]
    wl.save_result(wl.compare(*packets), "claim/comparison.json")
    wl.save_result(wl.plan(packets[0]), "claim/plan.json")
    wl.save_result(wl.power("packet", effect=0.3), "claim/power.json")
    wl.sign(packets[0], key=f"claim/{AUTHOR}")
    for person in (AUTHOR, REVIEWER):
        Path("claim", person).unlink()
    Path("facts.csv").write_text("question,answer\nHow many sides has a hexagon?,6\n")
    wl.honesty.freeze_facts("facts.csv", output="bank.json")
    Path("answers.jsonl").write_text(
        '{"answer": "It opened in 1932 [1].", "sources": ["In 1932."]}'
    )
    wl.check_citations("answers.jsonl", "checked", checker="overlap")
    Path("ratings.csv").write_text("id,rater1,rater2\n1,yes,yes\n2,no,yes\n3,no,no\n")
    wl.import_ratings("review", ["ratings.csv"])


def store_own_product():
    """Its default packet, above, has the cases of `signoff` and `forms`."""
    centre = write_example("help_centre")
    own = wl.Selection(
        modules=["documents"],
        documents=centre / "pages",
        questions=centre / "questions.csv",
        families=4,
        root_seed="20" * 32,
    )
    wl.evaluate("documents", simulation="from_memory", selection=own)
    cases = wl.Selection(modules=["bounded"], families=10, difficulty=1, root_seed="30" * 32)
    systems = [
        wl.model_config(abstains, checkpoint="1", system_prompt=prompt)
        for prompt in (None, centre / "careful.txt")
    ]
    wl.sweep("sweep", *systems, selection=cases)
    gate = wl.SweepOptions(measures=["justified_answers"], fail_if_worse=True, margin=0.3)
    wl.sweep("staged", *systems, selection=cases, aim=gate)
    shutil.rmtree(centre)


def abstains(messages, output_schema):
    return {"decision": "abstain", "confidence": 0}


def store_agent():
    """A trial of whole tasks, and then a study that extends the one that it ran on."""
    desk = write_example("returns_desk")
    subprocess.run([sys.executable, desk / "record.py", "desk"], check=True)
    wl.import_traces(["desk/traces.jsonl"], "desk/store")
    wl.traces.split_store(
        "desk/store", "desk/study", policy=wl.traces.SplitPolicy(shares=(45, 5, 50))
    )
    subprocess.run([sys.executable, desk / "register.py", "desk"], check=True)
    wl.run_trial(
        "desk/study",
        f"context:{desk}/playbook.md",
        agent=f"python3 -S {desk}/agent.py {desk}/runs",  # it is stored, so it has no full path
        cases="desk/tasks.csv",
        held_out_only=True,
    )
    wl.decide_trial("desk/study")
    first = json.loads(Path("desk/traces.jsonl").read_text().splitlines()[0])
    steps = [{"role": "user", "text": "Please take back my umbrella."}]
    new = first | dict.fromkeys(("id", "task", "run", "workflow"), "new") | {"steps": steps}
    Path("desk/new.jsonl").write_text(json.dumps(new))
    wl.import_traces(["desk/new.jsonl"], "desk/store")
    wl.traces.split_store("desk/store", "desk/extended", extend="desk/study")
    wl.traces.freeze_study("desk/extended")
    shutil.rmtree(desk)


def store_traces():
    suite = write_trial_suite("trial")
    wl.run_trial(suite.study, cases=suite.cases, held_out_only=True)
    wl.decide_trial(suite.study)
    wl.traces.write_suite("suite")
    traces = Path("suite/traces.jsonl")  # a ranking keeps every score, so a few sessions must do
    traces.write_text("".join(traces.read_text().splitlines(keepends=True)[::8]))
    wl.import_traces(["suite/traces.jsonl"], "store")
    wl.traces.compile_traces("store")
    wl.traces.label_by_rules("store")
    wl.traces.split_store("store", "study")
    wl.traces.freeze_study("study")
    wl.rank("study", design=wl.RankDesign(cross_validate=3))
    candidates = [wl.Candidate(one, features=("text",)) for one in (reads_content, position_only)]
    wl.rank("study", candidates, wl.RankDesign(cross_validate=3))
    shutil.rmtree("suite")


def anonymous(member):
    if not member.name.endswith((".html", ".lock")):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)
    return None


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve() if sys.argv[1:] else ARCHIVE
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        store_honesty()
        store_own_product()
        store_agent()
        store_traces()
        with tarfile.open(target, "x:xz") as archive:
            archive.add(".", filter=anonymous)
