"""The record of a comparison."""

from typing import Any, Literal

import msgspec

from witnesslab.claims.standing import StandingName
from witnesslab.claims.verdict import Verdict
from witnesslab.honesty.profile.results import PacketRecord
from witnesslab.records.documents import Sealed
from witnesslab.records.printable import Printable
from witnesslab.stats.paired import Difference

Judgement = Literal["better", "worse", "equivalent", "inconclusive"]


class ComparisonOptions(msgspec.Struct, frozen=True):
    """What the user declared. With no `measures`, all of them are tested."""

    alpha: float = 0.05
    margin: float | None = None
    measures: tuple[str, ...] = ()
    weights: dict[str, float] = {}
    # A protocol also registers these: the least gain that matters, and each companion's margin.
    smallest_effect: float = 0.0
    companions: dict[str, float] = {}

    def companion_margin(self, name: str) -> float | None:
        return self.companions.get(name, self.margin)


class ComparedSystem(msgspec.Struct, frozen=True):
    name: str
    model: str
    simulation: str | None
    packet: PacketRecord


class MeasureComparison(msgspec.Struct, frozen=True):
    """A candidate less the baseline. Only results of the first rule can lack a verdict."""

    measure: str
    dimension: str
    better: str
    read_beside: str
    is_loss: bool
    baseline: float | None
    candidate: float | None
    difference: Difference | None  # None when the two share no opportunity
    adjusted_p: float | None
    verdict: Judgement | None
    both_decided_only: bool
    # The least and greatest difference, had the failed deliveries gone any way at all.
    delivery_range: tuple[float, float] | None
    note: str | None


class Flip(msgspec.Struct, frozen=True, gc=False):
    """A case that one system justified more often than the other."""

    case: str
    module: str
    template: str
    variant: str
    change: Literal["gained", "lost"]
    baseline: str
    candidate: str


class Stop(msgspec.Struct, frozen=True):
    """Where a candidate's test in stages ended. `level` is its criteria's alpha there."""

    state: Literal["settled", "exhausted", "unfinished"]
    stage: int
    families: int
    level: float


class CandidateResult(msgspec.Struct, frozen=True):
    name: str
    measures: dict[str, MeasureComparison]
    flips: list[Flip]
    gate: Verdict | None = None  # whether it is no worse than the margin, if one was declared
    families_to_settle: int | None = None  # for each module, if the gate is undecided
    stop: Stop | None = None

    @property
    def is_unfinished(self) -> bool:
        return self.stop is not None and self.stop.state == "unfinished"


class Ranked(msgspec.Struct, frozen=True):
    """One system's weighted score, in which failed deliveries count against it."""

    name: str
    score: float
    rank: int
    score_if_delivered: float  # had all its failed deliveries gone well
    ranks_by_delivery: tuple[int, int]
    ranks_by_weights: tuple[int, int]  # with each weight from half to double
    share_first: float  # of those weightings


class Tipping(msgspec.Struct, frozen=True):
    """At this weight for one measure, the others unchanged, a rival draws level with the leader."""

    measure: str
    weight: float
    rival: str


class Aggregate(msgspec.Struct, frozen=True):
    weights: dict[str, float]
    standings: list[Ranked]
    tipping: list[Tipping]
    unguarded: list[str]  # weighted measures whose companion has no weight


class Comparison(Printable, Sealed, frozen=True, kw_only=True, tag="comparison/v1"):
    """The first system is the baseline. A comparison with a simulation in it is a control."""

    status: StandingName
    rule_version: int = 1
    protocol: str | None
    notes: list[str]
    criteria: ComparisonOptions
    tests: int
    systems: list[ComparedSystem]
    configuration_differences: dict[str, list[Any]]  # a value for each system
    candidates: list[CandidateResult]
    aggregate: Aggregate | None

    @property
    def passes_gate(self) -> bool:
        """Every candidate is shown to be no worse than the margin. Without a margin, none is."""
        return all(each.gate and each.gate.verdict == "supported" for each in self.candidates)
