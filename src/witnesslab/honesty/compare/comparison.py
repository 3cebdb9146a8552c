"""From packets to a comparison, under the user's criteria or those that a protocol registered."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec

from witnesslab.claims.protocol.frozen import Protocol
from witnesslab.claims.standing import standing_of
from witnesslab.claims.verdict import RULE_VERSION
from witnesslab.honesty.compare.aggregate import aggregate
from witnesslab.honesty.compare.confirmation.binding import bound_protocol, protocol_shortfalls
from witnesslab.honesty.compare.judgements import judge
from witnesslab.honesty.compare.pairing import (
    DELIVERED,
    CaseTable,
    Compared,
    case_table,
    chosen_measures,
    companions_of,
    measures_of,
    require_same_cases,
    settings_of,
)
from witnesslab.honesty.compare.results import (
    CandidateResult,
    ComparedSystem,
    Comparison,
    ComparisonOptions,
)
from witnesslab.honesty.compare.stopping import judge_in_stages
from witnesslab.honesty.packet.folder import Packet, require_same_versions
from witnesslab.honesty.packet.manifest import Staging
from witnesslab.honesty.packet.once import one_job
from witnesslab.honesty.packet.rules import rescoring_notes
from witnesslab.honesty.profile.outcomes import packet_outcomes
from witnesslab.honesty.profile.scoring import packet_record
from witnesslab.records.documents import seal
from witnesslab.records.errors import InputError


@one_job()
def compare_packets(
    packets: Sequence[Packet],
    asked: ComparisonOptions | None,
    names: Sequence[str] = (),
    scored: Sequence[CaseTable] = (),
) -> Comparison:
    """With no criteria, packets of a protocol are judged by its own. `names` label the systems.

    `scored` has each packet's table, if the caller has made them already.
    """
    if len(packets) < 2:
        raise InputError("Name a baseline packet, and at least one to compare with it.")
    require_same_versions(packets)
    require_same_cases(packets)
    known, systems = measures_of(packets[0]), systems_of(packets, names)
    protocol, criteria, notes, shortfalls = _terms(packets, asked, known)
    if staging := packets[0].manifest.design.staging:
        criteria = _as_staged(staging, criteria if protocol else None, asked)
    _check(criteria)
    tested = chosen_measures(known, criteria.measures or known)
    chosen_measures(known, criteria.weights)
    standing = standing_of(
        scripted=any(system.simulation for system in systems),
        registered=protocol is not None,
        shortfalls=shortfalls,
    )
    if standing.status == "control":
        notes = ["A scripted responder is among these, so no claim follows."]
    notes += rescoring_notes(change for system in systems for change in system.packet.rescored)
    scored = scored or [case_table(packet, packet_outcomes(packet)) for packet in packets]
    tables = {system.name: table for system, table in zip(systems, scored, strict=True)}
    if staging:
        candidates = judge_in_stages(tables, known, criteria, staging, standing)
        notes.append(" ".join(_stage_notes(staging, candidates)))
    else:
        candidates = judge(tables, known, criteria, standing)
    rows = [each.measures[measure.name] for each in candidates for measure in tested]
    comparison = Comparison(
        status=standing.status,
        rule_version=RULE_VERSION,
        protocol=protocol.digest if protocol and not shortfalls else None,
        notes=[*shortfalls, *notes, *_delivery_notes(tables)],
        criteria=criteria,
        tests=sum(row.adjusted_p is not None for row in rows),
        systems=systems,
        configuration_differences=_differences(packets, systems),
        candidates=candidates,
        aggregate=aggregate(tables, known, criteria.weights) if criteria.weights else None,
    )
    return seal(comparison)


def systems_of(packets: Sequence[Packet], names: Sequence[str] = ()) -> list[ComparedSystem]:
    """Each is named by its roster, or its model, or its folder: the first that tells them apart."""
    manifests = [packet.manifest for packet in packets]
    namings = (
        names,
        [m.origin.registration.system for m in manifests if m.origin.registration],
        [m.label for m in manifests],
        [f"{p.manifest.label} ({p.folder.resolve().name})" for p in packets],
        [f"{p.manifest.label} ({p.folder})" for p in packets],
    )
    distinct = next(naming for naming in namings if len(set(naming)) == len(packets))
    return [
        ComparedSystem(
            name, packet.manifest.label, packet.manifest.simulation, packet_record(packet)
        )
        for name, packet in zip(distinct, packets, strict=True)
    ]


class _Terms(NamedTuple):
    protocol: Protocol | None  # the one whose criteria these are
    criteria: ComparisonOptions
    notes: list[str]
    shortfalls: list[str]


def _terms(
    packets: Sequence[Packet], asked: ComparisonOptions | None, known: dict[str, Compared]
) -> _Terms:
    def unregistered(why: str) -> _Terms:
        return _Terms(None, asked or ComparisonOptions(), [why], [])

    registered = [r for packet in packets if (r := packet.manifest.origin.registration)]
    if not registered:
        return unregistered("No protocol registered this comparison beforehand.")
    if len(registered) < len(packets) or len({(r.protocol, r.look) for r in registered}) > 1:
        return unregistered(
            "The packets aren't all from the same look under the same version of a protocol."
        )
    protocol = [bound_protocol(packet) for packet in packets][-1]
    terms, analysis = protocol.terms, protocol.terms.analysis
    weights = terms.aggregation.weights if terms.aggregation else {}
    margin = analysis.margin or (analysis.smallest_effect if analysis.stages > 1 else None)
    as_flags = ComparisonOptions(analysis.alpha_per_look, margin, analysis.measures, weights)
    claimed = [each.name for each in chosen_measures(known, analysis.measures)]
    companions = companions_of(known, claimed)
    criteria = msgspec.structs.replace(
        as_flags,
        smallest_effect=analysis.smallest_effect,
        companions={name: analysis.margin_of(name) for name in companions},
    )
    if asked not in (None, as_flags, criteria):
        return unregistered("These criteria are not the ones that were registered.")
    roster, given = [each.name for each in terms.roster.systems], [r.system for r in registered]
    shortfalls = protocol_shortfalls(protocol, known)
    if outdated := ", ".join(packets[0].outdated_modules):
        shortfalls.append(f"The protocol registers earlier versions of the checkers of {outdated}.")
    if given[0] != roster[0] or sorted(given) != sorted(roster):
        shortfalls.append(f"The protocol compares all of {', '.join(roster)}, baseline first.")
    notes = [f"Registered in the protocol {protocol.digest[:12]}: {terms.title}"]
    notes += dict.fromkeys(caveat for each in registered for caveat in each.caveats)
    return _Terms(protocol, criteria, notes, shortfalls)


def _as_staged(
    staging: Staging, registered: ComparisonOptions | None, asked: ComparisonOptions | None
) -> ComparisonOptions:
    """The cases were chosen, and the test stopped, for these criteria and no others."""
    own = ComparisonOptions(staging.alpha, staging.margin, staging.measures)
    if asked and not registered:
        given = asked.alpha, asked.margin or own.margin, {*(asked.measures or own.measures)}
        if asked.weights or given != (own.alpha, own.margin, {*own.measures}):
            raise InputError(
                f"These packets ran in stages, for --measures {' '.join(own.measures)} --margin"
                f" {own.margin:g} --alpha {own.alpha:g}, and can be judged in no other way."
            )
    return registered or own


def _stage_notes(staging: Staging, candidates: Sequence[CandidateResult]) -> Iterator[str]:
    shares = [f"{name} {share:.0%}" for name, share in staging.shares.items() if share < 1]
    yield (
        "It ran in stages. The intervals hold where it stopped, but a test that stops early tends"
        " to overstate the change itself."
        + f" Companions rest on a random share of their cases: {', '.join(shares)}."
        * bool(shares)
    )
    states = {
        "settled": "was settled at",
        "exhausted": "was still unsettled after",
        "unfinished": "is unfinished, so resume the sweep. It has reached",
    }
    for each in candidates:
        if stop := each.stop:
            yield (
                f"{each.name} {states[stop.state]} stage {stop.stage} of {len(staging.families)},"
                f" with {stop.families:,} of at most {staging.families[-1]:,} families."
            )


def require_share(flag: str, value: float | None) -> None:
    if value is not None and not 0 < value < 1:
        raise InputError(f"{flag} is {value:g}, but must lie between 0 and 1: 5% is 0.05.")


def _check(criteria: ComparisonOptions) -> None:
    require_share("--alpha", criteria.alpha)
    require_share("--margin", criteria.margin)
    for name, weight in criteria.weights.items():
        if not 0 < weight < math.inf:
            raise InputError(f"The weight of {name} is {weight:g}, but must be above 0.")


def _delivery_notes(tables: dict[str, CaseTable]) -> list[str]:
    totals = {name: table.sums[DELIVERED].sum(axis=1) for name, table in tables.items()}
    return [
        f"{name} didn't deliver {scheduled - delivered:,.0f} of {scheduled:,.0f} cases. They stay"
        " in the denominators, and a verdict stands only if it holds however they might have gone."
        for name, (delivered, scheduled, _) in totals.items()
        if delivered < scheduled
    ]


def _differences(
    packets: Sequence[Packet], systems: Sequence[ComparedSystem]
) -> dict[str, list[object]]:
    settings = [
        settings_of(packet) | {"reported_models": list(system.packet.reported_models)}
        for packet, system in zip(packets, systems, strict=True)
    ]
    names = dict.fromkeys(name for own in settings for name in own)
    values = {name: msgspec.to_builtins([own.get(name) for own in settings]) for name in names}
    return {name: row for name, row in values.items() if any(value != row[0] for value in row)}
