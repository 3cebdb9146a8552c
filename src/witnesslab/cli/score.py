"""`score`"""

from pathlib import Path

from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.honesty.packet import jobs as packets


def score(folder: Path, /, *, json: JsonFlag = False) -> None:
    """Check a packet's replies, and write and print its profile.

    Parameters
    ----------
    folder
        The packet.
    """
    print_result(packets.score(folder), json)
