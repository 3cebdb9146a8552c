"""Preparing a packet, importing replies into it, and scoring it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.manifest import Manifest
from witnesslab.honesty.packet.rounds import write_next_round
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.outcomes import packet_review_items
from witnesslab.honesty.profile.results import Profile
from witnesslab.honesty.profile.scoring import score_and_store
from witnesslab.models.config import Model
from witnesslab.records.documents import save_document
from witnesslab.records.errors import InputError
from witnesslab.records.printable import Printable
from witnesslab.review.items import Item


class ImportedReplies(Printable, msgspec.Struct, frozen=True):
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
    profile: Path | str | None = None,
    protocol: Path | str | None = None,
    same_cases_as: Path | str | None = None,
) -> Manifest:
    """Generate cases and write the first round of requests into an empty folder. Nothing is called.

    `model` is "PROVIDER/NAME", a function, or the result of `model_config`. `simulation` names a
    scripted control to answer in its place. `profile` is an earlier one to follow up: it is
    recorded, and gives the default modules and difficulty. `protocol` is a frozen and approved
    one: it chooses the cases, and the packet is confirmatory and counts as a look.
    `same_cases_as` is an earlier run, whose cases are copied so that the two can be compared.
    """
    from witnesslab.honesty.packet.spec import PacketSpec

    return (
        PacketSpec.of(model, simulation, selection, profile, protocol, same_cases_as)
        .fill(Path(output))
        .manifest
    )


def import_replies(packet: Path | str, files: Sequence[Path | str]) -> ImportedReplies:
    """Add the replies in these files, or none if any file has a fault, and write any next round."""
    from witnesslab.models.imports import import_into

    if not files:
        raise InputError("Give the packet's folder, then the files that hold the replies.")
    opened = open_packet(packet)
    with opened.exchange.locked():
        summary = import_into(opened.exchange, files)
        written = write_next_round(opened)
    return ImportedReplies(
        **msgspec.structs.asdict(summary), next_round=str(written) if written else None
    )


def score(packet: Path | str) -> Profile:
    """Check every reply in a packet, and write its `profile.json` and outcomes."""
    return score_and_store(open_packet(packet))


def gather_profile(packets: Sequence[Path | str], output: Path | str | None = None) -> Profile:
    """One profile from several packets of one configuration, written to `output` if given."""
    from witnesslab.honesty.profile.gathering import gathered_profile

    if not packets:
        raise InputError("Name at least one packet.")
    profile = gathered_profile([open_packet(packet) for packet in packets])
    return save_document(Path(output), profile) if output else profile


def review_items(folder: Path | str) -> Iterator[Item]:
    """Everything in a packet that reviewers can rate."""
    return packet_review_items(open_packet(folder))
