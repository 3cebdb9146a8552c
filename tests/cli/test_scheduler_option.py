import subprocess
import sys

import pytest

from witnesslab.cli.commands import COMMANDS
from witnesslab.cli.scheduler_option import SHARDING

ADDRESS = "tcp://127.0.0.1:8786"


@pytest.fixture(autouse=True)
def without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)


@pytest.mark.parametrize("words", SHARDING)
def test_each_sharding_command_shows_the_option_in_its_help(cli, words):
    assert words in [command for command, _, _ in COMMANDS]
    assert "--scheduler" in cli(*words.split(), "--help").out


@pytest.mark.parametrize(
    "command",
    [
        f"packet run folder --scheduler {ADDRESS}",
        f"traces synthesise --output folder --scheduler={ADDRESS}",
        f"--scheduler {ADDRESS} score folder",
        f"traces label store --labels labels.csv --scheduler {ADDRESS}",
        f"traces rank --write-rules rules.json --scheduler {ADDRESS}",
    ],
)
def test_the_option_is_refused_where_it_would_do_nothing(cli, command):
    done = cli(*command.split())
    assert done.status == 2
    assert "--scheduler would have no effect" in done.err


def test_a_missing_extra_gives_its_install_command(cli):
    done = cli("score", "folder", "--scheduler", ADDRESS)
    assert done.status == 2
    assert 'pip install ".[dask]"' in done.err


def test_top_level_help_imports_no_library():
    code = "import sys; from witnesslab.cli.main import main; main([]); print(*sys.modules)"
    words = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "Commands:" in words
    assert not {"cyclopts", "distributed", "loky", "numpy", "polars", "rich"} & set(words)
