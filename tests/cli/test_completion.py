"""Completion in a real, interactive bash: keys go in through a terminal."""

import os
import pty
import shutil
import subprocess
from contextlib import redirect_stdout, suppress

import pytest

from witnesslab.cli.commands import APPS, COMMANDS
from witnesslab.cli.main import main

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")

# What is typed before Tab, and the arguments that the command then gets.
LINES = {
    "ev": "eval",
    "traces sy": "traces synthesise",
    "review adj": "review adjudicate",
    "eval --fam": "eval --families",
    "eval --families 3 --root": "eval --families 3 --root-seed",
    "packet prepare --modules bounded --rep": "packet prepare --modules bounded --repeats",
    "traces rank store --cross": "traces rank store --cross-validate",
    "completion fi": "completion fish",
    "export run --output outc": "export run --output outcomes.csv",
    "score --famil": "score --famil",
}
EVERY_COMMAND = [words for words, _, _ in COMMANDS + APPS]


@pytest.fixture(scope="module")
def completed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("completion")
    with (folder / "script").open("w") as script, redirect_stdout(script):
        assert main(["completion", "bash"]) == 0
    (folder / "outcomes.csv").touch()
    (folder / "rc").write_text('source ./script\nwitnesslab() { echo "$*" >> received; }\n')
    typed = [*LINES, *(words[:-1] for words in EVERY_COMMAND)]
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        ["bash", "--noprofile", "--rcfile", "rc", "-i"],
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "dumb"},
        start_new_session=True,
    ):
        os.close(terminal)
        os.write(keyboard, "".join(f"witnesslab {line}\t\n" for line in typed).encode() + b"exit\n")
        with suppress(OSError):  # how Linux says that the shell has gone
            while os.read(keyboard, 4096):
                pass
    os.close(keyboard)
    return dict(zip(typed, (folder / "received").read_text().splitlines(), strict=True))


@pytest.mark.parametrize("typed", LINES)
def test_tab_completes_commands_options_choices_and_files(completed, typed):
    assert completed[typed] == LINES[typed]


def test_every_command_completes(completed):
    assert [completed[words[:-1]] for words in EVERY_COMMAND] == EVERY_COMMAND


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script_that_knows_the_options(cli, shell):
    script = cli("completion", shell).out
    assert "cross-validate" in script
    if shutil.which(shell):
        assert subprocess.run([shell, "-n"], input=script, text=True).returncode == 0
