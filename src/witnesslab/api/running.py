"""Answering a packet's requests."""

from pathlib import Path

from witnesslab.api.packets import Model
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.rounds import write_next_round
from witnesslab.honesty.packet.simulation import simulate
from witnesslab.models.config import model_config
from witnesslab.models.runner import Progress, RunOptions, RunSummary, run_exchange, summarise
from witnesslab.records.errors import InputError


def run_packet(
    folder: Path | str,
    model: Model | None = None,
    *,
    options: RunOptions | None = None,
    progress: Progress | None = None,
) -> RunSummary:
    """Put a packet's open requests to its model, round by round. Run it again to resume.

    `model` repeats the packet's own, and is needed only for what a packet can't store: a Python
    function, or a URL that holds a credential.
    """
    packet = open_packet(folder)
    stored, given = packet.manifest.config, None if model is None else model_config(model)
    if given not in (None, stored):
        raise InputError.at(folder, None, "was prepared for another model configuration.")
    if stored is None:
        simulate(packet, packet.manifest.simulation or "")
        return summarise(packet.exchange)
    with packet.exchange.locked():
        write_next_round(packet)  # checks the later rounds before any of them is sent
        return run_exchange(
            packet.exchange,
            given or stored,
            options,
            advance=lambda: write_next_round(packet) is not None,
            progress=progress,
        )
