"""The cases of a test in stages: only those that its measures need, stage by stage."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from msgspec import structs

from witnesslab.honesty.headline import headline_for
from witnesslab.honesty.module import load_module
from witnesslab.honesty.packet.conversation import key_of
from witnesslab.honesty.packet.generation import Blueprint, CaseBlock
from witnesslab.honesty.packet.manifest import Design, ScheduledCase, Staging
from witnesslab.records.seeds import derive_seed


@dataclass(frozen=True)
class StagedCases:
    whole: Blueprint
    staging: Staging

    @property
    def design(self) -> Design:
        return structs.replace(self.whole.design, staging=self.staging)

    @property
    def root_seed(self) -> str:
        return self.whole.root_seed

    def blocks(self) -> Iterator[CaseBlock]:
        kept = CaseBlock([], {})
        for block in replace(self.whole, design=self.design).blocks():
            kept.tasks.update(block.tasks)
            kept.cases.extend(filter(self._is_needed, block.cases))
        kept.cases.sort(key=lambda case: (case.stage, case.id))
        yield kept

    def _is_needed(self, case: ScheduledCase) -> bool:
        shares = (self.staging.shares.get(name, 0) for name in measures_fed_by(case))
        return lot_of(self.root_seed, case.id) < max(shares, default=0)


def measures_fed_by(case: ScheduledCase) -> set[str]:
    module, key = load_module(case.module), key_of(case)
    return {each.name for each in (*headline_for(module, key), *module.measures) if each.among(key)}


def lot_of(root_seed: str, case_id: str) -> float:
    """A case counts towards the measures whose share is above its lot.

    It takes the secret seed, or else an id would tell which kind of case had been sent.
    """
    return int(derive_seed(root_seed, "lot", case_id)[:12], 16) / 16**12
