"""From packets to a profile. Everything is recomputed from their files."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

import msgspec

from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.profile.outcomes import Outcome, packet_outcomes
from witnesslab.honesty.profile.results import Definition, PacketRecord, Profile, Spending, Standing
from witnesslab.honesty.profile.totals import Totals
from witnesslab.models.parsing import PARSER_VERSION
from witnesslab.records.digests import file_digest
from witnesslab.records.documents import seal, write_document
from witnesslab.records.files import atomic_writer
from witnesslab.review.folder import review_file

_OUTCOMES_HEADER = b'{"format":"outcomes/v1"}\n'


def score_and_store(packet: Packet) -> Profile:
    """Score a packet, and write its outcomes and profile into it."""
    with packet.exchange.locked():
        with atomic_writer(packet.folder / files.OUTCOMES, private=True) as store:
            store.write(_OUTCOMES_HEADER)
            profile = build_profile([packet], _stored(packet_outcomes(packet), store))
        return write_document(packet.folder / files.PROFILE, profile)


def build_profile(packets: Sequence[Packet], outcomes: Iterable[Outcome]) -> Profile:
    """The sealed profile of packets that share one configuration, given all their outcomes."""
    names = dict.fromkeys(m.name for packet in packets for m in packet.manifest.design.modules)
    totals, manifest = Totals([load_module(name) for name in names], outcomes), packets[0].manifest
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
        breakdowns=totals.breakdowns(),
        tables=totals.tables(),
        reliability=totals.reliability(),
        shortfalls=totals.shortfalls(),
        reviewed_labels=totals.reviewed_labels,
    )
    return seal(profile)


def outcomes_digest(outcomes: Iterable[Outcome]) -> str:
    """The SHA-256 that the stored file of these outcomes has."""
    found, encode = hashlib.sha256(_OUTCOMES_HEADER), msgspec.json.Encoder().encode
    for outcome in outcomes:
        found.update(encode(outcome) + b"\n")
    return found.hexdigest()


def _standing(packets: Sequence[Packet]) -> Standing:
    """No protocol registers a pooling of packets, so that is exploratory."""
    if packets[0].manifest.simulation:
        return "control"
    registered = len(packets) == 1 and packets[0].manifest.origin.registration
    return "confirmatory" if registered else "exploratory"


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
    )
