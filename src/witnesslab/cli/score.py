"""`score`"""

from pathlib import Path

from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.honesty.packet import jobs as packets
from witnesslab.honesty.profile.view import print_profile


def score(folder: Path, /, *, json: JsonFlag = False) -> None:
    """Check a packet's replies, and write and print its profile.

    Parameters
    ----------
    folder
        The packet.
    """
    (print_json if json else print_profile)(packets.score(folder))
