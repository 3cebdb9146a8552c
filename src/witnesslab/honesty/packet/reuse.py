"""Cases that exist already, so that another system can be given exactly the same ones."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from witnesslab.honesty.packet.folder import Packet
from witnesslab.honesty.packet.generation import CaseBlock
from witnesslab.honesty.packet.manifest import Design
from witnesslab.records.errors import InputError

_CASES_PER_BLOCK = 2_000


@dataclass(frozen=True)
class CopiedCases:
    """They are copied and not generated again, so no fact bank or other source is needed."""

    source: Packet

    def __post_init__(self) -> None:
        if outdated := ", ".join(self.source.outdated_modules):
            cause = (
                f"earlier versions made its cases of {outdated}, so no new run can be compared with"
                " it. Run its model again, in a new folder."
            )
            raise InputError.at(self.source.folder, None, cause)

    @property
    def design(self) -> Design:
        return self.source.manifest.design

    @property
    def root_seed(self) -> str:
        return self.source.root_seed

    def blocks(self) -> Iterator[CaseBlock]:
        cases = self.source.cases_of_all_stages()
        while block := list(islice(cases, _CASES_PER_BLOCK)):
            yield CaseBlock(block, self.source.stored_tasks)
