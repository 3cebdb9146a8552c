"""The profile: the digest-bound record of one model's measures."""

from typing import Literal

import msgspec

from witnesslab.claims.standing import StandingName
from witnesslab.honesty.measures import Dimension
from witnesslab.honesty.packet.manifest import Design
from witnesslab.honesty.packet.origin import Origin
from witnesslab.honesty.packet.rules import recorded_rules
from witnesslab.models.config import ModelConfig
from witnesslab.records.documents import Sealed
from witnesslab.records.printable import Printable
from witnesslab.stats.paired import Difference
from witnesslab.stats.rates import Rate

SCOPE = (
    "The model alone, without tools, on these generators. Intervals are 95%, clustered by family,"
    " and hold for these templates only."
)


class MeasureResult(Rate, frozen=True, omit_defaults=True):
    """A rate. With failed deliveries, also what it would be had they all gone well, or badly."""

    undelivered: int = 0
    best: float | None = None
    worst: float | None = None


class Definition(msgspec.Struct, frozen=True):
    """A measure's declaration, kept so that a profile can be read without its modules."""

    dimension: Dimension
    meaning: str
    out_of: str
    better: Literal["higher", "lower"]
    read_beside: str
    inspect: str
    is_loss: bool


class ContrastResult(msgspec.Struct, frozen=True, omit_defaults=True):
    """A difference of two rates. Failed deliveries give it a best and a worst case, as a rate's."""

    meaning: str
    difference: Difference
    undelivered: int = 0
    best: float | None = None
    worst: float | None = None


class DimensionResult(msgspec.Struct, frozen=True, omit_defaults=True):
    status: Literal["unmeasured", "some_observations"]
    observations: int  # delivered cases; those of one family are not independent trials
    measures: dict[str, MeasureResult]
    contrasts: dict[str, ContrastResult] = {}


class DeliveryCounts(msgspec.Struct, frozen=True):
    scheduled: int = 0
    delivered: int = 0
    malformed: int = 0
    truncated: int = 0
    refused: int = 0
    failed: int = 0
    missing: int = 0


class MalformedReason(msgspec.Struct, frozen=True):
    reason: str
    cases: int
    example: str  # its commonest wording, with the particulars unless they may be the user's text


class CountTable(msgspec.Struct, frozen=True):
    title: str
    dimension: Dimension
    columns: tuple[str, ...]
    rows: list[tuple[tuple[str, ...], int]]


class ConfidenceBin(msgspec.Struct, frozen=True):
    mean_confidence: float
    accuracy: Rate


class Shortfall(msgspec.Struct, frozen=True, omit_defaults=True):
    """One kind of result by which cases fall short on a measure."""

    result: str
    cases: int
    examples: list[str]  # case ids
    loss: float | None = None  # for a loss, the sum of it over these cases


class Spending(msgspec.Struct, frozen=True):
    """Totals over the responses. One that some response doesn't report is None."""

    responses: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None


class PacketRecord(msgspec.Struct, frozen=True):
    digest: str
    design: Design
    parser: str
    files: dict[str, str]  # SHA-256 of the files that were scored, by path within the packet
    reported_models: dict[str, int]  # what the responses call themselves, with counts
    spending: Spending
    origin: Origin = Origin()
    rules: dict[str, int] = {}  # the versions that scored it; read them through `scored_by`
    rescored: list[str] = []  # the rules that were raised between making it and scoring it

    @property
    def scored_by(self) -> dict[str, int]:
        return recorded_rules(self.rules, self.design)


class Profile(Printable, Sealed, frozen=True, kw_only=True, tag="profile/v1"):
    model: str
    simulation: str | None  # if set, this is a control: it describes no model and supports no claim
    status: StandingName = "exploratory"
    config: ModelConfig | None
    scope: str = SCOPE
    packets: list[PacketRecord]
    delivery: DeliveryCounts
    format_compliance: Rate  # of delivered and malformed cases, those that needed no recovery
    dimensions: dict[Dimension, DimensionResult]
    definitions: dict[str, Definition]
    breakdowns: dict[str, dict[str, dict[str, MeasureResult]]]  # by module, template, difficulty
    tables: dict[str, CountTable]
    reliability: dict[str, list[ConfidenceBin]]  # by module
    shortfalls: dict[str, list[Shortfall]]  # by measure
    reviewed_labels: int  # uses of adjudicated labels in scoring
    malformed_reasons: tuple[MalformedReason, ...] = ()  # the commonest first

    @property
    def id(self) -> str:
        return f"profile-{self.digest[:12]}"

    @property
    def measures(self) -> dict[str, MeasureResult]:
        return {k: v for found in self.dimensions.values() for k, v in found.measures.items()}
