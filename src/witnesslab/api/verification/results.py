"""Verifying packets, and recomputing the profiles, plans and comparisons that come from them."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from math import isclose
from pathlib import Path

import msgspec

from witnesslab.api.verification.examination import Examination
from witnesslab.api.verification.protocols import check_history
from witnesslab.api.verification.recomputation import check_result, earlier_rules
from witnesslab.claims.protocol.frozen import Record
from witnesslab.claims.rules import VERDICT_RULE
from witnesslab.claims.verdict import RULE_VERSION
from witnesslab.honesty.compare.comparison import compare_packets
from witnesslab.honesty.compare.confirmation.binding import bound_protocol
from witnesslab.honesty.compare.confirmation.pins import follows_from_seed
from witnesslab.honesty.compare.confirmation.terms import honesty_terms
from witnesslab.honesty.compare.results import ComparedSystem, Comparison
from witnesslab.honesty.compare.sizing import PowerAnalysis, size_study
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.folder import Packet, is_packet, open_packet
from witnesslab.honesty.packet.rounds import check_later_rounds
from witnesslab.honesty.packet.rules import scoring_rules
from witnesslab.honesty.profile.baseline import available_modules, read_baseline
from witnesslab.honesty.profile.gathering import gathered_profile
from witnesslab.honesty.profile.outcomes import Score, packet_outcomes
from witnesslab.honesty.profile.plan import PLAN_RULE, Plan, derive_plan, plan_rules
from witnesslab.honesty.profile.results import PacketRecord, Profile
from witnesslab.honesty.profile.scoring import build_profile, outcomes_digest
from witnesslab.models.binding import binding_of
from witnesslab.models.exchange import Exchange
from witnesslab.records.digests import changed_files, file_digest
from witnesslab.records.documents import read_document
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import read_jsonl
from witnesslab.records.plugins import plugin_names
from witnesslab.records.seeds import seed_commitment
from witnesslab.render.text import percent
from witnesslab.review.folder import review_file

_FROM_SEED = "The committed seed gives exactly these cases."
_RESCORE = (
    "If the packet was resumed or reviewed since it was scored, run `witnesslab score` again."
)


class _StoredScores(msgspec.Struct):
    """What every release has kept of an outcome. The file's header has none."""

    scores: dict[str, Score] = {}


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
    if not against and path.name == files.PROFILE and is_packet(path.parent):
        against = [path.parent]
    packets = sorted(map(open_packet, against), key=lambda packet: packet.manifest.digest)
    _check_sources(path, packets, profile.packets, audit)
    _check_profile(path, profile, packets, lambda: gathered_profile(packets), audit)


def check_plan(path: Path, against: Sequence[Path], audit: Examination) -> None:
    plan = read_document(path, Plan)
    if len(against) > 1:
        raise InputError("A plan comes from one profile. Give only that as --against.")
    recompute, modules = None, []
    if against:
        if (baseline := read_baseline(against[0])).record != plan.baseline:
            cause = f"is not {plan.baseline.id}, which {path} is from."
            kept = against[0] / files.EARLIER / f"{plan.baseline.id}.json"
            raise CheckFailedError(f"{against[0]}: {cause}" + f" Give {kept}." * kept.is_file())
        recompute, modules = (
            partial(derive_plan, baseline, plan.profile_path),
            list(baseline.modules),
        )
    else:
        audit.notes.append(f"Give {plan.profile_path} as --against to recompute it.")
    now = plan_rules(available_modules(modules))
    then = plan.rules or now | {PLAN_RULE: 1}  # the first release named no module's version
    excuse = earlier_rules(path, then, now, {})
    check_result(path, plan, recompute, audit, excuse=excuse, figures=_plan_figures)


