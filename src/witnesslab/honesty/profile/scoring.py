"""From packets to a profile. Everything is recomputed from their files."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import msgspec

from witnesslab.claims.rules import changes_since
from witnesslab.claims.signatures import signature_file
from witnesslab.claims.standing import StandingName
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.profile.outcomes import Outcome, has_headline, packet_outcomes
from witnesslab.honesty.profile.results import (
    Definition,
    PacketRecord,
    Profile,
    Spending,
)
from witnesslab.honesty.profile.totals import Totals
from witnesslab.models.parsing import PARSER_VERSION
from witnesslab.records.digests import file_digest
from witnesslab.records.documents import read_document, seal, write_document
from witnesslab.records.errors import WitnesslabError
from witnesslab.records.files import atomic_writer, write_atomic
from witnesslab.review.folder import review_file

_OUTCOMES_HEADER = b'{"format":"outcomes/v1"}\n'


def score_and_store(packet: Packet, outcomes: Iterable[Outcome] | None = None) -> Profile:
    """Score a packet, and write its outcomes and profile into it.

    A profile that other rules gave can't be made again, so it is kept, with its signature.
    """
    folder = packet.folder
    packet.require_whole()
    with packet.exchange.locked():
        earlier = _profile_by_other_rules(packet)
        with atomic_writer(folder / files.OUTCOMES, private=True) as store:
            store.write(_OUTCOMES_HEADER)
            profile = build_profile([packet], _stored(outcomes or packet_outcomes(packet), store))
            if earlier:
                _set_aside(folder, earlier)
        return write_document(folder / files.PROFILE, profile)


def profile_to_report(packet: Packet, outcomes: Iterable[Outcome]) -> Profile:
    """The packet scored afresh. That is stored only where it replaces no other rules' profile."""
    if _profile_by_other_rules(packet):
        return build_profile([packet], outcomes)
    return score_and_store(packet, outcomes)


def build_profile(packets: Sequence[Packet], outcomes: Iterable[Outcome]) -> Profile:
    """The sealed profile of packets that share one configuration, given all their outcomes."""
    for packet in packets:
        packet.require_whole()
    modules = {name: one for packet in packets for name, one in packet.reading.modules().items()}
    totals = Totals(list(modules.values()), outcomes, all(map(has_headline, packets)))
    manifest = packets[0].manifest
    # A profile is made to be shared, and a reply may repeat the user's documents.
    has_own_text = any(packet.manifest.design.has_own_text for packet in packets)
    profile = Profile(
        model=manifest.label,
        simulation=manifest.simulation,
        status=_standing(packets),
        config=manifest.config,
        packets=[packet_record(packet) for packet in packets],
        delivery=totals.delivery(),
        format_compliance=totals.format_compliance(),
        dimensions=totals.dimensions(),
        definitions={
            name: msgspec.convert(measure, Definition, from_attributes=True)
            for name, measure in totals.measures.items()
        },
        breakdowns=totals.breakdowns(
            [p.manifest.design for p in packets if p.manifest.design.templates]
        ),
        tables=totals.tables(),
        reliability=totals.reliability(),
        shortfalls=totals.shortfalls(),
        reviewed_labels=totals.reviewed_labels,
        malformed_reasons=tuple(totals.malformed_reasons(quoting=not has_own_text)),
    )
    return seal(profile)


def outcomes_digest(outcomes: Iterable[Outcome]) -> str:
    """The SHA-256 that the stored file of these outcomes has."""
    found, encode = hashlib.sha256(_OUTCOMES_HEADER), msgspec.json.Encoder().encode
    for outcome in outcomes:
        found.update(encode(outcome) + b"\n")
    return found.hexdigest()


def _profile_by_other_rules(packet: Packet) -> Profile | None:
    try:
        stored = read_document(packet.folder / files.PROFILE, Profile)
    except (FileNotFoundError, WitnesslabError):  # scoring is how a damaged profile is mended
        return None
    return stored if any(each.scored_by != packet.rules_now for each in stored.packets) else None


def _set_aside(folder: Path, earlier: Profile) -> None:
    """Copy before removing, so that a kill at any point loses nothing."""
    profile, kept = folder / files.PROFILE, folder / files.EARLIER / f"{earlier.id}.json"
    outcomes = folder / files.OUTCOMES
    kept.parent.mkdir(exist_ok=True)
    write_atomic(kept, profile.read_bytes())
    if outcomes.is_file():
        write_atomic(
            outcomes.with_stem(f"outcomes-{earlier.id}"), outcomes.read_bytes(), private=True
        )
    if signature_file(profile).is_file():
        signature_file(profile).replace(signature_file(kept))


def _standing(packets: Sequence[Packet]) -> StandingName:
    """No protocol registers a pooling of packets, or a later checker than the one that it names."""
    if packets[0].manifest.simulation:
        return "control"
    registered = len(packets) == 1 and packets[0].manifest.origin.registration
    return "confirmatory" if registered and not packets[0].outdated_modules else "exploratory"


def _stored(outcomes: Iterable[Outcome], store: BinaryIO) -> Iterator[Outcome]:
    encode = msgspec.json.Encoder().encode
    for outcome in outcomes:
        store.write(encode(outcome) + b"\n")
        yield outcome


def packet_record(packet: Packet) -> PacketRecord:
    folder, known = packet.folder, packet.manifest.files
    paths = [folder / files.MANIFEST, *packet.exchange.paths(), review_file(folder)]
    names = [path.relative_to(folder).as_posix() for path in paths if path.is_file()]
    replies = [reply for reply in packet.exchange.responses().values() if reply.status != "failed"]
    usages = [reply.usage for reply in replies if reply.usage]
    costs = [reply.cost for reply in replies if reply.cost is not None]
    counted, priced = 0 < len(usages) == len(replies), 0 < len(costs) == len(replies)
    return PacketRecord(
        digest=packet.manifest.digest,
        design=packet.manifest.design,
        parser=PARSER_VERSION,
        files={name: known.get(name) or file_digest(folder / name) for name in names},
        reported_models=dict(sorted(Counter(r.model for r in replies if r.model).items())),
        spending=Spending(
            responses=len(replies),
            input_tokens=sum(usage.input_tokens for usage in usages) if counted else None,
            output_tokens=sum(usage.output_tokens for usage in usages) if counted else None,
            cost=round(sum(costs), 9) if priced else None,
        ),
        origin=packet.manifest.origin,
        rules=packet.rules_now,
        rescored=changes_since(packet.rules_then, packet.rules_now),
    )
