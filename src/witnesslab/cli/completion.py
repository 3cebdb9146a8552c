"""`completion`"""

from typing import Literal

from witnesslab.cli.commands import APPS, GROUPS
from witnesslab.cli.parser import build_app

_IS_COMMAND = '[[ " $all_commands " =~ " $word " ]]'


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a completion script. Save it where your shell loads completions from.

    Parameters
    ----------
    shell
        The shell to complete for.
    """
    script = build_app().generate_completion(shell=shell)
    print(_with_commands_first(script) if shell == "bash" else script)


def _with_commands_first(script: str) -> str:
    """Cyclopts takes a folder named `run` or `review` for a subcommand, and then offers nothing."""
    groups = "|".join([*GROUPS, *(name for name, _, _ in APPS)])
    return script.replace(
        _IS_COMMAND, f'{_IS_COMMAND} && [[ "${{cmd_path[*]}}" =~ ^({groups})?$ ]]'
    )
