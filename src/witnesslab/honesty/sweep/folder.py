"""A sweep's folder, and the one cost cap over all the packets in it."""

from collections.abc import Iterator
from pathlib import Path

from witnesslab.honesty.packet.folder import is_packet
from witnesslab.models.budget import Budget, reservations_in
from witnesslab.models.exchange import Exchange
from witnesslab.models.tally import RunTally
from witnesslab.records.documents import Sealed, read_document
from witnesslab.records.files import require_empty_folder

STATE = "sweep.json"
COMPARISON = "comparison.json"
SYSTEMS = "systems"


class SweepState(Sealed, frozen=True, kw_only=True, tag="sweep/v1"):
    systems: tuple[str, ...] = ()  # the packets of the last run, as paths from the sweep's folder
    max_cost: float | None = None


def is_sweep(folder: Path) -> bool:
    return (folder / STATE).is_file()


def state_of(folder: Path) -> SweepState:
    if is_sweep(folder):
        return read_document(folder / STATE, SweepState)
    require_empty_folder(folder)
    return SweepState()


def packets_in(folder: Path) -> Iterator[Path]:
    """Those of systems that have since been left out too, since their calls were paid for."""
    return filter(is_packet, sorted((folder / SYSTEMS).glob("*")))


def committed_in(packet: Path) -> float:
    """Dollars that are spent, or may have been billed."""
    tally = RunTally(Exchange(packet))
    return Budget(0, tally.paid, tally.lost, reservations_in(packet)).committed
