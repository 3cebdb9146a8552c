"""Stores this release's files for later releases to open: python -m scripts.stored_fixtures

Run it once for each release that adds a format version. Its models are scripted, and its reviews
are examples.
"""

import contextlib
import shutil
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

import witnesslab as wl
from tests.honesty.compare.test_confirmation import confirmed, drafted
from tests.signing import AUTHOR, REVIEWER, approve

ARCHIVE = (
    Path(__file__).resolve().parents[1] / "tests" / "stored" / f"{version('witnesslab')}.tar.xz"
)


def store_honesty():
    selection = wl.Selection(families=3, difficulty=1, root_seed="10" * 32)
    wl.prepare_packet("packet", simulation="imperfect", selection=selection)
    wl.run_packet("packet")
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
    wl.freeze_facts("facts.csv", output="bank.json")
    Path("answers.jsonl").write_text(
        '{"answer": "It opened in 1932 [1].", "sources": ["In 1932."]}'
    )
    wl.check_citations("answers.jsonl", "checked", checker="overlap")
    Path("ratings.csv").write_text("id,rater1,rater2\n1,yes,yes\n2,no,yes\n3,no,no\n")
    wl.import_ratings("review", ["ratings.csv"])


def store_traces():
    suite = wl.write_trial_suite("trial")
    wl.run_trial(suite.study, cases=suite.cases, held_out_only=True)
    wl.decide_trial(suite.study)
    wl.write_suite("suite")
    wl.import_traces(["suite/traces.jsonl"], "store")
    wl.compile_traces("store")
    wl.label_by_rules("store")
    wl.split_store("store", "study")
    wl.freeze_study("study")
    wl.rank("study", design=wl.RankDesign(cross_validate=3))
    shutil.rmtree("suite")


def anonymous(member):
    if not member.name.endswith((".html", ".lock")):
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)
    return None


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        store_honesty()
        store_traces()
        with tarfile.open(ARCHIVE, "x:xz") as archive:
            archive.add(".", filter=anonymous)
