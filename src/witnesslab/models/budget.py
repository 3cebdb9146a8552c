"""The cost cap. A call's worst case is reserved on disk before it is made."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import msgspec

from witnesslab.models.journal import Journal


class Reservation(msgspec.Struct, frozen=True, gc=False):
    id: str
    dollars: float  # negative when it is given back


def reservations_in(folder: Path) -> Journal[Reservation]:
    return Journal(folder / "reservations.jsonl", Reservation, "reservations/v1")


class Budget:
    """A call whose bill is unknown, as after a timeout or a kill, keeps its whole reservation."""

    def __init__(
        self, cap: float, paid: float, lost: Mapping[str, float], ledger: Journal[Reservation]
    ) -> None:
        self.cap, self.ledger = cap, ledger
        self.held: defaultdict[str, float] = defaultdict(float)
        for entry in ledger.entries():
            self.held[entry.id] += entry.dollars
        # Calls that were lost before there was a cap have no reservation.
        unreserved = sum(max(0, most - self.held[name]) for name, most in lost.items())
        self.committed = paid + unreserved + sum(self.held.values())

    def fits(self, dollars: float) -> bool:
        return self.committed + dollars <= self.cap

    def reserve(self, name: str, dollars: float) -> None:
        self.ledger.append(Reservation(name, dollars))
        self.held[name] += dollars
        self.committed += dollars

    def settle(self, name: str, reserved: float, paid: float) -> None:
        """Replace a reservation by the cost that the journal now holds."""
        self.committed += paid
        self.reserve(name, -reserved)
