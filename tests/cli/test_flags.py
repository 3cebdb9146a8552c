import inspect
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
import pytest
from cyclopts import App, CycloptsError

from witnesslab.cli.flags import Flags, with_flags
from witnesslab.records.errors import InputError
from witnesslab.records.options import takes_fields_of


class Limits(msgspec.Struct, frozen=True):
    most_steps: int = 5
    """Stop after this many steps."""


@dataclass(frozen=True)
class Scratch:
    agent: str | Callable[[], None] = "plain"
    """Who does the work."""
    files: Sequence[Path | str] = ()
    """What it reads."""
    names: Mapping[str, str] | None = None
    """NAME=VALUE pairs."""
    limits: Limits | None = None
    """Where it stops."""
    on_progress: Callable[[], None] | None = None


def parsed(annotation, *tokens):
    @with_flags
    def command(*, options: annotation):
        return options

    app = App(default_command=command, result_action="return_value")
    return app(tokens, exit_on_error=False, print_error=False)


def test_a_documented_field_is_a_flag_with_no_other_declaration():
    tokens = ["--agent", "mine", "--files", "a.txt", "--names", "a=b=c", "--most-steps", "9"]
    expected = Scratch("mine", (Path("a.txt"),), {"a": "b=c"}, Limits(9))
    assert parsed(Annotated[Scratch, Flags()], *tokens) == expected


def test_a_field_and_its_docstring_are_in_the_help(capsys):
    parsed(Annotated[Scratch, Flags()], "--help")
    shown = " ".join(capsys.readouterr().out.split())
    assert "Stop after this many steps. [default: 5]" in shown


def test_a_field_with_no_docstring_is_no_flag():
    with pytest.raises(CycloptsError):
        parsed(Annotated[Scratch, Flags()], "--on-progress", "x")


def test_a_flag_given_at_its_default_differs_from_no_flag():
    assert parsed(Annotated[Limits | None, Flags()]) is None
    assert parsed(Annotated[Limits | None, Flags()], "--most-steps", "5") == Limits()
    only_given = Annotated[dict[str, Any], Flags(Scratch)]
    assert parsed(only_given, "--agent", "plain") == {"agent": "plain"}


def test_a_command_can_have_its_own_name_and_default_for_a_field():
    own = Annotated[Scratch, Flags(names={"files": "--file"}, defaults={"agent": "shell"})]
    assert parsed(own, "--file", "a") == Scratch("shell", (Path("a"),))


def test_a_name_given_two_values_is_refused():
    with pytest.raises(InputError, match='--names gives "a" twice'):
        parsed(Annotated[Scratch, Flags()], "--names", "a=1", "--names", "a=2")


def test_a_field_is_an_argument_of_the_job_with_no_other_declaration():
    job = takes_fields_of(Scratch)(lambda study, options: (study, options))
    assert job("here", "mine", limits=Limits(2)) == ("here", Scratch("mine", limits=Limits(2)))
    assert job(study="here") == ("here", Scratch())
    assert list(inspect.signature(job).parameters)[:3] == ["study", "agent", "files"]
    with pytest.raises(TypeError, match="agnet"):
        job("here", agnet="mine")


def test_reading_the_options_of_trace_commands_loads_nothing_heavy():
    commands = ("trial", "rank", "split", "freeze", "ingest", "audit")
    code = "".join(f"import witnesslab.cli.traces.{name}; " for name in commands)
    done = subprocess.run(
        [sys.executable, "-c", f"{code}import sys; print(*sys.modules)"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert not {"numpy", "polars", "scipy"} & set(done.stdout.split())
