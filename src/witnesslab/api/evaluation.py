"""The main job: generate, call, check and report."""

from pathlib import Path

import msgspec

from witnesslab.api.packets import Model, prepare_packet, responder_config, score
from witnesslab.api.reports import write_packet_report
from witnesslab.api.running import run_packet
from witnesslab.honesty.packet.folder import is_packet, open_packet
from witnesslab.honesty.packet.generation import Blueprint
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile import Profile
from witnesslab.models.config import ModelConfig
from witnesslab.models.runner import Progress, RunOptions, RunSummary
from witnesslab.records.errors import InputError
from witnesslab.records.seeds import checked_root_seed


class Evaluation(msgspec.Struct, frozen=True):
    profile: Profile
    run: RunSummary  # if it isn't `complete`, the same call resumes it
    report: str


def evaluate(
    output: Path | str,
    model: Model | None = None,
    *,
    simulation: str | None = None,
    selection: Selection | None = None,
    options: RunOptions | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Generate fresh cases, put them to a model, check every witness, and write profile and report.

    `model` is "PROVIDER/NAME", a function, or the result of `model_config`. `simulation` names a
    scripted control to answer in its place. The same call on the same folder resumes the run.
    """
    folder, selection = Path(output), selection or Selection()
    config = responder_config(model, simulation)
    if is_packet(folder):
        _require_same_request(folder, config, simulation, selection)
    else:
        prepare_packet(folder, config, simulation=simulation, selection=selection)
    run = run_packet(folder, config, options=options, progress=progress)
    profile = score(folder)
    return Evaluation(profile, run, str(write_packet_report(open_packet(folder), profile)))


def _require_same_request(
    folder: Path, config: ModelConfig | None, simulation: str | None, selection: Selection
) -> None:
    packet = open_packet(folder)
    stored = packet.manifest
    seed = (
        packet.root_seed if selection.root_seed is None else checked_root_seed(selection.root_seed)
    )
    design = Blueprint.of(selection, selection.load_modules(simulation), seed).design
    changed = [
        name
        for name in design.__struct_fields__
        if getattr(design, name) != getattr(stored.design, name)
    ]
    if (config, simulation) != (stored.config, stored.simulation):
        changed.insert(0, "model configuration")
    if changed:
        named = (
            ", ".join(changed).replace("modules", "modules or families").replace("_commitment", "")
        )
        cause = f"holds a packet that differs in: {named}. Choose a new folder for --output."
        raise InputError.at(folder, None, cause)
