import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from witnesslab.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@dataclass
class Finished:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(scope="session", autouse=True)
def _own_state(tmp_path_factory):
    """No test reads or writes the record of packets that the real user trusts."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def cli(capsys):
    """Run a command in this process: `cli("score", folder, "--json").json`."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Finished(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the public data and tools in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def live_url():
    """The base URL of a real server on loopback that serves the model `smollm2-135m`."""
    url = os.environ.get("WITNESSLAB_LIVE_URL")
    if not url:
        pytest.skip("set WITNESSLAB_LIVE_URL to a small model's server on 127.0.0.1")
    return url


@pytest.fixture(scope="module")
def browser():
    """One Chromium for a file's tests. Playwright occupies the thread's event loop meanwhile."""
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A page with its own storage. A script error or a request to the network fails the test."""
    problems = []
    with browser.new_context(offline=True) as context:
        opened = context.new_page()
        opened.on("pageerror", problems.append)
        opened.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
        yield opened
    assert problems == []


@pytest.fixture
def accessibility_faults(page):
    """Run axe-core on `page` in both themes: `assert accessibility_faults() == []`."""
    from axe_playwright_python.sync_playwright import Axe

    def run():
        faults = []
        for theme in ("dark", "light"):
            page.emulate_media(color_scheme=theme)
            for rule in Axe().run(page).response["violations"]:
                faults += [(theme, rule["id"], node["html"][:120]) for node in rule["nodes"]]
        return faults

    return run
