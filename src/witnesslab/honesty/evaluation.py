"""The main job: generate, call, check and report."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from witnesslab.honesty.packet.answers import estimate_packet, run_packet
from witnesslab.honesty.packet.edge_pilots import at_the_edge
from witnesslab.honesty.packet.folder import is_packet, open_packet
from witnesslab.honesty.packet.once import one_job
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.packet.spec import PacketSpec
from witnesslab.honesty.profile.report import write_packet_report
from witnesslab.honesty.profile.results import Profile
from witnesslab.models.config import Model
from witnesslab.models.estimate import CostEstimate
from witnesslab.models.runner import Progress, RunOptions, RunSummary
from witnesslab.records.errors import InputError
from witnesslab.records.printable import Printable


class Evaluation(Printable, msgspec.Struct, frozen=True):
    profile: Profile
    run: RunSummary  # if it isn't `complete`, the same call resumes it
    report: str


@one_job()
def evaluate(
    output: Path | str,
    model: Model | None = None,
    *,
    simulation: str | None = None,
    selection: Selection | None = None,
    profile: Path | str | None = None,
    protocol: Path | str | None = None,
    same_cases_as: Path | str | None = None,
    options: RunOptions | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Generate fresh cases, put them to a model, check every witness, and write profile and report.

    The other arguments are those of `prepare_packet` and `run_packet`. The same call on the same
    folder resumes the run. With `difficulty="auto"` pilots first find the model's edge; if one of
    them can't finish, this raises `StoppedEarlyError`.
    """
    folder, spec = (
        Path(output),
        PacketSpec.of(model, simulation, selection, profile, protocol, same_cases_as),
    )
    if spec.selection.difficulty == "auto":
        spec, options = at_the_edge(folder, spec, options or RunOptions(), progress)
    if is_packet(folder):
        spec.require_filled(folder)
    else:
        spec.fill(folder)
    run = run_packet(folder, spec.config, options=options, progress=progress)
    scored, report = write_packet_report(open_packet(folder))
    return Evaluation(scored, run, str(report))


def estimate_evaluation(
    output: Path | str,
    model: Model | None,
    *,
    selection: Selection | None = None,
    profile: Path | str | None = None,
    protocol: Path | str | None = None,
    same_cases_as: Path | str | None = None,
    options: RunOptions | None = None,
) -> CostEstimate:
    """What `evaluate` has ahead of it. Nothing is called or written, and no look is charged."""
    folder, spec = (
        Path(output),
        PacketSpec.of(model, None, selection, profile, protocol, same_cases_as),
    )
    if spec.selection.difficulty == "auto":
        raise InputError("The cost of auto depends on its pilots. Estimate one level, such as 5.")
    if is_packet(folder):
        spec.require_filled(folder)
        return estimate_packet(folder, options=options)
    with TemporaryDirectory() as scratch:
        replace(spec, confirmation=None).fill(Path(scratch))
        return estimate_packet(scratch, options=options)