def check_comparison(path: Path, against: Sequence[Path], audit: Examination) -> None:
    stored, packets = read_document(path, Comparison), list(map(open_packet, against))
    names, records = [s.name for s in stored.systems], [s.packet for s in stored.systems]
    audit.notes.append(f"A comparison of {', '.join(names)}. Status: {stored.status}.")
    _check_sources(path, packets, records, audit)
    _require_described(path, stored.systems, stored.status, packets)
    excuse = _earlier_rules(path, records, packets, stored.rule_version)
    recompute = partial(compare_packets, packets, stored.criteria, names) if packets else None
    check_result(path, stored, recompute, audit, excuse=excuse, figures=_comparison_figures)


def check_power(path: Path, against: Sequence[Path], audit: Examination) -> None:
    stored, packets = read_document(path, PowerAnalysis), list(map(open_packet, against))
    aim, records = stored.target, [system.packet for system in stored.pilots]
    _check_sources(path, packets, records, audit)
    _require_described(path, stored.pilots, "control" if stored.control else "exploratory", packets)

    def recompute() -> PowerAnalysis:
        measures, labels = list(stored.measures), [system.name for system in stored.pilots]
        return size_study(
            packets, aim.effect, aim.alpha, aim.power, aim.comparisons, measures, labels, aim.margin
        )

    check_result(
        path,
        stored,
        recompute if packets else None,
        audit,
        excuse=_earlier_rules(path, records, packets, stored.rule_version),
        figures=lambda analysis: {"families": analysis.families},
    )


def _check_derived(packet: Packet, profile: Profile | None, audit: Examination) -> None:
    path, stored = packet.folder / files.PROFILE, packet.folder / files.OUTCOMES
    if profile is None:
        _check_commitments(packet, audit)
        check_later_rounds(packet)
        audit.notes.append("It is not scored yet, so no digest binds its replies.")
        return
    _check_sources(path, [packet], profile.packets, audit)
    outcomes = list(packet_outcomes(packet))
    excuse = _check_profile(
        path, profile, [packet], lambda: build_profile([packet], outcomes), audit
    )
    if stored.is_file() and excuse:
        _require_sum_of(stored, profile)
    elif stored.is_file() and file_digest(stored) != outcomes_digest(outcomes):
        raise CheckFailedError(f"{stored}: is not what the packet's replies give.")
    audit.notes.append(f"{files.REPORT} is not bound; `witnesslab report` writes it afresh.")


def _check_profile(
    path: Path,
    profile: Profile,
    packets: Sequence[Packet],
    recompute: Callable[[], Profile],
    audit: Examination,
) -> str | None:
    """Returns why it may differ from today's, if it may."""
    audit.notes.append(f"The profile {profile.id} is of {profile.model}. Status: {profile.status}.")
    if excuse := _earlier_rules(path, profile.packets, packets):
        _require_described(path, [profile] * len(packets), profile.status, packets)
    fresh = recompute if packets else None
    check_result(path, profile, fresh, audit, excuse=excuse, figures=_profile_figures)
    return excuse


def _earlier_rules(
    path: Path,
    records: Sequence[PacketRecord],
    packets: Sequence[Packet],
    rule_version: int | None = None,
) -> str | None:
    """A reader who has only the result may lack its modules, whose versions then go unchecked."""
    installed, excuses = plugin_names("module"), []
    for record, packet in zip_longest(records, packets):
        names = (module.name for module in record.design.modules if module.name in installed)
        then, now = record.scored_by, scoring_rules(map(load_module, names))
        if rule_version is not None:
            then[VERDICT_RULE], now[VERDICT_RULE] = rule_version, RULE_VERSION
        excuses.append(earlier_rules(path, then, now, packet.rules_then if packet else {}))
    return next(filter(None, excuses), None)


def _require_described(
    path: Path,
    systems: Sequence[Profile | ComparedSystem],
    status: str,
    packets: Sequence[Packet],
) -> None:
    """Who answered, and on what authority, is the same under every rule."""
    manifests = [packet.manifest for packet in packets]
    if not manifests:
        return
    named = all(
        (system.model, system.simulation) == (manifest.label, manifest.simulation)
        for system, manifest in zip(systems, manifests, strict=True)
    )
    controlled = (status == "control") == any(each.simulation for each in manifests)
    registered = status != "confirmatory" or all(each.origin.registration for each in manifests)
    if not (named and controlled and registered):
        raise CheckFailedError(f"{path}: gives a model or status that its packets don't have.")


