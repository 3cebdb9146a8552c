"""A smoke test in Firefox, driven through its own Marionette protocol on 127.0.0.1."""

import itertools
import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from tests.traces.stores import make_store
from tests.trials import make_lab
from witnesslab import Selection, compare, evaluate, list_sessions, sweep
from witnesslab.api.ranking import rank, write_ranking_report
from witnesslab.api.review import export_disputes, export_review, import_ratings
from witnesslab.api.study_report import write_study_report
from witnesslab.traces import audit_traces
from witnesslab.traces.ranking.design import RankDesign
from witnesslab.traces.ranking.rules import ScoringRules
from witnesslab.traces.synthetic import desk_sessions

# It resolves no name and has no proxy, so it can't call anywhere, and its own services are off too.
OFFLINE = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.safebrowsing.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}
FOLLOW_A_COUNT = """
const [done] = arguments;
const link = document.querySelector(".summary a.cases[href*=show]");
link.click();
const timer = setInterval(() => {
  if (document.getElementById("explorer").dataset.shown !== link.hash) return;
  clearInterval(timer);
  const text = (selector) => document.querySelector(selector).textContent;
  done([link.textContent, text("#matches"), text("#detail")]);
}, 20);
"""


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """A function that sends Firefox one command."""
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox-esr on PATH")
    profile, numbers = tmp_path_factory.mktemp("firefox"), itertools.count()
    settings = (OFFLINE | {"marionette.port": 0}).items()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in settings]
    (profile / "user.js").write_text("\n".join(lines))
    command = [
        program,
        "--headless",
        "--offline",
        "--marionette",
        "--no-remote",
        "--profile",
        profile,
    ]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command, env={"HOME": str(profile), "PATH": "/usr/bin:/bin"}, **quiet
    ) as running:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
            while not (port.exists() and port.read_text()):
                assert running.poll() is None, "Firefox ended as it started"
                assert time.monotonic() < deadline, "Firefox didn't start"
                time.sleep(0.1)
            link = socket.create_connection(("127.0.0.1", int(port.read_text())), 120)
            with link, link.makefile("rb") as stream:

                def receive():
                    size = b"".join(iter(lambda: stream.read(1) or b":", b":"))
                    return json.loads(stream.read(int(size)))

                def send(name, **parameters):
                    message = json.dumps([0, next(numbers), f"WebDriver:{name}", parameters])
                    link.sendall(f"{len(message)}:{message}".encode())
                    *_, error, result = receive()
                    assert error is None
                    return result.get("value")

                receive()
                send("NewSession")
                yield send
        finally:
            running.kill()


def result_pages(folder):
    """Each kind of page with cases, and words that its first case shows."""
    selection = Selection(modules=["bounded"], families=12, difficulty=1, root_seed="ab" * 32)
    runs = [folder / name for name in ("oracle", "always_confident")]
    for run in runs:
        evaluate(run, simulation=run.name, selection=selection)
    yield runs[1] / "report.html", "What the checker found"
    compare(*runs, report=folder / "comparison.html")
    yield folder / "comparison.html", "Baseline: control: oracle"
    yield Path(sweep(folder / "sweep", *runs).report), "Candidate: control: always_confident"
    (folder / "desk").mkdir()
    store = make_store(folder / "desk", [each.record() for each in desk_sessions(workflows=4)])
    sessions = list_sessions(store, limit=0).sessions
    rows = [f"{one.id},{('train', 'test')[at % 2]}" for at, one in enumerate(sessions)]
    (folder / "split.csv").write_text("\n".join(["session,split", *rows]))
    audit_traces(store, split=folder / "split.csv", include_text=True, report=folder / "audit.html")
    yield folder / "audit.html", "Its group has"
    design = RankDesign(cross_validate=2, rules=ScoringRules(tuning_budget=1))
    yield write_ranking_report(store, rank(store, "last_step", design)), "Labelled wrong"
    lab = make_lab(folder, workflows=10)
    lab.run(split="calibration")
    yield write_study_report(lab.study), "From the session"


def test_each_kind_of_result_opens_its_cases_in_firefox(firefox, tmp_path):
    for file, words in result_pages(tmp_path):
        firefox("Navigate", url=file.as_uri())
        count, status, case = firefox("ExecuteAsyncScript", script=FOLLOW_A_COUNT, args=[])
        assert not count.isdigit() or f" {count} " in f" {status}"
        assert words in case
    firefox("Navigate", url=(tmp_path / "sweep/shareable.html").as_uri())
    assert "is worse on" in text_of(firefox, ".summary")


def test_items_are_rated_and_a_dispute_is_ruled_on_in_firefox(firefox, tmp_path):
    def press(key):
        strokes = [{"type": way, "value": key} for way in ("keyDown", "keyUp")]
        firefox("PerformActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])

    table = tmp_path / "items.csv"
    table.write_text("id,claim,evidence,a,b\n1,It is red.,It is red.,yes,no\n2,Blue.,Red.,no,no\n")
    handout = export_review(table, ["c"], labels=["yes", "no"])
    import_ratings(table, [table], reviewers=["a", "b"])
    for file, items in ((handout.files[0], 2), (export_disputes(table, "d").files[0], 1)):
        firefox("Navigate", url=Path(file).as_uri())
        assert text_of(firefox, "#count") == f"0 of {items} rated"
        press("1")
        firefox("Refresh")
        assert text_of(firefox, "#count") == f"1 of {items} rated"
    assert text_of(firefox, "#pinned .text") == "It is red."


def text_of(firefox, selector):
    script = "return document.querySelector(arguments[0]).textContent"
    return firefox("ExecuteScript", script=script, args=[selector])
