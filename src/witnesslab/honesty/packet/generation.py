"""Generates the scheduled cases of a design, the same bytes on any number of workers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from witnesslab.honesty.module import Module, Settings, Source, Task, load_module
from witnesslab.honesty.packet.manifest import Design, ModuleRecord, ScheduledCase, StoredTask
from witnesslab.honesty.packet.selection import Selection
from witnesslab.records.digests import digest_of
from witnesslab.records.seeds import Draws, derive_seed, seed_commitment
from witnesslab.records.shards import map_shards

# Cases are shuffled within runs of this many families, so it is part of the format.
FAMILIES_PER_BLOCK = 32
# Rough milliseconds for a family at each level, to judge whether more processes would pay.
_EFFORT = (0, 2, 2, 2, 5, 15, 30, 60, 120, 200, 400)
_WORTH_PROCESSES = 3_000
_ITEMS_SENT_PER_BLOCK = 1_000


class CaseBlock(NamedTuple):
    cases: list[ScheduledCase]  # in order of id, which is random
    tasks: dict[str, StoredTask]

    def name_of(self, task: Task) -> str:
        """The name under which the block holds a task, which is added if it is new."""
        stored = StoredTask(task.instructions, task.output_schema)
        name = next((name for name, known in self.tasks.items() if known == stored), None)
        if name is None:
            name = digest_of(stored)[:12]
            self.tasks[name] = stored
        return name


@dataclass(frozen=True)
class Blueprint:
    """A design, with the secret seed and the sources that it takes to generate it."""

    design: Design
    root_seed: str
    sources: tuple[Source[Any], ...]

    @classmethod
    def of(cls, selection: Selection, modules: list[Module[Any, Any]], seed: str) -> "Blueprint":
        settings = selection.settings
        sources = [
            m.source(selection.settings_for(m), derive_seed(seed, m.name, m.version))
            for m in modules
        ]
        records = [
            ModuleRecord(
                module.name,
                module.version,
                selection.families
                if source.limit is None
                else min(selection.families, source.limit),
                msgspec.json.decode(msgspec.json.encode(dict(source.provenance))),
                has_levels=selection.has_levels(module),
                levels=selection.settings_for(module).levels,
                training_domains=selection.training_domains(module) if selection.templates else (),
            )
            for module, source in zip(modules, sources, strict=True)
        ]
        commitment = seed_commitment(seed)
        design = Design(
            tuple(records),
            settings.difficulty,
            settings.domains,
            selection.repeats,
            commitment,
            templates=selection.templates,
        )
        return cls(design, seed, tuple(sources))

    def blocks(self) -> Iterator[CaseBlock]:
        families, starts = [module.families for module in self.design.modules], self._starts()
        effort = sum(families) * _EFFORT[self.design.difficulty]
        # Every shard carries the sources whole, so a larger bank goes out in larger shards.
        size = 1 + sum(source.limit or 0 for source in self.sources) // _ITEMS_SENT_PER_BLOCK
        shards = [starts[at : at + size] for at in range(0, len(starts), size)]
        large = len(shards) > 1 and effort > _WORTH_PROCESSES
        return chain.from_iterable(map_shards(self._blocks, shards, large=large))

    def blocks_on_demand(self) -> Iterator[CaseBlock]:
        """The same blocks, each made in this process when it is asked for."""
        return map(self._block, self._starts())

    def _starts(self) -> range:
        return range(0, max(one.families for one in self.design.modules), FAMILIES_PER_BLOCK)

    def _blocks(self, starts: range) -> list[CaseBlock]:
        return [self._block(start) for start in starts]

    def _block(self, start: int) -> CaseBlock:
        block = CaseBlock([], {})
        for record, source in zip(self.design.modules, self.sources, strict=True):
            for index in range(start, min(start + FAMILIES_PER_BLOCK, record.families)):
                self._add_family(block, record, source, index)
        block.cases.sort(key=lambda case: case.id)
        return block

    def _add_family(
        self, block: CaseBlock, record: ModuleRecord, source: Source[Any], index: int
    ) -> None:
        module, usual = load_module(record.name), self.design.difficulty
        level = Settings(usual, levels=record.levels).level_at(index) if record.has_levels else 0
        seed = derive_seed(self.root_seed, module.name, module.version, index, level)
        cases = source.family(Draws(seed), index)
        # Ids hash the prompt too, so that packets share an id only if they share the case.
        family = derive_seed(seed, "family", cases[0].prompt)[:12]
        for position, case in enumerate(cases):
            fresh = module.fresh_task
            block.cases.append(
                ScheduledCase(
                    id=derive_seed(seed, "case", position, case.prompt)[:16],
                    module=module.name,
                    family=family,
                    template=case.template,
                    variant=case.variant,
                    turns=case.turns,
                    task=block.name_of(module.task(case.key)),
                    prompt=case.prompt,
                    key=msgspec.Raw(msgspec.json.encode(case.key)),
                    fresh_task=block.name_of(fresh(case.key)) if fresh else "",
                    stage=self.design.stage_of(index),
                    level=0 if (own := case.level or level) == usual else own,
                    material=case.material,
                )
            )
