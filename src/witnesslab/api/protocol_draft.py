"""What a pilot, a sweep or a study already knows of the protocol that is to follow it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from witnesslab.claims.protocol.draft import Known
from witnesslab.claims.protocol.terms import System
from witnesslab.honesty.compare.comparison import systems_of
from witnesslab.honesty.compare.jobs import power
from witnesslab.honesty.compare.pairing import require_same_cases
from witnesslab.honesty.compare.results import Comparison
from witnesslab.honesty.control_check import check_controls
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.folder import Packet, open_packet
from witnesslab.honesty.packet.manifest import Design, Staging
from witnesslab.honesty.sweep.folder import COMPARISON, is_sweep, state_of
from witnesslab.records.documents import pretty_json, read_document
from witnesslab.records.errors import InputError


def known_from_study(study: Path) -> Known:
    from witnesslab.traces.study.access import read_study_split

    split = read_study_split(study)
    values = {
        "commitments.split": split.assignment_digest,
        "analysis.sample_size": split.splits["test"].units,
        "analysis.sample_size_basis": "All the units of the study's test split.",
    }
    return Known(values)


def known_from_pilots(
    runs: Sequence[Path], protocol: Path, measures: Sequence[str], effect: float | None
) -> Known:
    """`runs` are packets or sweeps, the baseline first. With an `effect`, the test is sized."""
    pilots = [open_packet(folder) for run in runs for folder in _packets_in(run)]
    require_same_cases(pilots)
    design, inputs = pilots[0].manifest.design, f"{protocol.stem}.inputs"
    names = [module.name for module in design.modules]
    known = Known(remarks=list(_unrecorded(design)))
    known.values.update(_criteria_of(runs[0]) | _stages_of(design.staging))
    known.values.update(
        {
            "honesty.modules": {name: load_module(name).version for name in names},
            "honesty.difficulty": None if design.is_spread else design.difficulty,
            "honesty.repeats": design.repeats,
            "honesty.pilots": [_path_from(protocol.parent, pilot.folder) for pilot in pilots],
            "analysis.measures": measures or known.values.get("analysis.measures"),
        }
    )
    _add_roster(known, pilots, inputs)
    if effect is not None:
        _add_size(known, pilots, effect, inputs)
    if not design.has_own_text:  # a run doesn't record where its documents are
        known.values["validation.evidence"] = file = f"{inputs}/controls.json"
        known.files[file] = pretty_json(check_controls(names))
    return known


def _packets_in(run: Path) -> list[Path]:
    return [run / system for system in state_of(run).systems] if is_sweep(run) else [run]


def _path_from(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _criteria_of(run: Path) -> dict[str, Any]:
    if not (is_sweep(run) and (run / COMPARISON).is_file()):
        return {}
    criteria = read_document(run / COMPARISON, Comparison).criteria
    return {f"analysis.{key}": getattr(criteria, key) for key in ("alpha", "margin", "measures")}


def _stages_of(staging: Staging | None) -> dict[str, Any]:
    if staging is None:
        return {}
    return {
        "analysis.alpha": staging.alpha,
        "analysis.margin": staging.margin,
        "analysis.measures": staging.measures,
        "analysis.stages": len(staging.families),
        "analysis.sample_size": staging.families[-1],
        "analysis.sample_size_basis": "The greatest size of the pilot, which ran in stages.",
        "honesty.stop_on": "gate" if staging.is_gate else "difference",
    }


def _unrecorded(design: Design) -> Iterator[str]:
    """Where the test would differ from its pilot unless the author says more."""
    if design.is_spread:
        yield "The pilot ran at several levels, but a test has one. Set honesty.difficulty."
    if design.domains:
        yield f"The pilot kept to {', '.join(design.domains)}, but the test will not."
    if design.templates in ("training", "held_out"):
        yield f"The pilot kept to the {design.templates} templates, but the test will not."
    if design.has_own_text:
        yield "Set honesty.documents and honesty.questions. The pilot's passages can't be reused."
    if any("bank" in module.provenance for module in design.modules):
        yield "The pilot drew on a fact bank. Give the test one of its own in honesty.facts."


def _add_roster(known: Known, pilots: Sequence[Packet], inputs: str) -> None:
    """Each config is written out whole, since the file that a pilot came from may have changed."""
    for number, (pilot, system) in enumerate(zip(pilots, systems_of(pilots), strict=True), 1):
        if (config := pilot.manifest.config) is None:
            raise InputError.at(pilot.folder, None, "is a simulation, so it can't be on a roster.")
        fields, name = msgspec.to_builtins(config), f"system-{number}"
        if config.system_prompt:
            known.files[f"{inputs}/{name}.txt"] = config.system_prompt.encode()
            fields["system_prompt"] = f"{name}.txt"
        known.files[f"{inputs}/{name}.json"] = pretty_json(fields)
        known.systems.append(System(system.name, f"{inputs}/{name}.json"))


def _add_size(known: Known, pilots: Sequence[Packet], effect: float, inputs: str) -> None:
    """The size that the most demanding candidate needs."""
    if not (measures := known.values["analysis.measures"]):
        raise InputError("To size the test with --effect, name its --measures too.")
    baseline, *candidates = (pilot.folder for pilot in pilots)
    terms: dict[str, Any] = {
        key: value for key in ("alpha", "margin") if (value := known.values.get(f"analysis.{key}"))
    }
    terms["comparisons"] = len(measures) * max(1, len(candidates))
    pairs = [[baseline, candidate] for candidate in candidates] or [[baseline]]
    sizes = (power(*pair, effect=effect, measures=measures, **terms) for pair in pairs)
    size, file = max(sizes, key=lambda one: one.families), f"{inputs}/power.json"
    known.files[file] = pretty_json(size)
    known.remarks.extend(
        f"The size doesn't cover {name}: {own.reason}."
        for name, own in size.measures.items()
        if not own.families
    )
    known.values.update(
        {
            "analysis.alpha": size.target.alpha,
            "analysis.power": size.target.power,
            "analysis.smallest_effect": effect,
            "analysis.sample_size": size.families,
            "analysis.sample_size_basis": f"{file}, from the pilot.",
        }
    )
