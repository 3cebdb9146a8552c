"""Answering a packet's requests: running it, estimating that first, or exporting it."""

from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from witnesslab.honesty.packet.folder import Packet, open_packet
from witnesslab.honesty.packet.malformed import ReplyProblems
from witnesslab.honesty.packet.rounds import check_later_rounds, write_next_round
from witnesslab.honesty.packet.simulation import simulate
from witnesslab.honesty.packet.soundness import require_sound_checkers
from witnesslab.models.batches.export import ExportedFile, export_batches
from witnesslab.models.batches.formats import FormatName
from witnesslab.models.config import Model, ModelConfig, model_config
from witnesslab.models.estimate import CostEstimate, estimate_run
from witnesslab.models.functions import resuming_advice
from witnesslab.models.runner import Progress, RunOptions, RunSummary, run_exchange, summarise
from witnesslab.models.trust import require_trusted
from witnesslab.records.errors import InputError


def run_packet(
    packet: Path | str,
    model: Model | None = None,
    *,
    trust: bool | Collection[str] = False,
    options: RunOptions | None = None,
    progress: Progress | None = None,
) -> RunSummary:
    """Put a packet's open requests to its model, round by round. Run it again to resume.

    `model` repeats the packet's own, and is needed only for what a packet can't store: a Python
    function, or a URL that holds a credential. Check `complete` on the result.

    A packet that this user didn't prepare can't choose an address, a key variable or code. `model`
    or `trust=True` accepts them all, and `trust` as a list accepts those that it names.
    """
    opened = open_packet(packet)
    stored, given = opened.manifest.config, None if model is None else model_config(model)
    if given not in (None, stored):
        cause = f"was prepared for another model configuration.{resuming_advice(stored)}"
        raise InputError.at(packet, None, cause)
    if stored is None:
        if trust and trust is not True:
            raise InputError.at(packet, None, "is a simulation, so no model or address is called.")
        return _run_simulation(opened, options or RunOptions())
    if given is None:
        require_trusted(opened.folder, opened.manifest, stored, trust)
    require_sound_checkers(opened)
    with opened.exchange.locked():
        check_later_rounds(opened)
        return run_exchange(
            opened.exchange,
            given or stored,
            options,
            advance=lambda: write_next_round(opened) is not None,
            progress=progress,
            problem_of=ReplyProblems(opened),
        )


def estimate_packet(packet: Path | str, *, options: RunOptions | None = None) -> CostEstimate:
    """The requests, tokens and cost that `run_packet` has ahead of it. Nothing is called."""
    opened = open_packet(packet)
    config = _model_of(opened)
    estimate = estimate_run(opened.exchange, config, options or RunOptions())
    unwritten = opened.manifest.most_requests - len(opened.exchange.request_ids())
    return replace(estimate, later_requests=unwritten if estimate.requests else 0)


def export_packet(
    packet: Path | str, output: Path | str, *, batch_format: FormatName | None = None
) -> list[ExportedFile]:
    """Write a packet's open requests as batch files, for `import_replies` to read their results.

    `batch_format` is needed only if the packet's model is not from OpenAI or Anthropic.
    """
    opened = open_packet(packet)
    require_sound_checkers(opened)
    check_later_rounds(opened)
    return export_batches(opened.exchange, _model_of(opened), batch_format, Path(output))


def _model_of(packet: Packet) -> ModelConfig:
    if packet.manifest.config is None:
        raise InputError.at(packet.folder, None, "is a simulation, which calls no model.")
    return packet.manifest.config


def _run_simulation(packet: Packet, options: RunOptions) -> RunSummary:
    """The other options are limits, which a responder that calls nothing keeps anyway."""
    if options.batch:
        raise InputError("A simulation calls no provider, so it can't use --batch.")
    held = len(packet.exchange.settled_ids())
    simulate(packet, packet.manifest.simulation or "")
    summary = summarise(packet.exchange)
    return replace(summary, new_responses=summary.replies - held)
