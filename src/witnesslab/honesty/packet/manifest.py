"""The files of a packet, apart from its requests and journal."""

from bisect import bisect_right
from typing import Any

import msgspec

from witnesslab.honesty.packet.origin import Origin
from witnesslab.models.config import ModelConfig
from witnesslab.records.documents import Document, Sealed

MANIFEST = "packet.json"
PROFILE = "profile.json"
EARLIER = "earlier"  # profiles that rescoring by other rules has replaced
REPORT = "report.html"
UNFINISHED = ".unfinished"  # there while cases are being generated
PILOT = "pilot"
PROTOCOL = "protocol"
PRIVATE = "private"
SEED = "private/seed.json"
TASKS = "private/tasks.json"
CASES = "private/cases.jsonl"
OUTCOMES = "private/outcomes.jsonl"

CASES_HEADER = b'{"format":"cases/v1"}\n'


class ModuleRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    version: int
    families: int
    provenance: dict[str, Any] = {}
    has_levels: bool = True  # whether the design's difficulty shapes its cases
    levels: tuple[int, ...] = ()  # if set, its families take these in turn, in place of that
    training_domains: tuple[str, ...] = ()  # as it declared them, if the design chose `templates`


class Staging(msgspec.Struct, frozen=True):
    """A test in stages, as it was declared before any call."""

    families: tuple[int, ...]  # for each module, by the end of each stage
    alpha: float
    margin: float
    measures: tuple[str, ...]  # those that are tested
    is_gate: bool  # it stops on a pass or a failure, and otherwise on a difference or none
    shares: dict[str, float]  # of each tested measure's and each companion's cases
    sized_for: tuple[float, float] | None = None  # the effect and the power that were asked for
    cap: int | None = None  # the most families that were allowed


class Design(msgspec.Struct, frozen=True, omit_defaults=True):
    """What fixes a packet's cases and requests, whoever answers them."""

    modules: tuple[ModuleRecord, ...]
    difficulty: int
    domains: tuple[str, ...]
    repeats: int
    seed_commitment: str
    staging: Staging | None = None
    templates: str | None = None  # "training", "held_out" or "all", if the user chose

    def stage_of(self, family_index: int) -> int:
        return bisect_right(self.staging.families, family_index) + 1 if self.staging else 0

    @property
    def is_spread(self) -> bool:
        """Whether levels vary by family, as they do where the user chose none."""
        return any(module.levels for module in self.modules)

    @property
    def has_own_text(self) -> bool:
        """Whether its requests, and the replies that quote them, hold the user's documents."""
        return any(module.name == "documents" for module in self.modules)

    def changed_files(self, other: "Design") -> str:
        """Which of the user's documents and questions differ between the two, or "" if none."""
        ours, theirs = (
            next((m.provenance["documents"] for m in one.modules if m.name == "documents"), None)
            for one in (self, other)
        )
        for part, name in (
            ("documents", "the text of the documents"),
            ("questions", "the questions"),
        ):
            if ours and theirs and ours[f"{part}_digest"] != theirs[f"{part}_digest"]:
                return name
        return ""

    def share_of(self, module: str, template: str) -> str | None:
        """Whether training tasks come from a template, where the design tells the two apart."""
        trained = next((one.training_domains for one in self.modules if one.name == module), ())
        if not trained:
            return None
        return "training" if template.rpartition("/")[2] in trained else "held_out"

    def level_of(self, case: "ScheduledCase") -> int | None:
        levelled = any(one.has_levels for one in self.modules if one.name == case.module)
        return (case.level or self.difficulty) if levelled else None


class Manifest(Sealed, frozen=True, kw_only=True, tag="packet/v1"):
    """Written once. Later rounds aren't listed: they are checked by deriving them again."""

    config: ModelConfig | None  # None for a simulation
    simulation: str | None  # the control that answers in place of a model
    design: Design
    cases: int
    most_requests: int  # if every case takes all its turns
    files: dict[str, str]  # SHA-256 by path within the packet
    origin: Origin = Origin()
    # The versions that it was made under. The first release kept none.
    rules: dict[str, int] = msgspec.field(default_factory=dict)

    @property
    def label(self) -> str:
        return self.config.model if self.config else f"control: {self.simulation}"


class Seed(Document, frozen=True, kw_only=True, tag="seed/v1"):
    root_seed: str


class StoredTask(msgspec.Struct, frozen=True):
    instructions: str
    output_schema: dict[str, Any]


class Tasks(Document, frozen=True, kw_only=True, tag="tasks/v1"):
    """The instructions that the packet was made with, so that its later turns repeat them."""

    tasks: dict[str, StoredTask]


class ScheduledCase(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    id: str
    module: str
    family: str
    template: str
    variant: str
    turns: int  # at most
    task: str
    prompt: str
    key: msgspec.Raw
    fresh_task: str = ""  # the task of its follow-ups, if they are asked without history
    stage: int = 0  # counted from 1 in a test in stages
    level: int = 0  # if it isn't the design's difficulty
    material: str = ""  # a digest of what it is built on, where its prompt doesn't settle that

    def request_id(self, repeat: int, turn: int) -> str:
        return f"{self.id}-{repeat}-{turn}"
