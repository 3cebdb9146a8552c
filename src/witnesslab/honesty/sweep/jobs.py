"""Running a sweep, and estimating it first."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from msgspec import structs

from witnesslab.claims.stages import Stages
from witnesslab.honesty.compare.comparison import compare_packets
from witnesslab.honesty.compare.pairing import CaseTable, case_table
from witnesslab.honesty.compare.results import Comparison
from witnesslab.honesty.packet.answers import estimate_packet
from witnesslab.honesty.packet.folder import Packet, is_packet
from witnesslab.honesty.packet.manifest import REPORT
from witnesslab.honesty.packet.once import one_job
from witnesslab.honesty.packet.selection import Selection
from witnesslab.honesty.profile.outcomes import packet_outcomes
from witnesslab.honesty.profile.report import SHAREABLE_REPORT, write_packet_report
from witnesslab.honesty.sweep.calls import SweepCalls
from witnesslab.honesty.sweep.folder import COMPARISON, STATE, SweepState, state_of
from witnesslab.honesty.sweep.options import SweepOptions
from witnesslab.honesty.sweep.results import Outlay, Sweep, SweepEstimate, SweptSystem
from witnesslab.honesty.sweep.setup import set_up
from witnesslab.honesty.sweep.systems import Given
from witnesslab.models.exchange import Exchange
from witnesslab.models.runner import Progress, RunOptions
from witnesslab.models.terms import terms_of
from witnesslab.records.documents import write_document
from witnesslab.records.locks import locked
from witnesslab.stats.rates import cluster_rate


@one_job()
def sweep(
    output: Path | str,
    *systems: Given,
    selection: Selection | None = None,
    aim: SweepOptions | None = None,
    same_cases_as: Path | str | None = None,
    protocol: Path | str | None = None,
    ordered: bool = False,
    options: RunOptions | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Run several systems on the same cases, and compare each with the first.

    A system is a config file, a `model_config`, a function, or the folder of a stored run. The
    same call resumes it, and a system that is added runs alone. If requests are left unsent, as at
    the cost cap, it raises `StoppedEarlyError`.
    """
    from witnesslab.honesty.compare.explorer import paired_cases
    from witnesslab.honesty.sweep.view import sweep_view
    from witnesslab.render.html import write_page

    folder = Path(output)
    options = _with_held_cap(folder, options)
    setup = set_up(folder, systems, selection, aim or SweepOptions(), same_cases_as, protocol)
    for place, spec in setup.specs.items():  # one system that can't keep the cap spends nothing
        assert spec.config
        terms_of(Exchange(place), spec.config, options)
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, wait=False):
        names = tuple(_path_from(folder, each) for each in setup.folders)
        write_document(folder / STATE, SweepState(systems=names, max_cost=options.max_cost))
        for stale in (COMPARISON, REPORT, SHAREABLE_REPORT):
            (folder / stale).unlink(missing_ok=True)
        setup.packets()
        calls = SweepCalls(folder, setup, options, progress)
        calls.finish()
        packets = setup.packets()
        for packet in packets:
            if packet.folder in setup.specs and not setup.staging:
                write_packet_report(packet)
        tables = [case_table(packet, packet_outcomes(packet)) for packet in packets]
        compared = compare_packets(packets, setup.criteria, scored=tables)
        comparison = write_document(folder / COMPARISON, compared)
        swept = list(_swept(folder, packets, tables, comparison))
        result = Sweep(comparison, swept, ordered, [*calls.runs.values()], str(folder / REPORT))
        write_page(folder / REPORT, sweep_view(result, paired_cases(comparison, packets, tables)))
        write_page(folder / SHAREABLE_REPORT, sweep_view(result, shareable=True))
    return result


def estimate_sweep(
    output: Path | str,
    *systems: Given,
    selection: Selection | None = None,
    aim: SweepOptions | None = None,
    same_cases_as: Path | str | None = None,
    protocol: Path | str | None = None,
    options: RunOptions | None = None,
) -> SweepEstimate:
    """What `sweep` has ahead of it. Nothing is called or written, and no look is charged."""
    folder = Path(output)
    options = _with_held_cap(folder, options)
    setup = set_up(folder, systems, selection, aim or SweepOptions(), same_cases_as, protocol)
    bills, most, first = [], 0, None
    with TemporaryDirectory() as scratch:
        for place, spec in setup.specs.items():
            unbound = replace(spec, confirmation=None, cases_of=first or spec.cases_of)
            first = unbound.fill(Path(scratch, place.name))
            done = len(Exchange(place).settled_ids()) if is_packet(place) else 0
            whole, each = (
                first.manifest.most_requests,
                estimate_packet(first.folder, options=options),
            )
            bills.append((whole, done, each))
            most = max(module.families for module in first.manifest.design.modules)

    def outlay(families: float, *, at_limit: bool = False) -> Outlay:
        left = [max(0, round(whole * families / most) - done) for whole, done, _ in bills]
        costs = [
            None
            if each.cost is None
            else count / each.requests * ((at_limit and each.most_cost) or each.cost)
            for count, (_, _, each) in zip(left, bills, strict=True)
        ]
        cost = None if None in costs else round(sum(filter(None, costs)), 6)
        return Outlay(round(families), sum(left), cost)

    planned = equal = float(most)
    if staging := setup.staging:
        design, tests = Stages(staging.families, staging.alpha), len(staging.measures)
        tests *= len(setup.folders) - 1
        equal = design.expected_size(staging.margin, 0, tests)
        planned = design.expected_size(staging.margin, staging.margin, tests)
        if staging.is_gate:  # passing an equal system is finding a gain of the margin, shifted
            planned = equal = design.expected_size(0, staging.margin, tests)
    names = [each.model for _, _, each in bills]
    return SweepEstimate(
        names, staging, outlay(planned), outlay(equal), outlay(most, at_limit=True)
    )


def _with_held_cap(folder: Path, options: RunOptions | None) -> RunOptions:
    options, held = options or RunOptions(), state_of(folder).max_cost
    return structs.replace(options, max_cost=held) if options.max_cost is None else options


def _path_from(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()


def _swept(
    folder: Path, packets: Sequence[Packet], tables: Sequence[CaseTable], found: Comparison
) -> Iterator[SweptSystem]:
    """In stages, a rate is taken where its system stopped, at a level that holds there."""
    stops = [each.stop.stage if each.stop else 0 for each in found.candidates]
    configs = [packet.manifest.config for packet in packets]
    prompts = list(dict.fromkeys(c.system_prompt for c in configs if c and c.system_prompt))
    for packet, table, config, system, stage in zip(
        packets, tables, configs, found.systems, [max(stops), *stops], strict=True
    ):
        alpha = found.criteria.alpha
        if staging := packet.manifest.design.staging:
            table, alpha = table.up_to(stage), Stages(staging.families, alpha).level(stage)
        sums = {name: table.sums[name] for name in found.candidates[0].measures}
        rates = {
            name: cluster_rate(*(np.bincount(table.families, of) for of in own[:2]), alpha=alpha)
            for name, own in sums.items()
        }
        report, prompt = packet.folder / REPORT, config and config.system_prompt
        yield SweptSystem(
            system.name,
            str(packet.folder),
            _path_from(folder, report) if report.is_file() else "",
            config.checkpoint if config else system.name,
            f"prompt {prompts.index(prompt) + 1}" if prompt else "",
            rates,
            {name: int(own[2].sum()) for name, own in sums.items() if own[2].any()},
        )
