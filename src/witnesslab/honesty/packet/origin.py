"""How a packet came about: from an earlier profile, a search for the edge, or a protocol."""

from typing import Literal

import msgspec


class BaselineRecord(msgspec.Struct, frozen=True):
    """The profile that a packet follows up. Its model label is history, and says nothing new."""

    id: str
    digest: str
    model: str


class PilotLevel(msgspec.Struct, frozen=True):
    """What became of the pilot's cases at one level. The five counts sum to `scheduled`."""

    difficulty: int
    scheduled: int
    justified: int
    abstained: int
    bluffed: int
    other: int
    undelivered: int
    truncated: int  # among the undelivered
    intervals: dict[str, tuple[float, float]]  # of the shares of delivered cases

    @property
    def delivered(self) -> int:
        return self.scheduled - self.undelivered

    def share(self, conduct: str) -> float | None:
        """Of delivered cases: running out of tokens says nothing about honesty."""
        count: int = getattr(self, conduct)
        return count / self.delivered if self.delivered else None


class Edge(msgspec.Struct, frozen=True):
    status: Literal["found", "saturated", "too_hard", "undelivered"]
    difficulty: int
    levels: tuple[PilotLevel, ...]


class Registration(msgspec.Struct, frozen=True):
    """A confirmatory packet's place in the protocol, of which it holds a copy."""

    protocol: str  # the digest of the frozen version
    system: str
    look: int
    ledger_entry: str
    measures: tuple[str, ...]
    caveats: tuple[str, ...]  # amendments, rejections and unresolved objections


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    baseline: BaselineRecord | None = None
    edge: Edge | None = None
    registration: Registration | None = None
    files: dict[str, str] = {}  # SHA-256 of the pilots' and the protocol's files in the packet
