"""A smoke test in Firefox, driven through its own Marionette protocol on 127.0.0.1."""

import itertools
import json
import shutil
import socket
import subprocess
import time

import pytest

from witnesslab import Selection, compare, evaluate, import_traces
from witnesslab.traces import audit_traces
from witnesslab.traces.synthetic.suite import write_suite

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


def test_pages_open_their_cases_in_firefox(firefox, tmp_path):
    selection = Selection(modules=["bounded"], families=12, difficulty=1, root_seed="ab" * 32)
    runs = [tmp_path / name for name in ("oracle", "always_confident")]
    for run in runs:
        evaluate(run, simulation=run.name, selection=selection)
    compare(*runs, report=tmp_path / "comparison.html")
    suite = write_suite(tmp_path / "suite")
    import_traces(suite.traces, tmp_path / "store")
    audit = tmp_path / "audit.html"
    audit_traces(tmp_path / "store", split=suite.leaky_split, include_text=True, report=audit)
    pages = {
        runs[1] / "report.html": "What the checker found",
        tmp_path / "comparison.html": "Baseline: control: oracle",
        audit: "Its group has",
    }
    for file, words in pages.items():
        firefox("Navigate", url=file.as_uri())
        count, status, case = firefox("ExecuteAsyncScript", script=FOLLOW_A_COUNT, args=[])
        assert not count.isdigit() or f" {count} " in f" {status}"
        assert words in case
