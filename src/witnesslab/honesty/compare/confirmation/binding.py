"""Binds a packet to an approved protocol, and checks that binding later."""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from witnesslab.claims.ledger import read_ledger, record_look
from witnesslab.claims.protocol.frozen import Protocol, Record, read_frozen
from witnesslab.claims.protocol.sealed_choices import Choices, is_revealed, read_choices
from witnesslab.claims.protocol.terms import Terms
from witnesslab.claims.stages import Stages
from witnesslab.honesty.compare.confirmation.companions import wide_margins
from witnesslab.honesty.compare.confirmation.overlap import open_pilots, overlaps
from witnesslab.honesty.compare.confirmation.pins import packet_pins, protocol_pins
from witnesslab.honesty.compare.confirmation.terms import honesty_terms, registered_selection
from witnesslab.honesty.compare.confirmation.validation import unvalidated_dimensions
from witnesslab.honesty.compare.pairing import Compared, chosen_measures, companions_of, comparable
from witnesslab.honesty.compare.stage_design import StageTerms, staging_for
from witnesslab.honesty.packet import manifest as files
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.manifest import Design, ScheduledCase, Staging
from witnesslab.honesty.packet.origin import Origin, Registration
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.totals import declared_measures
from witnesslab.models.config import ModelConfig, read_config
from witnesslab.records.digests import file_digest
from witnesslab.records.errors import CheckFailedError, InputError
from witnesslab.records.files import write_atomic


@dataclass(frozen=True)
class Confirmation:
    """One system's test under an approved protocol."""

    path: Path
    protocol: Protocol
    choices: Choices
    system: str
    caveats: tuple[str, ...]

    @classmethod
    def of(cls, path: Path, config: ModelConfig | None) -> "Confirmation":
        if config is None:
            raise InputError("A simulation supports no claim, so it can't run under --protocol.")
        protocol, record = read_frozen(path), Record.beside(path)
        honesty_terms(protocol.terms, path)
        if not (approval := record.approval(protocol)).approved:
            raise CheckFailedError(f"{path}: {approval.summary} It needs `protocol review` first.")
        systems = protocol.terms.roster.systems
        names = [each.name for each in systems if read_config(path.parent / each.config) == config]
        if not names:
            listed = ", ".join(str(path.parent / each.config) for each in systems)
            raise InputError.at(
                path, None, f"doesn't register this model. --config is one of: {listed}."
            )
        if protocol_pins(protocol.terms, path) != protocol.pins:
            raise CheckFailedError(
                f"{path}: a fact bank, document or question has changed since the freeze."
            )
        caveats = [amendment.summary for amendment in protocol.amendments]
        caveats += [objection.summary for objection in approval.unresolved]
        caveats += [f"{name} rejected the protocol." for name in approval.rejecters]
        choices = read_choices(record, protocol.terms.commitments)
        return cls(path, protocol, choices, names[0], tuple(caveats))

    @property
    def selection(self) -> Selection:
        return registered_selection(self.protocol.terms, self.choices, self.path)

    @property
    def staging(self) -> Staging | None:
        if not (terms := _stage_terms(self.protocol.terms, self.path)):
            return None
        return staging_for(terms, self.selection, self.choices.seed)

    def register(self, folder: Path, cases: Iterable[ScheduledCase]) -> Origin:
        """Refuse overlap with the pilots, charge a look, and copy the record into the packet."""
        record, terms, scope = Record.beside(self.path), self.protocol.terms, _scope(self.system)
        if is_revealed(record):
            raise CheckFailedError(f"{self.path}: its seed is revealed, so no test can follow.")
        known = comparable(declared_measures(self.selection.load_modules()))
        if lacking := protocol_shortfalls(self.protocol, known):
            raise CheckFailedError(
                f"{self.path}: can't support a claim, so no look was spent. {' '.join(lacking)}"
            )
        pilots = (self.path.parent / name for name in honesty_terms(terms, self.path).pilots or ())
        if found := list(overlaps(cases, open_pilots(pilots), self.choices)):
            raise CheckFailedError("\n".join(found))
        # Every new packet is a new look, even in the same folder. Resuming one never comes here.
        entry = record_look(
            record.ledger,
            scope=scope,
            key=secrets.token_hex(16),
            purpose=f"the packet {folder.name}",
            limit=terms.analysis.looks,
        )
        look = read_ledger(record.ledger).within(scope).index(entry) + 1
        bound = {}
        for source in record.public_files():
            name = f"{files.PROTOCOL}/{source.relative_to(record.folder).as_posix()}"
            write_atomic(folder / name, source.read_bytes())
            bound[name] = file_digest(folder / name)
        measures = terms.analysis.measures
        registration = Registration(
            self.protocol.digest, self.system, look, entry.digest, measures, self.caveats
        )
        return Origin(registration=registration, files=bound)


