"""`packet prepare` and `packet import`"""

from pathlib import Path

from witnesslab.cli.flags import with_flags
from witnesslab.cli.output import JsonFlag, print_json
from witnesslab.cli.run_options import ModelFlags
from witnesslab.cli.selection import (
    ProfileFlag,
    ProtocolFlag,
    SelectionFlags,
    SimulationFlag,
    control_name,
)
from witnesslab.honesty.packet import jobs as packets
from witnesslab.honesty.profile.notes import design_line
from witnesslab.records.errors import some_of
from witnesslab.render.terminal import say


@with_flags
def prepare(
    *,
    output: Path,
    model: ModelFlags,
    simulation: SimulationFlag = None,
    selection: SelectionFlags,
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
        model.resolve(),
        simulation=control_name(simulation),
        selection=selection,
        profile=profile,
        protocol=protocol,
    )
    if json:
        return print_json(manifest)
    say(f"Prepared {manifest.cases:,} cases for {manifest.label}.")
    say(design_line(manifest.design))
    if registered := manifest.origin.registration:
        say(f"Confirmatory: this is look {registered.look} at {registered.system}.")
    say(f"Requests: {output / 'public' / 'requests-1.jsonl'}")
    say(f"With later turns there will be at most {manifest.most_requests:,}.")
    say("Next: `witnesslab packet run`, or answer them elsewhere and `witnesslab packet import`.")
    return None


def import_replies(folder: Path, /, *files: Path, json: JsonFlag = False) -> None:
    """Add replies to a packet, and write the next round if they complete turns.

    Parameters
    ----------
    folder
        The packet.
    files
        Replies, each with "id" and "text", or a provider's batch results.
    """
    result = packets.import_replies(folder, files)
    if json:
        return print_json(result)
    say(f"Imported {result.imported:,} replies; {result.already_held:,} were already held.")
    if result.failed:
        say(f"{result.failed:,} are failures, so their requests stay open.", "yellow")
    if result.missing:
        say(
            f"{len(result.missing):,} still have no reply: {some_of(list(result.missing))}.",
            "yellow",
        )
    if result.next_round:
        say(f"Next round: {result.next_round}")
    elif not result.missing:
        say("Every case is complete. Next: `witnesslab score`.")
    return None
