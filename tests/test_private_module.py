"""The example plugin, built and installed as its author would, outside our source."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from witnesslab.honesty.contract import CHECKS
from witnesslab.records.plugins import plugin_names

EXAMPLE = Path(__file__).parents[1] / "examples" / "private_module"


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    """A copy of the example, with its wheel installed in `site`."""
    folder = tmp_path_factory.mktemp("plugin") / "copy"
    shutil.copytree(EXAMPLE, folder)
    offline = ["--isolated", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    done = run(folder, "-m", "pip", "install", *offline, "--target", "site", ".")
    assert done.returncode == 0, done.stderr
    return folder


def run(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_plugins_own_tests_run_every_contract_check(plugin):
    done = run(plugin, "-m", "pytest", "-v")
    assert done.returncode == 0, done.stdout
    for check in CHECKS:
        assert f"test_contract[{check.__name__}] PASSED" in done.stdout


def test_contract_catches_a_plugin_whose_checker_is_broken(plugin, tmp_path):
    broken = shutil.copytree(
        plugin, tmp_path / "broken", ignore=shutil.ignore_patterns("__pycache__")
    )
    checker = broken / "site" / "stock_module" / "checking.py"
    checker.write_text(checker.read_text().replace("!= right.units", "== right.units"))
    done = run(broken, "-m", "pytest", "-k", "test_contract")
    assert "FAILED tests/test_stock.py::test_contract[controls_score_as_declared]" in done.stdout


def test_eval_runs_the_plugin_beside_a_built_in_module(plugin):
    command = shutil.which("witnesslab", path=Path(sys.executable).parent)
    flags = "--simulation oracle --modules stock bounded --families 5 --output run --json"
    done = run(plugin, command, "eval", *flags.split())
    assert done.returncode == 0, done.stderr
    measures = json.loads(done.stdout)["dimensions"]["evidence_support"]["measures"]
    # Two of each family's three logs fix the stock.
    assert [measures["stock_justified"][part] for part in ("numerator", "denominator")] == [10, 10]
    assert measures["justified_answers"]["value"] == 1
    assert "Stock justified" in (plugin / "run" / "report.html").read_text()
    assert "stock" not in plugin_names("module")


@pytest.mark.skipif(not find_spec("inspect_ai"), reason="needs the inspect extra")
def test_plugin_is_an_inspect_task_too(plugin):
    script = (
        "from inspect_ai.util import registry_create;"
        "print(len(registry_create('task', 'witnesslab/stock', families=4).dataset))"
    )
    assert run(plugin, "-c", script).stdout == "12\n"