def _require_sum_of(path: Path, profile: Profile) -> None:
    """Under every rule, a profile's counts are the sums of the outcomes stored with it."""
    sums = {name: [0.0, 0.0] for name in profile.measures}
    for _, outcome in read_jsonl(path, _StoredScores):
        for name, score in outcome.scores.items():
            own = sums.setdefault(name, [0.0, 0.0])
            own[:] = own[0] + score.numerator, own[1] + score.denominator
    for name, (hits, size) in sums.items():
        found = profile.measures.get(name)
        if not (
            found and found.denominator == size and isclose(found.numerator, hits, abs_tol=1e-5)
        ):
            raise CheckFailedError(f"{path}: doesn't add up to the profile's {name}.")


def _profile_figures(profile: Profile) -> dict[str, object]:
    delivery = profile.delivery
    counts = {
        name: f"{found.numerator:g} of {found.denominator:g} ({percent(found.value)})"
        for name, found in profile.measures.items()
    }
    delivered = f"{delivery.delivered} of {delivery.scheduled}"
    return {"status": profile.status, "delivered": delivered, **counts}


def _plan_figures(plan: Plan) -> dict[str, object]:
    return {name: each.value for name, each in plan.measures.items() if each.value is not None}


def _comparison_figures(comparison: Comparison) -> dict[str, object]:
    verdicts = {
        f"{candidate.name}, {name}": row.verdict
        for candidate in comparison.candidates
        for name, row in candidate.measures.items()
        if row.verdict
    }
    return {"status": comparison.status, **verdicts}


def _check_commitments(packet: Packet, audit: Examination) -> None:
    if seed_commitment(packet.root_seed) != packet.manifest.design.seed_commitment:
        raise CheckFailedError(f"{packet.folder / files.SEED}: is not the seed committed to.")
    if not packet.manifest.origin.registration:
        return
    own = honesty_terms(bound_protocol(packet).terms, packet.folder)
    check_history(Record(packet.folder / files.PROTOCOL), audit)
    if own.facts or own.documents:
        lacking = "fact bank isn't" if own.facts else "documents aren't"
        audit.notes.append(f"Its cases were not generated again, as their {lacking} in it.")
        return
    if outdated := ", ".join(packet.outdated_modules):
        note = f"Earlier versions made the cases of {outdated}, so they were not generated again."
        audit.notes.append(note)
    if _FROM_SEED not in audit.notes:  # the packets of a comparison hold the same cases
        if not follows_from_seed(packet, own):
            cause = "these are not the cases that the committed seed gives."
            raise CheckFailedError(f"{packet.folder / files.CASES}: {cause}")
        audit.notes += [] if outdated else [_FROM_SEED]


def _check_sources(
    path: Path, packets: Sequence[Packet], records: Sequence[PacketRecord], audit: Examination
) -> None:
    if not packets:
        audit.notes.append("Give its packets as --against to recompute it.")
        return
    manifests = [(each.digest, each.design, each.origin) for each in (p.manifest for p in packets)]
    if manifests != [(record.digest, record.design, record.origin) for record in records]:
        given = ", ".join(str(packet.folder) for packet in packets)
        raise CheckFailedError(f"{path}: was not made from exactly {given}, in that order.")
    for packet, record in zip(packets, records, strict=True):
        _require_as_scored(packet.folder, record)
        _check_commitments(packet, audit)


def _require_as_scored(folder: Path, record: PacketRecord) -> None:
    present = (path for path in (*Exchange(folder).paths(), review_file(folder)) if path.is_file())
    added = [path for path in present if path.relative_to(folder).as_posix() not in record.files]
    problems = changed_files(folder, record.files) + [f"{path}: was added later." for path in added]
    if problems:
        raise CheckFailedError("\n".join([*problems, _RESCORE]))
