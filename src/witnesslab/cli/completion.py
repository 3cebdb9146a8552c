"""`completion`"""

from typing import Literal

from witnesslab.cli.commands import APPS, GROUPS
from witnesslab.cli.parser import build_app

# Cyclopts takes a folder named `run` or `review` for a subcommand, and then offers nothing. Each
# pair is its test for a subcommand, and a further one: that only a group's name came before.
_SUBCOMMAND_TESTS = {
    "bash": ('[[ " $all_commands " =~ " $word " ]]', '[[ "${cmd_path[*]}" =~ ^(GROUPS)?$ ]]'),
    "fish": (
        'string match -q -- "* $word *" " $all_commands "',
        "string match -qr -- '^(GROUPS)?$' \"$subcommands\"",
    ),
}
# Its zsh script only defines a function, which does nothing in a file named `_witnesslab`.
_ZSH_ENDING = """
if [[ $zsh_eval_context[-1] == (loadautofunc|shfunc) ]]; then
  _cyclopts_witnesslab "$@"
else
  compdef _cyclopts_witnesslab witnesslab
fi"""


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print a completion script. Save it where your shell loads completions from.

    Parameters
    ----------
    shell
        The shell to complete for.
    """
    script = build_app().generate_completion(shell=shell)
    if shell == "zsh":
        print(script + _ZSH_ENDING)
        return
    theirs, ours = _SUBCOMMAND_TESTS[shell]
    groups = "|".join([*GROUPS, *(name for name, _, _ in APPS)])
    print(script.replace(theirs, f"{theirs} && {ours.replace('GROUPS', groups)}"))
