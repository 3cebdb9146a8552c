"""Completion in real shells. Bash and zsh get their keys through a terminal."""

import os
import pty
import shutil
import subprocess
from contextlib import redirect_stdout, suppress

import pytest

from witnesslab.cli.commands import APPS, COMMANDS
from witnesslab.cli.main import main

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


START_UP = {
    "bash": (".bashrc", "source ./_witnesslab"),
    "zsh": (".zshrc", "fpath=($PWD $fpath); autoload -U compinit; compinit -u"),
}


def home_with_script(folders, shell):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    folder = folders.mktemp(shell)
    with (folder / "_witnesslab").open("w") as script, redirect_stdout(script):
        assert main(["completion", shell]) == 0
    (folder / "outcomes.csv").touch()
    return folder, {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "xterm"}


@pytest.fixture(scope="module", params=START_UP)
def completed(tmp_path_factory, request):
    folder, environment = home_with_script(tmp_path_factory, request.param)
    name, loading = START_UP[request.param]
    (folder / name).write_text(f'{loading}\nwitnesslab() {{ echo "$*" >> received; }}\n')
    typed = [*LINES, *(words[:-1] for words in EVERY_COMMAND)]
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [request.param, "-i"],
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
        cwd=folder,
        env=environment,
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


def test_fish_offers_options_after_a_folder_named_like_a_command(tmp_path_factory):
    folder, environment = home_with_script(tmp_path_factory, "fish")
    script = (
        "function witnesslab; end; source ./_witnesslab;"
        "complete -C 'witnesslab traces rank store --cross';"
        "complete -C 'witnesslab export run --out'"
    )
    offered = subprocess.check_output(
        ["fish", "-c", script], cwd=folder, env=environment, text=True
    )
    assert [line.split()[0] for line in offered.splitlines()] == ["--cross-validate", "--output"]
