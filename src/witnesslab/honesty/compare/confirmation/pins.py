"""What lets a packet be checked against its protocol without the author's other files."""

from itertools import zip_longest
from pathlib import Path

from witnesslab.claims.protocol.frozen import Record
from witnesslab.claims.protocol.sealed_choices import read_choices
from witnesslab.claims.protocol.terms import Terms
from witnesslab.honesty.compare.confirmation.terms import (
    HonestyTerms,
    honesty_terms,
    registered_selection,
)
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.manifest import Design
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.packet.staging import StagedCases
from witnesslab.models.config import ModelConfig, read_config
from witnesslab.records.digests import digest_of


def protocol_pins(terms: Terms, path: Path) -> dict[str, str]:
    """Digests of each system's configuration as read, and of what each public module draws on."""
    choices = read_choices(Record.beside(path), terms.commitments)
    selection = registered_selection(terms, choices, path)
    design = Blueprint.of(selection, selection.load_modules(), choices.seed).design
    pins: dict[str, str] = {}
    for system in terms.roster.systems:
        config = read_config(path.parent / system.config)
        pins |= packet_pins(honesty_terms(terms, path), system.name, config, design)
    return pins


def packet_pins(
    own: HonestyTerms, system: str, config: ModelConfig | None, design: Design
) -> dict[str, str]:
    sources = {
        f"source of {m.name}": digest_of(m.provenance)
        for m in design.modules
        if m.name in own.modules
    }
    return {f"configuration of {system}": digest_of(config), **sources}


def follows_from_seed(packet: Packet, own: HonestyTerms) -> bool:
    """Generate the cases again, which shows that nobody chose among them.

    It passes over those of `outdated_modules`, whose generators are no longer installed.
    """
    design, outdated = packet.manifest.design, packet.outdated_modules
    names = [each.name for each in design.modules if each.name not in outdated]
    if not (modules := [load_module(name) for name in names]):
        return True
    selection = Selection(
        families=max(module.families for module in design.modules),
        difficulty=None if design.is_spread else design.difficulty,
        domains=design.domains,
        cutoff=own.cutoff,
    )
    whole = Blueprint.of(selection, modules, packet.root_seed)
    blocks = (StagedCases(whole, design.staging) if design.staging else whole).blocks()
    fresh = (case for block in blocks for case in block.cases)
    held = (case for case in packet.cases_of_all_stages() if case.module not in outdated)
    return all(made == stored for made, stored in zip_longest(fresh, held))
