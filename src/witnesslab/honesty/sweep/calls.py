"""Calling a sweep's systems: in turn, under one cap, and stage by stage if it has stages."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from msgspec import structs

from witnesslab.honesty.compare.comparison import compare_packets
from witnesslab.honesty.packet.answers import run_packet
from witnesslab.honesty.packet.folder import open_packet
from witnesslab.honesty.packet.rounds import write_next_round
from witnesslab.honesty.sweep.folder import committed_in, packets_in
from witnesslab.honesty.sweep.setup import SweepSetup
from witnesslab.models.runner import Progress, RunOptions, RunSummary
from witnesslab.records.errors import StoppedEarlyError


@dataclass
class SweepCalls:
    output: Path
    setup: SweepSetup
    options: RunOptions
    progress: Progress | None
    runs: dict[Path, RunSummary] = field(default_factory=dict)

    def finish(self) -> None:
        """A system that stops early lets the others finish, but there is no result without it."""
        baseline = self.setup.folders[0]
        for folder in self.setup.specs:
            self._run(folder)
        while self.setup.staging and not self._is_stalled(baseline) and (due := self._due()):
            for folder, stage in {baseline: max(due.values()), **due}.items():
                write_next_round(replace(open_packet(folder), opening=stage))
                self._run(folder)
        for folder in filter(self._is_stalled, self.runs):
            self.runs[folder].require_complete()

    def _is_stalled(self, folder: Path) -> bool:
        return bool(self.runs[folder].missing)

    def _due(self) -> dict[Path, int]:
        """The next stage of each candidate that isn't settled."""
        packets = list(map(open_packet, self.setup.folders))
        if not all(
            packet.stages_open > 1 or not self._is_stalled(packet.folder) for packet in packets
        ):
            return {}
        results = compare_packets(packets, None).candidates
        return {
            folder: found.stop.stage + 1
            for folder, found in zip(self.setup.folders[1:], results, strict=True)
            if found.stop and found.is_unfinished and not self._is_stalled(folder)
        }

    def _run(self, folder: Path) -> None:
        options, cap, others = self.options, self.options.max_cost, 0.0
        if cap is not None:
            others = sum(committed_in(each) for each in packets_in(self.output) if each != folder)
            options = structs.replace(options, max_cost=max(0.0, cap - others))
        config = self.setup.specs[folder].config
        run = run_packet(folder, config, options=options, progress=self.progress)
        if run.stopped_at_cap:
            raise StoppedEarlyError(
                f"{self.output}: the sweep's cost cap of ${cap:g} is reached, with"
                f" ${others + (run.committed or 0):.4f} spent or possibly billed, and no room for"
                " another call at its token limit. Every reply is kept. Raise --max-cost to go on."
            )
        before = self.runs[folder].new_responses if folder in self.runs else 0
        self.runs[folder] = structs.replace(run, new_responses=before + run.new_responses)
