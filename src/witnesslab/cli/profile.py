"""`profile`"""

from pathlib import Path

from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.honesty.packet.jobs import gather_profile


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
    print_result(gathered, json, f"Profile {gathered.id}: {output}" if output else "")
