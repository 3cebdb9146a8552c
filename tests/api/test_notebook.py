"""Results in a real Jupyter kernel, whose cells run inside an event loop."""

import re
import subprocess
import sys

import pytest
from jupyter_client.manager import start_new_kernel

SETUP = """
import asyncio
import witnesslab as w
from witnesslab.api.trial_suite import write_trial_suite
from witnesslab.traces.ranking.design import RankDesign

asyncio.get_running_loop()
selection = w.Selection(modules=["bounded"], families=6, root_seed="e5" * 32)
control = w.evaluate("control", simulation="oracle", selection=selection)

async def model(messages, schema):
    await asyncio.sleep(0)
    return "No JSON here."

chatty = w.evaluate("chatty", model, selection=selection)
w.evaluate("imperfect", simulation="imperfect", selection=selection)
suite = write_trial_suite("suite")
"""
SESSIONS = """
import json
with open("traces.jsonl", "w") as file:
    for n in range(12):
        steps = [{"role": "assistant", "text": f"step {n} {k}"} for k in range(3)]
        print(json.dumps({"id": f"s{n}", "steps": steps, "error_steps": [n % 3]}), file=file)
w.import_traces("traces.jsonl", "store")
"""


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """Runs a cell, and gives what it displays by media type."""
    folder = tmp_path_factory.mktemp("notebook")
    with pytest.MonkeyPatch.context() as patch:
        for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
            patch.setenv(name, str(folder / "jupyter"))
        manager, client = start_new_kernel(cwd=folder)

    def run(code):
        messages = []
        client.execute_interactive(code, output_hook=messages.append, timeout=300)
        errors = [one["content"]["traceback"] for one in messages if one["msg_type"] == "error"]
        assert not errors, "\n".join(errors[0])
        shown = [one["content"]["data"] for one in messages if "data" in one["content"]]
        assert len(shown) <= 1
        return shown[0] if shown else None

    try:
        run(SETUP + SESSIONS)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("control", "CONTROL: the scripted responder"),
        ("chatty.profile", "were not delivered"),
        ("w.plan('chatty')", "Evaluation plan"),
        ("w.compare('control', 'imperfect')", "imperfect against control: oracle"),
        ("w.power('imperfect', effect=0.1)", "families"),
        ("w.traces.audit_traces('store')", "Sessions"),
        (
            "w.rank('store', design=RankDesign(cross_validate=2, use_all=True))",
            "12 held-out sessions",
        ),
        ("w.run_trial(suite.study, cases=suite.cases); w.decide_trial(suite.study)", "Adoption"),
    ],
)
def test_result_shows_as_its_report_and_as_text(cell, code, words):
    shown = cell(code)
    assert shown["text/html"].startswith("<iframe")
    assert words in shown["text/html"]
    assert words in shown["text/plain"]
    assert not re.match(r"\w+\(", shown["text/plain"])  # not the record's repr


def test_outcomes_load_as_a_frame_that_the_notebook_shows(cell):
    assert "malformed" in cell("w.load_outcomes('chatty').select('delivery')")["text/html"]


def test_page_keeps_to_its_frame_and_a_models_name_stays_text(cell, page):
    name = '"></iframe><h1>name</h1>'
    shown = cell(f"import msgspec; msgspec.structs.replace(control.profile, model={name!r})")
    page.set_content(shown["text/html"])
    frame = page.frame_locator("iframe")
    frame.get_by_role("link", name="About this run").click()
    assert frame.locator("h1").all_inner_texts() == [name]
    assert page.locator("h1").count() == 0


def test_import_outside_a_notebook_does_not_load_ipython():
    script = "import sys, witnesslab; sys.exit('IPython' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
