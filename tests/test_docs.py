"""The manual's examples run, and its links lead somewhere.

A page's `sh` and `python` blocks run in order in one empty folder. A block with
`title="NAME"` is written to that file, and a `text output` block must have been printed by the one
before. Examples that need an account or the reader's own files are
marked `shell` or `py`, and the commands in those are only parsed.
"""

import inspect
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from scripts import api_reference
from scripts.cli_reference import PAGE, reference
from witnesslab.cli.parser import build_app

ROOT = Path(__file__).resolve().parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
# Public data that a page tells its reader to fetch.
DOWNLOADS = {"ranking.md": ["data/traces/big_bench_mistake"]}
BLOCK = re.compile(
    r'^```(\w*(?: output)?)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL
)


def pages_with(*languages):
    chosen = [
        p for p in PAGES if any(kind in languages for kind, _, _ in BLOCK.findall(p.read_text()))
    ]
    return pytest.mark.parametrize("path", chosen, ids=lambda path: path.name)


@pages_with("sh", "python")
def test_examples_run(path, tmp_path, request):
    folder, blocks = tmp_path / "work", BLOCK.findall(path.read_text())
    folder.mkdir()
    for download in DOWNLOADS.get(path.name, ()):
        (folder / Path(download).name).symlink_to(request.getfixturevalue("shared") / download)
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    printed = ""
    for kind, title, code in blocks:
        if title:
            (folder / title).write_text(code)
        elif kind == "text output":
            assert [line for line in code.splitlines() if words(line) not in words(printed)] == []
        elif kind in ("sh", "python"):
            runner = ["bash", "-euo", "pipefail", "-c"] if kind == "sh" else [sys.executable, "-c"]
            done = subprocess.run(
                [*runner, code], cwd=folder, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"{code}\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
            printed = done.stdout
            folder = folder.joinpath(*re.findall(r"^cd (\S+)$", code, re.MULTILINE))


def words(text):
    return " ".join(text.split())


@pages_with("shell")
def test_commands_that_cannot_run_here_at_least_parse(path):
    code = "".join(code for kind, _, code in BLOCK.findall(path.read_text()) if kind == "shell")
    for command in re.findall(r"witnesslab ([a-z][^|>&;\n]*)", code.replace("\\\n", " ")):
        build_app().parse_args(
            shlex.split(command, comments=True), exit_on_error=False, print_error=False
        )


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files_and_headings(path):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", path.read_text())
    ):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_command_reference_has_every_command_and_option():
    def options(text):
        sections = [section.partition("\n") for section in text.split("\n## ")[1:]]
        return {name: set(re.findall(r"--[a-z-]+", body)) for name, _, body in sections}

    assert options(PAGE.read_text()) == options(reference()), "run python -m scripts.cli_reference"


def test_api_reference_is_current():
    current = api_reference.PAGE.read_text() == api_reference.reference()
    assert current, "run python -m scripts.api_reference"


def test_every_public_function_is_documented():
    public = (found for _, _, found in api_reference.public_names())
    assert [one for one in public if inspect.isfunction(one) and not one.__doc__] == []
