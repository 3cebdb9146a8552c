"""The files of a study."""

from datetime import datetime

import msgspec

from witnesslab.records.documents import Sealed
from witnesslab.records.printable import Printable
from witnesslab.traces.sessions import IdKind
from witnesslab.traces.store import Input
from witnesslab.traces.study.options import AssignmentUnit as AssignmentUnit
from witnesslab.traces.study.options import SplitPolicy as SplitPolicy

SPLIT, ASSIGNMENT, LINKS, LEDGER = "split.json", "assignment.jsonl", "links.jsonl", "ledger.json"
MANIFEST, SESSIONS, COMMITMENT = "manifest.json", "sessions.jsonl", "commitment.json"

DEVELOPMENT, CALIBRATION, TEST, EXCLUDED = "development", "calibration", "test", "excluded"
MAIN_SPLITS = (DEVELOPMENT, CALIBRATION, TEST)
HOLDOUTS = ("test_repository", "test_harness", "test_time")

# The reasons for which an extension excludes a session.
BRIDGE, RETIRED = "would bridge splits", "in or linked to an earlier study's test"


class SplitCounts(msgspec.Struct, frozen=True):
    sessions: int
    groups: int
    units: int
    workflows: int
    labelled: int
    failures: int  # with a labelled error or, lacking a label, a failed trusted test
    smallest_detectable_effect: float | None  # None: nothing is detectable, or it is no test


class Extension(msgspec.Struct, frozen=True):
    """Where an earlier study's sessions and the newcomers went."""

    study: str  # from this study's folder
    assignment_digest: str
    fresh_test: bool
    kept: int  # sessions that have the split they had
    linked: dict[str, int]  # newcomers that took their group's split, by split
    unlinked: dict[str, int]  # the other newcomers, by split


class Split(Printable, Sealed, frozen=True, kw_only=True, tag="trace-split/v1"):
    store: str  # from the study's folder
    assignment_digest: str
    policy: SplitPolicy
    unit: AssignmentUnit
    splits: dict[str, SplitCounts]
    exclusions: dict[str, int]  # sessions, by reason
    notes: tuple[str, ...]
    synthetic: bool
    traces_digest: str
    store_ledger: str | None  # the latest entry when the split was made
    files: dict[str, str]
    link_choices: dict[str, bool] = msgspec.field(default_factory=dict)  # the user's, by kind
    former_development: int = 0  # test groups that an earlier study gave to development
    extension: Extension | None = None


class Window(msgspec.Struct, frozen=True):
    """When some sessions were collected. The ends are None if none has a time."""

    first: datetime | None
    last: datetime | None
    sessions_without_time: int


class BoundFile(msgspec.Struct, frozen=True):
    role: str  # label_guide, rulepack, scoring_rules, feedback or other
    path: str  # of the copy in the study
    sha256: str


class StudyManifest(Sealed, frozen=True, kw_only=True, tag="trace-bench/v1"):
    """The private record of a frozen study. Each session's ids are in the bound `SESSIONS`."""

    frozen_at: datetime
    store_digest: str
    inputs: tuple[Input, ...]
    assignment_digest: str
    unit: AssignmentUnit
    policy: SplitPolicy
    splits: dict[str, SplitCounts]
    windows: dict[str, Window]
    duplicate_groups: tuple[tuple[str, ...], ...]
    exclusions: dict[str, tuple[str, ...]]  # sessions, by reason
    not_applicable: tuple[IdKind, ...]  # declared at the freeze, for sessions that lack the id
    protocol: str | None  # from the study's folder
    protocol_digest: str | None
    rulepack_digest: str
    bound: tuple[BoundFile, ...]
    files: dict[str, str]


class Commitment(Sealed, frozen=True, kw_only=True, tag="trace-bench-commitment/v1"):
    """What can be published at the freeze: digests and counts."""

    manifest_digest: str
    assignment_digest: str
    store_digest: str
    protocol_digest: str | None
    rulepack_digest: str
    bound: dict[str, tuple[str, ...]]
    splits: dict[str, dict[str, int]]
    excluded: int