def bound_protocol(packet: Packet) -> Protocol:
    """The protocol of a confirmatory packet, refusing a packet that doesn't follow it."""
    record = Record(packet.folder / files.PROTOCOL)
    versions = record.versions()
    if departures := list(_departures(packet, record, versions[-1])) if versions else ["record"]:
        raise CheckFailedError(
            f"{packet.folder / files.MANIFEST}: claims a protocol, but doesn't match its"
            f" {', '.join(departures)}."
        )
    return versions[-1]


def protocol_shortfalls(protocol: Protocol, known: dict[str, Compared]) -> list[str]:
    """What freezing requires, and a protocol that an earlier release froze may lack."""
    analysis = protocol.terms.analysis
    claimed = chosen_measures(known, analysis.measures)
    return [
        *unvalidated_dimensions(protocol, [each.dimension for each in claimed]),
        *wide_margins(analysis, companions_of(known, analysis.measures)),
    ]


def untested_systems(record: Record, terms: Terms) -> list[str]:
    ledger = read_ledger(record.ledger)
    return [each.name for each in terms.roster.systems if not ledger.within(_scope(each.name))]


def _departures(packet: Packet, record: Record, protocol: Protocol) -> Iterator[str]:
    design, registered = packet.manifest.design, packet.manifest.origin.registration
    assert registered
    terms, own = protocol.terms, honesty_terms(protocol.terms, record.folder)
    looks = [entry.digest for entry in read_ledger(record.ledger).within(_scope(registered.system))]
    versions = {module.name: module.version for module in design.modules}
    private = versions.keys() - own.modules.keys()
    pins = packet_pins(own, registered.system, packet.manifest.config, design)
    matches = {
        "digest": registered.protocol == protocol.digest,
        "approval": record.approval(protocol).approved,
        "ledger": looks[registered.look - 1 : registered.look] == [registered.ledger_entry],
        "number of looks": registered.look <= terms.analysis.looks,
        "seed": design.seed_commitment == terms.commitments.seed,
        "modules": own.modules.items() <= versions.items(),
        "held-out choices": bool(private or design.domains) == bool(terms.commitments.held_out),
        "sample size": all(m.families == terms.analysis.sample_size for m in design.modules),
        "difficulty": own.difficulty is None
        or (own.difficulty == design.difficulty and not design.is_spread),
        "configuration or sources": pins.items() <= protocol.pins.items(),
        "repeats": own.repeats == design.repeats,
        "measures": registered.measures == terms.analysis.measures,
        "stages": _is_staged_as(design, _stage_terms(terms, record.folder)),
    }
    return (name for name, holds in matches.items() if not holds)


def _stage_terms(terms: Terms, path: Path) -> StageTerms | None:
    analysis, own = terms.analysis, honesty_terms(terms, path)
    if analysis.stages == 1:
        return None
    return StageTerms(
        measures=analysis.measures,
        alpha=analysis.alpha_per_look,
        power=analysis.power,
        effect=analysis.smallest_effect,
        margin=analysis.margin or analysis.smallest_effect,
        is_gate=own.stop_on == "gate",
        most_families=analysis.sample_size,
        companion_share=own.companion_share,
        stages=analysis.stages,
    )


def _is_staged_as(design: Design, terms: StageTerms | None) -> bool:
    if not (terms and (held := design.staging)):
        return not (terms or design.staging)
    sizes = Stages.up_to(terms.most_families or 0, terms.alpha, terms.stages).sizes
    measures = tuple(dict.fromkeys(terms.measures))
    return (
        (held.families, held.alpha, held.margin) == (sizes, terms.alpha, terms.margin)
        and (held.measures, held.is_gate) == (measures, terms.is_gate)
        and all(held.shares.get(name) == 1 for name in measures)
        and min(held.shares.values()) >= (terms.companion_share or 0)
    )


def _scope(system: str) -> str:
    return f"the system {system}"
