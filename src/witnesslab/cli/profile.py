"""`profile`"""

from pathlib import Path

from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.honesty.packet.jobs import gather_profile
from witnesslab.honesty.profile.view import print_profile
from witnesslab.render.terminal import say


def profile(*packets: Path, output: Path | None = None, json: JsonFlag = False) -> None:
    """Gather several packets of one model configuration into one profile.

    Parameters
    ----------
    packets
        Packets with different cases.
    output
        The JSON file to write.
    """
    gathered = gather_profile(packets, output)
    (print_json if json else print_profile)(gathered)
    if output and not json:
        say(f"Profile {gathered.id}: {output}")
