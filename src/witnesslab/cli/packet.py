"""`packet prepare` and `packet import`"""

from pathlib import Path

from witnesslab.cli.flags import with_flags
from witnesslab.cli.output import JsonFlag, print_result
from witnesslab.cli.run_options import ModelFlags
from witnesslab.cli.selection import (
    ProfileFlag,
    ProtocolFlag,
    SameCasesFlag,
    SelectionFlags,
    SimulationFlag,
    SystemPromptFlag,
    control_name,
)
from witnesslab.honesty.packet import jobs as packets
from witnesslab.honesty.packet.view import prepared_view


@with_flags
def prepare(
    *,
    output: Path,
    model: ModelFlags,
    system_prompt: SystemPromptFlag = None,
    simulation: SimulationFlag = None,
    selection: SelectionFlags,
    same_cases_as: SameCasesFlag = None,
    profile: ProfileFlag = None,
    protocol: ProtocolFlag = None,
    json: JsonFlag = False,
) -> None:
    """Generate cases and write the first round of requests. Nothing is called.

    Parameters
    ----------
    output
        An empty or new folder for the packet.
    """
    manifest = packets.prepare_packet(
        output,
        model.resolve(system_prompt),
        simulation=control_name(simulation),
        selection=selection,
        profile=profile,
        protocol=protocol,
        same_cases_as=same_cases_as,
    )
    print_result(manifest, json, view=prepared_view(manifest, output))


def import_replies(folder: Path, /, *files: Path, json: JsonFlag = False) -> None:
    """Add replies to a packet, and write the next round if they complete turns.

    Parameters
    ----------
    folder
        The packet.
    files
        Replies, each with "id" and "text", or a provider's batch results.
    """
    print_result(packets.import_replies(folder, files), json)
