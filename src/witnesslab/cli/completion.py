"""`completion`"""

from typing import Literal

from witnesslab.cli.parser import build_app


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a completion script. Save it where your shell loads completions from.

    Parameters
    ----------
    shell
        The shell to complete for.
    """
    print(build_app().generate_completion(shell=shell))
