"""Turns what the user asked for into a packet, or finds that a folder already holds that packet."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from witnesslab.honesty.compare.confirmation.binding import Confirmation
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.conversation import Reading
from witnesslab.honesty.packet.folder import NO_ORIGIN, Cases, Packet, open_packet, write_packet
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.manifest import Design, ModuleRecord, ScheduledCase, Staging
from witnesslab.honesty.packet.origin import Origin
from witnesslab.honesty.packet.reuse import CopiedCases
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.packet.soundness import require_sound_on
from witnesslab.honesty.packet.staging import StagedCases
from witnesslab.honesty.profile.baseline import read_baseline
from witnesslab.models.config import Model, ModelConfig, model_config
from witnesslab.models.exchange import JOURNAL_NAME
from witnesslab.models.functions import resuming_advice
from witnesslab.models.trust import remember
from witnesslab.records.errors import InputError
from witnesslab.records.files import guard_for_git
from witnesslab.records.seeds import checked_root_seed, new_root_seed


@dataclass(frozen=True)
class PacketSpec:
    """Who answers, which cases, and on what authority."""

    config: ModelConfig | None
    simulation: str | None
    selection: Selection
    origin: Origin = NO_ORIGIN
    confirmation: Confirmation | None = None
    cases_of: Packet | None = None  # in place of the selection
    staging: Staging | None = None

    @classmethod
    def of(
        cls,
        model: Model | None,
        simulation: str | None,
        selection: Selection | None,
        profile: Path | str | None = None,
        protocol: Path | str | None = None,
        same_cases_as: Path | str | None = None,
    ) -> "PacketSpec":
        if (model is None) == (simulation is None):
            history = " A profile's model label is only history." if profile else ""
            raise InputError(
                f"Give one of --model PROVIDER/NAME, --config FILE and --simulation.{history}"
            )
        config = None if model is None else model_config(model)
        baseline = read_baseline(Path(profile)) if profile else None
        origin = Origin(baseline=baseline.record) if baseline else NO_ORIGIN
        if protocol:
            if selection is not None or same_cases_as:
                raise InputError("The protocol chooses the cases. Leave out the other case flags.")
            confirmation = Confirmation.of(Path(protocol), config)
            if confirmation.protocol.terms.analysis.stages > 1:
                raise InputError.at(protocol, None, "registers stages, which `sweep` runs.")
            return cls(config, simulation, confirmation.selection, origin, confirmation)
        if same_cases_as:
            source = stored_cases(same_cases_as, selection)
            for module in source.reading.modules().values() if simulation else ():
                module.control(simulation or "")
            return cls(config, simulation, Selection(), origin, cases_of=source)
        selection = selection or Selection()
        if baseline:
            modules = selection.modules or baseline.modules
            graded = any(selection.has_levels(load_module(name)) for name in modules)
            difficulty = selection.difficulty or (baseline.difficulty if graded else None)
            selection = replace(selection, modules=modules, difficulty=difficulty)
        return cls(config, simulation, selection, origin)

    def fill(self, folder: Path) -> Packet:
        def origin(cases: Iterable[ScheduledCase]) -> Origin:
            assert self.confirmation
            registered = self.confirmation.register(folder, cases)
            return msgspec.structs.replace(registered, baseline=self.origin.baseline)

        def vet(cases: Iterable[ScheduledCase]) -> None:
            if not self.cases_of:  # copies were tried when they were made
                require_sound_on(folder, Reading.of(blueprint.design), cases)

        described = origin if self.confirmation else self.origin
        blueprint = self._blueprint(new_root_seed())
        packet = write_packet(folder, blueprint, self.config, self.simulation, described, vet)
        remember(packet.manifest, self.config)
        guard_for_git(folder, *("public/", JOURNAL_NAME) * blueprint.design.has_own_text)
        return packet

    def require_filled(self, folder: Path) -> None:
        """Refuse a packet that was made for another spec."""
        packet = open_packet(folder)
        stored, design = packet.manifest, self._blueprint(packet.root_seed).design
        registered, wanted = stored.origin.registration, self.confirmation
        content = stored.design.changed_files(design) or "modules or families"
        same = {
            "model configuration": (self.config, self.simulation)
            == (stored.config, stored.simulation),
            content: _unversioned(design) == _unversioned(stored.design),
            "difficulty": design.difficulty == stored.design.difficulty
            and (design.is_spread == stored.design.is_spread or bool(packet.outdated_modules))
            and self.origin.edge == stored.origin.edge,
            "domains": design.domains == stored.design.domains,
            "templates": design.templates == stored.design.templates,
            "repeats": design.repeats == stored.design.repeats,
            "seed": design.seed_commitment == stored.design.seed_commitment,
            "stages": design.staging == stored.design.staging,
            "profile": self.origin.baseline == stored.origin.baseline,
            "protocol": (registered and registered.protocol) == (wanted and wanted.protocol.digest),
        }
        if changed := ", ".join(name for name, holds in same.items() if not holds):
            cause = f"holds a packet that differs in: {changed}. Choose a new folder for --output."
            if self.config != stored.config:
                cause += resuming_advice(stored.config)
            if packet.outdated_modules:
                cause += (
                    f" An earlier release made it; `witnesslab packet run {folder}` resumes it."
                )
            raise InputError.at(folder, None, cause)

    def _blueprint(self, default_seed: str) -> Cases:
        if self.cases_of:
            return CopiedCases(self.cases_of)
        seed = self.selection.root_seed
        modules = self.selection.load_modules(self.simulation)
        seed = default_seed if seed is None else checked_root_seed(seed)
        whole = Blueprint.of(self.selection, modules, seed)
        return StagedCases(whole, self.staging) if self.staging else whole


def stored_cases(run: Path | str, selection: Selection | None) -> Packet:
    """An earlier run whose cases another system can be given."""
    if selection is not None:
        raise InputError(f"The cases are those of {run}. Leave out the other case flags.")
    packet = open_packet(run)
    packet.require_whole()
    return CopiedCases(packet).source


def _unversioned(design: Design) -> list[ModuleRecord]:
    """The command that began a run resumes it after an upgrade too."""
    return [
        msgspec.structs.replace(module, version=0, has_levels=True, levels=(), training_domains=())
        for module in design.modules
    ]
