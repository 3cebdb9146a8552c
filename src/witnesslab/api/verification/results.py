"""Verifying packets, and recomputing the profiles, plans and comparisons that come from them."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from witnesslab.api.verification.examination import Examination
from witnesslab.api.verification.protocols import check_history
from witnesslab.claims.protocol.frozen import Record
from witnesslab.honesty.compare.comparison import compare_packets
from witnesslab.honesty.compare.confirmation.binding import bound_protocol
from witnesslab.honesty.compare.confirmation.pins import follows_from_seed
from witnesslab.honesty.compare.confirmation.terms import honesty_terms
from witnesslab.honesty.compare.results import Comparison
from witnesslab.honesty.compare.sizing import PowerAnalysis, size_study
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.folder import Packet, is_packet, open_packet
from witnesslab.honesty.packet.rounds import check_later_rounds
from witnesslab.honesty.profile.baseline import read_baseline
from witnesslab.honesty.profile.gathering import gathered_profile
from witnesslab.honesty.profile.outcomes import packet_outcomes
from witnesslab.honesty.profile.plan import Plan, derive_plan
from witnesslab.honesty.profile.results import PacketRecord, Profile
from witnesslab.honesty.profile.scoring import build_profile, outcomes_digest
from witnesslab.models.binding import binding_of
from witnesslab.models.exchange import Exchange
from witnesslab.records.digests import changed_files, file_digest
from witnesslab.records.documents import Sealed, read_document
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.seeds import seed_commitment
from witnesslab.review.folder import review_file

_FROM_SEED = "The committed seed gives exactly these cases."
_RESCORE = (
    "If the packet was resumed or reviewed since it was scored, run `witnesslab score` again."
)


def check_packet(folder: Path, audit: Examination) -> None:
    stored, profile = folder / files.PROFILE, None
    with audit.checking():
        open_packet(folder)
    with audit.checking():
        binding_of(Exchange(folder))
    if stored.is_file():
        with audit.checking():
            profile = read_document(stored, Profile)
            _require_as_scored(folder, profile.packets[0])
    if not audit.problems:
        with audit.checking():
            _check_derived(open_packet(folder), profile, audit)
    audit.kind, audit.main = "packet", stored if stored.is_file() else folder / files.MANIFEST
    audit.signed.append(folder / files.MANIFEST)


def check_profile(path: Path, against: Sequence[Path], audit: Examination) -> None:
    profile = read_document(path, Profile)
    audit.notes.append(_described(profile))
    if not against and path.name == files.PROFILE and is_packet(path.parent):
        against = [path.parent]
    packets = sorted(map(open_packet, against), key=lambda packet: packet.manifest.digest)
    if _are_its_sources(path, packets, profile.packets, audit):
        _require_equal(path, profile, gathered_profile(packets), audit)


def check_plan(path: Path, against: Sequence[Path], audit: Examination) -> None:
    plan = read_document(path, Plan)
    if len(against) > 1:
        raise InputError("A plan comes from one profile. Give only that as --against.")
    if not against:
        audit.notes.append(f"Give {plan.profile_path} as --against to recompute it.")
        return
    if (baseline := read_baseline(against[0])).record != plan.baseline:
        raise CheckFailedError(f"{against[0]}: is not {plan.baseline.id}, which {path} is from.")
    _require_equal(path, plan, derive_plan(baseline, plan.profile_path), audit)


def check_comparison(path: Path, against: Sequence[Path], audit: Examination) -> None:
    stored, packets = read_document(path, Comparison), list(map(open_packet, against))
    names = [system.name for system in stored.systems]
    audit.notes.append(f"A comparison of {', '.join(names)}. Status: {stored.status}.")
    if _are_its_sources(path, packets, [system.packet for system in stored.systems], audit):
        _require_equal(path, stored, compare_packets(packets, stored.criteria, names), audit)


def check_power(path: Path, against: Sequence[Path], audit: Examination) -> None:
    stored, packets = read_document(path, PowerAnalysis), list(map(open_packet, against))
    if _are_its_sources(path, packets, [system.packet for system in stored.pilots], audit):
        aim, labels = stored.target, [system.name for system in stored.pilots]
        fresh = size_study(
            packets,
            aim.effect,
            aim.alpha,
            aim.power,
            aim.comparisons,
            list(stored.measures),
            labels,
        )
        _require_equal(path, stored, fresh, audit)


def _described(profile: Profile) -> str:
    return f"The profile {profile.id} is of {profile.model}. Status: {profile.status}."


def _check_derived(packet: Packet, profile: Profile | None, audit: Examination) -> None:
    folder = packet.folder
    _check_commitments(packet, audit)
    if profile is None:
        check_later_rounds(packet)
        audit.notes.append("It is not scored yet, so no digest binds its replies.")
        return
    outcomes, stored = list(packet_outcomes(packet)), folder / files.OUTCOMES
    _require_equal(folder / files.PROFILE, profile, build_profile([packet], outcomes), audit)
    if stored.is_file() and file_digest(stored) != outcomes_digest(outcomes):
        raise CheckFailedError(f"{stored}: is not what the packet's replies give.")
    audit.notes.append(_described(profile))
    audit.notes.append(f"{files.REPORT} is not bound; `witnesslab report` writes it afresh.")


def _check_commitments(packet: Packet, audit: Examination) -> None:
    if seed_commitment(packet.root_seed) != packet.manifest.design.seed_commitment:
        raise CheckFailedError(f"{packet.folder / files.SEED}: is not the seed committed to.")
    if not packet.manifest.origin.registration:
        return
    own = honesty_terms(bound_protocol(packet).terms, packet.folder)
    check_history(Record(packet.folder / files.PROTOCOL), audit)
    if own.facts:
        audit.notes.append("Its cases were not generated again, as their fact bank isn't in it.")
    elif _FROM_SEED not in audit.notes:  # the packets of a comparison hold the same cases
        if not follows_from_seed(packet, own):
            cause = "these are not the cases that the committed seed gives."
            raise CheckFailedError(f"{packet.folder / files.CASES}: {cause}")
        audit.notes.append(_FROM_SEED)


def _are_its_sources(
    path: Path, packets: Sequence[Packet], records: Sequence[PacketRecord], audit: Examination
) -> bool:
    if not packets:
        audit.notes.append("Give its packets as --against to recompute it.")
        return False
    if [packet.manifest.digest for packet in packets] != [record.digest for record in records]:
        given = ", ".join(str(packet.folder) for packet in packets)
        raise CheckFailedError(f"{path}: was not made from exactly {given}, in that order.")
    for packet, record in zip(packets, records, strict=True):
        _require_as_scored(packet.folder, record)
        _check_commitments(packet, audit)
    return True


def _require_as_scored(folder: Path, record: PacketRecord) -> None:
    present = (path for path in (*Exchange(folder).paths(), review_file(folder)) if path.is_file())
    added = [path for path in present if path.relative_to(folder).as_posix() not in record.files]
    problems = changed_files(folder, record.files) + [f"{path}: was added later." for path in added]
    if problems:
        raise CheckFailedError("\n".join([*problems, _RESCORE]))


def _require_equal(path: Path, stored: Sealed, fresh: Sealed, audit: Examination) -> None:
    if stored.digest != fresh.digest:
        ours, theirs = (msgspec.json.decode(msgspec.json.encode(each)) for each in (stored, fresh))
        differing = [name for name in ours if ours[name] != theirs[name] and name != "digest"]
        cause = f"recomputing it gives another result, in: {', '.join(differing) or 'its layout'}."
        raise CheckFailedError(f"{path}: {cause}")
    audit.recomputed = True
