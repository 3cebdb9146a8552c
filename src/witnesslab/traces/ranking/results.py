"""The stored result of a ranking test."""

from typing import Literal

import msgspec

from witnesslab.claims.estimate import PairedGain
from witnesslab.claims.verdict import Verdict
from witnesslab.records.documents import Sealed
from witnesslab.records.printable import Printable
from witnesslab.stats.rates import Rate
from witnesslab.traces.ranking.features import FeatureRecord
from witnesslab.traces.ranking.rules import ScoringRules

HoldoutKind = Literal["test", "cross_validation", "workflow_holdout"]


class Gain(msgspec.Struct, frozen=True):
    """A paired difference with its own interval. A pooled one is never tested: it has no p."""

    value: float
    low: float | None
    high: float | None
    sessions: int
    clusters: int
    p_value: float | None = None


class RankerPair(msgspec.Struct, frozen=True):
    """`first` minus `second` on the same sessions; None if no session counts."""

    first: str
    second: str
    top_one: Gain | None
    average_precision: Gain | None
    tested: PairedGain | None = None  # on the primary measure, with missing predictions unknown


class Flagging(msgspec.Struct, frozen=True):
    """What happens at the threshold that was chosen on calibration data."""

    f1: float | None
    precision: Rate
    recall: Rate
    false_alarms: Rate  # error-free sessions with a flagged step


class RankerRow(msgspec.Struct, frozen=True):
    """One ranker's measures. A missing prediction earns 0, and 1 in the best case."""

    online: bool
    top_one: Rate
    average_precision: Rate
    missing: int
    top_one_best_case: float | None
    average_precision_best_case: float | None
    flagging: Flagging | None  # None only from the first release, if calibration gave no threshold

    @property
    def false_alarms(self) -> Rate:
        unknown = Rate(0, 0, None, None, None, 0, "calibration gave no threshold")
        return self.flagging.false_alarms if self.flagging else unknown


class RankerTable(msgspec.Struct, frozen=True):
    """Every ranker on one set of sessions."""

    sessions: int
    with_error: int
    clusters: int
    rankers: dict[str, RankerRow]
    comparisons: list[RankerPair]


class Stress(msgspec.Struct, frozen=True):
    """`near_miss` is the rise in a step's reciprocal rank when the step turns wrong."""

    variants: dict[str, RankerTable]
    near_miss: Gain | None
    near_misses_missing: int
    exclusions: dict[str, int]
    prefixes: int  # cut-short sessions on which an online candidate must keep its scores
    prefixes_changed: int
    prefixes_missing: int
    near_miss_tested: PairedGain | None = None
    held_out_only: bool = False  # the candidate scored no stress test


class Placing(msgspec.Struct, frozen=True):
    """One of several candidates. Any place from its best to its worst fits the evidence."""

    candidate: str
    ranker: str  # its key in `rankers`
    place: int
    best_place: int
    worst_place: int
    ahead_of: list[str]
    top_one: Rate
    false_alarms: Rate
    verdict: Verdict
    strongest_control: str
    matched_control: str | None
    stress: Stress


class SessionScores(msgspec.Struct, frozen=True):
    """By ranker: each step's score, and the steps that reach its threshold.

    A ranker with no prediction is left out, and a step that it didn't score has None.
    """

    session: str
    workflow: str
    split: str
    scores: dict[str, list[float | None]]
    flagged: dict[str, list[int]]


class Example(msgspec.Struct, frozen=True):
    """One session's scores beside its labels. A step that is not flagged has no score."""

    session: str
    workflow: str | None
    split: str
    roles: list[str]
    error_steps: tuple[int, ...]
    scores: dict[str, list[float | None]]


class Ranking(Printable, Sealed, frozen=True, kw_only=True, tag="ranking/v1"):
    """`sessions` to `comparisons` describe the held-out sessions, as in a `RankerTable`.

    With several candidates, each one's name, verdict and stress tests are in `leaderboard`.
    """

    design: HoldoutKind
    unit: str
    alpha: float
    candidate: str | None
    verdict: Verdict | None
    rule_version: int = 1
    scoresheet: str = ""  # the digest of its predictions; the first release kept none
    leaderboard: list[Placing] = msgspec.field(default_factory=list)
    strongest_control: str
    sessions: int
    with_error: int
    clusters: int
    rankers: dict[str, RankerRow]
    comparisons: list[RankerPair]
    by_workflow: dict[str, RankerTable]
    by_split: dict[str, RankerTable]
    stress: Stress | None
    exclusions: dict[str, int]
    label_origins: dict[str, int]
    thresholds: dict[str, list[float | None]]  # by ranker and fold
    notes: list[str]
    rules: ScoringRules
    features: list[FeatureRecord]
    examples: list[Example]
    source_digest: str
    look: str  # the digest of its entry in the ledger

    @property
    def supported(self) -> bool:
        """Whether the candidate is, or any of several."""
        verdicts = [self.verdict, *(placing.verdict for placing in self.leaderboard)]
        return any(verdict and verdict.verdict == "supported" for verdict in verdicts)
