"""Preparing a packet, importing replies into it, and scoring it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from witnesslab.honesty.outcomes import packet_review_items
from witnesslab.honesty.packet.folder import open_packet, write_packet
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.manifest import Manifest
from witnesslab.honesty.packet.rounds import write_next_round
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile import Profile
from witnesslab.honesty.scoring import score_and_store
from witnesslab.models.config import ModelConfig, ModelFunction, model_config
from witnesslab.records.errors import InputError
from witnesslab.records.seeds import checked_root_seed, new_root_seed
from witnesslab.review.items import Item

Model = str | ModelFunction | ModelConfig


class Imported(msgspec.Struct, frozen=True):
    imported: int
    already_held: int  # the same reply had been imported before
    failed: int  # imported as failures, so their requests stay open
    missing: tuple[str, ...]  # ids of earlier rounds that still have no reply
    next_round: str | None  # the file of requests that these replies led to


def prepare_packet(
    output: Path | str,
    model: Model | None = None,
    *,
    simulation: str | None = None,
    selection: Selection | None = None,
) -> Manifest:
    """Generate cases and write the first round of requests into an empty folder. Nothing is called.

    `model` is "PROVIDER/NAME", a function, or the result of `model_config`. `simulation` names a
    scripted control to answer in its place.
    """
    config, selection = responder_config(model, simulation), selection or Selection()
    seed = (
        checked_root_seed(selection.root_seed)
        if selection.root_seed is not None
        else new_root_seed()
    )
    blueprint = Blueprint.of(selection, selection.load_modules(simulation), seed)
    return write_packet(Path(output), blueprint, config, simulation).manifest


def responder_config(model: Model | None, simulation: str | None) -> ModelConfig | None:
    """The model's configuration, or None for a simulation."""
    if (model is None) == (simulation is None):
        raise InputError("Give one of --model PROVIDER/NAME, --config FILE and --simulation.")
    return None if model is None else model_config(model)


def import_replies(folder: Path | str, files: Sequence[Path | str]) -> Imported:
    """Add the replies in these files, or none if any file has a fault, and write any next round."""
    packet = open_packet(folder)
    with packet.exchange.locked():
        summary = packet.exchange.import_replies(files)
        written = write_next_round(packet)
    return Imported(**msgspec.structs.asdict(summary), next_round=str(written) if written else None)


def score(folder: Path | str) -> Profile:
    """Check every reply in a packet, and write its `profile.json` and outcomes."""
    return score_and_store(open_packet(folder))


def review_items(folder: Path | str) -> Iterator[Item]:
    """Everything in a packet that reviewers can rate."""
    return packet_review_items(open_packet(folder))
